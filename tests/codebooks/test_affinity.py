import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import AffinityPropagation
from sklearn.datasets import make_blobs

from kinelex import KinelexError
from kinelex.codebooks.affinity import MAX_POINTS, _near_pairs, _propagate, find_exemplars


@pytest.mark.parametrize("clusters", [4, 7, 15])
def test_exemplars_of_separate_clusters_equal_scikit_learns(clusters):
    points, _ = make_blobs(300, 8, centers=clusters, cluster_std=0.5, random_state=clusters)
    expected = AffinityPropagation(damping=0.8, random_state=0).fit(points).cluster_centers_indices_
    np.testing.assert_array_equal(find_exemplars(points), expected)
    np.testing.assert_array_equal(find_exemplars(1000 * points + 1e5), expected)


@pytest.mark.parametrize("quantile", [0.02, 0.5])
def test_a_shapeless_cloud_is_clustered_as_well_as_by_scikit_learn(quantile):
    points = np.random.default_rng(0).normal(size=(400, 5))
    cost = np.quantile(pdist(points, "sqeuclidean"), quantile)
    peer = AffinityPropagation(damping=0.8, preference=-cost, random_state=0).fit(points)
    ours, theirs = (
        cdist(points, points[exemplars], "sqeuclidean").min(axis=1).sum() + cost * len(exemplars)
        for exemplars in (find_exemplars(points, quantile), peer.cluster_centers_indices_)
    )
    assert ours <= 1.01 * theirs


@given(arrays(float, st.tuples(st.integers(1, 30), st.just(2)), elements=st.integers(0, 3)), st.integers(1, 30))
def test_ties_copies_and_too_few_iterations_still_give_distinct_exemplars(points, iterations):
    exemplars = points[find_exemplars(points, iterations=iterations)]
    assert 1 <= len(exemplars) == len(np.unique(exemplars, axis=0))


@pytest.mark.parametrize("poses", [2, 3, 5])
@pytest.mark.parametrize("quantile", [0.02, 0.5])
def test_a_few_points_repeated_many_times_each_get_an_exemplar(poses, quantile):
    points = np.repeat(np.eye(poses), 40, axis=0)
    assert sorted(find_exemplars(points, quantile) // 40) == list(range(poses))


def test_too_many_points_are_refused():
    with pytest.raises(KinelexError, match="Take a sample"):
        find_exemplars(np.zeros((MAX_POINTS + 1, 2)))


def test_a_heap_of_nearly_equal_points_does_not_make_every_other_point_an_exemplar():
    points = np.random.default_rng(0).normal(size=(600, 10))
    points[:300] *= 1e-4
    exemplars = find_exemplars(points, 0.02, most=100)
    assert 10 < len(exemplars) <= 100
    assert (exemplars < 300).sum() == 1


@pytest.mark.parametrize("iterations", [12, 20, 60])
@pytest.mark.parametrize("cost", [1.0, 8.0])
def test_sleeping_pairs_leave_the_course_of_the_textbooks_messages_unchanged(cost, iterations):
    points = np.random.default_rng(0).normal(size=(150, 4)).astype(np.float32)
    everyone = np.arange(len(points))
    similarity = -cdist(points, points, "sqeuclidean")
    costs = np.linspace(cost, 1.01 * cost, len(points), dtype=np.float32)
    similarity[-similarity >= costs[:, None]] = -2 * cost
    similarity[everyone, everyone] = -costs
    r = np.zeros_like(similarity)
    a = np.zeros_like(similarity)
    for _ in range(iterations):
        second, best = np.sort(a + similarity, axis=1)[:, -2:].T[:, :, None]
        r = 0.8 * r + 0.2 * (similarity - np.where(a + similarity == best, second, best))
        backing = np.where(np.eye(len(points)), r, r.clip(0))
        others = backing.sum(axis=0) - backing
        a = 0.8 * a + 0.2 * np.where(np.eye(len(points)), others, others.clip(max=0))

    near = _near_pairs(points, np.ones(len(points), np.float32), costs)
    messages = np.zeros((len(near[1]), 2), np.float32)
    chosen = _propagate(*near, messages, costs, np.float32(0.8), iterations, iterations)
    np.testing.assert_array_equal(chosen, np.diag(a + r) > 0)
    assert chosen.any()
