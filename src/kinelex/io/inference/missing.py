"""The ways in which trackers say that they did not see a joint.

Streams run the small public rules as kernels, so those hold nothing that Numba cannot compile.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.io.poses import sizes_of

_HAND_JOINTS = 21
_FACE_JOINTS = 468
BESIDE = 0.35  # body sizes, from a joint to its nearest neighbour at most
_FEW_JOINTS = 6  # with no more, they are all far apart
_POSES_JUDGED = 256


def hide_unsure(positions: Floats, confidence: Floats, least: float, joints: Ints | None = None) -> None:
    """Mark points below the `least` confidence as not seen, unless the tracker never filled their confidence in.

    `confidence` is (poses, joints), or flat with the joint of each point in `joints`.
    """
    unsure = confidence < least
    if not unsure.any():
        return
    if joints is None:
        unsure &= ~never_filled_in(np.fmax.reduce(confidence, axis=0) > 0)
    else:
        unsure &= ~never_filled_in(np.bincount(joints, confidence > 0) > 0)[joints]
    positions.reshape(-1, positions.shape[-1])[np.flatnonzero(unsure)] = np.nan


def hide_placeholders(positions: Floats) -> None:
    """Mark joints at the origin, or at -1 on every axis, as not seen. A joint that the body is centred on stays."""
    x = positions[..., 0]
    suspects = np.flatnonzero(x == positions[..., 1])
    if not len(suspects):
        return
    points = positions.reshape(-1, positions.shape[-1])
    suspects = suspects[is_placeholder(points[suspects, 0], points[suspects, 1], points[suspects, -1])]
    zeros = np.zeros(x.shape, bool)
    zeros.flat[suspects[points[suspects, 0] == 0]] = True
    points[suspects] = np.nan
    for start, stop in pairwise(part_bounds(positions.shape[1])):
        _restore_origin(positions[:, start:stop], zeros[:, start:stop])


def is_placeholder(x: Any, y: Any, last: Any) -> Any:
    """Of one point's coordinates, or of arrays of them."""
    return (x == y) & ((x == 0) | (x == -1)) & ((last == x) | (last == 0))


def part_bounds(joints: int) -> tuple[int, int, int, int]:
    """Where the parts of MediaPipe's two hands and Holistic meet. Scripts centre each part on a joint of its own."""
    if joints == 42:
        return 0, 21, 42, 42
    if joints == 75:
        return 0, 33, 54, 75
    return 0, joints, joints, joints


def may_be_origin(joints: int, signed: bool, always_first: bool) -> bool:
    """Whether a body may be centred on a joint at 0, given whether any x or y is negative, and which joint it is.

    In a picture nothing is negative, and its corner may be close to a body that fills it.
    """
    return signed or (always_first and joints > _FEW_JOINTS)


def needs_neighbour(joints: int) -> bool:
    """Whether another joint must be `BESIDE` the one that a body is centred on."""
    return joints > _FEW_JOINTS


def _restore_origin(positions: Floats, zeros: Bools) -> None:
    if not zeros.any():
        return
    if _count_from_own_corner(positions, zeros):
        positions[zeros & (zeros.sum(axis=1, keepdims=True) == 1)] = 0
    elif (root := _origin_joint(positions, zeros)) is not None:
        somebody = ~np.isnan(positions[..., 0]).all(axis=1)
        positions[zeros[:, root] & somebody, root] = 0


def _count_from_own_corner(positions: Floats, zeros: Bools) -> bool:
    """Whether each pose had its least x and y taken off. A joint that is least in both is then at the origin."""
    others = positions[np.flatnonzero(~zeros.any(axis=1))[:_POSES_JUDGED], :, :2]
    corners = np.fmin.reduce(others, axis=1)
    return bool((corners == 0).any() and not (np.abs(corners) > 0).any())


def never_filled_in(rated: Bools) -> Bools:
    """Of joints that never have a confidence above 0, whole hands and the face: MediaPipe rates only the body."""
    unfilled = np.zeros(len(rated), np.bool_)
    start = 0  # of a run of joints that are not rated
    for stop in range(len(rated) + 1):
        if stop == len(rated) or rated[stop]:
            length = stop - start
            of_the_body = length % _HAND_JOINTS if length < min(_FACE_JOINTS, len(rated)) else 0
            unfilled[start + of_the_body : stop] = True
            start = stop + 1
    return unfilled


def _origin_joint(positions: Floats, zeros: Bools) -> int | None:
    """The joint that is at the origin in most poses, with the rest of the body right beside it."""
    step = 1 + len(positions) // _POSES_JUDGED
    somebody = ~np.isnan(positions[::step, :, 0]).all(axis=1)
    poses = positions[::step][somebody]
    counts = zeros[::step][somebody].sum(axis=0)
    root = int(counts.argmax())
    if 2 * counts[root] <= len(poses):
        return None
    joints = poses.shape[1]
    if not may_be_origin(joints, bool((poses[..., :2] < 0).any()), root == 0 and counts[root] == len(poses)):
        return None
    if not needs_neighbour(joints):
        return root
    nearest = np.fmin.reduce(np.linalg.norm(poses, axis=2), axis=1)
    return root if 2 * np.count_nonzero(nearest < BESIDE * sizes_of(poses)) > len(poses) else None
