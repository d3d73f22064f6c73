"""How far a repetition went, where the teachers' usual is 1.

Each joint's reach, over the teachers' reach of that joint, is one estimate. The extent is their weighted median.
"""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel, shared_kernel
from kinelex._util.numerics import ascending
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.models.form.repetition import Cleaning, cleaned
from kinelex.preprocess.normalisation import distance


class Reaches(NamedTuple):
    """How far the teachers' joints go in each class: first through the room, then as seen from the root."""

    usual: Floats  # (classes, 2 * joints), in mean bones
    weights: Floats  # (classes, 2 * joints): each row sums to 1, or is 0 for a class that has no extent
    twins: Ints  # (classes, 2 * joints): the reach that stands for each on the other side; itself if the side matters
    root: int
    memory: int = 512  # ticks before its report in which a stream measures an event
    least_weight: float = 0.15  # of the joints that are seen, below which nothing is said


@kernel
def measure_extent(frames: Floats, seen: Bools, cleaning: Cleaning, teachers: Reaches, target: int) -> float:
    """The `extent_of` one or more ticks, as a repetition of a class."""
    return extent_of(reaches_of(cleaned(frames, seen, cleaning), teachers.root), teachers, target)


@shared_kernel
def reaches_of(positions: Floats, root: int) -> Floats:
    """(2 * joints,): the width of each joint's path. It depends on neither the speed nor the direction faced."""
    ticks, joints, dims = positions.shape
    reaches = np.empty(2 * joints)
    path = np.empty((ticks, dims), np.float32)
    for index in range(2 * joints):
        joint = index % joints
        for tick in range(ticks):
            for axis in range(dims):
                origin = positions[tick, root, axis] if index >= joints else np.float32(0)
                path[tick, axis] = positions[tick, joint, axis] - origin
        far = _farthest(path, 0)
        reaches[index] = distance(path, far, _farthest(path, far))
    return reaches


@shared_kernel
def extent_of(reaches: Floats, teachers: Reaches, target: int) -> float:
    """The extent of a repetition of one class. NaN if the class has none, or the joints that show it are not seen."""
    usual = teachers.usual[target]
    weights = teachers.weights[target]
    other_side = np.empty_like(reaches)
    for index in range(len(reaches)):
        other_side[index] = reaches[teachers.twins[target, index]]
    if _cosine(other_side, usual) > _cosine(reaches, usual):
        reaches = other_side

    ratios = np.empty(len(reaches))
    seen = 0.0
    for index in range(len(reaches)):
        counts = weights[index] > 0 and not np.isnan(reaches[index])
        ratios[index] = reaches[index] / usual[index] if counts else np.inf
        seen += weights[index] if counts else 0.0
    below = 0.0
    for index in ascending(ratios):
        below += weights[index]
        if seen >= teachers.least_weight and below >= seen / 2:
            return float(ratios[index])
    return np.nan


@kernel
def _farthest(path: Floats, start: int) -> int:
    far = start
    greatest = 0.0
    for tick in range(len(path)):
        apart = distance(path, start, tick)
        if apart > greatest:
            far = tick
            greatest = apart
    return far


@kernel
def _cosine(reaches: Floats, usual: Floats) -> float:
    """Over the joints that are seen. A shallow repetition is as near to its own side by this as a deep one."""
    product = own = theirs = 0.0
    for index in range(len(reaches)):
        if not np.isnan(reaches[index]):
            product += reaches[index] * usual[index]
            own += reaches[index] ** 2
            theirs += usual[index] ** 2
    return product / np.sqrt(own * theirs) if product > 0 else 0.0
