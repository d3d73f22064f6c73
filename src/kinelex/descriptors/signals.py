"""From positions to the signals that the Stats-Calculus descriptors measure: coordinates and angles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.descriptors.angles import measure_angles
from kinelex.preprocess.bones import body_size, normalise_bones
from kinelex.preprocess.facing import rightward, turn
from kinelex.preprocess.layout import adapt

_BEARINGS = 6  # the body's size, its right-hand direction on the ground (2), and its centroid (up to 3)
_GLITCH = 10.0  # a stream whose body changes size by this factor starts its means afresh, or they would be spoilt


class Rig(NamedTuple):
    """What `pose_signals` needs to know of a skeleton, and which signals are wanted."""

    tree: Ints
    lengths: Floats  # (bones,)
    resting: Floats  # (bones, dims): the mean of each bone in training, which stands in when it is not seen
    root: int
    facing: Ints  # as `rightward` takes them; empty to leave the body as the camera saw it
    centro: bool  # whether to give coordinates from the centroid
    cartesian: bool  # whether to give coordinates from the root
    points: Ints  # these two as `index_triples` gives them; empty for no angles
    triples: Ints


def resting_bones(clips: Sequence[Floats], tree: Ints) -> Floats:
    """(bones, dims): the mean of each bone, in body sizes, at the middle of the clips that show it there."""
    middles = [clip[len(clip) // 2 :][:1] for clip in clips]
    bones = np.concatenate([(pose[:, tree[:, 1]] - pose[:, tree[:, 0]]) / body_size(pose, tree) for pose in middles])
    return np.ascontiguousarray(np.nansum(bones, axis=0) / np.isfinite(bones).sum(axis=0).clip(1), np.float32)


def no_bearings() -> Floats:
    """The state of `pose_signals` before the first frame: running means, and the number of frames behind them."""
    return np.zeros(_BEARINGS + 1)


@kernel
def pose_signals(positions: Floats, rig: Rig, bearings: Floats, memory: float) -> Floats:
    """(frames, joints, dims) to (frames, channels): Centro coordinates, then Cartesian ones, then angles.

    The body is centred, brought to the learnt bone lengths and turned, by its mean centroid, size and facing. With a
    `memory` of 0 those are the means of this block, which is a whole clip. Otherwise they are exponential means over
    about `memory` past frames, which `bearings` carries from block to block.
    """
    frames, joints, dims = positions.shape
    complete = np.empty_like(positions)
    for frame in range(frames):
        _complete(positions[frame : frame + 1], rig.tree, rig.resting, complete[frame])
        if memory == 0:
            _follow(complete[frame : frame + 1], rig.tree, rig.facing, bearings, np.inf)

    coordinates = joints * dims
    first_angle = coordinates * (rig.centro + rig.cartesian)
    signals = np.empty((frames, first_angle + len(rig.triples)), np.float32)
    centred, axes = np.empty((1, joints + 1, dims), np.float32), np.arange(1, dims + 1)
    for frame in range(frames):
        if memory > 0:
            _follow(complete[frame : frame + 1], rig.tree, rig.facing, bearings, memory)
        for axis in range(dims):
            for joint in range(joints):
                centred[0, joint, axis] = complete[frame, joint, axis] - bearings[3 + axis]
            centred[0, joints, axis] = -bearings[3 + axis]  # the camera, as a point without bones
        pose = turn(normalise_bones(centred, rig.tree, rig.lengths, 1 / bearings[0]), bearings[1], bearings[2])
        for joint in range(joints):
            for axis in range(dims):
                column = joint * dims + axis
                if rig.centro:
                    signals[frame, column] = pose[0, joint, axis]
                if rig.cartesian:
                    signals[frame, first_angle - coordinates + column] = pose[0, joint, axis] - pose[0, rig.root, axis]
        if len(rig.triples):
            measure_angles(adapt(pose, rig.points, axes)[0], rig.triples, signals[frame, first_angle:])
    return signals


@kernel
def _follow(frame: Floats, tree: Ints, facing: Ints, bearings: Floats, memory: float) -> None:
    """Move the running means towards those of one (1, joints, dims) frame."""
    size = body_size(frame, tree)
    if memory < np.inf and not bearings[0] / _GLITCH < size < bearings[0] * _GLITCH:
        for index in range(len(bearings)):
            bearings[index] = 0
    bearings[_BEARINGS] = min(bearings[_BEARINGS] + 1, max(memory, 1.0))
    share, (x, z) = 1 / bearings[_BEARINGS], rightward(frame, facing)
    bearings[0] += share * (size - bearings[0])
    bearings[1] += share * (x - bearings[1])
    bearings[2] += share * (z - bearings[2])
    for axis in range(frame.shape[2]):
        total = 0.0
        for joint in range(frame.shape[1]):
            total += frame[0, joint, axis]
        bearings[3 + axis] += share * (total / frame.shape[1] - bearings[3 + axis])


@kernel
def _complete(frame: Floats, tree: Ints, resting: Floats, pose: Floats) -> None:
    """Copy a (1, joints, dims) frame to `pose`, hanging each unseen joint from a neighbour by its resting bone."""
    joints, dims = pose.shape
    seen, count = 0, 0
    for joint in range(joints):
        if not np.isnan(frame[0, joint, 0]):
            seen, count = joint, count + 1
        for axis in range(dims):
            pose[joint, axis] = frame[0, joint, axis]
    if count == joints:
        return
    size = body_size(frame, tree)
    for step in range(2 * len(tree)):  # inwards to the root, then outwards
        inwards = step < len(tree)
        bone = len(tree) - 1 - step if inwards else step - len(tree)
        known, wanted = (tree[bone, 1], tree[bone, 0]) if inwards else (tree[bone, 0], tree[bone, 1])
        for axis in range(dims):
            if np.isnan(pose[wanted, axis]):
                pose[wanted, axis] = pose[known, axis] + (-size if inwards else size) * resting[bone, axis]
    for joint in range(joints):  # those that no bone reaches
        for axis in range(dims):
            if np.isnan(pose[joint, axis]):
                pose[joint, axis] = frame[0, seen, axis] if count else 0.0
