"""The angles at a body's joints, beside the teachers'."""

from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.core.skeleton import Skeleton

_SHORTEST_SIDE = 0.3  # in mean bones; the direction of a shorter one is mostly the tracker's noise

# Trackers join a person's trunk and limbs in different ways, so these angles go by name. The first that fits counts.
_HUMAN = """
    *_hip *_shoulder *_elbow, spine *_shoulder *_elbow, *_shoulder *_elbow *_wrist, *_elbow *_wrist *_hand,
    *_elbow *_wrist *_index, *_shoulder *_hip *_knee, *_hip *_knee *_ankle, *_knee *_ankle *_foot,
    *_knee *_ankle *_foot_index, *_knee *_ankle *_big_toe"""


class Angle(NamedTuple):
    """The range through which one joint moved, in degrees. A straight limb has 180.

    Attributes
    ----------
    least, most : float
        The smallest and the largest angle in the repetition.
    teachers_least, teachers_most : (float, float)
        From where to where those two lie in the teachers' repetitions: the 10th and 90th percentiles.
    """

    least: float
    most: float
    teachers_least: tuple[float, float]
    teachers_most: tuple[float, float]

    @property
    def off(self) -> float:
        """The degrees by which `least` or `most`, whichever is worse, lies outside the teachers' range; else 0."""
        return max(0.0, *self.excesses)

    @property
    def excesses(self) -> tuple[float, float]:
        """The degrees by which `least` and `most` lie outside the teachers' range; negative inside it."""
        return _excess(self.least, self.teachers_least), _excess(self.most, self.teachers_most)


class Bends(NamedTuple):
    """The teachers' angles in each class."""

    corners: Ints  # (angles, 3): three joints, with the angle at the middle one
    bounds: Floats  # (classes, angles, 2, 2): `teachers_least` and `teachers_most`; NaN if no teacher showed it


def find_corners(skeleton: Skeleton, poses: Floats) -> Ints:
    """(angles, 3): a person's hinges, and any other joint between just two bones. `poses` are in mean bones."""
    neighbours: dict[int, list[int]] = {}
    for first, second in skeleton.bone_indices:
        neighbours.setdefault(first, []).append(second)
        neighbours.setdefault(second, []).append(first)
    by_joint = {joint: [ends[0], joint, ends[1]] for joint, ends in neighbours.items() if len(ends) == 2}
    for side in ("left", "right"):
        for corner in reversed(_HUMAN.replace("*", side).split(",")):
            if all(name in skeleton for name in corner.split()):
                joints = [skeleton.index(name) for name in corner.split()]
                by_joint[joints[1]] = joints
    corners = np.array([by_joint[joint] for joint in sorted(by_joint)], np.int64).reshape(-1, 3)
    shorter = np.linalg.norm(_sides(poses, corners), axis=-1).min(axis=-1)
    mostly_long = (shorter >= _SHORTEST_SIDE).sum(axis=0) > (shorter < _SHORTEST_SIDE).sum(axis=0)
    return np.asarray(corners[mostly_long])


def extremes_of(positions: Floats, corners: Ints) -> Floats:
    """(angles, 2): the least and the most degrees at each corner. NaN where a joint is not seen."""
    sides = _sides(positions, corners).astype(float)
    with np.errstate(invalid="ignore"):  # two joints in one place make no angle
        cosines = sides.prod(axis=2).sum(axis=2) / np.linalg.norm(sides, axis=3).prod(axis=2)
    degrees = np.degrees(np.arccos(cosines.clip(-1, 1)))
    return np.column_stack([np.fmin.reduce(degrees), np.fmax.reduce(degrees)])


def angles_of(positions: Floats, teachers: Bends, target: int, names: list[str]) -> dict[str, Angle]:
    """The angles that both the repetition and the teachers show, the most unlike first. `names` are the joints'."""
    extremes = extremes_of(positions, teachers.corners)
    angles = {}
    for joint, own, bounds in zip(teachers.corners[:, 1], extremes, teachers.bounds[target], strict=True):
        if not np.isnan(own.sum() + bounds.sum()):
            least, most = bounds.tolist()
            angles[names[joint]] = Angle(float(own[0]), float(own[1]), tuple(least), tuple(most))
    return dict(sorted(angles.items(), key=lambda item: -max(item[1].excesses)))


def _sides(positions: Floats, corners: Ints) -> Floats:
    """(poses, angles, 2, dims): from each corner's middle joint to the other two."""
    return np.asarray(positions[:, corners[:, ::2]] - positions[:, corners[:, 1:2]])


def _excess(degrees: float, bounds: tuple[float, float]) -> float:
    return max(bounds[0] - degrees, degrees - bounds[1])
