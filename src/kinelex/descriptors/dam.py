"""The Distribution of Action Movements (Ronchetti, Quiroga, Lanzarini and Estrebou, arXiv:2310.17421)."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.preprocess.normalisation import body_size
from kinelex.preprocess.pacing import resample_by_arc_length
from kinelex.preprocess.smoothing import smooth

_LEAST_SHARE = 1e-4  # an axis along which nothing moved is not stretched without bound


@kernel
def directions_and_reach(
    positions: Floats, smoothing: float, frames: int, power: float, links: Ints
) -> tuple[Floats, float]:
    """Section 2.2 for one clip: its `direction_frames`, and its `reach` in bone lengths."""
    path = resample_by_arc_length(smooth(positions, smoothing), frames)
    return direction_frames(path, power), reach(path) / body_size(path[:1], links)


@kernel
def direction_frames(path: Floats, power: float) -> Floats:
    """Equation 1, D[f] = A[f + 1] - A[f], as (frames - 1, joints * dims), scaled to length 1 as a whole.

    Each joint's steps are scaled so that their length becomes length ** power: below 1, the busiest joint does not
    drown the others. A joint that is still or was never seen has steps of 0.
    """
    frames, joints, dims = path.shape
    scales = np.zeros(joints)
    total = 0.0
    for joint in range(joints):
        energy = 0.0
        for frame in range(frames - 1):
            for axis in range(dims):
                energy += np.float64(path[frame + 1, joint, axis] - path[frame, joint, axis]) ** 2
        if 0 < energy < np.inf:
            scales[joint] = energy ** ((power - 1) / 2)
            total += energy * scales[joint] ** 2
    directions = np.zeros((frames - 1, joints * dims), np.float32)
    for joint in range(joints):
        if scales[joint] > 0:
            scale = scales[joint] / np.sqrt(total)
            for frame in range(frames - 1):
                for axis in range(dims):
                    step = path[frame + 1, joint, axis] - path[frame, joint, axis]
                    directions[frame, joint * dims + axis] = step * scale
    return directions


@kernel
def reach(path: Floats) -> float:
    """The furthest that any joint gets from where it started."""
    furthest = 0.0
    for frame, joint in np.ndindex(path.shape[:2]):
        squared = 0.0
        for axis in range(path.shape[2]):
            squared += np.float64(path[frame, joint, axis] - path[0, joint, axis]) ** 2
        if squared > furthest:
            furthest = squared
    return float(np.sqrt(furthest))


def principal_axes(directions: Floats, count: int, whitening: float) -> Floats:
    """The (features, up to `count`) axes that keep most of the squared length of (..., features) directions.

    Each has the length (its energy / the first's) ** -whitening, so that rarer ways of moving count for more.
    """
    rows = directions.reshape(-1, directions.shape[-1])
    energies, axes = (each[..., : -count - 1 : -1] for each in np.linalg.eigh(rows.T @ rows))
    shares = energies / energies[0] if energies[0] > 0 else np.ones_like(energies)
    return np.ascontiguousarray(axes * shares.clip(_LEAST_SHARE) ** -whitening, np.float32)


@kernel
def unit_windows(directions: Floats, window: int) -> Floats:
    """Equation 2: every run of `window` direction frames side by side, scaled to length 1 unless nothing moves.

    (clips, steps, features) becomes (clips, steps - window + 1, window * features).
    """
    clips, steps, features = directions.shape
    windows = np.empty((clips, steps - window + 1, window * features), np.float32)
    flat = directions.reshape(clips, steps * features)
    for clip in range(clips):
        for first in range(steps - window + 1):
            run = flat[clip, first * features : (first + window) * features]
            energy = np.float32(0)
            for feature in range(len(run)):
                energy += run[feature] ** 2
            scale = np.float32(1 / np.sqrt(energy) if energy > 0 else 0)
            for feature in range(len(run)):
                windows[clip, first, feature] = run[feature] * scale
    return windows


def pyramid_segments(windows: int, levels: int) -> Ints:
    """(levels, windows): the segment that each window falls in. Segment 0 is the whole clip, 1 and 2 its halves."""
    parts = 2 ** np.arange(levels)[:, None]
    return np.asarray(parts - 1 + (2 * np.arange(windows) + 1) * parts // (2 * windows))


@kernel
def add_windows(
    histograms: Floats, first: int, closeness: Floats, nearest: Ints, segments: Ints, softness: float, cutoff: float
) -> None:
    """Equation 3: count windows, numbered from `first` through all clips, into (clips, segments, cells) histograms.

    `closeness` is (windows, cells). With a softness s above 0, a window is shared among the cells in proportion to
    exp(-(d^2 - least d^2) / 2 s), less exp(-cutoff), which brings the far ones to 0. Each histogram sums to 1.
    """
    levels, per_clip = segments.shape
    cells = np.empty(closeness.shape[1], np.int64)
    shares = np.empty(closeness.shape[1])
    for row in range(len(closeness)):
        found, total = _share_window(closeness[row], nearest[row], softness, cutoff, cells, shares)
        clip, place = divmod(first + row, per_clip)
        for level, each in np.ndindex(levels, found):
            histograms[clip, segments[level, place], cells[each]] += shares[each] / (total * per_clip * levels)


@kernel
def _share_window(
    closeness: Floats, nearest: int, softness: float, cutoff: float, cells: Ints, shares: Floats
) -> tuple[int, float]:
    """List the cells that get a share, and their shares. Gives their number and total."""
    if softness == 0:
        cells[0] = nearest
        shares[0] = 1.0
        return 1, 1.0
    best = closeness[nearest]
    found = 0
    for cell in range(len(closeness)):
        if closeness[cell] >= best - cutoff * softness:
            cells[found] = cell
            shares[found] = np.exp((closeness[cell] - best) / softness) - np.exp(-cutoff)
            found += 1
    return found, shares[:found].sum()
