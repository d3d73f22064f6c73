"""Hiding the joints of one live pose that are sent as 0 or -1. The server and the export share this kernel."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats
from kinelex.io.inference.missing import BESIDE, is_placeholder, may_be_origin, needs_neighbour, part_bounds

_is_placeholder = kernel(is_placeholder)
_may_be_origin = kernel(may_be_origin)
_needs_neighbour = kernel(needs_neighbour)
_part_bounds = kernel(part_bounds)


@kernel
def hide_live_placeholders(pose: Floats) -> None:
    """What `hide_placeholders` does to a file of this one (joints, dims) pose."""
    bounds = _part_bounds(len(pose))
    for number in range(len(bounds) - 1):
        part = pose[bounds[number] : bounds[number + 1]]
        root = -1  # the first joint at the origin
        for joint in range(len(part)):
            if _is_placeholder(part[joint, 0], part[joint, 1], part[joint, -1]):
                if root < 0 and part[joint, 0] == 0:
                    root = joint
                part[joint].fill(np.nan)
        if root >= 0 and _is_centred_on(part, root):
            part[root].fill(0)


@kernel
def _is_centred_on(pose: Floats, root: int) -> bool:
    signed = False
    nearest = np.inf  # squared, like the size
    for joint in range(len(pose)):
        signed |= pose[joint, 0] < 0 or pose[joint, 1] < 0
        distance = 0.0
        for axis in range(pose.shape[1]):
            distance += pose[joint, axis] * pose[joint, axis]
        if distance < nearest:
            nearest = distance
    if not _may_be_origin(len(pose), signed, root == 0):
        return False
    return not _needs_neighbour(len(pose)) or nearest < BESIDE * BESIDE * _squared_size(pose)


@kernel
def _squared_size(pose: Floats) -> float:
    """Of the diagonal of the box around the joints that are seen."""
    size = 0.0
    for axis in range(pose.shape[1]):
        low = np.inf
        high = -np.inf
        for joint in range(len(pose)):
            value = pose[joint, axis]
            low = value if value < low else low
            high = value if value > high else high
        size += (high - low) * (high - low)
    return size
