"""The one nearest-centre search, by Euclidean distance. Points and centres are float32, finite and C-contiguous."""

from collections.abc import Iterator

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.threads import in_threads, parts
from kinelex.core.arrays import Floats, Ints

_BLOCK = 2**19  # scores held at once: memory stays flat, and they are still in the cache when they are read
_THREAD_SHARE = 40_000_000  # multiplications, about a millisecond's, that a thread takes at a time
_ROWS = 128  # of a table of distances, that a thread takes at a time
_SMALL = 2**21  # multiplications, about one clip's


@kernel
def squared_distance(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for feature in range(len(a)):
        total += (a[feature] - b[feature]) ** 2
    return float(total)


@kernel
def quantise(points: Floats, centres: Floats) -> Ints:
    """`nearest_centres` point by point, so that a stream's symbols do not depend on how its frames arrive."""
    symbols = np.empty(len(points), np.int64)
    for row in range(len(points)):
        symbols[row] = _nearest_centre(points[row], centres)
    return symbols


@kernel
def _nearest_centre(point: Floats, centres: Floats) -> int:
    best = 0
    least = np.inf
    for centre in range(len(centres)):
        distance = squared_distance(point, centres[centre])
        if distance < least:
            best = centre
            least = distance
    return best


def nearest_centres(points: Floats, centres: Floats) -> Ints:
    """For (points, features): the index of each one's nearest centre."""

    def search(part: slice) -> Ints:
        return np.concatenate([scores.argmax(axis=1) for _, scores in closeness(points[part], centres)])

    return np.concatenate(in_threads(search, parts(len(points), max(_THREAD_SHARE // centres.size, 256))))


def closeness(points: Floats, centres: Floats) -> Iterator[tuple[slice, Floats]]:
    """Blocks of rows, with (rows, centres) of x.c - |c|^2 / 2, which is (|x|^2 - |x - c|^2) / 2: most when nearest.

    Each block overwrites the one before it.
    """
    if points.size * len(centres) <= _SMALL:
        yield slice(0, len(points)), _closeness_of_few(points, centres)
        return
    half_norms = np.einsum("ij,ij->i", centres, centres) / 2
    step = max(_BLOCK // len(centres), 1)
    buffer = np.empty((min(step, len(points)), len(centres)), np.float32)
    for start in range(0, len(points), step):
        block = points[start : start + step]
        scores = np.matmul(block, centres.T, out=buffer[: len(block)])
        scores -= half_norms
        yield slice(start, start + step), scores


@kernel
def _closeness_of_few(points: Floats, centres: Floats) -> Floats:
    scores = np.empty((len(points), len(centres)), np.float32)
    origin = np.zeros(points.shape[1], np.float32)
    for row in range(len(points)):
        norm = squared_distance(points[row], origin)
        for centre in range(len(centres)):
            scores[row, centre] = (norm - squared_distance(points[row], centres[centre])) / 2
    return scores


@kernel
def squared_errors(points: Floats, centres: Floats, assigned: Ints) -> Floats:
    """Each point's squared distance to the centre that it is assigned to."""
    errors = np.empty(len(points), np.float32)
    for row in range(len(points)):
        errors[row] = squared_distance(points[row], centres[assigned[row]])
    return errors


@kernel
def cell_totals(points: Floats, assigned: Ints, cells: int) -> tuple[Floats, Floats]:
    """The (cells, features) sum and the (cells,) count of the points that are assigned to each cell."""
    sums = np.zeros((cells, points.shape[1]), np.float32)
    counts = np.zeros(cells, np.float32)
    for row in range(len(points)):
        total = sums[assigned[row]]
        point = points[row]
        counts[assigned[row]] += 1
        for feature in range(len(point)):
            total[feature] += point[feature]
    return sums, counts


def neighbour_shares(centres: Floats, decay: float) -> Floats:
    """(centres, centres), with rows that sum to 1: a weight for each neighbour, of its rank to the power -`decay`."""
    from scipy.spatial.distance import cdist

    by_rank = np.arange(1.0, len(centres) + 1) ** -decay
    weights = np.empty((len(centres), len(centres)))

    def weigh(rows: slice) -> None:
        neighbours = cdist(centres[rows], centres, "sqeuclidean").argsort(axis=1)
        np.put_along_axis(weights[rows], neighbours, by_rank, axis=1)

    in_threads(weigh, parts(len(centres), _ROWS))
    weights += weights.T
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
