"""Dropping single frames in which a tracker swaps left and right, turns a body over or throws it far away.

A glitch is a large change of a body with no run-up. A stream can see only that it came abruptly, so it passes over one
frame and believes the next. A clip loses a frame only if the body also came straight back. Either way the frame
becomes a gap, which is filled like any other.
"""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats
from kinelex.core.recording import FARTHEST

_ABRUPT = 2.5  # times the step of the frame before
_DETOUR = 1.5  # times as far from its neighbours as they are from each other
_AT_AN_END = 1.5  # times the limit, for a clip's first and last frame, which have only one neighbour
_TRAVEL_WEIGHT = 0.15  # of moving as a whole, beside 1 for changing shape
_FEWEST_FRAMES = 5  # in a shorter clip, going out and back in one frame may be the action

# Places in a body's history: how far it moved in its last good frame, and whether the next was dropped.
_RUN_UP, _DROPPED, HISTORY = range(3)


@kernel
def is_glitch(body: Floats, limit: float, good: Floats, history: Floats) -> bool:
    """Whether a (joints, dims) body has changed abruptly, and by more than `limit` times its radius.

    `good` is its last good frame, and starts as NaN; `history` starts as HISTORY zeros. Both are kept up to date.
    """
    if not _is_seen(body):
        return False
    step = _mean_step(good, body)
    if step > _ABRUPT * history[_RUN_UP] and not history[_DROPPED] and _change(good, body) > limit:
        history[_DROPPED] = 1
        return True
    history[_RUN_UP] = step
    history[_DROPPED] = 0
    for joint in range(len(body)):
        for axis in range(body.shape[1]):
            good[joint, axis] = body[joint, axis]
    return False


@kernel
def drop_glitches(positions: Floats, bodies: int, limit: float) -> None:
    """Write NaN over each body of (frames, joints, dims) positions that `is_glitch`, if what follows bears that out."""
    joints = positions.shape[1] // bodies
    for first in range(0, positions.shape[1], joints):
        own = slice(first, first + joints)
        good = np.full((joints, positions.shape[2]), np.nan, np.float32)
        history = np.zeros(HISTORY)
        shown = [frame for frame in range(len(positions)) if _is_seen(positions[frame][own])]
        for index in range(len(shown) if len(shown) >= _FEWEST_FRAMES else 0):
            body = positions[shown[index]][own]
            if not is_glitch(body, limit, good, history):
                continue
            glaring = _change(good, body) > _AT_AN_END * limit
            if index == len(shown) - 1:
                if glaring:
                    body[:] = np.nan
                continue
            following = positions[shown[index + 1]][own]
            there = _mean_step(good, body)
            onwards = _mean_step(body, following)
            if min(there, onwards) > _DETOUR * _mean_step(good, following):
                body[:] = np.nan
            elif index == 1 and glaring and there > _ABRUPT * onwards:  # it was the very first frame that was wrong
                positions[shown[0]][own] = np.nan


@kernel
def _is_seen(body: Floats) -> bool:
    for joint in range(len(body)):  # noqa: SIM110  # Numba cannot compile `any` over a generator
        if abs(body[joint, 0]) < FARTHEST:
            return True
    return False


@kernel
def _mean_step(before: Floats, after: Floats) -> float:
    """Of the coordinates that both frames have; 0 if there are none."""
    old = before.ravel()
    new = after.ravel()
    total = shared = np.float32(0)
    for column in range(len(new)):
        step = abs(new[column] - old[column])
        seen = step < np.float32(FARTHEST)
        total += step if seen else np.float32(0)
        shared += np.float32(seen)
    return float(total / max(shared, np.float32(1)))


@kernel
def _change(before: Floats, after: Floats) -> float:
    """How far the joints that both frames show have moved about their centre, in radii. 0 if there is no radius.

    Moving as a whole adds a little. Distances are summed axis by axis.
    """
    radius = bent = travelled = np.float32(0)
    for axis in range(before.shape[1]):
        centre = shift = shared = np.float32(0)
        for joint in range(len(before)):
            step = after[joint, axis] - before[joint, axis]
            if abs(step) < FARTHEST:
                centre += before[joint, axis]
                shift += step
                shared += np.float32(1)
        if shared < 2:
            return 0.0
        for joint in range(len(before)):
            step = after[joint, axis] - before[joint, axis]
            if abs(step) < FARTHEST:
                radius += abs(before[joint, axis] - centre / shared)
                bent += abs(step - shift / shared)
        travelled += abs(shift)
    return float((bent + _TRAVEL_WEIGHT * travelled) / radius) if radius > 0 else 0.0
