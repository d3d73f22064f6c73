"""A stream's ticks without the person's place, size and facing, using only the past."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import shared_kernel
from kinelex._util.structs import Struct
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.recording import Recording
from kinelex.core.skeleton import mirror_image
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import (
    CENTROID,
    COUNT,
    RIGHT,
    SIZE,
    follow_body,
    learn_proportions,
    relative_size,
    turn_points,
)


class Postures(NamedTuple):
    """Successive ticks of one body, turned to face forward, or of a group as it stands. Lengths are in mean bones."""

    joints: Floats  # (ticks, joints, dims), from the root
    velocity: Floats  # (ticks, dims): the root's step since the tick before
    growth: Floats  # (ticks,): the relative change in apparent size, as of a person who walks towards a camera
    seen: Bools  # (ticks, joints)

    @classmethod
    def joined(cls, parts: Iterable["Postures"]) -> "Postures":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, ticks: slice | list[int]) -> "Postures":
        return Postures(self.joints[ticks], self.velocity[ticks], self.growth[ticks], self.seen[ticks])

    def mirrored(self, order: Ints) -> "Postures":
        velocity = mirror_image(self.velocity[:, None], [0])[:, 0]
        return self._replace(joints=mirror_image(self.joints, order), velocity=velocity, seen=self.seen[:, order])

    def travel(self) -> Floats:
        """(ticks, 1, dims): how far the root has come. Added to `joints`, it gives positions."""
        return np.nan_to_num(self.velocity[:, None]).cumsum(axis=0)


class Normalisation(NamedTuple):
    """How a model follows a body; see `follow_body`."""

    proportions: Floats  # (links,): the training people's build
    size_memory: float = 2.0  # seconds
    facing_memory: float = 1.0
    glitch: float = 3.0  # the factor by which a size must be off, for the means to start afresh

    @classmethod
    def learn(cls, recordings: Sequence[Recording], layout: Layout) -> "Normalisation":
        sample = map(layout.conform, recordings[:: 1 + len(recordings) // 100])
        proportions = learn_proportions(sample, layout.skeleton.links)
        # From above nobody comes nearer, so an animal that looks shorter is rearing or curled up.
        return cls(proportions, size_memory=60.0, glitch=1000.0) if layout.up is None else cls(proportions)


class OnlineNormalizer(Struct):
    """Turns one tracklet's ticks into Postures, in blocks of any size."""

    def __init__(self, layout: Layout, normalisation: Normalisation, rate: float) -> None:
        self.links = layout.skeleton.links
        self.facing = layout.facing_pairs if layout.skeleton.bodies == 1 else layout.facing_pairs[:0]
        self.root = layout.skeleton.root
        self.normalisation = normalisation
        self.rate = float(rate)
        self.begun = False
        self.means = np.zeros(CENTROID + layout.dims)
        self.last_size = 0.0
        self.last_root = np.zeros(layout.dims, np.float32)
        super().__init__()

    def __call__(self, frames: Floats, seen: Bools) -> Postures:
        return Postures(*normalise(self, frames), seen.copy())


@shared_kernel
def normalise(normalizer: OnlineNormalizer, frames: Floats) -> tuple[Floats, Floats, Floats]:
    """The `joints`, `velocity` and `growth` of the next ticks' Postures."""
    proportions, size_memory, facing_memory, glitch = normalizer.normalisation
    rate = normalizer.rate
    means = normalizer.means
    root = normalizer.root
    last_root = normalizer.last_root
    if not normalizer.begun:
        normalizer.begun = True
        means.fill(0)
        last_root.fill(np.nan)

    ticks, joints, dims = frames.shape
    centred = np.empty((ticks, joints, dims), np.float32)
    velocity = np.empty((ticks, dims), np.float32)
    growth = np.zeros(ticks, np.float32)
    for tick in range(ticks):
        frame = frames[tick : tick + 1]
        size = relative_size(frame, normalizer.links, proportions, 1e-30)  # a bone of no length was not really seen
        if size > 0:
            follow_body(means, frame, size, normalizer.facing, size_memory * rate, facing_memory * rate, glitch)
            growth[tick] = (size - normalizer.last_size) / means[SIZE] if means[COUNT] > 1 else 0.0
            normalizer.last_size = size
        unit = 1 / means[SIZE] if means[SIZE] > 0 else 1.0
        for axis in range(dims):
            for joint in range(joints):
                centred[tick, joint, axis] = (frame[0, joint, axis] - frame[0, root, axis]) * unit
            velocity[tick, axis] = (frame[0, root, axis] - last_root[axis]) * unit
            last_root[axis] = frame[0, root, axis]
        turn_points(centred[tick], means[RIGHT], means[RIGHT + 1])
        turn_points(velocity[tick : tick + 1], means[RIGHT], means[RIGHT + 1])
    return centred, velocity, growth
