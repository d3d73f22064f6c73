"""Dropping single frames in which a tracker swaps left and right, turns a body over or throws it far away.

A glitch is a large change of a body with no run-up. A stream can see only that it came abruptly, so it passes over one
frame and believes the next. A clip loses a frame only if the body also came straight back. Either way the frame
becomes a gap, which is filled like any other. Here a body is one flat row of coordinates, whose loops vectorise.
"""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.core.recording import FARTHEST

_ABRUPT = 2.5  # times the step of the frame before
_DETOUR = 1.5  # times as far from its neighbours as they are from each other
_AT_AN_END = 1.5  # times the limit, for a clip's first and last frame, which have only one neighbour
_TRAVEL_WEIGHT = 0.15  # of moving as a whole, beside 1 for changing shape
_FEWEST_FRAMES = 5  # in a shorter clip, going out and back in one frame may be the action


@kernel
def drop_live_glitch(body: Floats, good: Floats, run_up: float, limit: float) -> float:
    """Write NaN over a stream's (joints, dims) body if it looks like a glitch. Gives the `run_up` for the next frame.

    `good` is the body's last good frame, which starts as NaN and is kept up to date.
    """
    row = body.ravel()
    before = good.ravel()
    if not _is_seen(row):
        return run_up
    step = _mean_step(before, row)
    if _is_jump(before, row, body.shape[1], step, run_up, limit):
        row[:] = np.nan
        return np.inf
    for column in range(len(row)):
        before[column] = row[column]
    return step


@kernel
def drop_glitches(positions: Floats, bodies: int, limit: float) -> None:
    """Write NaN over each body of a clip's (frames, joints, dims) positions that is a glitch."""
    frames, joints, dims = positions.shape
    rows = positions.reshape(frames * bodies, joints // bodies * dims)
    shown = np.empty(frames, np.int64)
    for body in range(bodies):
        count = 0
        for row in range(body, len(rows), bodies):
            shown[count] = row
            count += _is_seen(rows[row])
        if count >= _FEWEST_FRAMES:
            _drop_from_track(rows, shown[:count], dims, limit)


@kernel
def _drop_from_track(rows: Floats, shown: Ints, dims: int, limit: float) -> None:
    """`shown` are the rows of one body in which it is seen."""
    good = shown[0]
    run_up = 0.0
    for index in range(1, len(shown)):
        row = shown[index]
        step = _mean_step(rows[good], rows[row])
        if _is_jump(rows[good], rows[row], dims, step, run_up, limit):
            wrong = _wrong_row(rows, shown, index, dims, limit)
            if wrong >= 0:
                rows[wrong] = np.nan
            if wrong == row:
                run_up = np.inf
                continue
        good = row
        run_up = step


@kernel
def _wrong_row(rows: Floats, shown: Ints, index: int, dims: int, limit: float) -> int:
    """To blame for the jump to `shown[index]`: that row, or the very first one, or -1 if the change lasts."""
    before = rows[shown[index - 1]]
    body = rows[shown[index]]
    glaring = _change(before, body, dims) > _AT_AN_END * limit
    if index == len(shown) - 1:
        return int(shown[index]) if glaring else -1
    after = rows[shown[index + 1]]
    there = _mean_step(before, body)
    onwards = _mean_step(body, after)
    if min(there, onwards) > _DETOUR * _mean_step(before, after):
        return int(shown[index])
    return int(shown[0]) if index == 1 and glaring and there > _ABRUPT * onwards else -1


@kernel
def _is_jump(before: Floats, body: Floats, dims: int, step: float, run_up: float, limit: float) -> bool:
    """Whether a body's `step` is abrupt, and changes it by more than `limit` times its radius."""
    return step > _ABRUPT * run_up and _change(before, body, dims) > limit


@kernel
def _is_seen(body: Floats) -> bool:
    column = 0
    while column < len(body) and not abs(body[column]) < FARTHEST:
        column += 1
    return column < len(body)


@kernel
def _mean_step(before: Floats, after: Floats) -> float:
    """Of the coordinates that both have; 0 if there are none."""
    total = shared = np.float32(0)
    for column in range(len(after)):
        step = abs(after[column] - before[column])
        seen = step < np.float32(FARTHEST)
        total += step if seen else np.float32(0)
        shared += np.float32(seen)
    return float(total / max(shared, np.float32(1)))


@kernel
def _change(before: Floats, after: Floats, dims: int) -> float:
    """How far the joints that both show have moved about their centre, in radii. 0 if there is no radius.

    Moving as a whole adds a little. Distances are summed axis by axis.
    """
    radius = bent = travelled = 0.0
    for axis in range(dims):
        centre = shift = 0.0
        shared = 0
        for column in range(axis, len(before), dims):
            if abs(after[column] - before[column]) < FARTHEST:
                centre += before[column]
                shift += after[column] - before[column]
                shared += 1
        if shared < 2:
            return 0.0
        travelled += abs(shift)
        centre /= shared
        shift /= shared
        for column in range(axis, len(before), dims):
            if abs(after[column] - before[column]) < FARTHEST:
                radius += abs(before[column] - centre)
                bent += abs(after[column] - before[column] - shift)
    return (bent + _TRAVEL_WEIGHT * travelled) / radius if radius > 0 else 0.0
