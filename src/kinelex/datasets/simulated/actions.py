"""What the simulated performers can do, as key poses."""

from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.datasets.simulated.body import ANGLES, OTHER_SIDE


class Action(NamedTuple):
    seconds: float
    side: str  # "left", "right", "both", or "either" for the performer's preferred one
    keys: dict[str, list[float]]  # evenly spaced values of each angle that moves, between rest and rest


_SWIPE: dict[str, list[float]] = {
    "arm_lift": [70, 80, 70],
    "arm_swing": [80, 30, -20],
    "forearm_lift": [95, 95, 90],
    "forearm_swing": [75, 0, -65],
}
REPERTOIRE = {
    "wave": Action(
        2.0,
        "either",
        {
            "arm_lift": [90] * 6,
            "arm_swing": [75] * 6,
            "forearm_lift": [140, 205, 140, 205, 140, 180],
            "forearm_swing": [85] * 6,
        },
    ),
    "swipe left": Action(1.3, "right", _SWIPE),
    "swipe right": Action(1.3, "left", _SWIPE),
    "arms out": Action(2.6, "both", {angle: [88.0] * 5 for angle in _SWIPE}),
    "clap": Action(
        1.6,
        "both",
        {"arm_lift": [35] * 5, "forearm_lift": [105] * 5, "forearm_swing": [20, -35, 20, -35, 10]},
    ),
    "punch": Action(1.1, "either", {"arm_lift": [-15, 88, 10], "forearm_lift": [115, 92, 110], "lean": [0, 8, 0]}),
    "kick": Action(1.3, "either", {"thigh_lift": [45, 70, 35], "shin_lift": [-30, 70, -10], "lean": [-3, -10, -3]}),
    "squat": Action(
        2.0,
        "both",
        {"thigh_lift": [80], "shin_lift": [-35], "lean": [25], "arm_lift": [70], "forearm_lift": [70]},
    ),
    "bow": Action(2.0, "both", {"lean": [60, 60]}),
    "jumping jack": Action(
        1.2,
        "both",
        {
            "arm_lift": [85, 150, 85],
            "forearm_lift": [95, 175, 95],
            "thigh_lift": [10, 20, 10],
            "shin_lift": [10, 20, 10],
            "hop": [10, 0, 10],
            **{f"{part}_swing": [88.0] * 3 for part in ("arm", "forearm", "thigh", "shin")},
        },
    ),
}


def departures(action: Action, progress: Floats, left_handed: bool, random: np.random.Generator) -> Floats:
    """(frames, ANGLES): how far each angle is from rest as `progress` runs from 0 to 1. No two calls are alike."""
    from scipy.interpolate import PchipInterpolator

    angles = np.zeros((len(progress), len(ANGLES)))
    progress = progress + random.uniform(-0.05, 0.05) * np.sin(np.pi * progress)
    for name, keys in action.keys.items():
        values = np.array(keys) * random.uniform(0.9, 1.1) + random.normal(0, 2, len(keys))
        # Rest is given twice at each end, so that the movement starts and stops gently.
        curve = PchipInterpolator(np.arange(-1, len(keys) + 3) / (len(keys) + 1), np.r_[0, 0, values, 0, 0])
        moved = [name] if name in ANGLES else [f"right_{name}", f"left_{name}"][: 1 + (action.side == "both")]
        angles[:, [ANGLES.index(angle) for angle in moved]] = curve(progress)[:, None]
    on_the_left = action.side == "left" or (action.side == "either" and left_handed)
    return angles[:, OTHER_SIDE] if on_the_left else angles
