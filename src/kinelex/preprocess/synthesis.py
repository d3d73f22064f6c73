"""Made-up movements for any skeleton: what movement in general looks like, to a model that was taught only a few.

A movement starts from one of the user's own poses. Some limbs turn through random key poses, and may swing to and fro
on the way; the whole body may turn and travel. Every bone keeps its length.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.skeleton import Skeleton
from kinelex.preprocess import normalisation
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.limbs import find_limbs

# A movement is a sum of these curves, each with its own rotation of every bone: a lasting posture, three key poses,
# and the two phases of a swing.
_CURVES = 6
_POSTURE = 0
_KEYS = slice(1, 4)
_SWING = slice(4, 6)

_MOMENTS = 8  # poses that are taken from each example

# Chances.
_ANY_LIMB = 0.2  # that a limb takes part, if it never does in the examples
_LIVELY_LIMB = 0.4  # and what is added for the one that moves most in them
_SYMMETRIC = 0.6
_SWINGING = 0.2
_RETURNING = 0.85  # that it ends as it began
_UNDER_WAY = 0.15  # that it starts in a key pose
_TURNING = 0.2
_TRAVELLING = 0.15
_MIDWAY = 0.1  # that the pose is from anywhere in an example, and not from its start

# Standard deviations, in radians about each axis.
_REACH = 1.1  # of a key pose
_VARIETY = 0.15  # of each key pose about their mean, as a share of that
_SWEEP = 0.4  # of a swing, likewise
_STANCE = 0.05  # of the lasting posture
_TURN = 0.3  # of the whole body
_TRUNK = 0.3  # the share of all these for a bone that carries limbs
_STIFF = 0.1  # and for one that hardly moves by itself, such as a collarbone
_TRAVEL = 1.0  # mean bones
_RISE = 0.3  # the share of that upwards, for a body on the ground


class _Bodies(NamedTuple):
    """Poses of single bodies in three dimensions, facing forward. A flat pose lies at z = 0."""

    bones: Floats  # (poses, links, 3); the first link is the root's place
    sizes: Floats  # (poses,): the mean bone
    headings: Floats  # (poses, 4): the quaternion that restores the facing


def made_up_movements(
    examples: Sequence[Floats], layout: Layout, count: int, frames: int, random: np.random.Generator
) -> Floats:
    """Make up whole movements, each about as involved as one gesture.

    Parameters
    ----------
    examples : list of arrays of shape (any, joints, dims)
        The user's own movements in `layout`, with their gaps filled. A joint may be NaN throughout.
    layout : Layout
    count : int
        How many to make.
    frames : int
        Of each. A movement is the same at any number; played in 1 to 4 seconds, it has a natural speed.
    random : Generator

    Returns
    -------
    float32 array of shape (count, frames, joints, dims)
        Without NaN or noise. Each has the unit, place and facing of the example from which it starts. By chance, a
        few resemble an example.
    """
    member = layout.skeleton.member
    bodies = layout.skeleton.bodies
    samples = np.array(
        [example[np.linspace(0, len(example) - 1, _MOMENTS).astype(int)] for example in examples], np.float32
    )
    samples = samples.reshape(len(examples), -1, bodies, len(member), layout.dims)
    poses = samples.reshape(-1, len(member), layout.dims)
    links, limbs = find_limbs(member, poses[:: _MOMENTS * bodies])
    known = _bodies(poses, links, layout)

    moments = np.where(random.random(count) < _MIDWAY, random.integers(_MOMENTS, size=count), 0)
    chosen = np.arange(len(poses)).reshape(samples.shape[:3])[random.integers(len(examples), size=count), moments]
    starts = _Bodies(*(each[chosen.ravel()] for each in known))
    liveliness = _liveliness(known.bones.reshape(*samples.shape[:4], 3), limbs)
    turns = _draw_turns(member, links, limbs, liveliness, len(starts.sizes), random)
    travel = _draw_travel(len(starts.sizes), random) * starts.sizes[:, None, None]
    if layout.dims == 2 and layout.up is None:  # from above, nothing leaves the ground
        turns[..., :2] = 0
    elif member.heading or len(layout.facing_pairs):
        travel[..., 1] *= _RISE
    curves = _draw_curves(len(starts.sizes), frames, random)

    moved = np.empty((len(curves), frames, len(member), 3), np.float32)
    _perform(starts, links, curves @ turns.reshape(len(turns), _CURVES, -1), curves @ travel, moved)
    moved = moved[..., : layout.dims].reshape(count, bodies, frames, len(member), layout.dims)
    return np.ascontiguousarray(moved.swapaxes(1, 2)).reshape(count, frames, -1, layout.dims)


def _bodies(poses: Floats, links: Ints, layout: Layout) -> _Bodies:
    """A bone that a pose lacks is that of the average pose."""
    pairs = layout.facing_pairs
    sizes = np.array([normalisation.body_size(pose[None], links[1:]) for pose in poses], np.float32)
    rights = np.array([normalisation.rightward(pose[None], pairs) for pose in poses])
    halves = np.arctan2(rights[:, 1], rights[:, 0]) / 2
    vertical = [0, -1, 0] if layout.dims == 3 else [0, 0, 1]
    headings = np.column_stack([np.cos(halves), np.outer(np.sin(halves), vertical)]).astype(np.float32)
    faced = np.concatenate([normalisation.face_forward(pose[None], pairs) for pose in poses])
    bones = normalisation.bones_of(faced, links) / sizes[:, None, None]
    bones = np.where(np.isnan(bones), normalisation.mean_of_seen(bones), bones) * sizes[:, None, None]
    roots = poses[:, links[0, 1]]
    bones[:, 0] = np.where(np.isnan(roots), normalisation.mean_of_seen(poses.swapaxes(0, 1)), roots)
    return _Bodies(np.pad(bones, [(0, 0), (0, 0), (0, 3 - layout.dims)]), sizes, headings)


def _liveliness(bones: Floats, limbs: Ints) -> Floats:
    """(limbs,): how much each moves in (examples, moments, bodies, links, 3) bones, where the most is 1."""
    directions = bones / (np.linalg.norm(bones, axis=-1, keepdims=True) + 1e-20)
    spreads = directions.var(axis=1).sum(axis=-1).mean(axis=(0, 1))
    spreads[0] = 0
    by_limb = np.add.reduceat(spreads, limbs[:-1]) / np.diff(limbs)
    return np.asarray(np.sqrt(by_limb / (by_limb.max() or 1)))


def _draw_turns(
    member: Skeleton, links: Ints, limbs: Ints, liveliness: Floats, count: int, random: np.random.Generator
) -> Floats:
    """(count, _CURVES, links, 3) rotation vectors of each bone from its parent. The first is the whole body's."""
    twins = np.argsort(links[:, 1])[member.mirror_order[links[:, 1]]]
    chances = _ANY_LIMB + _LIVELY_LIMB * liveliness
    luck = random.random((count, len(chances))) / chances
    active = np.repeat((luck < 1) | (luck == luck.min(axis=1, keepdims=True)), np.diff(limbs), axis=1)
    scales = active * _mobility(member, links) * _REACH * random.uniform(0.5, 1.3, (count, 1))
    scales[:, 0] = _TURN * (random.random(count) < _TURNING)

    turns = _draw_weights(count, len(links), random) * scales[:, None, :, None].astype(np.float32)
    symmetric = random.random(count) < _SYMMETRIC
    leading = (scales > scales[:, twins]) | ((scales == scales[:, twins]) & (np.arange(len(links)) <= twins))
    following: Bools = symmetric[:, None] & ~leading
    turns = np.where(following[:, None, :, None], turns[:, :, twins] * np.array([1, -1, -1], np.float32), turns)
    turns[:, _POSTURE] = _STANCE * random.standard_normal((count, len(links), 3), np.float32)
    return np.asarray(turns)


