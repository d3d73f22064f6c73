"""Affinity propagation (Frey and Dueck, Science 2007): clustering that picks its centres among the points."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.threads import one_blas_thread
from kinelex.codebooks.nearest import cell_totals, closeness, nearest_centres, squared_errors
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.errors import KinelexError

# Time and memory grow with the square of the points: these take 500 MB at the median.
MAX_POINTS = 10_000

_POINTS_FOR_QUANTILE = 700
_RAISES = 8
_RESOLUTION = 3e-3  # of the points' spread: nearer ones count as copies
_LEAST_COST = 1e-5  # of the mean squared distance; less would be lost in rounding
_INFINITY = np.float32(np.inf).view(np.int32)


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
            *near, np.zeros((2, len(near[1])), np.float32), costs, np.float32(damping), iterations, patience
        )
        if chosen.sum() <= most:
            break
        cost = max(2 * cost, pairs.mean() / 50)
    return np.sort(_medoids(everyone, points[chosen][:most] if chosen.any() else points[:1]))


def _near_pairs(points: Floats, weights: Floats, costs: Floats) -> tuple[Ints, Ints, Floats]:
    """The pairs that are nearer than the cost, as the rows of a sparse matrix: bounds, columns and squared distances.

    No other pair needs messages, since a point would rather be an exemplar itself than join one that is further.
    """
    room = len(points) ** 2 + 1
    norms = np.einsum("ij,ij->i", points, points)
    bounds = np.zeros(len(points) + 1, np.int64)
    columns = np.empty(room, np.uint16)
    distances = np.empty(room, np.float32)
    for rows, scores in closeness(points, points):
        _append_rows(rows.start, scores, norms, weights, costs, bounds, columns, distances)
    return bounds, columns[: bounds[-1]], distances[: bounds[-1]]


def _medoids(points: Floats, exemplars: Floats) -> Ints:
    """The most central member of each exemplar's cluster, which is the one nearest to its mean."""
    owners = nearest_centres(points, exemplars)
    sums, counts = cell_totals(points, owners, len(exemplars))
    order = squared_errors(points, sums / counts.clip(1)[:, None], owners).argsort(kind="stable")
    return np.asarray(order[np.unique(owners[order], return_index=True)[1]])


@kernel
def _append_rows(
    first: int,
    scores: Floats,
    norms: Floats,
    weights: Floats,
    costs: Floats,
    bounds: Ints,
    columns: Ints,
    distances: Floats,
) -> None:
    for i in range(first, first + len(scores)):
        row = scores[i - first]
        end = np.uint64(bounds[i])
        norm = norms[i]
        weight = weights[i]
        cost = costs[i]
        for k in range(len(row)):
            distance = weight * abs(norm - np.float32(2) * row[k])
            columns[end] = k
            distances[end] = distance
            end += np.uint64((distance < cost) & (k != i))
        bounds[i + 1] = end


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

    Memory traffic sets the pace, so one visit to a row finishes its a of the last iteration and makes its new r.
    """
    count = len(costs)
    zero = np.float32(0)
    fresh = np.float32(1) - damping
    responsibilities, penalties = messages[0], messages[1]  # r and -a
    own_r = np.zeros(count, np.float32)
    own_a = np.zeros(count, np.float32)
    support = np.zeros(count, np.float32)
    evidence = np.zeros(count, np.float32)
    offers = np.empty(count + 1, np.float32)
    chosen = np.zeros(count, np.bool_)
    steady = 0
    positive = np.zeros(count // 8 * 8 + 8, np.uint8)
    busy = np.empty(count, np.int64)
    for _ in range(iterations):
        for i in range(count):
            row = slice(bounds[i], bounds[i + 1])
            others = columns[row]
            d = distances[row]
            r = responsibilities[row]
            penalty = penalties[row]
            for k in range(len(d)):
                offers[k] = evidence[others[k]]
            for k in range(len(d)):
                penalty[k] = damping * penalty[k] + fresh * max(max(r[k], zero) - offers[k], zero)
                offers[k] = d[k] + penalty[k]
            offers[len(d)] = np.float32(2) * costs[i]  # stands for all the pairs left out
            winner, best, second = _two_smallest(offers[: len(d) + 1])
            own_offer = costs[i] - own_a[i]
            own_r[i] = damping * own_r[i] + fresh * (best - costs[i])
            best = min(best, own_offer)
            second = min(second, own_offer)
            for k in range(len(d)):
                r[k] = damping * r[k] + fresh * ((second if k == winner else best) - d[k])
                positive[k] = r[k] > 0
            _add_positive(r, others, positive.view(np.uint64), busy, support)
        steady = steady + 1
        found = False
        for k in range(count):
            own_a[k] = damping * own_a[k] + fresh * support[k]
            evidence[k] = own_r[k] + support[k]
            support[k] = zero
            if chosen[k] != (own_a[k] + own_r[k] > 0):
                chosen[k] = not chosen[k]
                steady = 1
            found |= chosen[k]
        if found and steady >= patience:
            break
    return chosen


@kernel
def _add_positive(values: Floats, places: Ints, flags: Ints, busy: Ints, totals: Floats) -> None:
    """Add the positive values to `totals`. They are few, so their `flags` are read eight to a word."""
    count = 0
    for word in range((len(values) + 7) // 8):
        busy[count] = word
        count += flags[word] != 0
    for word in busy[:count]:
        for k in range(np.uint64(8 * word), np.uint64(min(8 * word + 8, len(values)))):
            totals[places[k]] += max(values[k], np.float32(0))


@kernel
def _two_smallest(values: Floats) -> tuple[int, np.float32, np.float32]:
    """The place of the smallest of some non-negative numbers, and the two smallest. Overwrites the smallest."""
    # Such floats sort like their bits, and only a minimum of integers vectorises.
    bits = values.view(np.int32)
    place = np.int32(0)
    ties = np.int32(0)
    smallest = second = _INFINITY
    for k in range(len(bits)):
        smallest = min(smallest, bits[k])
    for k in range(len(bits)):
        place = max(place, np.int32(k) if bits[k] == smallest else np.int32(0))
        second = min(second, _INFINITY if bits[k] == smallest else bits[k])
        ties = np.int32(ties + (bits[k] == smallest))
    best = values[place]
    bits[place] = smallest if ties > 1 else second
    return int(place), best, values[place]
