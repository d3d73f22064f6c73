"""Bringing a file's joints into a skeleton: the user's, or else the one that the file shows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.skeleton import Skeleton
from kinelex.io.inference import joints
from kinelex.io.inference.numbering import FACE_POINTS
from kinelex.io.poses import Poses, empty_poses, sizes_of

_GOOD_FIT = 0.6


def skeleton_of(
    poses: Poses, given: object, remembered: object, trained_on: Skeleton | None
) -> tuple[Skeleton, list[int]]:
    """The skeleton of a sample of poses, and where they have each of its joints (-1 for nowhere).

    One that is `given` must fit, and one that is `remembered` may. That which a model was `trained_on` is only likely.
    """
    own = given or remembered
    kept = list(range(poses.positions.shape[1]))
    if poses.presets and not poses.places and not (isinstance(own, Skeleton) and _columns(poses, own)):
        kept = _without_face(poses.positions)
    if len(kept) < poses.positions.shape[1]:
        poses = replace(poses, positions=poses.positions[:, kept], names=None)
    if isinstance(given, Skeleton):
        skeleton = given
        columns = _columns_of_given(poses, given)
    elif isinstance(remembered, Skeleton) and (fitting := _columns(poses, remembered)):
        skeleton = remembered
        columns = fitting
    else:
        skeleton, columns = _shown(poses, trained_on)
    return skeleton, [-1 if column < 0 else kept[column] for column in columns]


def _without_face(sample: Floats) -> list[int]:
    """Scripts for MediaPipe Holistic list the face after the body's 33 joints, or after the hands too, or first."""
    columns = list(range(sample.shape[1]))
    for count in FACE_POINTS:
        if (others := len(columns) - count) in (33, 75):
            note(f"The joints were read as MediaPipe Holistic's, and the {count} of the face were left out.")
            start = min((33, others, 0), key=lambda start: _unlike_a_face(sample[:, start : start + count]))
            return columns[:start] + columns[start + count :]
    return columns


def _unlike_a_face(points: Floats) -> tuple[int, float]:
    """A face is seen whole or not at all, and it is small."""
    seen = ~np.isnan(points[..., 0])
    return int((seen.any(axis=1) != seen.all(axis=1)).sum()), float(np.nansum(sizes_of(points)))


def _columns_of_given(poses: Poses, given: Skeleton) -> list[int]:
    if (columns := _columns(poses, given)) is not None:
        return columns
    names = _names(poses)
    count = poses.positions.shape[1]
    if names is None or poses.presets:
        raise KinelexError(f"it has {count} joints, but the skeleton {given.name or 'given'} has {len(given)}.")
    columns = joints.columns_of(given, names)
    if len(given) - columns.count(-1) < count:  # the file may hold a part of the skeleton, but no other joints
        lacking = (joint for joint, column in zip(given.joints, columns, strict=True) if column < 0)
        raise KinelexError(f"it lacks these joints of the skeleton: {listing(lacking)}. It has: {listing(names)}.")
    return columns


def _names(poses: Poses) -> Sequence[str] | None:
    return poses.skeleton.joints if poses.skeleton else poses.names


def _columns(poses: Poses, skeleton: Skeleton) -> list[int] | None:
    """Where the file has each joint of the skeleton, by name or else by number; None if it does not fit."""
    names = _names(poses)
    count = poses.positions.shape[1]
    if names is not None and -1 not in (columns := joints.columns_of(skeleton, names)):
        return columns
    places = poses.places or range(count)
    fits = not count or (places[-1] < len(skeleton) if poses.places else count == len(skeleton))
    if not (poses.presets and fits):
        return None
    found = {place: column for column, place in enumerate(places)}
    return [found.get(place, -1) for place in range(len(skeleton))]


def _shown(poses: Poses, trained_on: Skeleton | None) -> tuple[Skeleton, list[int]]:
    sample = poses.positions
    count = sample.shape[1]
    body = joints.preset("mediapipe-pose")
    hand = joints.preset("mediapipe-hand")
    if poses.skeleton:
        return poses.skeleton, list(range(count))
    if poses.names is not None:
        alike = (skeleton for name in poses.presets if len(skeleton := joints.preset(name)) == count)
        likely = (each == trained_on or joints.misfit(each, sample) < _GOOD_FIT for each in alike)
        as_trained = trained_on is not None and trained_on.joints == tuple(poses.names)
        if poses.places or as_trained or not any(likely):
            return joints.by_names(tuple(poses.names))
    if not count:  # nobody is in the file, so any skeleton will do
        skeleton = trained_on or joints.preset(poses.presets[0])
    elif not poses.places:
        skeleton = joints.by_count(sample, poses.presets, trained_on)
    elif len(hand) <= poses.places[-1] < len(body):
        note("The joints have only some of the numbers up to 32, and were read as mediapipe-pose. See --skeleton.")
        skeleton = body
    else:
        note("The joints have only some of a skeleton's numbers, and so no bones. --skeleton can tell which it is.")
        return Skeleton(f"joint_{place}" for place in poses.places), list(range(count))
    return skeleton, _columns(poses, skeleton) or []


def in_order(positions: Floats, columns: list[int]) -> Floats:
    """A column of -1 is a joint that is never seen."""
    if columns == list(range(positions.shape[1])):
        return positions
    ordered = empty_poses(len(positions), len(columns), positions.shape[2])
    present = np.flatnonzero(np.array(columns) >= 0)
    ordered[:, present] = positions[:, np.array(columns)[present]]
    return ordered
