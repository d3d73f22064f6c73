"""Telling which skeleton a file's joints belong to, from their names or from their number."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.presets import PRESETS
from kinelex.core.skeleton import Skeleton
from kinelex.io.inference.camera import are_fractions
from kinelex.io.inference.names import standard_names
from kinelex.io.poses import sizes_of

# Presets in order of how common they are, for files that only number their joints.
IN_IMAGES = (
    "mediapipe-pose mediapipe-hand mediapipe-two-hands mediapipe-holistic coco-17 coco-18 body-25 body-25b halpe-26 "
    "halpe-136 wholebody-133 mpii-16 mpi-15"
).split()
IN_SPACE = "kinect-v1 kinect-v2 azure-kinect openni h36m-17".split()

# What a tracker's own documentation calls the joints that its preset names differently.
_OWN_NAMES = {
    "body-25": {"neck": "shoulder_center"},
    "coco-18": {"neck": "shoulder_center"},
    "halpe-26": {"neck": "shoulder_center", "hip": "hip_center", "head": "head_top"},
    "mpii-16": {"thorax": "shoulder_center", "upper_neck": "neck"},
    "openni": {"neck": "shoulder_center", "torso": "spine"}
    | {
        f"{side}_{end}": f"{side}_{joint}"
        for side in ("left", "right")
        for end, joint in (("hand", "wrist"), ("foot", "ankle"))
    },
    "h36m-17": {"root": "hip_center", "thorax": "shoulder_center", "neck_base": "neck"}
    | {f"{side}_foot": f"{side}_ankle" for side in ("left", "right")},
}
# Rear and front: of animals, then of the trunk in the usual marker sets.
_HEADINGS = [
    *product(("tail_base", "tailbase", "root_of_tail"), ("neck", "nose", "snout")),
    *(pair.split() for pair in ("t10 strn", "t10 xiph", "tv8 sxs", "c7 clav", "cv7 snj")),
]
_CLEARLY_SHORTER = 0.8
_WORST_FIT = 0.7  # real bodies give up to 0.65, in any posture
_WORST_FIT_OF_HANDS = 0.8
_POSES_MEASURED = 12

preset = cache(Skeleton.named)


@lru_cache(maxsize=64)
def by_names(names: tuple[str, ...]) -> tuple[Skeleton, list[int]]:
    """The preset with these joints, or else a skeleton of them. Also gives the place in `names` of each joint.

    Joints that are a part of a preset, or that include a whole one, get its bones.
    """
    standard = _standard(names)
    for name, (joints, _) in PRESETS.items():
        if len(joints) == len(names) and -1 not in (columns := columns_of(preset(name), names)):
            return preset(name), columns
    places = dict(zip(standard, names, strict=True))
    whole = next((preset(name) for name, (joints, _) in PRESETS.items() if places.keys() <= set(joints)), None)
    within = sorted((bones for joints, bones in PRESETS.values() if places.keys() >= set(joints)), key=len)
    shape = whole.subset(standard) if whole else Skeleton(standard, within[-1] if within else ())
    bones, mirror = ([(places[a], places[b]) for a, b in pairs] for pairs in (shape.bones, shape.mirror))
    heading = next(((places[a], places[b]) for a, b in _HEADINGS if a in places and b in places), None)
    return Skeleton(names, bones, mirror=mirror, heading=heading), list(range(len(names)))


def columns_of(skeleton: Skeleton, names: Sequence[str]) -> list[int]:
    """The place in `names` of each of the skeleton's joints, however they are spelled; -1 for one that is absent."""
    exact = {name: at for at, name in enumerate(names)}
    own = _OWN_NAMES.get(skeleton.name or "", {})
    if all(joint in exact for joint in skeleton.joints):
        return [exact[joint] for joint in skeleton.joints]
    loose = {own.get(name, name).replace("_", ""): at for at, name in enumerate(_standard(tuple(names)))}
    spellings = zip(skeleton.joints, _standard(skeleton.joints), strict=True)
    return [exact.get(joint, loose.get(standard.replace("_", ""), -1)) for joint, standard in spellings]


