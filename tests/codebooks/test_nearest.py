import numpy as np
import pytest
from scipy.spatial.distance import cdist

from kinelex.codebooks.nearest import cell_totals, nearest_centres, quantise, squared_errors


@pytest.mark.parametrize("count", [0, 1, 30, 3000], ids=["none", "one", "a small batch", "several blocks"])
def test_every_search_agrees_with_scipy(count):
    random = np.random.default_rng(0)
    points = random.standard_normal((count, 17), np.float32)
    centres = random.standard_normal((400, 17), np.float32)
    distances = cdist(points, centres, "sqeuclidean")
    nearest = nearest_centres(points, centres)
    assert nearest.tolist() == distances.argmin(axis=1).tolist()
    assert nearest.tolist() == quantise(points, centres).tolist()
    np.testing.assert_allclose(squared_errors(points, centres, nearest), distances.min(axis=1), rtol=1e-5)


def test_cell_totals():
    sums, counts = cell_totals(np.float32([[1, 2], [3, 4], [5, 6]]), np.array([2, 0, 2]), 3)
    assert (sums.tolist(), counts.tolist()) == ([[3, 4], [0, 0], [6, 8]], [1, 0, 2])
