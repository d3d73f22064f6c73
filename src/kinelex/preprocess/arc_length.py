"""Resampling each joint evenly along the path that it travels."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats


@kernel
def resample_by_arc_length(positions: Floats, frames: int) -> Floats:
    """Give each joint `frames` (2 or more) positions, evenly spaced along a natural cubic spline through its path.

    The spline's parameter is the distance travelled, so speed and pauses leave no trace. A joint that never moves
    stays where it is, and one that is NaN throughout stays NaN.
    """
    count, joints, dims = positions.shape
    resampled = np.empty((frames, joints, dims), np.float32)
    arc, path = np.empty(count), np.empty((count, dims))
    bend, factors = np.empty((count, dims)), np.empty(count)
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
    knots, travelled = 0, 0.0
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
        left, right = arc[knot] - arc[knot - 1], arc[knot + 1] - arc[knot]
        pivot = 1 / (2 * (left + right) - left * factors[knot - 1])
        factors[knot] = right * pivot
        both = 6 / (left * right)
        for axis in range(path.shape[1]):
            turn = (path[knot + 1, axis] - path[knot, axis]) * left - (path[knot, axis] - path[knot - 1, axis]) * right
            bend[knot, axis] = (turn * both - left * bend[knot - 1, axis]) * pivot
    for knot in range(knots - 2, 0, -1):
        for axis in range(path.shape[1]):
            bend[knot, axis] -= factors[knot] * bend[knot + 1, axis]
