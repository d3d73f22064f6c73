"""A jointed body: from angles to the joint positions that a Kinect would report."""

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.skeleton import Skeleton

SKELETON = Skeleton.named("kinect-v1")

# Each limb segment has two angles in degrees: its `lift` from hanging straight down (90 is level), and its `swing`
# around the vertical (0 is forward, 90 is outward). `lean` bends the trunk forward, and `hop` is in centimetres.
_LIMBS = [f"{part}_{angle}" for part in ("arm", "forearm", "thigh", "shin") for angle in ("lift", "swing")]
ANGLES = ["lean", "hop", *(f"{side}_{angle}" for side in ("left", "right") for angle in _LIMBS)]
OTHER_SIDE = [0, 1, *range(2 + len(_LIMBS), len(ANGLES)), *range(2, 2 + len(_LIMBS))]

# The bone that ends at each joint: what directs it, and its length in metres.
_BONES = {
    "spine": ("trunk", 0.10),
    "shoulder_center": ("trunk", 0.36),
    "head": ("trunk", 0.20),
    "shoulder": ("collar", 0.19),
    "elbow": ("arm", 0.27),
    "wrist": ("forearm", 0.24),
    "hand": ("forearm", 0.08),
    "hip": ("pelvis", 0.11),
    "knee": ("thigh", 0.44),
    "ankle": ("shin", 0.39),
    "foot": ("foot", 0.11),
}
_FIXED = {"collar": (72, 90), "pelvis": (50, 90), "foot": (60, 10)}


def bone_lengths(random: np.random.Generator) -> dict[str, float]:
    """One person's build: taller or shorter as a whole, and with proportions of their own."""
    stature = random.uniform(0.85, 1.15)
    return {part: length * stature * random.uniform(0.93, 1.07) for part, (_, length) in _BONES.items()}


def pose(angles: Floats, lengths: dict[str, float]) -> Floats:
    """(frames, ANGLES) to (frames, joints, 3) in metres. The body faces -z and stands on y = 0."""
    angle = dict(zip(ANGLES, angles.T, strict=True))
    positions = np.zeros((len(angles), len(SKELETON), 3))
    for parent, child in SKELETON.tree:
        joint = SKELETON.joints[child]
        side, part = ("", joint) if joint in _BONES else joint.split("_")
        segment = _BONES[part][0]
        if segment == "trunk":
            lift = np.radians(180 - angle["lean"])
            swing = 0.0
        else:
            lift, swing = np.radians(_FIXED.get(segment) or [angle[f"{side}_{segment}_{a}"] for a in ("lift", "swing")])
        outward = -1 if side == "left" else 1
        direction = outward * np.sin(lift) * np.sin(swing), -np.cos(lift), -np.sin(lift) * np.cos(swing)
        positions[:, child] = positions[:, parent] + lengths[part] * np.stack(direction, axis=-1)
    positions[:, :, 1] += (angle["hop"] / 100 - positions[:, :, 1].min(axis=1))[:, None]
    return positions
