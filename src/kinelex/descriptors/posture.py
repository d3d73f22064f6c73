"""A causal description of each tick that does not depend on where the person is, their size or their facing.

A posture is (joints + 2, dims): the joints relative to the root, in mean bone lengths and turned to face forward; the
root's step since the tick before; and a row with the growth in apparent size and the share of joints not seen.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.skeleton import Skeleton
from kinelex.preprocess.bones import bone_length, learn_bone_lengths
from kinelex.preprocess.facing import rightward
from kinelex.preprocess.layout import Layout
from kinelex.storable import Storable

_SIZE_MEMORY, _FACING_MEMORY = 2.0, 1.0  # seconds
_SLOW = 0.03  # bone lengths a tick; faster movement counts by its square root
_EXTREME = 5.0  # standard deviations, so that one wild joint cannot swamp the rest


def links(skeleton: Skeleton) -> Ints:
    """(links, 2): the bones, or successive points for a skeleton that has none."""
    points = np.arange(len(skeleton))
    return skeleton.tree if len(skeleton.tree) else np.column_stack([points[:-1], points[1:]])


def learn_proportions(clips: list[Floats], skeleton: Skeleton) -> Floats:
    return learn_bone_lengths(clips, links(skeleton))


class Follower:
    """Turns one visit's ticks into postures, by running means of the body's size and facing."""

    def __init__(self, layout: Layout, proportions: Floats, rate: float) -> None:
        body = links(layout.skeleton), proportions, layout.facing_pairs, layout.skeleton.root
        self._arguments = (*body, float(rate), np.zeros(5), np.full(layout.dims, np.nan, np.float32))

    def __call__(self, frames: Floats, seen: Bools) -> Floats:
        return _follow(frames, seen, *self._arguments)


@dataclass(frozen=True, eq=False)
class PostureFeatures(Storable):
    """Standardised joint positions and bone directions, their velocities, and the posture's last two rows."""

    links: Ints
    mean: Floats
    scale: Floats

    @classmethod
    def learn(cls, postures: Floats, skeleton: Skeleton) -> Self:
        """Each feature is scaled halfway between its own spread and that of its kind, so noise is not blown up."""
        bones, dims = links(skeleton), postures.shape[2]
        sizes = [len(skeleton) * dims, len(bones) * dims] * 2 + [dims + 1, 1]
        shrink = np.full(sum(sizes), 1e-6, np.float32)  # small enough that nothing is clipped
        raw = cls(bones, np.zeros_like(shrink), shrink).of(postures) / shrink.astype(np.float64)
        kinds = np.repeat(np.arange(len(sizes)), sizes)
        usual = np.bincount(kinds, raw.var(axis=0))[kinds] / np.repeat(sizes, sizes)
        usual[-1] = 0.1
        scale = 1 / np.sqrt((raw.var(axis=0) + usual) / 2 + 1e-6)
        return cls(bones, raw.mean(axis=0).astype(np.float32), scale.astype(np.float32))

    def start(self) -> Floats:
        """The state that `of` carries from one block to the next."""
        return np.full(len(self.mean), np.nan, np.float32)

    def of(self, postures: Floats, before: Floats | None = None) -> Floats:
        """(ticks, features). What is not known, such as a joint that was never seen, is 0."""
        return _features(postures, self.links, self.mean, self.scale, self.start() if before is None else before)


@kernel
def _follow(
    frames: Floats, seen: Bools, bones: Ints, proportions: Floats, pairs: Ints, root: int, rate: float, state: Floats,
    before: Floats,
) -> Floats:  # fmt: skip
    ticks, joints, dims = frames.shape
    postures = np.zeros((ticks, joints + 2, dims), np.float32)
    count, size, latest, x, z = state[0], state[1], state[2], state[3], state[4]
    for tick in range(ticks):
        frame, posture = frames[tick], postures[tick]
        measured, expected = 0.0, 0.0
        for bone in range(len(bones)):
            length = bone_length(frame, bones[bone, 0], bones[bone, 1])
            if length > 0:
                measured += length
                expected += proportions[bone]
        if measured > 0:
            measured /= expected
            if not size / 3 < measured < size * 3:  # a first sighting, or a glitch that must not linger
                count, latest, x, z = 0.0, measured, 0.0, 0.0
            count += 1
            size += (measured - size) * max(1 / count, 1 / (_SIZE_MEMORY * rate)) if count > 1 else measured - size
            posture[joints + 1, 0], latest = (measured - latest) / size, measured
            right_x, right_z = rightward(frames[tick : tick + 1], pairs)
            share = max(1 / count, 1 / (_FACING_MEMORY * rate))
            x, z = x + share * (right_x - x), z + share * (right_z - z)
        unit, length = 1 / size if size > 0 else 1.0, np.sqrt(x * x + z * z)
        cos, sin = (x / length, z / length) if length > 0 else (1.0, 0.0)
        for axis in range(dims):
            for joint in range(joints):
                posture[joint, axis] = (frame[joint, axis] - frame[root, axis]) * unit
            posture[joints, axis] = (frame[root, axis] - before[axis]) * unit
            before[axis] = frame[root, axis]
        for row in range(joints + 1):
            a, b = posture[row, 0], posture[row, dims - 1]
            posture[row, 0], posture[row, dims - 1] = cos * a + sin * b, cos * b - sin * a
        for joint in range(joints):
            posture[joints + 1, 1] += 0 if seen[tick, joint] else 1 / joints
    state[0], state[1], state[2], state[3], state[4] = count, size, latest, x, z
    return postures


@kernel
def _features(postures: Floats, bones: Ints, mean: Floats, scale: Floats, before: Floats) -> Floats:
    ticks, joints, dims = postures.shape[0], postures.shape[1] - 2, postures.shape[2]
    width = (joints + len(bones)) * dims
    features = np.empty((ticks, len(mean)), np.float32)
    for tick in range(ticks):
        posture, row = postures[tick], features[tick]
        for joint in range(joints):
            for axis in range(dims):
                row[joint * dims + axis] = posture[joint, axis]
        for bone in range(len(bones)):
            parent, child = bones[bone, 0], bones[bone, 1]
            shrink = np.float32(1 / (bone_length(posture, parent, child) + 1e-4))
            for axis in range(dims):
                row[(joints + bone) * dims + axis] = (posture[child, axis] - posture[parent, axis]) * shrink
        for column in range(width):
            row[width + column], before[column] = row[column] - before[column], row[column]
        for axis in range(dims):
            row[2 * width + axis] = posture[joints, axis]
        for first in range(width, 2 * width + dims, dims):
            squared = np.float32(0)
            for axis in range(dims):
                squared += row[first + axis] * row[first + axis]
            shrink = np.float32(1) / np.sqrt(np.sqrt(squared) + np.float32(_SLOW))
            for axis in range(dims):
                row[first + axis] *= shrink
        growth = posture[joints + 1, 0]
        row[-2], row[-1] = growth / np.sqrt(abs(growth) + _SLOW), posture[joints + 1, 1]
        for column in range(len(row)):
            value = (row[column] - mean[column]) * scale[column]
            row[column] = min(max(value, np.float32(-_EXTREME)), np.float32(_EXTREME)) if value == value else 0
    return features
