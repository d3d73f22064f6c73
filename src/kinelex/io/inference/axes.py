"""Which way is up, in files that do not say."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.presets import PRESETS
from kinelex.core.skeleton import Skeleton
from kinelex.io.inference.camera import are_fractions, in_a_picture
from kinelex.io.inference.joints import IN_IMAGES

# How Kinelex's own CSV spells each value of `up`. A spreadsheet would take "-y" for a formula.
SPELLED = {
    "y": "y up",
    "-y": "y down",
    "z": "z up",
    "-z": "z down",
    "x": "x up",
    "-x": "x down",
    None: "from above",
}
_LOW_AND_HIGH = [
    ("ankle_center", "shoulder_center"),
    ("hip_center", "shoulder_center"),
    ("heel_center", "asi_center"),
    ("shoulder_center", "head"),
]
_SEEN_IN_IMAGES = [set(PRESETS[name].joints) for name in IN_IMAGES]


def usual_up(skeleton: Skeleton, sample: Floats | None = None) -> str:
    """The axis of the trackers that have this skeleton. `sample` shows whether a part of one comes from a picture."""
    if skeleton.name:
        return "-y" if skeleton.name in (*IN_IMAGES, "azure-kinect") else "y"
    human = any(joints.issuperset(skeleton.joints) for joints in _SEEN_IN_IMAGES) or _trunks(skeleton)
    return "-y" if human and sample is not None and in_a_picture(sample) else "y"


def is_upright_picture(sample: Floats, usual: str | None) -> bool:
    """Whether a tracker that is known to work on pictures gave their coordinates. An inverted body is then lying."""
    return usual == "-y" and (are_fractions(sample) or in_a_picture(sample))


def likely_up(shown: Sequence[str | None], usual: str | None) -> str | None:
    """The axis of one camera, given that along which the body stands in each of its files, if it does.

    People also lie, and stand on their hands. So the usual axis needs only half as many files as another.
    """
    votes = Counter(axis for axis in shown if axis)
    if not votes or usual is None:
        return usual
    axis, count = votes.most_common(1)[0]
    return usual if 2 * votes[usual] >= count else axis


def standing_axis(skeleton: Skeleton, sample: Floats, usual: str | None = None) -> str | None:
    """Which of "y", "-y" and "z" the body stands along in most poses of `sample`, if any.

    Where z is the `usual` axis, a body along y may be lying on the floor, and then it shows nothing.
    """
    for low, high in _trunks(skeleton):
        with np.errstate(all="ignore"):
            bottom = sample[:, skeleton.sources(low)].mean(axis=1)
            top = sample[:, skeleton.sources(high)].mean(axis=1)
            height = np.linalg.norm(top - bottom, axis=1)
            seen = height > 0
        if not seen.any():
            continue
        rise = ((top - bottom)[seen] / height[seen, None]).mean(axis=0)
        along_y = abs(rise[1]) > 0.7
        if along_y and usual != "z":
            return "y" if rise[1] > 0 else "-y"
        if len(rise) < 3 or not (along_y or rise[2] > 0.8):
            return None
        # A floor lies at 0. Somebody who lies along z, seen by a depth camera, is far from it.
        place = np.median(bottom[seen] / height[seen, None], axis=0)
        near_zero = np.abs(place) < (0.5 if low == "ankle_center" else 2.5)
        if not along_y:
            return "z" if near_zero[2] else None
        stands_on_y = rise[1] > 0 and place[1] >= 0 and near_zero[1]
        if near_zero[2] and not stands_on_y:
            return None
        return "y" if rise[1] > 0 else "-y"
    return None


def _trunks(skeleton: Skeleton) -> list[tuple[str, str]]:
    return [(low, high) for low, high in _LOW_AND_HIGH if skeleton.sources(low) and skeleton.sources(high)]
