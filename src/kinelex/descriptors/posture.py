"""The causal pose features: each tick of a stream as numbers for a network."""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel, shared_kernel
from kinelex._util.numerics import count_true
from kinelex.core.arrays import Floats, Ints
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import distance
from kinelex.preprocess.postures import Postures


class PostureFeatures(NamedTuple):
    """The joints and the bones' directions, the velocities of both, the root's velocity, growth and what is missing."""

    links: Ints  # (links, 2)
    mean: Floats  # (features,)
    scale: Floats  # (features,)
    slow: float = 0.03  # mean bones a tick; faster movement counts by its square root
    extreme: float = 5.0  # standard deviations at most, so that one wild joint cannot swamp the rest

    @classmethod
    def learn(cls, postures: Postures, layout: Layout) -> "PostureFeatures":
        """Each feature is scaled halfway between its own spread and that of its kind, so noise is not blown up."""
        links = layout.skeleton.links
        _, joints, dims = postures.joints.shape
        sizes = [joints * dims, len(links) * dims] * 2 + [dims + 1, 1]
        shrink = np.full(sum(sizes), 1e-6, np.float32)  # small enough that nothing is clipped
        raw = cls(links, np.zeros_like(shrink), shrink).of(postures)[:, 0] / shrink.astype(np.float64)
        kinds = np.repeat(np.arange(len(sizes)), sizes)
        usual = np.bincount(kinds, raw.var(axis=0))[kinds] / np.repeat(sizes, sizes)
        usual[-1] = 0.1
        scale = 1 / np.sqrt((raw.var(axis=0) + usual) / 2 + 1e-6)
        return cls(links, raw.mean(axis=0).astype(np.float32), scale.astype(np.float32))

    @classmethod
    def unused(cls) -> "PostureFeatures":
        """What a group's stream has in their place."""
        return cls(np.empty((0, 2), np.int64), np.empty(0, np.float32), np.empty(0, np.float32))

    def of(self, postures: Postures) -> Floats:
        """(ticks, 1, features), standardised. What is not known, such as a joint that was never seen, is 0."""
        return posture_features(postures, self, np.full(len(self.mean), np.nan, np.float32))


@shared_kernel
def posture_features(postures: Postures, learnt: PostureFeatures, before: Floats) -> Floats:
    """`PostureFeatures.of` the next ticks. `before`, which is one row long and starts as NaN, is kept up to date."""
    poses, velocity, growth, seen = postures
    links, mean, scale, slow, extreme = learnt
    ticks, joints, dims = poses.shape
    width = (joints + len(links)) * dims
    features = np.empty((ticks, 1, len(mean)), np.float32)
    for tick in range(ticks):
        row = features[tick, 0]
        _describe_pose(poses[tick], links, row)
        for column in range(width):
            row[width + column] = row[column] - before[column]
            before[column] = row[column]
        for axis in range(dims):
            row[2 * width + axis] = velocity[tick, axis]
        compress(row[width : 2 * width + dims], dims, np.float32(slow))
        row[-2] = growth[tick] / np.sqrt(abs(growth[tick]) + slow)
        row[-1] = 1 - count_true(seen[tick]) / joints
        standardise(row, mean, scale, extreme)
    return features


@kernel
def standardise(row: Floats, mean: Floats, scale: Floats, extreme: float) -> None:
    """In place, with 0 for NaN."""
    for column in range(len(row)):
        value = (row[column] - mean[column]) * scale[column]
        row[column] = min(max(value, np.float32(-extreme)), np.float32(extreme)) if value == value else 0


@kernel
def _describe_pose(pose: Floats, links: Ints, row: Floats) -> None:
    """Write the joints, and then the direction of each link."""
    joints, dims = pose.shape
    for coordinate in range(pose.size):
        row[coordinate] = pose.flat[coordinate]
    for link in range(len(links)):
        parent, child = links[link, 0], links[link, 1]
        shrink = np.float32(1 / (distance(pose, parent, child) + 1e-4))
        for axis in range(dims):
            row[(joints + link) * dims + axis] = (pose[child, axis] - pose[parent, axis]) * shrink


@kernel
def compress(velocities: Floats, dims: int, slow: np.float32) -> None:
    """Bring each run of `dims` values, in place, to about the square root of its length."""
    for first in range(0, len(velocities), dims):
        squared = np.float32(0)
        for axis in range(dims):
            squared += velocities[first + axis] * velocities[first + axis]
        shrink = np.float32(1) / np.sqrt(np.sqrt(squared) + slow)
        for axis in range(dims):
            velocities[first + axis] *= shrink
