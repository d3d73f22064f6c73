"""From positions to the signals that the Stats-Calculus descriptors measure: coordinates and angles."""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.descriptors.stats_calculus.angles import measure_angles
from kinelex.preprocess import normalisation
from kinelex.preprocess.layout import adapt
from kinelex.preprocess.normalisation import CENTROID, RIGHT, SIZE, body_size, follow_body


class Rig(NamedTuple):
    """What `pose_signals` needs to know of a skeleton, and which signals are wanted."""

    tree: Ints
    links: Ints  # by which the body's size is measured
    lengths: Floats  # (bones,)
    inwards_and_out: Ints  # (2 * bones, 2): the tree from its leaves to the root, and back
    resting: Floats  # (2 * bones, dims): the mean of each of those in training, which stands in when it is not seen
    root: int
    facing: Ints  # as `rightward` takes them; empty to leave the body as the camera saw it
    centro: bool  # whether to give coordinates from the centroid
    cartesian: bool  # whether to give coordinates from the root
    points: Ints  # these two as `index_triples` gives them; empty for no angles
    triples: Ints


@kernel
def pose_signals(positions: Floats, rig: Rig, means: Floats, memory: float, glitch: float) -> Floats:
    """(frames, joints, dims) to (frames, channels): Centro coordinates, then Cartesian ones, then angles.

    The body is centred, brought to the learnt bone lengths and turned, by its mean centroid, size and facing. With a
    `memory` of 0 those are the means of this block, which is a whole clip. Otherwise they are the running means of
    `follow_body`, which `means` carries from block to block.
    """
    frames, joints, dims = positions.shape
    complete = positions.copy()
    for frame in range(frames):
        pose = complete[frame : frame + 1]
        if np.isnan(pose[0, :, 0].sum()):
            _complete(pose, rig)
        if memory == 0:
            follow_body(means, pose, body_size(pose, rig.links), rig.facing, np.inf, np.inf, np.inf)

    first_angle = joints * dims * (rig.centro + rig.cartesian)
    signals = np.empty((frames, first_angle + len(rig.triples)), np.float32)
    for frame in range(frames):
        pose = complete[frame : frame + 1]
        if memory > 0:
            follow_body(means, pose, body_size(pose, rig.links), rig.facing, memory, memory, glitch)
        points = _normalised(pose[0], rig.tree, rig.lengths, means)
        for column in range(joints * dims if rig.centro else 0):
            signals[frame, column] = points.flat[column]
        for joint, axis in np.ndindex(joints if rig.cartesian else 0, dims):
            signals[frame, first_angle - (joints - joint) * dims + axis] = points[joint, axis] - points[rig.root, axis]
        if len(rig.triples):
            corners = adapt(points.reshape(1, -1, dims), rig.points, np.arange(1, dims + 1))[0]
            measure_angles(corners, rig.triples, signals[frame, first_angle:])
    return signals


@kernel
def _normalised(pose: Floats, tree: Ints, lengths: Floats, means: Floats) -> Floats:
    """(joints + 1, dims). The last point is the camera, which is the origin of the coordinates."""
    centred = np.empty((len(pose) + 1, pose.shape[1]), np.float32)
    for point, axis in np.ndindex(centred.shape):
        centred[point, axis] = (pose[point, axis] if point < len(pose) else 0.0) - means[CENTROID + axis]
    points = normalisation.normalise_bones(centred, tree, lengths, 1 / means[SIZE])
    normalisation.turn_points(points, means[RIGHT], means[RIGHT + 1])
    return points


@kernel
def _complete(frame: Floats, rig: Rig) -> None:
    """Hang each unseen joint of a (1, joints, dims) frame from a neighbour, or else put it on the last that is seen."""
    seen = np.flatnonzero(~np.isnan(frame[0, :, 0]))
    normalisation.hang_unseen(frame, rig.inwards_and_out, rig.resting, body_size(frame, rig.links))
    for joint, axis in np.ndindex(frame.shape[1:]):
        if np.isnan(frame[0, joint, axis]):
            frame[0, joint, axis] = frame[0, seen[-1], axis] if len(seen) else 0.0
