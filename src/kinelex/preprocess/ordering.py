"""Putting the bodies of a group into an order that depends only on where they are, so that the given one cannot count.

Each body keeps the place of the one that was nearest a frame before. Those that are new take the free places from left
to right.
"""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats

_NEW = 1e30  # the distance to a place that has nobody to compare with


@kernel
def order_bodies(frame: Floats, before: Floats, bodies: int) -> None:
    """Reorder a (joints, dims) frame in place, to follow on from `before`. Both may hold NaN."""
    joints = len(frame) // bodies
    given = frame.copy()
    distances = np.empty((bodies, bodies))
    for body in range(bodies):
        own = given[body * joints : (body + 1) * joints]
        for place in range(bodies):
            distances[body, place] = _apart(own, before[place * joints : (place + 1) * joints])
    for _ in range(bodies):
        body, place = _nearest_pair(distances, given, joints)
        for other in range(bodies):
            distances[body, other] = distances[other, place] = np.nan
        for joint in range(joints):
            for axis in range(frame.shape[1]):
                frame[place * joints + joint, axis] = given[body * joints + joint, axis]


@kernel
def in_order(positions: Floats, bodies: int) -> None:
    """`order_bodies` through all of (frames, joints, dims) positions. A lost joint is remembered where it was."""
    before = np.full(positions.shape[1:], np.nan, np.float32)
    for index in range(len(positions)):
        frame = positions[index]
        order_bodies(frame, before, bodies)
        for joint in range(len(frame)):
            for axis in range(frame.shape[1] if frame[joint, 0] == frame[joint, 0] else 0):
                before[joint, axis] = frame[joint, axis]


@kernel
def _apart(body: Floats, other: Floats) -> float:
    """The mean squared distance of the joints that both show."""
    total = 0.0
    shared = 0
    for joint in range(len(body)):
        squared = 0.0
        for axis in range(body.shape[1]):
            squared += (body[joint, axis] - other[joint, axis]) ** 2
        if squared == squared:
            total += squared
            shared += 1
    return total / shared if shared else _NEW


@kernel
def _nearest_pair(distances: Floats, given: Floats, joints: int) -> tuple[int, int]:
    """The body and the place that are nearest, of those that are not NaN. A tie goes to the leftmost body."""
    best = (np.inf, np.inf)
    pair = (0, 0)
    for body in range(len(distances)):
        leftmost = np.inf
        for joint in range(body * joints, (body + 1) * joints):
            leftmost = given[joint, 0] if given[joint, 0] < leftmost else leftmost
        for place in range(len(distances)):
            offer = (distances[body, place], float(leftmost))
            if offer[0] < best[0] or (offer[0] == best[0] and offer[1] < best[1]):
                best = offer
                pair = (body, place)
    return pair
