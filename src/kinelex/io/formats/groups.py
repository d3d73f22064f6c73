"""Files that put several individuals side by side in one row."""

from collections.abc import Sequence

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import listing, note
from kinelex.io.inference.names import standard_names
from kinelex.io.poses import Poses, empty_poses


def side_by_side(positions: Floats, owners: Sequence[str], labels: Sequence[str]) -> tuple[Poses, list[str]]:
    """Split (frames, points, dims) by each point's owner. Also gives the labels of the joints that they share.

    Points with the owner "" belong to nobody, and are left out if there is anybody.
    """
    people = list(dict.fromkeys(filter(None, owners)))
    if len(people) < 2 and len(set(owners)) < 2:
        return Poses(positions), list(labels)
    if unowned := [label for owner, label in zip(owners, labels, strict=True) if not owner]:
        note(f"Left out the points that belong to no individual: {listing(unowned)}.")
    joints = list(dict.fromkeys(label for owner, label in zip(owners, labels, strict=True) if owner))
    frames, dims = len(positions), positions.shape[2]
    split = empty_poses(frames * len(people), len(joints), dims)
    for point, (owner, label) in enumerate(zip(owners, labels, strict=True)):
        if owner:
            split[people.index(owner) :: len(people), joints.index(label)] = positions[:, point]
    poses = Poses(split, frames=np.repeat(np.arange(frames), len(people)), ids=np.tile(people, frames))
    poses.numbers = np.arange(frames, dtype=np.float64)
    return poses, joints


def markers_by_subject(positions: Floats, labels: Sequence[str]) -> Poses:
    """Motion capture labels a marker "subject:name" when the room holds several subjects."""
    owners, _, names = zip(*(label.rpartition(":") for label in labels), strict=True)
    if len(set(owners) - {""}) < 2:
        owners = ("",) * len(labels)
    poses, joints = side_by_side(positions, owners, names)
    poses.names = [f"marker_{name}" if name.isdecimal() else name for name in standard_names(joints)]
    return poses