def by_count(sample: Floats, presets: Sequence[str], trained_on: Skeleton | None = None) -> Skeleton:
    """The first of `presets` with as many joints as `sample`, unless the body's shape speaks against it.

    The skeleton that a model was `trained_on` comes before them all.
    """
    count = sample.shape[1]
    numbered = _numbered(count)
    candidates = [preset(name) for name in presets if len(PRESETS[name].joints) == count]
    if trained_on == numbered:
        return numbered
    if not candidates:
        note(f"No preset has these {count} joints, so they are numbered and have no bones. --skeleton can name them.")
        return numbered
    usual = trained_on if trained_on in candidates else candidates[0]
    assert usual is not None
    rivals = [each for each in candidates if each != usual]
    if not rivals and (usual == trained_on or _from_mediapipe(usual, sample)):
        return usual
    own_misfit = misfit(usual, sample)
    fits = {rival.name: misfit(rival, sample) for rival in rivals if _hips_agree(rival, sample)}
    if better := [name for name, fit in fits.items() if fit < min(_CLEARLY_SHORTER * own_misfit, _WORST_FIT)]:
        raise KinelexError(
            f"it does not say what its {count} joints are, and they fit {listing(better)} better than {usual.name}. "
            f"Give the order with --skeleton {min(better, key=fits.__getitem__)} (skeleton= in Python)."
        )
    if usual == trained_on:
        return usual
    if _contradicts(usual, sample, own_misfit):
        note(
            f"The {count} joints have no names, and do not have the shape of {usual.name}. "
            "They are numbered and have no bones. --skeleton can name them."
        )
        return numbered
    if rivals:
        note(
            f"The {count} joints have no names, and were read as {usual.name}. "
            f"If they are {' or '.join(str(each.name) for each in rivals)}, say so with --skeleton."
        )
    return usual


def misfit(skeleton: Skeleton, sample: Floats) -> float:
    """Mean bone length over mean distance between joints: about 1 in a wrong order, and under 0.7 in the right one.

    It is that of the middle pose, and NaN if no pose shows a bone.
    """
    poses = sample[:: 1 + len(sample) // _POSES_MEASURED]
    first, second = skeleton.tree.T
    with np.errstate(all="ignore"):
        bones = np.linalg.norm(poses[:, first] - poses[:, second], axis=-1)
        squares = sum((axis[:, :, None] - axis[:, None]) ** 2 for axis in np.moveaxis(poses, -1, 0))
        spread = np.sqrt(squares).reshape(len(poses), len(skeleton) ** 2)
        mean_bone = np.nansum(bones, axis=1) / np.isfinite(bones).sum(axis=1)
        return _middle(mean_bone / (np.nansum(spread, axis=1) / (spread > 0).sum(axis=1)))


@cache
def _numbered(count: int) -> Skeleton:
    return Skeleton(f"joint_{number}" for number in range(count))


def _from_mediapipe(skeleton: Skeleton, sample: Floats) -> bool:
    """No other tracker gives fractions of a picture a depth."""
    return str(skeleton.name).startswith("mediapipe") and sample.shape[2] == 3 and are_fractions(sample)


def _contradicts(skeleton: Skeleton, sample: Floats, own_misfit: float) -> bool:
    """Whether the poses are not such a body: the bones are too long, or the head is larger than the trunk."""
    if not skeleton.sources("hip_center"):
        return own_misfit > _WORST_FIT_OF_HANDS
    # A body of which only the head and shoulders are seen has bones as long as its other distances.
    whole = sample[np.isfinite(sample[..., 0]).mean(axis=1) > 0.6]
    if own_misfit > _WORST_FIT and misfit(skeleton, whole) > _WORST_FIT:
        return True
    head = [at for at, joint in enumerate(skeleton.joints) if joint.endswith(("nose", "_eye", "_ear"))]
    trunk = [at for at, joint in enumerate(skeleton.joints) if joint.endswith(("_shoulder", "_hip"))]
    with np.errstate(all="ignore"):
        return bool(head) and _middle(sizes_of(whole[:, head]) / sizes_of(whole[:, trunk])) > 1


def _middle(values: Floats) -> float:
    ordered = np.sort(values[np.isfinite(values)])
    return float(ordered[len(ordered) // 2]) if len(ordered) else np.nan


def _hips_agree(skeleton: Skeleton, sample: Floats) -> bool:
    """False if the joint that the skeleton calls hip_center is mostly far from the middle of the hips."""
    if "hip_center" not in skeleton:
        return True
    centre, left, right = (sample[:, skeleton.index(joint)] for joint in ("hip_center", "left_hip", "right_hip"))
    far = np.linalg.norm(centre - (left + right) / 2, axis=1) > sizes_of(sample) / 10
    return bool(2 * far.sum() <= len(far))


def sample_of(positions: Floats, most: int = 64) -> Floats:
    """Poses from all through a recording, in which somebody is seen."""
    spread = positions[:: max(1, len(positions) // (16 * most))]
    seen = spread[~np.isnan(spread[:, :, 0]).all(axis=1)]
    return seen[:: max(1, len(seen) // most)]


_standard = lru_cache(maxsize=64)(standard_names)
