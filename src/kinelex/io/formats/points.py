"""Laying out joints that a file lists one by one, each with its number or name."""

from collections.abc import Sequence

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.io.inference.frames import places_in_runs
from kinelex.io.inference.names import distinct, snake_case
from kinelex.io.inference.numbering import name_joints
from kinelex.io.poses import Poses, empty_poses


def lay_out(poses: Poses, points: Floats, owners: Ints, joints: Ints, labels: Sequence[str]) -> None:
    """Give `poses` its positions and joints, from (points, dims) with each point's pose and its place in `labels`."""
    poses.positions = empty_poses(int(owners.max(initial=-1)) + 1, len(labels), points.shape[1])
    poses.positions[owners, joints] = points
    plain = [label.removesuffix(".0") for label in labels]
    names = [snake_case(label) for label in plain]
    name_joints(poses, distinct(names), standardise=names != plain)


def pose_numbers(groups: Ints, joints: Ints) -> Ints:
    """Number the poses: one for each group, and one more whenever a joint comes again within its group."""
    starts = np.flatnonzero(np.r_[True, (groups[1:] != groups[:-1]) | (joints[1:] <= joints[:-1])][: len(groups)])
    distinct_groups, owners = np.unique(groups[starts], return_inverse=True)
    if len(distinct_groups) == len(starts):  # as usual, each pose is one run of rows: nothing need be sorted
        return np.repeat(owners, np.diff(starts, append=len(groups)))
    keys = groups * (int(joints.max(initial=0)) + 1) + joints
    order = np.argsort(keys, kind="stable")
    repeat = np.empty(len(keys), np.int64)
    repeat[order] = places_in_runs(keys[order])
    return np.unique(groups * (int(repeat.max(initial=0)) + 1) + repeat, return_inverse=True)[1]
