"""Filling in joints that were not seen."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats

# Seconds. Over a longer gap nothing is known of the movement, so none is made up.
LONGEST_BRIDGED_GAP = 1.0


@kernel
def fill_gaps(positions: Floats, times: Floats, longest: float) -> Floats:
    """Bridge each joint's gaps of up to `longest` with a straight line, and hold the nearer sighting elsewhere.

    A joint that is never seen stays NaN.
    """
    frames, joints, dims = positions.shape
    filled, missing = positions.copy(), 0
    values = filled.ravel()
    for index in range(len(values)):
        missing += values[index] != values[index]
    for joint in range(joints if missing else 0):
        before = -1
        for after in range(frames + 1):
            if after < frames and np.isnan(positions[after, joint, 0]):
                continue
            if before >= 0 or after < frames:
                first, last = (before if before >= 0 else after), (after if after < frames else before)
                for frame in range(before + 1, after):
                    span = times[last] - times[first]
                    share = (times[frame] - times[first]) / span if span > 0 else 0.0
                    if span > longest:
                        share = 0.0 if share < 0.5 else 1.0
                    for axis in range(dims):
                        start = positions[first, joint, axis]
                        filled[frame, joint, axis] = start + share * (positions[last, joint, axis] - start)
            before = after
    return filled
