"""A square self-organising map, trained in batches (Kohonen, "Essentials of the Self-Organizing Map", 2013)."""

import math

import numpy as np

from kinelex._util.threads import one_blas_thread
from kinelex.codebooks.nearest import cell_totals, nearest_centres
from kinelex.core.arrays import Floats

_LAST_RADIUS = 0.15
_SAMPLE = 32
_LEAST_WEIGHT = 1e-12  # so that a cell far from every point still has a mean, and no product is subnormal


@one_blas_thread()
def train_som(points: Floats, grid: int, epochs: int, random: np.random.Generator) -> Floats:
    """The (grid * grid, features) centres, row by row, for float32 (points, features).

    In each epoch every centre becomes the mean of all points, each weighted by exp(-d^2 / 2 r^2), where d is the
    distance on the grid to the point's nearest centre. The radius r falls geometrically from grid / 4 to 0.15.
    A map that is blurred over r cells holds no finer detail, so it is kept at only one node per r cells until r
    reaches 1: the early epochs see every point and cost almost nothing.
    """
    radii = np.geomspace(_LAST_RADIUS, max(grid / 4, _LAST_RADIUS), epochs)[::-1]
    lattices = [np.linspace(0, grid - 1, min(grid, math.ceil(grid / radius))) for radius in radii]
    centres = _flat_sheet(points, len(lattices[0]), random)
    for radius, nodes, next_nodes in zip(radii, lattices, [*lattices[1:], lattices[-1]], strict=True):
        sums, counts = cell_totals(points, nearest_centres(points, centres), len(centres))
        weights = np.exp(-0.5 * ((next_nodes[:, None] - nodes) / radius) ** 2).clip(_LEAST_WEIGHT).astype(np.float32)
        centres = _blur(sums, weights)
        centres /= _blur(counts, weights)
    return centres


def _flat_sheet(points: Floats, side: int, random: np.random.Generator) -> Floats:
    """side * side centres on a plane near the two main axes of a sample: a map that starts flat stays untangled."""
    sample = points[random.integers(len(points), size=_SAMPLE)]
    mean = sample.mean(axis=0)
    _, spreads, axes = np.linalg.svd(sample - mean, full_matrices=False)
    steps = np.linspace(-1, 1, side, dtype=np.float32) / _SAMPLE**0.5
    down, across = np.resize(spreads[:, None] * axes, (2, len(mean)))
    return np.asarray(mean + steps[:, None, None] * down + steps[:, None] * across).reshape(side**2, -1)


def _blur(cells: Floats, weights: Floats) -> Floats:
    """Apply (new side, side) weights down and then across a square grid of values: a Gaussian is separable."""
    new_side, side = weights.shape
    down = (weights @ cells.reshape(side, -1)).reshape(new_side, side, -1)
    return (weights @ down).reshape(new_side**2, -1)