def _mobility(member: Skeleton, links: Ints) -> Floats:
    """(links,): 1 for the bones of a free limb, and less for those of the trunk, shoulders, pelvis and palm."""
    parents, children = links.T
    twins = member.mirror_order
    branches = np.bincount(parents[1:], minlength=len(links))
    carries_limbs = np.zeros(len(links), bool)
    for parent, child in links[:0:-1]:
        carries_limbs[parent] |= carries_limbs[child] or (branches[parent] > 1 and branches[child] > 0)
    across = (twins[children] != children) & ((twins[parents] == parents) | (twins[parents] == children))
    stiff = across | (branches[parents] > 3)
    return np.where(stiff, _STIFF, np.where(carries_limbs[children], _TRUNK, 1))


def _draw_travel(count: int, random: np.random.Generator) -> Floats:
    """(count, _CURVES, 3), in mean bones."""
    travelling = random.random((count, 1, 1)) < _TRAVELLING
    return np.asarray(_TRAVEL * travelling * _draw_weights(count, 1, random)[:, :, 0], np.float32)


def _draw_weights(count: int, links: int, random: np.random.Generator) -> Floats:
    """(count, _CURVES, links, 3) of about unit size, in which the key poses are variations of one."""
    weights = random.standard_normal((count, _CURVES, links, 3), np.float32)
    weights[:, _KEYS] = weights[:, _POSTURE, None] + _VARIETY * weights[:, _KEYS]
    weights[:, _SWING] *= _SWEEP
    weights[:, _POSTURE] = 0
    return weights


