"""Made-up data: how another person might have done a recorded movement, and what a broken tracker sends.

A movement is varied bone by bone, and put together again from the root outwards. `vary_stream` varies an endless
stream of them, as a network's training needs it.
"""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.skeleton import Skeleton
from kinelex.preprocess.postures import Postures

# Standard deviations in a stream.
_TWIST = 0.12  # radians, about: of the whole body
_BEND = 0.08  # of each bone from its parent
_BUILD = 0.04  # mean bones: of each joint's lasting offset
_JITTER = 0.015  # and of its noise

_FADE = 0.7  # seconds, at most, in which one run's posture gives way to the next


class Playback(NamedTuple):
    """What each tick of a made-up stream shows. All are (ticks,)."""

    rows: Ints  # the recorded tick
    shares: Floats  # how far on from there to the next
    pace: Floats  # recorded ticks for each one played
    runs: Ints  # the ticks of one run are varied alike
    cuts: Bools  # whether the recording jumps here, so that the posture must glide over
    vanished: Bools  # whether the tracker sees nobody


class Variations(NamedTuple):
    """How each run of a made-up stream differs from the recording."""

    links: Ints  # (joints - 1, 2): parent and child, parents first
    root: int
    maps: Floats  # (runs, joints, dims, dims): the linear map of the bone that ends there; the root's is for travel
    offsets: Floats  # (runs, joints, dims)
    jitters: Floats  # (runs,)
    fades: Floats  # (runs,), in ticks
    noise: Floats  # (any, joints + 1, dims): of the joints, and of the velocity


def noise_clip(positions: Floats, bone: float, random: np.random.Generator) -> Floats:
    """A clip's first pose throughout, with every joint thrown about at random by one to thirty times `bone`."""
    return np.asarray(positions[0] + random.normal(0, bone * 30 ** random.random(), positions.shape), np.float32)


def draw_variations(skeleton: Skeleton, dims: int, rate: float, runs: int, random: np.random.Generator) -> Variations:
    """One for each run."""
    joints = len(skeleton)
    loose = np.setdiff1d(np.arange(joints), [skeleton.root, *skeleton.links[:, 1]])
    links = np.vstack([np.column_stack([np.full_like(loose, skeleton.root), loose]), skeleton.links])
    angles = np.where(np.arange(joints) == skeleton.root, _TWIST, _BEND)
    spin = 0.35 * angles[..., None, None] * random.standard_normal((runs, joints, dims, dims))
    spin -= spin.swapaxes(2, 3)
    maps = _cayley_rotations(spin)
    maps[:, skeleton.root] += random.normal(0, _TWIST / 2, (runs, dims, dims))
    for parent, child in links:
        maps[:, child] = maps[:, child] @ maps[:, parent]
    offsets = random.normal(0, _BUILD, (runs, joints, dims)).astype(np.float32)
    jitters = random.exponential(_JITTER, runs).astype(np.float32)
    fades = random.uniform(1, _FADE * rate, runs)
    noise = random.standard_normal((509, joints + 1, dims), np.float32)
    return Variations(links, skeleton.root, maps.astype(np.float32), offsets, jitters, fades, noise)


def _cayley_rotations(spin: Floats) -> Floats:
    """inv(I - S) (I + S) for skew-symmetric (..., dims, dims) S, in the closed form of two and three dimensions."""
    squared = spin @ spin
    scale = 4 / (2 - np.einsum("...ii", squared))
    return np.asarray(np.eye(spin.shape[-1]) + scale[..., None, None] * (spin + squared))


def vary_stream(recorded: Postures, playback: Playback, variations: Variations) -> Postures:
    """Play recorded postures, each run of them in its own variation."""
    jitters = variations.jitters[playback.runs] * ~playback.vanished
    joints = np.zeros((len(playback.rows), *recorded.joints.shape[1:]), np.float32)
    _vary_joints(recorded.joints, playback, variations, jitters, joints)
    velocity = _varied_velocity(recorded.velocity, playback, variations, jitters)
    growth = (recorded.growth[playback.rows] * playback.pace).astype(np.float32)
    return Postures(joints, velocity, growth, recorded.seen[playback.rows] & ~playback.vanished[:, None])


@kernel
def _vary_joints(recorded: Floats, playback: Playback, variations: Variations, jitters: Floats, varied: Floats) -> None:
    """Write the (ticks, joints, dims) `varied`, which starts as zeros."""
    rows, shares, _, runs, cuts, _ = playback
    links, _, maps, offsets, _, fades, noise = variations
    ticks, joints, dims = varied.shape
    pose = np.empty((joints, dims), np.float32)
    bent = np.zeros((joints, dims), np.float32)
    jump = np.zeros((joints, dims), np.float32)
    began = 0
    for tick in range(ticks):
        row = rows[tick]
        for joint in range(joints):
            for axis in range(dims):
                before = recorded[row, joint, axis]
                pose[joint, axis] = before + shares[tick] * (recorded[row + 1, joint, axis] - before)

        run = runs[tick]
        cut = tick > 0 and cuts[tick]
        began = tick if cut else began
        fading = np.float32(max(0.0, 1 - (tick - began + 1) / fades[run]))
        shake = noise[tick % len(noise)]
        for link in range(len(links)):
            parent, joint = links[link, 0], links[link, 1]
            for axis in range(dims):
                value = bent[parent, axis]
                for other in range(dims):
                    value += maps[run, joint, axis, other] * (pose[joint, other] - pose[parent, other])
                bent[joint, axis] = value
                value += offsets[run, joint, axis]
                if cut:  # the joint glides over from where it was
                    gap = varied[tick - 1, joint, axis] - value
                    jump[joint, axis] = gap if gap == gap else 0
                varied[tick, joint, axis] = value + fading * jump[joint, axis] + jitters[tick] * shake[joint, axis]


def _varied_velocity(recorded: Floats, playback: Playback, variations: Variations, jitters: Floats) -> Floats:
    before = recorded.take(playback.rows, axis=0)
    velocity = before + playback.shares[:, None] * (recorded.take(playback.rows + 1, axis=0) - before)
    steps = np.einsum("tij,tj->ti", variations.maps[:, variations.root].take(playback.runs, axis=0), velocity)
    shakes = np.resize(variations.noise[:, -1], steps.shape)
    return np.asarray(steps * playback.pace[:, None] + jitters[:, None] * shakes, np.float32)
