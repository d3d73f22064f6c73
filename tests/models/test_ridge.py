import numpy as np
import pytest
from sklearn.linear_model import Ridge

from kinelex.models.recognizer import ridge

RANDOM = np.random.default_rng(0)
SIGNATURES = RANDOM.normal(0, 0.2, (30, 2, 20)).astype(np.float32)
TARGETS = np.eye(3, dtype=np.float32)[RANDOM.integers(3, size=30)]
GROUPS = RANDOM.integers(4, size=30)
PENALTY = 0.05 + 30 / 3000


def scikit_learn(symmetry, train, test):
    rows = (SIGNATURES * np.sqrt([[1 + symmetry], [1 - symmetry]])).reshape(30, -1)
    return Ridge(PENALTY, fit_intercept=False).fit(rows[train], TARGETS[train]).predict(rows[test])


@pytest.mark.parametrize("symmetry", [ridge.SIDED, ridge.EITHER_SIDE])
def test_held_out_scores_equal_fitting_again_without_each_group(symmetry):
    products = np.einsum("nhf,mhf->hnm", SIGNATURES, SIGNATURES)
    held_out = ridge.solve(products, TARGETS, GROUPS, symmetry).held_out
    for group in range(4):
        expected = scikit_learn(symmetry, group != GROUPS, group == GROUPS)
        np.testing.assert_allclose(held_out[group == GROUPS], expected, atol=1e-3)


@pytest.mark.parametrize("mirrored", [[True, False, True], [True] * 3, [False] * 3])
def test_batches_give_each_class_the_regression_of_its_own_symmetry(mirrored, monkeypatch):
    monkeypatch.setattr(ridge, "_PANEL", 7)
    batches = zip(np.split(SIGNATURES, 3), np.split(TARGETS, 3), strict=True)
    scores = SIGNATURES.reshape(30, -1) @ ridge.solve_in_batches(batches, 20, np.array(mirrored)).T
    everything = np.ones(30, bool)
    either, sided = (scikit_learn(symmetry, everything, everything) for symmetry in (ridge.EITHER_SIDE, ridge.SIDED))
    np.testing.assert_allclose(scores, np.where(mirrored, either, sided), atol=1e-3)
