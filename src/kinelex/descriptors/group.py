"""The causal features of a group: each tick as one row for every body, beside its nearest neighbour."""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel, shared_kernel
from kinelex._util.numerics import copy_into, count_true
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.group import Group
from kinelex.descriptors.posture import compress, standardise
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import distance, rightward, turn_points
from kinelex.preprocess.postures import Postures

_MOST_LANDMARKS = 7


class GroupFeatures(NamedTuple):
    """A body's pose and velocities as it faces, its speeds, what is seen of it, and its distances to its neighbour.

    The distances between their landmarks also tell who faces whom. A joint that is not seen counts as unknown.
    """

    bodies: int
    sided: bool  # whether a row says which body it is of
    root: int  # these three are among the joints of one body
    facing: Ints  # (pairs, 3): the layout's `facing_pairs`
    landmarks: Ints  # (landmarks,)
    mean: Floats  # (features,)
    scale: Floats  # (features,)
    slow: float = 0.03  # as in `PostureFeatures`
    extreme: float = 5.0
    touching: float = 0.3  # mean bones; below this, distances are much alike

    @classmethod
    def learn(cls, postures: Postures, layout: Layout) -> "GroupFeatures":
        group = layout.skeleton
        member = group.member
        ends = np.setdiff1d(np.arange(len(member)), [member.root, *member.links[:, 0]])
        landmarks = np.r_[member.root, ends[:: 1 + len(ends) // _MOST_LANDMARKS]]
        landmarks = np.arange(len(member)) if len(member) <= _MOST_LANDMARKS else landmarks
        size = len(member) * (2 * layout.dims + 2) + 2 * len(landmarks) ** 2 + 2
        sided = isinstance(group, Group) and group.sided
        ones = np.ones(size, np.float32)
        plain = cls(group.bodies, sided, member.root, layout.facing_pairs, landmarks, 0 * ones, ones, extreme=np.inf)
        rows = np.ma.masked_equal(plain.of(postures).reshape(-1, size), 0)
        mean = rows.mean(axis=0).filled(0)
        spread = np.maximum(rows.std(axis=0).filled(1), 0.1)
        return cls(*plain[:5], mean.astype(np.float32), (1 / spread).astype(np.float32))

    @classmethod
    def unused(cls) -> "GroupFeatures":
        """What a lone body's stream has in their place."""
        nothing = np.empty(0, np.float32)
        return cls(1, False, 0, np.empty((0, 3), np.int64), np.empty(0, np.int64), nothing, nothing)

    def of(self, postures: Postures) -> Floats:
        """(ticks, bodies, features), standardised. What is not known is 0."""
        return group_features(postures, self, np.full(self.bodies * len(self.mean), np.nan, np.float32))


@shared_kernel
def group_features(postures: Postures, learnt: GroupFeatures, carried: Floats) -> Floats:
    """`GroupFeatures.of` the next ticks. `carried`, which is one tick long and starts as NaN, is kept up to date."""
    poses, velocity, _, seen = postures
    ticks, everybody, dims = poses.shape
    joints = everybody // learnt.bodies
    before = carried[: everybody * dims].reshape(everybody, dims)
    centres = np.empty((learnt.bodies, dims), np.float32)
    features = np.empty((ticks, learnt.bodies, len(learnt.mean)), np.float32)
    for tick in range(ticks):
        pose = poses[tick]
        _find_centres(pose, centres)
        for body in range(learnt.bodies):
            row = features[tick, body]
            own = slice(body * joints, (body + 1) * joints)
            done = _describe_body(pose[own], before[own], velocity[tick], seen[tick, own], learnt, row)
            other = _neighbour(centres, body)
            _describe_meeting(pose, before, seen[tick], body * joints, other * joints, learnt, row[done:])
            in_sight = count_true(seen[tick, own]) and count_true(seen[tick, other * joints : (other + 1) * joints])
            row[-2] = np.log(distance(centres, body, other) + learnt.touching) if in_sight else np.nan
            row[-1] = 2 * body - 1 if learnt.sided else 0
            standardise(row, learnt.mean, learnt.scale, learnt.extreme)
        copy_into(before, pose)
    return features


@kernel
def _describe_body(
    pose: Floats, before: Floats, travel: Floats, seen: Bools, learnt: GroupFeatures, row: Floats
) -> int:
    """Write the joints from the root and their steps, both turned; log speeds; what is seen. Gives the count."""
    joints, dims = pose.shape
    turned = row[: 2 * joints * dims].reshape(2 * joints, dims)
    rest = row[2 * joints * dims :]
    for joint in range(joints):
        unseen = np.float32(0 if seen[joint] else np.nan)
        squared = np.float32(0)
        for axis in range(dims):
            turned[joint, axis] = pose[joint, axis] - pose[learnt.root, axis] + unseen
            step = pose[joint, axis] - before[joint, axis] + travel[axis] + unseen
            turned[joints + joint, axis] = step
            squared += step * step
        rest[joint] = np.log(np.sqrt(squared) + np.float32(learnt.slow))
        rest[joints + joint] = 1 if seen[joint] else -1
    turn_points(turned, *rightward(pose.reshape(1, joints, dims), learnt.facing))
    compress(row[joints * dims : 2 * joints * dims], dims, np.float32(learnt.slow))
    return int(2 * joints * (dims + 1))


@kernel
def _describe_meeting(
    pose: Floats, before: Floats, seen: Bools, own: int, other: int, learnt: GroupFeatures, row: Floats
) -> None:
    """Write the log distances between the landmarks of the bodies that start at two joints, and then their changes."""
    count = len(learnt.landmarks)
    touching = np.float32(learnt.touching)
    for first, second in np.ndindex(count, count):
        here = own + int(learnt.landmarks[first])
        there = other + int(learnt.landmarks[second])
        now = np.float32(distance(pose, here, there)) + touching if seen[here] and seen[there] else np.float32(np.nan)
        then = np.float32(distance(before, here, there)) + touching
        row[first * count + second] = np.log(now)
        row[(count + first) * count + second] = 2 * (now - then) / (now + then)
    compress(row[count * count : 2 * count * count], 1, np.float32(learnt.slow))


@kernel
def _find_centres(pose: Floats, centres: Floats) -> None:
    """Each body's mean, in which a lost joint counts where it was last."""
    joints = len(pose) // len(centres)
    for body, axis in np.ndindex(centres.shape):
        total = count = np.float32(0)
        for joint in range(body * joints, (body + 1) * joints):
            if not np.isnan(pose[joint, axis]):
                total += pose[joint, axis]
                count += np.float32(1)
        centres[body, axis] = total / count


@kernel
def _neighbour(centres: Floats, body: int) -> int:
    nearest = (body + 1) % len(centres)
    least = np.inf
    for other in range(len(centres)):
        if other != body and distance(centres, body, other) < least:
            nearest = other
            least = distance(centres, body, other)
    return nearest
