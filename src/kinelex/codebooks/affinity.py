"""Affinity propagation (Frey and Dueck, Science 2007): clustering that picks its centres among the points."""

from itertools import chain

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.threads import in_threads, one_blas_thread, parts
from kinelex.codebooks.nearest import cell_totals, closeness, nearest_centres, squared_errors
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.errors import KinelexError

# Time and memory grow with the square of the points: these take 700 MB at the median.
MAX_POINTS = 10_000

_POINTS_FOR_QUANTILE = 700
_RAISES = 8
_RESOLUTION = 3e-3  # of the points' spread: nearer ones count as copies
_LEAST_COST = 1e-5  # of the mean squared distance; less would be lost in rounding
_ROWS = 512  # that a thread takes at a time
_R = 0  # the columns of the messages: the responsibility r, and minus the availability a
_PENALTY = 1


@one_blas_thread()
def find_exemplars(
    points: Floats,
    quantile: float = 0.5,
    *,
    most: int = 1500,
    damping: float = 0.8,
    iterations: int = 200,
    patience: int = 15,
) -> Ints:
    """Indices of the exemplars among (points, features): at least one, and at most `most`.

    Similarity is minus the squared distance. Being an exemplar costs the given `quantile` of the squared distances,
    so a lower one gives more exemplars; the cost is raised while there are too many. Messages pass until the exemplars
    have stood for `patience` iterations. If they never settle, those of the last iteration serve.
    """
    from scipy.spatial.distance import pdist

    if len(points) > MAX_POINTS:
        raise KinelexError(f"Affinity propagation takes at most {MAX_POINTS} points, not {len(points)}. Take a sample.")
    # Copies of a point would tie for ever, so they become one point of that weight.
    everyone = np.ascontiguousarray(points - points.mean(axis=0), np.float32)
    cells = np.rint(everyone / (_RESOLUTION * everyone.std() or 1)).astype(np.int64)
    _, distinct, copies = np.unique(cells, axis=0, return_index=True, return_counts=True)
    if len(points := everyone[distinct]) == 1:
        return np.asarray(distinct)
    pairs = pdist(np.random.default_rng(0).permutation(points)[:_POINTS_FOR_QUANTILE], "sqeuclidean")
    cost = np.quantile(pairs, quantile, method="lower") + _LEAST_COST * pairs.mean()
    for _ in range(_RAISES):
        costs = np.linspace(0.999 * cost, 0.9991 * cost, len(points), dtype=np.float32)  # a slope, to break ties
        near = _near_pairs(points, copies.astype(np.float32), costs)
        # The messages are made here because NumPy, unlike a kernel, asks for large pages of memory.
        chosen = _propagate(
            *near, np.zeros((len(near[1]), 2), np.float32), costs, np.float32(damping), iterations, patience
        )
        if chosen.sum() <= most:
            break
        cost = max(2 * cost, pairs.mean() / 50)
    return np.sort(_medoids(everyone, points[chosen][:most] if chosen.any() else points[:1]))


def _near_pairs(points: Floats, weights: Floats, costs: Floats) -> tuple[Ints, Ints, Floats]:
    """The pairs that are nearer than the cost, as the rows of a sparse matrix: bounds, columns and squared distances.

    Each row has its nearest first. No other pair needs messages, since a point would rather be an exemplar itself than
    join one that is further.
    """
    norms = np.einsum("ij,ij->i", points, points)
    least_closeness = (norms - costs / weights) / 2

    def of_rows(part: slice) -> list[tuple[Ints, Ints, Floats]]:
        blocks: list[tuple[Ints, Ints, Floats]] = []
        for rows, scores in closeness(points[part], points):
            own = np.arange(len(points))[part][rows]
            near = scores > least_closeness[own, None]
            near[np.arange(len(own)), own] = False
            places = np.flatnonzero(near)
            row, column = np.divmod(places, len(points))
            distances = weights[own][row] * np.abs(norms[own][row] - 2 * scores.take(places))
            blocks.append((np.bincount(row, minlength=len(own)), *_nearest_first(row, column, distances)))
        return blocks

    blocks = chain.from_iterable(in_threads(of_rows, parts(len(points), _ROWS)))
    counts, columns, distances = map(np.concatenate, zip(*blocks, strict=True))
    return np.r_[0, counts.cumsum()], columns, distances


def _nearest_first(rows: Ints, columns: Ints, distances: Floats) -> tuple[Ints, Floats]:
    """The columns and distances, by row and then by distance. Floats that are not negative sort like their bits."""
    keys = rows << 48 | distances.view(np.uint32).astype(np.int64) << 16 | columns
    keys.sort()  # many times quicker than lexsort
    return keys.astype(np.uint16), (keys >> 16).astype(np.uint32).view(np.float32)


