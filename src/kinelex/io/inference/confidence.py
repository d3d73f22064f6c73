"""Hiding the points of one live pose that the tracker is unsure of. The server and the export share this kernel."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats
from kinelex.io.inference.missing import never_filled_in

_never_filled_in = kernel(never_filled_in)


@kernel
def confident_pose(points: Floats, dims: int, least: float, rated: Bools) -> Floats:
    """(joints, dims), from points whose last value is a confidence. Those below the `least` are NaN.

    `rated` says which joints have ever had a confidence above 0, and is kept up to date.
    """
    for joint in range(len(points)):
        rated[joint] |= points[joint, -1] > 0
    unfilled = _never_filled_in(rated)
    pose = np.empty((len(points), dims), np.float32)
    for joint in range(len(points)):
        unsure = points[joint, -1] < np.float32(least) and not unfilled[joint]
        for axis in range(dims):
            pose[joint, axis] = np.nan if unsure else points[joint, axis]
    return pose