def _draw_curves(count: int, frames: int, random: np.random.Generator) -> Floats:
    """(count, frames, _CURVES): how far each key pose and swing is taken up."""
    time = np.linspace(0, 1, frames)
    edges = np.cumsum(random.uniform(0.4, 1, (count, 4)), axis=1)
    edges = np.pad(edges / edges[:, -1:], [(0, 0), (1, 0)])
    steps = ((time[:, None] - edges[:, None, :-1]) / np.diff(edges)[:, None]).clip(0, 1)
    steps = steps**2 * (3 - 2 * steps)  # each of the four passages starts and ends gently
    steps[random.random(count) < _UNDER_WAY, :, 0] = 1
    steps[random.random(count) > _RETURNING, :, 3] = 0
    keys = steps[..., :-1] - steps[..., 1:]

    phases = 2 * np.pi * random.uniform(1, 4, (count, 1)) * time
    swing = keys.sum(axis=2) * (random.random((count, 1)) < _SWINGING)
    roundness = random.random((count, 1))
    curves = [np.ones_like(swing), keys, swing * np.sin(phases), swing * roundness * np.cos(phases)]
    return np.dstack(curves).astype(np.float32)


@kernel
def _perform(starts: _Bodies, links: Ints, turns: Floats, travel: Floats, moved: Floats) -> None:
    """Write (movements, frames, joints, 3) positions, from the root outwards.

    `turns` are (movements, frames, links * 3) rotation vectors, and `travel` is (movements, frames, 3).
    """
    orientations = np.empty((len(links), 4), np.float32)  # quaternions
    for movement in range(len(moved)):
        angles = turns[movement]
        for frame in range(moved.shape[1]):
            for link in range(len(links)):
                parent, child = links[link, 0], links[link, 1]
                above = _quaternion(orientations, parent) if link > 0 else _quaternion(starts.headings, movement)
                at = 3 * link
                own = _turned_further(above, angles[frame, at], angles[frame, at + 1], angles[frame, at + 2])
                for part in range(4):
                    orientations[child, part] = own[part]
                bone = starts.bones[movement, link]
                step = _rotated(own, bone[0], bone[1], bone[2])
                for axis in range(3):
                    if link > 0:
                        moved[movement, frame, child, axis] = moved[movement, frame, parent, axis] + step[axis]
                    else:
                        moved[movement, frame, child, axis] = bone[axis] + travel[movement, frame, axis]


_Quaternion = tuple[np.float32, np.float32, np.float32, np.float32]


@kernel
def _quaternion(table: Floats, row: int) -> _Quaternion:
    return table[row, 0], table[row, 1], table[row, 2], table[row, 3]


@kernel
def _turned_further(first: _Quaternion, x: np.float32, y: np.float32, z: np.float32) -> _Quaternion:
    """Follow a rotation with one about its own axes, of a little less than the vector's length in radians."""
    squared = (x * x + y * y + z * z) / np.float32(16)
    w = (np.float32(1) - squared) / (np.float32(1) + squared)
    scale = np.float32(0.5) / (np.float32(1) + squared)
    x, y, z = x * scale, y * scale, z * scale
    a, b, c, d = first
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


@kernel
def _rotated(by: _Quaternion, x: np.float32, y: np.float32, z: np.float32) -> tuple[np.float32, np.float32, np.float32]:
    w, a, b, c = by
    u, v, t = b * z - c * y, c * x - a * z, a * y - b * x
    two = np.float32(2)
    return x + two * (w * u + b * t - c * v), y + two * (w * v + c * u - a * t), z + two * (w * t + a * v - b * u)