def _medoids(points: Floats, exemplars: Floats) -> Ints:
    """The most central member of each exemplar's cluster, which is the one nearest to its mean."""
    owners = nearest_centres(points, exemplars)
    sums, counts = cell_totals(points, owners, len(exemplars))
    order = squared_errors(points, sums / counts.clip(1)[:, None], owners).argsort(kind="stable")
    return np.asarray(order[np.unique(owners[order], return_index=True)[1]])


@kernel
def _propagate(
    bounds: Ints,
    columns: Ints,
    distances: Floats,
    messages: Floats,
    costs: Floats,
    damping: np.float32,
    iterations: int,
    patience: int,
) -> Bools:
    """Which points end as exemplars. With d the distances, d(i, i) the cost, and damping left out:

        r(i, k) = min over k' != k of (d(i, k') - a(i, k')) - d(i, k)
        a(i, k) = min(0, r(k, k) + sum over i' != i, k of max(0, r(i', k)))

    Call d - a an offer, which is never less than d. While a pair's distance has always been above its row's second
    best offer, it changes no other message, and its own follow from one number for its row and one for its column.
    Most pairs stay so. Each row therefore holds messages only for its nearest pairs, and wakes the next when needed.
    """
    count = len(costs)
    zero = np.float32(0)
    fresh = np.float32(1) - damping
    awake = bounds[:-1].copy()  # where each row's sleeping pairs begin
    usual_best = np.zeros(count, np.float32)  # a sleeping pair has r = usual_best - warmth * d, and -a = usual_penalty
    usual_penalty = np.zeros(count, np.float32)
    warmth = zero
    own_r = np.zeros(count, np.float32)
    own_a = np.zeros(count, np.float32)
    support = np.zeros(count, np.float32)
    evidence = np.zeros(count, np.float32)
    chosen = np.zeros(count, np.bool_)
    steady = 0
    for _ in range(iterations):
        for i in range(count):
            first = np.uint64(bounds[i])  # unsigned indices skip a wraparound check
            stop = np.uint64(awake[i])
            best = second = np.float32(2) * costs[i]  # stands for all the pairs left out
            for pair in range(first, stop):
                penalty = _larger(_larger(messages[pair, _R], zero) - evidence[columns[pair]], zero)
                messages[pair, _PENALTY] = damping * messages[pair, _PENALTY] + fresh * penalty
                best, second = _two_least(best, second, distances[pair] + messages[pair, _PENALTY])
            own_offer = costs[i] - own_a[i]
            while stop < np.uint64(bounds[i + 1]) and distances[stop] < _larger(best, min(second, own_offer)):
                messages[stop, _R] = usual_best[i] - warmth * distances[stop]
                messages[stop, _PENALTY] = usual_penalty[columns[stop]]
                best, second = _two_least(best, second, distances[stop] + messages[stop, _PENALTY])
                stop += np.uint64(1)
            awake[i] = stop
            own_r[i] = damping * own_r[i] + fresh * (best - costs[i])
            for_winner = min(second, own_offer)
            for_others = min(best, own_offer)
            usual_best[i] = damping * usual_best[i] + fresh * for_others
            winning = (best + second) / np.float32(2)  # only the best offer is below this, however it is rounded
            for pair in range(first, stop):
                rival = for_winner if distances[pair] + messages[pair, _PENALTY] < winning else for_others
                messages[pair, _R] = damping * messages[pair, _R] + fresh * (rival - distances[pair])
                support[columns[pair]] += _larger(messages[pair, _R], zero)
        warmth = damping * warmth + fresh
        steady = steady + 1
        found = False
        for k in range(count):
            own_a[k] = damping * own_a[k] + fresh * support[k]
            evidence[k] = own_r[k] + support[k]
            usual_penalty[k] = damping * usual_penalty[k] + fresh * _larger(-evidence[k], zero)
            support[k] = zero
            if chosen[k] != (own_a[k] + own_r[k] > 0):
                chosen[k] = not chosen[k]
                steady = 1
            found |= chosen[k]
        if found and steady >= patience:
            break
    return chosen


@kernel
def _larger(a: np.float32, b: np.float32) -> np.float32:
    return a if a > b else b


@kernel
def _two_least(least: np.float32, second: np.float32, value: np.float32) -> tuple[np.float32, np.float32]:
    loser = _larger(least, value)
    return (least if least < value else value), (second if second < loser else loser)
