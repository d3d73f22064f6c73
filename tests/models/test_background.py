"""Whitening through a few axes, against the same done with a full matrix."""

import numpy as np

from kinelex.models.recognizer.background import background_of, whitening_axes
from kinelex.models.recognizer.constants import RARE_VARIANCE
from kinelex.models.recognizer.model import compare_with_background


def signatures(count, random):
    drawn = random.normal(1, np.geomspace(2, 0.05, 100), (count, 2, 100)).astype(np.float32)
    return drawn / np.linalg.norm(drawn, axis=2, keepdims=True)


def test_lengths_and_likenesses_are_those_of_whitened_signatures():
    random = np.random.default_rng(0)
    made_up = signatures(50, random)
    clips = signatures(7, random)[:, 0]
    variances, axes = np.linalg.eigh(np.cov(np.vstack([made_up[:, 0], -made_up[:, 0]]).T, bias=True))
    whitening = axes * np.sqrt(RARE_VARIANCE / (RARE_VARIANCE + variances))
    white = clips @ whitening
    movements = made_up[:, 0] @ whitening
    cosines = white @ movements.T / np.outer(np.linalg.norm(white, axis=1), np.linalg.norm(movements, axis=1))

    background = background_of(made_up, whitening_axes(made_up))
    lengths, nearest = compare_with_background(clips @ background.axes.T, background.movements)
    np.testing.assert_allclose(lengths, np.linalg.norm(white, axis=1), atol=1e-3)
    np.testing.assert_allclose(nearest, cosines.max(axis=1), atol=2e-3)
