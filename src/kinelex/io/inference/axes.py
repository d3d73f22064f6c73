"""Which way is up, in a file that does not say."""

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.skeleton import Skeleton
from kinelex.io.inference.camera import are_fractions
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


def usual_up(skeleton: Skeleton) -> str:
    return "-y" if skeleton.name in (*IN_IMAGES, "azure-kinect") else "y"


def likely_up(skeleton: Skeleton, sample: Floats, usual: str) -> str:
    """The axis along which the body stands, if it does. In fractions of an image, an inverted body is a handstand."""
    if usual == "-y" and are_fractions(sample):
        return usual
    return standing_axis(skeleton, sample) or usual


def standing_axis(skeleton: Skeleton, sample: Floats) -> str | None:
    """Which of "y", "-y" and "z" the body stands along in most poses of `sample`, if any."""
    for low, high in _LOW_AND_HIGH:
        if not (skeleton.sources(low) and skeleton.sources(high)):
            continue
        with np.errstate(all="ignore"):
            bottom, top = (sample[:, skeleton.sources(joint)].mean(axis=1) for joint in (low, high))
            height = np.linalg.norm(top - bottom, axis=1)
            if not (seen := height > 0).any():
                continue
            rise = (top - bottom)[seen] / height[seen, None]
            if abs(rise[:, 1].mean()) > 0.7:
                return "y" if rise[:, 1].mean() > 0 else "-y"
            # Somebody who lies along z, seen by a depth camera, is far from z = 0. Somebody who stands is not.
            grounded = np.median(np.abs(bottom[seen, -1]) / height[seen]) < (0.5 if low == "ankle_center" else 2.5)
            return "z" if sample.shape[2] == 3 and rise[:, 2].mean() > 0.8 and grounded else None
    return None
