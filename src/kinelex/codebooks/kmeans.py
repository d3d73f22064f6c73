"""k-means by Lloyd's algorithm, on the same search as the other codebooks."""

import numpy as np

from kinelex.codebooks.nearest import cell_totals, nearest_centres
from kinelex.core.arrays import Floats


def train_kmeans(points: Floats, count: int, epochs: int, random: np.random.Generator) -> Floats:
    """(count, features) centres for float32 (points, features). They start at random points, repeated only if few."""
    centres = points[np.resize(random.permutation(len(points)), count)]
    for _ in range(epochs):
        sums, counts = cell_totals(points, nearest_centres(points, centres), count)
        np.divide(sums, counts[:, None], out=centres, where=counts[:, None] > 0)
    return centres
