"""A stream's ticks without the person's place, size and facing, using only the past."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from kinelex._util.jit import kernel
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

    def standing(self, ticks: int) -> "Postures":
        """The last posture, held for so many ticks."""
        still = self.take([-1] * ticks)
        still.velocity[:] = 0
        return still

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


class OnlineNormalizer:
    """Turns one tracklet's ticks into Postures, in blocks of any size."""

    def __init__(self, layout: Layout, normalisation: Normalisation, rate: float) -> None:
        facing = layout.facing_pairs if layout.skeleton.bodies == 1 else layout.facing_pairs[:0]
        self._body = (layout.skeleton.links, facing, layout.skeleton.root)
        proportions, size_memory, facing_memory, glitch = normalisation
        self._rule = (proportions, size_memory * rate, facing_memory * rate, glitch)
        self._state = (np.zeros(CENTROID + layout.dims), np.zeros(1), np.full(layout.dims, np.nan, np.float32))

    def __call__(self, frames: Floats, seen: Bools) -> Postures:
        return Postures(*_normalise(frames, self._body, self._rule, self._state), seen.copy())


@kernel
def _normalise(frames: Floats, body: Any, rule: Any, state: Any) -> tuple[Floats, Floats, Floats]:
    links, facing, root = body
    proportions, size_memory, facing_memory, glitch = rule
    means, last_size, last_root = state
    ticks, joints, dims = frames.shape
    centred = np.empty_like(frames)
    velocity = np.empty((ticks, dims), np.float32)
    growth = np.zeros(ticks, np.float32)
    for tick in range(ticks):
        frame = frames[tick : tick + 1]
        size = relative_size(frame, links, proportions, 1e-30)  # a bone of no length was not really seen
        if size > 0:
            follow_body(means, frame, size, facing, size_memory, facing_memory, glitch)
            growth[tick] = (size - last_size[0]) / means[SIZE] if means[COUNT] > 1 else 0.0
            last_size[0] = size
        unit = 1 / means[SIZE] if means[SIZE] > 0 else 1.0
        for axis in range(dims):
            for joint in range(joints):
                centred[tick, joint, axis] = (frame[0, joint, axis] - frame[0, root, axis]) * unit
            velocity[tick, axis] = (frame[0, root, axis] - last_root[axis]) * unit
            last_root[axis] = frame[0, root, axis]
        turn_points(centred[tick], means[RIGHT], means[RIGHT + 1])
        turn_points(velocity[tick : tick + 1], means[RIGHT], means[RIGHT + 1])
    return centred, velocity, growth
