"""Filling in joints that were not seen."""

import numpy as np

from kinelex._util.jit import shared_kernel
from kinelex._util.numerics import has_nan
from kinelex.core.arrays import Floats


@shared_kernel
def fill_gaps(positions: Floats, times: Floats, longest: float) -> Floats:
    """Bridge each joint's gaps of up to `longest` with a straight line, and hold the nearer sighting elsewhere.

    A joint that is never seen stays NaN.
    """
    frames, joints, dims = positions.shape
    filled = positions.copy()
    for joint in range(joints if has_nan(filled) else 0):
        before = -1
        for after in range(frames + 1):
            if after < frames and np.isnan(positions[after, joint, 0]):
                continue
            first = before if before >= 0 else after
            last = after if after < frames else before
            for frame in range(before + 1, after if last >= 0 else 0):
                span = times[last] - times[first]
                share = (times[frame] - times[first]) / span if span > 0 else 0.0
                if span > longest:
                    share = 0.0 if share < 0.5 else 1.0
                for axis in range(dims):
                    start = positions[first, joint, axis]
                    filled[frame, joint, axis] = start + share * (positions[last, joint, axis] - start)
            before = after
    return filled
