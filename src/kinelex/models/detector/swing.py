"""How far a body swings out or back in each tick, along whichever direction it has lately been swinging in.

The network knows where the teachers turned round. Somebody who goes half as deep, never comes back to rest or is seen
from the side turns round elsewhere, and all that stays the same is that the movement reverses. The direction is the
leading principal component of the last seconds (Oja's rule), and the network says which way along it is out.
"""

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.structs import Struct
from kinelex.core.arrays import Floats
from kinelex.models.detector.constants import PHASES, SwingConstants


class SwingFollower(Struct):
    """Follows one tracklet, if it is `needed`. Like the network, it speaks of each tick `lag` ticks later."""

    def __init__(self, constants: SwingConstants, coordinates: int, rate: float, lag: int, needed: bool = True) -> None:
        blur = np.exp(-0.5 * (np.arange(-lag, lag + 1) / (constants.smoothing * rate)) ** 2)
        self.blur = blur / blur.sum()
        self.constants = constants
        self.rate = float(rate)
        self.needed = needed
        self.ticks = -1  # the first of all is left out: it had no frame before it by which a glitch could be told
        self.recent = np.zeros((len(blur), coordinates))  # a ring, by tick
        self.pose = np.zeros(coordinates)
        self.centre = np.zeros(coordinates)
        self.slow_centre = np.zeros(coordinates)
        self.direction = np.zeros(coordinates)
        self.variance = 0.0
        self.depth = 0.0
        self.amplitude = 0.0
        super().__init__()


@kernel
def restart_swing(swing: SwingFollower) -> None:
    swing.ticks = -1
    swing.variance = swing.depth = swing.amplitude = 0.0
    for values in (swing.pose, swing.centre, swing.slow_centre, swing.direction):
        values.fill(0)


@kernel
def follow_swing(swing: SwingFollower, joints: Floats, probabilities: Floats) -> float:
    """This tick's step outwards, or back if it is negative, as a share of the recent amplitude."""
    swing.ticks += 1
    if not (swing.needed and swing.ticks):
        return 0.0
    step = _step(swing, _smoothed(swing, joints))
    _turn(swing, _depth(probabilities, swing.constants.outer_depth))
    return step


@kernel
def _smoothed(swing: SwingFollower, joints: Floats) -> Floats:
    """Put a tick into the ring, and give the ring's weighted mean."""
    recent = swing.recent
    tick = swing.ticks - 1
    newest = recent[tick % len(recent)]
    values = joints.ravel()
    for column in range(len(values)):
        newest[column] = 0 if np.isnan(values[column]) else values[column] / np.sqrt(len(joints))
    pose = np.zeros(len(values))
    for age in range(len(recent)):
        weight = swing.blur[age]
        row = recent[max(tick - age, 0) % len(recent)]
        for column in range(len(pose)):
            pose[column] += weight * row[column]
    return pose


@kernel
def _step(swing: SwingFollower, pose: Floats) -> float:
    """Move on to `pose`, and measure that step along the direction as it was."""
    constants = swing.constants
    quick = _share(swing, constants.centre_memory)
    slow = _share(swing, constants.direction_memory)
    step = offset = 0.0
    length = 1e-30
    for column in range(len(pose)):
        value = pose[column]
        direction = swing.direction[column]
        swing.centre[column] += quick * (value - swing.centre[column])
        swing.slow_centre[column] += slow * (value - swing.slow_centre[column])
        step += direction * (value - swing.pose[column])
        offset += direction * (value - swing.slow_centre[column])
        length += direction * direction
        swing.pose[column] = value
    length = np.sqrt(length)
    swing.amplitude += _share(swing, constants.amplitude_memory) * (abs(offset) / length - swing.amplitude)
    return float(step / length / (swing.amplitude + constants.least_amplitude))


@kernel
def _turn(swing: SwingFollower, depth: float) -> None:
    """Turn the direction towards the pose's offset from its centre, or away if the pose is on the near side."""
    constants = swing.constants
    pose = swing.pose
    centre = swing.centre
    direction = swing.direction
    squared = along = 0.0
    length = 1e-30
    for column in range(len(pose)):
        offset = pose[column] - centre[column]
        squared += offset * offset
        along += offset * direction[column]
        length += direction[column] * direction[column]
    share = _share(swing, constants.direction_memory)
    swing.variance += share * (squared - swing.variance)
    swing.depth += _share(swing, constants.centre_memory) * (depth - swing.depth)
    # An offset counts in standard deviations, and only so many: one glitch of the tracker must not take over.
    scale = 1 / np.sqrt(max(swing.variance, squared / constants.extreme**2) + 1e-9)
    pull = scale * (scale * along / np.sqrt(length) + constants.guidance * (depth - swing.depth))
    for column in range(len(pose)):
        direction[column] += share * (pull * (pose[column] - centre[column]) - direction[column])


@kernel
def _depth(probabilities: Floats, outer: float) -> float:
    """From 0 where the network is sure of background, to 1 where it is sure of an action's middle."""
    depth = 0.0
    for state in range(len(probabilities) - 1):
        weight = 1.0 if 0 < state % PHASES < PHASES - 1 else outer
        depth += weight * probabilities[1 + state]
    return depth


@kernel
def _share(swing: SwingFollower, seconds: float) -> float:
    """The newest tick's weight in a running mean over `seconds`, or over all ticks while there are fewer."""
    return float(1 / min(swing.ticks, seconds * swing.rate))
