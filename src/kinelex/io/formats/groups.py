"""Files that put several individuals side by side in one row."""

from collections.abc import Sequence

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import listing, note
from kinelex.io.inference.names import standard_names
from kinelex.io.poses import Poses, empty_poses


def side_by_side(positions: Floats, owners: Sequence[str], labels: Sequence[str]) -> tuple[Poses, list[str]]:
    """Split the points of each frame by their owners.

    Parameters
    ----------
    positions : ndarray of shape (frames, points, dims)
    owners : sequence of str
        Each point's individual. Points with the owner "" belong to nobody, and are left out if there is anybody.
    labels : sequence of str
        Each point's name within its individual.

    Returns
    -------
    poses : Poses
        One for each individual and frame, without names for the joints.
    joints : list of str
        The labels that the individuals share, in the order of the poses' joints.
    """
    people = list(dict.fromkeys(filter(None, owners)))
    if len(people) < 2 and len(set(owners)) < 2:
        return Poses(positions), list(labels)
    if unowned := [label for owner, label in zip(owners, labels, strict=True) if not owner]:
        note(f"Left out the points that belong to no individual: {listing(unowned)}.")
    joints = list(dict.fromkeys(label for owner, label in zip(owners, labels, strict=True) if owner))
    frames, _, dims = positions.shape
    split = empty_poses(frames * len(people), len(joints), dims)
    for point, (owner, label) in enumerate(zip(owners, labels, strict=True)):
        if owner:
            split[people.index(owner) :: len(people), joints.index(label)] = positions[:, point]
    poses = Poses(split, frames=np.repeat(np.arange(frames), len(people)), ids=np.tile(people, frames))
    poses.numbers = np.arange(frames, dtype=np.float64)
    return poses, joints


def markers_by_subject(positions: Floats, labels: Sequence[str]) -> Poses:
    """Named poses from motion capture, which labels a marker "subject:name" when the room holds several subjects.

    Parameters
    ----------
    positions : ndarray of shape (frames, markers, 3)
    labels : sequence of str
        Each marker's label.
    """
    owners, _, names = zip(*(label.rpartition(":") for label in labels), strict=True)
    if len(set(owners) - {""}) < 2:
        owners = ("",) * len(labels)
    poses, joints = side_by_side(positions, owners, names)
    poses.names = [f"marker_{name}" if name.isdecimal() else name for name in standard_names(joints)]
    return poses
