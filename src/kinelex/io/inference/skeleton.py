"""Bringing a file's joints into a skeleton: the user's, or else the one that the file shows."""

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.skeleton import Skeleton
from kinelex.io.inference import joints
from kinelex.io.inference.numbering import FACE_POINTS
from kinelex.io.poses import Poses, empty_poses

_GOOD_FIT = 0.55


def skeleton_of(poses: Poses, given: object, remembered: object) -> tuple[Skeleton, Floats]:
    """The skeleton, and the positions in its order. One that is `given` must fit; one that is `remembered` may."""
    own = given or remembered
    if poses.presets and not poses.places and not (isinstance(own, Skeleton) and _columns(poses, own)):
        _drop_face(poses)
    names, count = poses.skeleton.joints if poses.skeleton else poses.names, poses.positions.shape[1]
    if isinstance(given, Skeleton):
        columns = _columns(poses, given)
        if columns is None and names is not None and not poses.presets:
            columns = joints.columns_of(given, names)
            if len(given) - columns.count(-1) < count:  # the file may hold a part of the skeleton, but no other joints
                lacking = (joint for joint, column in zip(given.joints, columns, strict=True) if column < 0)
                raise KinelexError(
                    f"it lacks these joints of the skeleton: {listing(lacking)}. It has: {listing(names)}."
                )
        if columns is None:
            raise KinelexError(f"it has {count} joints, but the skeleton {given.name or 'given'} has {len(given)}.")
        return given, _in_order(poses.positions, columns)
    if isinstance(remembered, Skeleton) and (columns := _columns(poses, remembered)):
        return remembered, _in_order(poses.positions, columns)
    skeleton, columns = _shown(poses)
    return skeleton, _in_order(poses.positions, columns)


def _drop_face(poses: Poses) -> None:
    """Scripts for MediaPipe Holistic list the body's 33 joints, then the face, then perhaps two hands."""
    for count in FACE_POINTS:
        if poses.positions.shape[1] - count in (33, 75):
            note(f"The joints were read as MediaPipe Holistic's, and the {count} of the face were left out.")
            poses.positions, poses.names = np.delete(poses.positions, slice(33, 33 + count), axis=1), None


def _columns(poses: Poses, skeleton: Skeleton) -> list[int] | None:
    """Where the file has each joint of the skeleton, by name or else by number; None if it does not fit."""
    names, count = poses.skeleton.joints if poses.skeleton else poses.names, poses.positions.shape[1]
    if names is not None and -1 not in (columns := joints.columns_of(skeleton, names)):
        return columns
    places = poses.places or range(count)
    fits = not count or (places[-1] < len(skeleton) if poses.places else count == len(skeleton))
    if not (poses.presets and fits):
        return None
    found = {place: column for column, place in enumerate(places)}
    return [found.get(place, -1) for place in range(len(skeleton))]


def _shown(poses: Poses) -> tuple[Skeleton, list[int]]:
    count, sample = poses.positions.shape[1], joints.sample_of(poses.positions)
    body, hand = joints.preset("mediapipe-pose"), joints.preset("mediapipe-hand")
    if poses.skeleton:
        return poses.skeleton, list(range(count))
    if poses.names is not None:
        alike = (skeleton for name in poses.presets if len(skeleton := joints.preset(name)) == count)
        if poses.places or not any(joints.misfit(skeleton, sample) < _GOOD_FIT for skeleton in alike):
            return joints.by_names(tuple(poses.names))
    if not count:  # nobody is in the file, so any skeleton will do
        skeleton = joints.preset(poses.presets[0])
    elif not poses.places:
        skeleton = joints.by_count(sample, poses.presets)
    elif len(hand) <= poses.places[-1] < len(body):
        note("The joints have only some of the numbers up to 32, and were read as mediapipe-pose. See --skeleton.")
        skeleton = body
    else:
        note("The joints have only some of a skeleton's numbers, and so no bones. --skeleton can tell which it is.")
        return Skeleton(f"joint_{place}" for place in poses.places), list(range(count))
    return skeleton, _columns(poses, skeleton) or []


def _in_order(positions: Floats, columns: list[int]) -> Floats:
    """A column of -1 is a joint that is never seen."""
    if columns == list(range(positions.shape[1])):
        return positions
    ordered = empty_poses(len(positions), len(columns), positions.shape[2])
    present = np.flatnonzero(np.array(columns) >= 0)
    ordered[:, present] = positions[:, np.array(columns)[present]]
    return ordered
