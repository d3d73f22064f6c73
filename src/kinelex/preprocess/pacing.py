"""Bringing a clip to a fixed number of frames, whatever its speed and frame rate."""

import numpy as np

from kinelex._util.jit import kernel, shared_kernel
from kinelex.core.arrays import Floats
from kinelex.preprocess.normalisation import distance


@kernel
def resample(positions: Floats, clock: Floats, count: int) -> Floats:
    """`count` frames, evenly spaced on `clock`. Each is a local average, so a long clip's jitter does not alias.

    The path is taken as straight between frames, and averaged under a quadratic B-spline one new frame wide.
    """
    frames, joints, dims = positions.shape
    source = positions.reshape(frames, joints * dims)
    sums = np.zeros((count + 2, joints * dims), np.float32)
    weights = np.zeros(count + 2, np.float32)
    samples = max(2 * count - 1, frames)
    before = 0
    for sample in range(samples):
        progress = sample / (samples - 1)
        time = clock[0] + progress * (clock[-1] - clock[0])
        while before + 2 < frames and clock[before + 1] < time:
            before += 1
        after = min(before + 1, frames - 1)
        share = np.float32((time - clock[before]) / (clock[after] - clock[before]) if after > before else 0)
        early, late = source[before], source[after]
        nearest = int(progress * (count - 1) + 0.5)
        offset = progress * (count - 1) - nearest
        for step, spline in enumerate((0.5 * (0.5 - offset) ** 2, 0.75 - offset**2, 0.5 * (0.5 + offset) ** 2)):
            weight = np.float32(spline)
            weights[nearest + step] += weight
            for column in range(joints * dims):
                sums[nearest + step, column] += weight * (early[column] + share * (late[column] - early[column]))
    for frame in range(1, count + 1):
        for column in range(joints * dims):
            sums[frame, column] /= weights[frame]
    return sums[1:-1].reshape(count, joints, dims)


@shared_kernel
def effort_clock(positions: Floats, share: float) -> Floats:
    """A clock for evenly spaced frames on which `share` of the time passes with distance moved, so pauses shrink."""
    frames = len(positions)
    source = positions.reshape(frames, -1)
    clock = np.zeros(frames)
    for frame in range(1, frames):
        # Measuring across three steps lets jitter cancel.
        clock[frame] = clock[frame - 1] + distance(source, max(frame - 2, 0), min(frame + 1, frames - 1)) + 1e-3
    for frame in range(frames):
        clock[frame] = share * clock[frame] / clock[-1] + (1 - share) * frame / (frames - 1)
    return clock


def stages(count: int, frames: int) -> Floats:
    """(count, frames) overlapping bells that divide a clip's time, each summing to 1."""
    middles = (np.arange(count)[:, None] + 0.5) / count
    bells = np.exp(-0.5 * ((np.linspace(0, 1, frames) - middles) * count / 0.6) ** 2)
    return np.asarray(bells / bells.sum(axis=1, keepdims=True), np.float32)


@kernel
def resample_by_arc_length(positions: Floats, frames: int) -> Floats:
    """Give each joint `frames` (2 or more) positions, evenly spaced along a natural cubic spline through its path.

    The spline's parameter is the distance travelled, so speed and pauses leave no trace. A joint that never moves
    stays where it is, and one that is NaN throughout stays NaN.
    """
    count, joints, dims = positions.shape
    resampled = np.empty((frames, joints, dims), np.float32)
    arc = np.empty(count)
    path = np.empty((count, dims))
    bend = np.empty_like(path)
    factors = np.empty_like(arc)
    for joint in range(joints):
        knots = _trace(positions, joint, arc, path)
        _solve_second_derivatives(arc, path, knots, bend, factors)
        after = min(1, knots - 1)
        for frame in range(frames):
            at = arc[knots - 1] * frame / (frames - 1)
            while after < knots - 1 and arc[after] < at:
                after += 1
            before = max(after - 1, 0)
            span = arc[after] - arc[before]
            b = (at - arc[before]) / span if span > 0 else 0.0
            a = 1 - b
            for axis in range(dims):
                curve = ((a * a - 1) * a * bend[before, axis] + (b * b - 1) * b * bend[after, axis]) * span * span / 6
                resampled[frame, joint, axis] = a * path[before, axis] + b * path[after, axis] + curve
    return resampled


@kernel
def _trace(positions: Floats, joint: int, arc: Floats, path: Floats) -> int:
    """Fill `path` with the joint's positions, less repeats, and `arc` with the distance to each. Gives their number."""
    knots = 0
    travelled = 0.0
    for frame in range(len(positions)):
        squared = 0.0
        for axis in range(positions.shape[2]):
            path[knots, axis] = positions[frame, joint, axis]
            squared += (path[knots, axis] - positions[max(frame - 1, 0), joint, axis]) ** 2
        travelled += np.sqrt(squared)
        arc[knots] = travelled
        if knots == 0 or travelled > arc[knots - 1]:
            knots += 1
    return knots


@kernel
def _solve_second_derivatives(arc: Floats, path: Floats, knots: int, bend: Floats, factors: Floats) -> None:
    """Fill `bend` by the Thomas algorithm for the spline's tridiagonal system. Both ends are straight."""
    factors[0] = 0.0
    for axis in range(path.shape[1]):
        bend[0, axis] = bend[knots - 1, axis] = 0.0
    for knot in range(1, knots - 1):
        left = arc[knot] - arc[knot - 1]
        right = arc[knot + 1] - arc[knot]
        pivot = 1 / (2 * (left + right) - left * factors[knot - 1])
        factors[knot] = right * pivot
        both = 6 / (left * right)
        for axis in range(path.shape[1]):
            turn = (path[knot + 1, axis] - path[knot, axis]) * left - (path[knot, axis] - path[knot - 1, axis]) * right
            bend[knot, axis] = (turn * both - left * bend[knot - 1, axis]) * pivot
    for knot in range(knots - 2, 0, -1):
        for axis in range(path.shape[1]):
            bend[knot, axis] -= factors[knot] * bend[knot + 1, axis]
