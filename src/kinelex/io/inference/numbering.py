"""Joints that a file names, numbers, or numbers in groups such as pose_0 and left_hand_0."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from kinelex.core.errors import listing, note
from kinelex.core.presets import PRESETS
from kinelex.io.inference.joints import IN_IMAGES, IN_SPACE
from kinelex.io.inference.names import standard_names
from kinelex.io.poses import Poses, empty_poses

FACE_POINTS = (468, 478)

_BODY = PRESETS["mediapipe-pose"].joints
_HAND = PRESETS["mediapipe-hand"].joints
_HOLISTIC = PRESETS["mediapipe-holistic"].joints
_NUMBERED = re.compile(r"(\D*?)_?(\d{1,6})")
_TRACKERS_WORD = re.compile(r"((pose|hand)_?)?(landmarks?|lm|l|kpt?|key_?points?)?")
_PREFIX = re.compile(r"^(\d+|(pose_?|hand_?)?landmarks?|pose|kpt?|keypoint|(k4abt_)?joint(_type)?)_(?=\D)")
_PRESET_JOINTS = {joint for preset in PRESETS.values() for joint in preset.joints}
_FACE = re.compile(r"face_?(landmarks?_?|lm_?)?\d+")
_FEW = 4
_LEFT, _RIGHT = (re.compile(rf"(^|_)({side}|{side[0]}h?)(hand)?(_|$)") for side in ("left", "right"))


def presets_for(dims: int) -> list[str]:
    return IN_IMAGES + IN_SPACE if dims == 2 else ["mediapipe-pose", *IN_SPACE, *IN_IMAGES[1:]]


def name_joints(poses: Poses, labels: Sequence[str], standardise: bool) -> None:
    """Tell `poses` what its joints are, given what the file calls each of them."""
    labels = _without_face(poses, _unprefixed(tuple(labels)))
    found = [each for label in labels if (each := _NUMBERED.fullmatch(label))]
    groups: dict[str, list[int]] = {}
    for each in found:
        groups.setdefault(each[1], []).append(int(each[2]))
    word = max(groups, key=lambda word: len(groups[word]), default="")
    others = [label for label in labels if not ((each := _NUMBERED.fullmatch(label)) and each[1] == word)]
    if 0 < len(others) <= _FEW and _TRACKERS_WORD.fullmatch(word) and len(labels) - len(others) > 4 * _FEW:
        note(f"Left out the points beside the numbered joints, such as a box or a centre: {listing(others)}.")
        kept = [at for at, label in enumerate(labels) if label not in others]
        poses.positions = np.take(poses.positions, kept, axis=1)
        _place_by_number(poses, [labels[at] for at in kept], word, groups[word])
    elif len(found) < len(labels):
        poses.names = standard_names(labels) if standardise else labels
    elif len(groups) <= 1:
        _place_by_number(poses, labels, word, groups.get(word, []))
    else:
        poses.names = [_holistic_name(each[1], int(each[2]), groups[each[1]]) or each[0] for each in found]


def add_unseen_hands(poses: Poses) -> None:
    """For a file from MediaPipe Holistic that lists only what was seen: all its takes are to have the same joints."""
    count = poses.positions.shape[1]
    names = poses.names or (_BODY if count == len(_BODY) and not poses.places else ())
    if set(_BODY) <= set(names) < set(_HOLISTIC):
        whole = empty_poses(len(poses.positions), len(_HOLISTIC), poses.positions.shape[2])
        whole[:, [_HOLISTIC.index(name) for name in names]] = poses.positions
        poses.positions = whole
        poses.names = _HOLISTIC
        poses.presets = ()


@lru_cache(maxsize=64)
def _unprefixed(labels: tuple[str, ...]) -> Sequence[str]:
    """PoseLandmark.NOSE, pose_nose and 0_nose are all nose, if that makes each of them a joint of some preset."""
    if not any(map(_PREFIX.match, labels)):
        return labels
    plain = standard_names([_PREFIX.sub("", label) for label in labels])
    return plain if _PRESET_JOINTS.issuperset(name for name in plain if not _FACE.fullmatch(name)) else labels


def _without_face(poses: Poses, labels: Sequence[str]) -> Sequence[str]:
    """MediaPipe Holistic's face mesh would outweigh the body."""
    face = {label for label in labels if _FACE.fullmatch(label)}
    if not FACE_POINTS[0] <= len(face) < len(labels):
        return labels
    note(f"Left out the {len(face)} points of the face.")
    poses.positions = np.take(poses.positions, [at for at, label in enumerate(labels) if label not in face], axis=1)
    return [label for label in labels if label not in face]


def _place_by_number(poses: Poses, labels: Sequence[str], word: str, numbers: list[int]) -> None:
    if numbers != sorted(numbers):
        poses.positions = np.take(poses.positions, np.argsort(numbers), axis=1)
        labels = [label for _, label in sorted(zip(numbers, labels, strict=True))]
    poses.presets = presets_for(poses.positions.shape[2])
    if sorted(numbers) not in (list(range(len(numbers))), list(range(1, len(numbers) + 1))):
        poses.places = sorted(numbers)
    if not _TRACKERS_WORD.fullmatch(word):
        poses.names = labels


def _holistic_name(word: str, number: int, group: list[int]) -> str | None:
    at = number - min(group)
    if max(group) - min(group) + 1 != len(group):
        return None
    if len(group) == len(_BODY):
        return _BODY[at] if re.match(r"pose|body|p$", word) else None
    side = "left" if _LEFT.search(word) else "right" if _RIGHT.search(word) else None
    return f"{side}_hand_{_HAND[at]}" if side and len(group) == len(_HAND) else None
