"""The ways in which trackers say that they did not see a joint."""

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.io.poses import sizes_of

_HAND_JOINTS = 21
_FACE_JOINTS = 468
# Of MediaPipe's two hands and Holistic, by their number of joints. Scripts centre each part on a joint of its own.
_PARTS = {42: [slice(21), slice(21, 42)], 75: [slice(33), slice(33, 54), slice(54, 75)]}
_BESIDE = 0.35  # body sizes, from a joint to its nearest neighbour at most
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
    value = points[suspects, 0]
    last = points[suspects, -1]
    suspects = suspects[((value == 0) | (value == -1)) & ((last == value) | (last == 0))]
    zeros = np.zeros(x.shape, bool)
    zeros.flat[suspects[points[suspects, 0] == 0]] = True
    points[suspects] = np.nan
    for part in _PARTS.get(positions.shape[1], [slice(None)]):
        _restore_origin(positions[:, part], zeros[:, part])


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
    """Of joints that never have a confidence above 0, whole hands and the face: MediaPipe rates only the body.

    These are plain loops, since streams run them as a kernel.
    """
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
    # In a picture nothing is negative, and its corner may be close to a body that fills it.
    signed = (poses[..., :2] < 0).any()
    if not signed and not (root == 0 and counts[root] == len(poses)):
        return None
    if poses.shape[1] <= _FEW_JOINTS:
        return root if signed else None
    nearest = np.fmin.reduce(np.linalg.norm(poses, axis=2), axis=1)
    return root if 2 * np.count_nonzero(nearest < _BESIDE * sizes_of(poses)) > len(poses) else None
