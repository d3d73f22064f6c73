import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from kinelex.descriptors.stats_calculus.projection import learn_projection


def cloud(width=6):
    random = np.random.default_rng(0)
    return (random.normal(size=(400, 6)) * 2.0 ** np.arange(6) @ random.normal(size=(6, width)) + 5).astype(np.float32)


@pytest.mark.parametrize("width", [6, 1100])
def test_the_literal_form_is_standardising_and_pca(width):
    features = cloud(width)
    expected = PCA(3, svd_solver="full").fit_transform(StandardScaler().fit_transform(features.astype(float)))
    projected = learn_projection(features, np.zeros(width, int), "feature", 3)(features)
    np.testing.assert_allclose(abs(projected), abs(expected), atol=1e-2)


def test_blocks_get_the_same_say_whatever_their_units():
    features = cloud()
    blocks = np.repeat([0, 1], 3)
    stretched = features * np.float32([1000, 1])[blocks]
    plain, other = (learn_projection(each, blocks, "block", 6)(each) for each in (features, stretched))
    np.testing.assert_allclose(abs(plain), abs(other), atol=1e-3)
    assert plain.var(axis=0).sum() == pytest.approx(2, rel=1e-3)


def test_the_discriminant_prefers_the_axis_that_tells_groups_apart():
    random = np.random.default_rng(0)
    groups = np.repeat([0, 1], 200)
    features = np.column_stack([random.normal(0, 5, 400), groups + random.normal(0, 0.1, 400)]).astype(np.float32)
    for given, column in ((None, 0), (groups, 1)):
        projected = learn_projection(features, np.zeros(2, int), "block", 1, given)(features)
        assert abs(np.corrcoef(projected[:, 0], features[:, column])[0, 1]) > 0.99
