"""How far a body swings out or back in each tick, along whichever direction it has lately been swinging in.

The network knows where the teachers turned round. Somebody who goes half as deep, never comes back to rest or is seen
from the side turns round elsewhere, and all that stays the same is that the movement reverses. The direction is the
leading principal component of the last seconds (Oja's rule), and the network says which way along it is out.
"""

from typing import Any

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats
from kinelex.models.detector.constants import PHASES, SwingConstants

# The state: rows of one number for each coordinate, and then single numbers.
_POSE, _CENTRE, _SLOW_CENTRE, _DIRECTION, _ROWS = range(5)
_TICKS, _VARIANCE, _DEPTH, _AMPLITUDE, _BEGUN, _SCALARS = range(6)


class SwingFollower:
    """Follows one tracklet, in blocks of any size. Like the network, it speaks of each tick `lag` ticks later."""

    def __init__(self, constants: SwingConstants, coordinates: int, rate: float, lag: int) -> None:
        blur = np.exp(-0.5 * (np.arange(-lag, lag + 1) / (constants.smoothing * rate)) ** 2)
        state = (np.zeros((len(blur), coordinates)), np.zeros((_ROWS, coordinates)), np.zeros(_SCALARS))
        self._arguments = (blur / blur.sum(), state, tuple(constants), rate)

    def steps(self, joints: Floats, probabilities: Floats) -> Floats:
        """(ticks,): the step outwards, or back if it is negative, as a share of the recent amplitude."""
        return _steps(joints, probabilities, *self._arguments)


@kernel
def _steps(joints: Floats, probabilities: Floats, blur: Floats, state: Any, plain: Any, rate: float) -> Floats:
    constants = SwingConstants(*plain)
    recent, rows, scalars = state
    pose = np.empty(rows.shape[1])
    steps = np.zeros(len(joints))
    # The first tick of all is left out: it had no frame before it by which a glitch could be told.
    first = 0 if scalars[_BEGUN] else 1
    scalars[_BEGUN] = 1
    for tick in range(first, len(joints)):
        _smooth(joints[tick], recent, int(scalars[_TICKS]), blur, pose)
        scalars[_TICKS] += 1
        steps[tick] = _step(pose, rows, scalars, constants, rate)
        _turn(_depth(probabilities[tick], constants.outer_depth), rows, scalars, constants, rate)
    return steps


@kernel
def _smooth(joints: Floats, recent: Floats, tick: int, blur: Floats, pose: Floats) -> None:
    """Put a tick into the ring `recent`, and write the ring's weighted mean to `pose`."""
    newest = recent[tick % len(recent)]
    for column, value in enumerate(joints.ravel()):
        newest[column] = 0 if np.isnan(value) else value / np.sqrt(len(joints))
    pose[:] = 0
    for age, weight in enumerate(blur):
        row = recent[max(tick - age, 0) % len(recent)]
        for column in range(len(pose)):
            pose[column] += weight * row[column]


@kernel
def _step(pose: Floats, rows: Floats, scalars: Floats, constants: SwingConstants, rate: float) -> float:
    """Move on to `pose`, and measure that step along the direction as it was."""
    quick = _share(constants.centre_memory, rate, scalars)
    slow = _share(constants.direction_memory, rate, scalars)
    step = offset = 0.0
    length = 1e-30
    for column, value in enumerate(pose):
        direction = rows[_DIRECTION, column]
        rows[_CENTRE, column] += quick * (value - rows[_CENTRE, column])
        rows[_SLOW_CENTRE, column] += slow * (value - rows[_SLOW_CENTRE, column])
        step += direction * (value - rows[_POSE, column])
        offset += direction * (value - rows[_SLOW_CENTRE, column])
        length += direction * direction
        rows[_POSE, column] = value
    length = np.sqrt(length)
    share = _share(constants.amplitude_memory, rate, scalars)
    scalars[_AMPLITUDE] += share * (abs(offset) / length - scalars[_AMPLITUDE])
    return float(step / length / (scalars[_AMPLITUDE] + constants.least_amplitude))


@kernel
def _turn(depth: float, rows: Floats, scalars: Floats, constants: SwingConstants, rate: float) -> None:
    """Turn the direction towards the pose's offset from its centre, or away if the pose is on the near side."""
    squared = along = 0.0
    length = 1e-30
    for column, direction in enumerate(rows[_DIRECTION]):
        offset = rows[_POSE, column] - rows[_CENTRE, column]
        squared += offset * offset
        along += offset * direction
        length += direction * direction
    share = _share(constants.direction_memory, rate, scalars)
    scalars[_VARIANCE] += share * (squared - scalars[_VARIANCE])
    scalars[_DEPTH] += _share(constants.centre_memory, rate, scalars) * (depth - scalars[_DEPTH])
    # An offset counts in standard deviations, and only so many: one glitch of the tracker must not take over.
    scale = 1 / np.sqrt(max(scalars[_VARIANCE], squared / constants.extreme**2) + 1e-9)
    pull = scale * (scale * along / np.sqrt(length) + constants.guidance * (depth - scalars[_DEPTH]))
    for column, direction in enumerate(rows[_DIRECTION]):
        rows[_DIRECTION, column] += share * (pull * (rows[_POSE, column] - rows[_CENTRE, column]) - direction)


@kernel
def _depth(probabilities: Floats, outer: float) -> float:
    """From 0 where the network is sure of background, to 1 where it is sure of an action's middle."""
    depth = 0.0
    for state, probability in enumerate(probabilities[1:]):
        depth += probability if 0 < state % PHASES < PHASES - 1 else outer * probability
    return depth


@kernel
def _share(seconds: float, rate: float, scalars: Floats) -> float:
    """The newest tick's weight in a running mean over `seconds`, or over all ticks while there are fewer."""
    return float(1 / min(scalars[_TICKS], seconds * rate))
