"""Telling which skeleton a file's joints belong to, from their names or from their number."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.presets import PRESETS
from kinelex.core.skeleton import Skeleton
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
    *product(("tail_base", "tailbase"), ("neck", "nose", "snout")),
    *(pair.split() for pair in ("t10 strn", "t10 xiph", "tv8 sxs", "c7 clav", "cv7 snj")),
]
_CLEARLY_SHORTER = 0.8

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
    exact, own = {name: at for at, name in enumerate(names)}, _OWN_NAMES.get(skeleton.name or "", {})
    if all(joint in exact for joint in skeleton.joints):
        return [exact[joint] for joint in skeleton.joints]
    loose = {own.get(name, name).replace("_", ""): at for at, name in enumerate(_standard(tuple(names)))}
    spellings = zip(skeleton.joints, _standard(skeleton.joints), strict=True)
    return [exact.get(joint, loose.get(standard.replace("_", ""), -1)) for joint, standard in spellings]


def by_count(sample: Floats, presets: Sequence[str]) -> Skeleton:
    """The first of `presets` with as many joints as `sample`, unless the body's shape speaks for another."""
    count = sample.shape[1]
    candidates = [preset(name) for name in presets if len(PRESETS[name].joints) == count]
    if not candidates:
        note(f"No preset has these {count} joints, so they are numbered and have no bones. --skeleton can name them.")
        return Skeleton(f"joint_{number}" for number in range(count))
    usual, *rivals = candidates
    fits = {rival.name: misfit(rival, sample) for rival in rivals if _hips_agree(rival, sample)}
    if better := [name for name, fit in fits.items() if fit < _CLEARLY_SHORTER * misfit(usual, sample)]:
        raise KinelexError(
            f"it does not say what its {count} joints are, and they fit {listing(better)} better than {usual.name}. "
            f"Give the order with --skeleton {min(better, key=fits.__getitem__)} (skeleton= in Python)."
        )
    if rivals:
        note(
            f"The {count} joints have no names, and were read as {usual.name}. "
            f"If they are {' or '.join(str(each.name) for each in rivals)}, say so with --skeleton."
        )
    return usual


def misfit(skeleton: Skeleton, sample: Floats) -> float:
    """Mean bone length over mean distance between joints: about 1 in a wrong order, and under 0.6 in the right one."""
    with np.errstate(all="ignore"):
        first, second = skeleton.tree.T
        bones = np.linalg.norm(sample[:, first] - sample[:, second], axis=-1)
        spread = np.linalg.norm(sample[:16, :, None] - sample[:16, None], axis=-1)
        return float(np.nansum(bones) / np.isfinite(bones).sum() / (np.nansum(spread) / (spread > 0).sum()))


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
