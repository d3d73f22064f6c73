"""Taking the performer's size and build out of a movement."""

from collections.abc import Iterable

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints


@kernel
def bone_length(pose: Floats, parent: int, child: int) -> float:
    """The distance between two joints of one (joints, dims) pose."""
    squared = np.float32(0)
    for axis in range(pose.shape[1]):
        squared += (pose[child, axis] - pose[parent, axis]) ** 2
    return float(np.sqrt(squared))


@kernel
def mean_bone_lengths(positions: Floats, tree: Ints) -> Floats:
    """Each bone's mean length over the frames that show it, or NaN if none does."""
    lengths = np.empty(len(tree), np.float32)
    for bone in range(len(tree)):
        total, count = 0.0, 0.0
        for frame in range(len(positions)):
            length = bone_length(positions[frame], tree[bone, 0], tree[bone, 1])
            if not np.isnan(length):
                total += length
                count += 1
        lengths[bone] = total / count
    return lengths


def learn_bone_lengths(clips: Iterable[Floats], tree: Ints) -> Floats:
    """The mean proportions of the training people, scaled so that the average bone has length 1."""
    proportions = np.array([mean_bone_lengths(positions, tree) / body_size(positions, tree) for positions in clips])
    measured = np.isfinite(proportions).sum(axis=0)
    return np.where(measured, np.nansum(proportions, axis=0) / np.maximum(measured, 1), 1).astype(np.float32)


@kernel
def normalise_bones(positions: Floats, tree: Ints, lengths: Floats, scale: float) -> Floats:
    """Give every bone its learnt length and keep its direction, from the root outwards (Zanfir et al., ICCV 2013).

    Roots and points without bones are multiplied by `scale`, which should bring them to the unit of `lengths`.
    """
    frames, joints, dims = positions.shape
    rebuilt = np.empty_like(positions)
    for frame in range(frames):
        for joint in range(joints):
            for axis in range(dims):
                rebuilt[frame, joint, axis] = positions[frame, joint, axis] * scale
        for bone in range(len(tree)):
            parent, child = tree[bone, 0], tree[bone, 1]
            length = bone_length(positions[frame], parent, child)
            stretch = lengths[bone] / length if length > 0 else 0.0
            for axis in range(dims):
                step = positions[frame, child, axis] - positions[frame, parent, axis]
                rebuilt[frame, child, axis] = rebuilt[frame, parent, axis] + stretch * step
    return rebuilt


@kernel
def body_size(positions: Floats, tree: Ints) -> float:
    """The mean bone length; without bones, the mean distance between successive points; failing that, 1."""
    total, count = 0.0, 0
    for frame in range(len(positions)):
        for link in range(len(tree) if len(tree) else positions.shape[1] - 1):
            parent, child = (tree[link, 0], tree[link, 1]) if len(tree) else (link, link + 1)
            length = bone_length(positions[frame], parent, child)
            if not np.isnan(length):
                total += length
                count += 1
    return total / count if total > 0 else 1.0
