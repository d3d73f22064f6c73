"""Performing recorded postures in another person's manner."""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.skeleton import Skeleton
from kinelex.descriptors.posture import links

_TWIST, _BEND = 0.12, 0.08  # radians, about: of the whole body, and of each bone from its parent
_BUILD, _JITTER = 0.04, 0.015  # bone lengths: each joint's lasting offset, and its noise
_CONTORTED, _CONTORTIONS = 1.2, 0.2  # radians, and the share of the bones that a contortion bends so far
_FADE = 0.7  # seconds, at most, in which one run's posture gives way to the next


class Manners(NamedTuple):
    """How each run of a made-up stream differs from the recording."""

    chain: Ints  # (joints, 2): each joint's parent and the joint, parents first
    orders: Ints  # (runs, joints): the recorded joint that each one copies
    maps: Floats  # (runs, joints, dims, dims): the linear map of the bone that ends there; the root's is for travel
    offsets: Floats  # (runs, joints, dims)
    jitters: Floats
    fades: Floats  # in ticks
    noise: Floats


def draw_manners(
    skeleton: Skeleton, dims: int, rate: float, flipped: Bools, contorted: Bools, random: np.random.Generator
) -> Manners:
    """For each run. A flipped one is mirrored, and a contorted one has limbs bent into quite another pose."""
    runs, joints, root, bones = len(flipped), len(skeleton), skeleton.root, links(skeleton)
    loose = np.setdiff1d(np.arange(joints), [root, *bones[:, 1]])
    chain = np.vstack([[root, root], np.column_stack([np.full_like(loose, root), loose]), bones])
    angles = np.where(contorted[:, None] & (random.random((runs, joints)) < _CONTORTIONS), _CONTORTED, _BEND)
    angles[:, root] = _TWIST
    spin = 0.35 * angles[..., None, None] * random.standard_normal((runs, joints, dims, dims))
    spin -= spin.swapaxes(2, 3)
    maps = np.linalg.solve(np.eye(dims) - spin, np.eye(dims) + spin)  # Cayley's rotations
    maps[:, root] += random.normal(0, _TWIST / 2, (runs, dims, dims))
    maps[flipped, root, :, 0] *= -1
    for parent, child in chain[1:]:
        maps[:, child] = maps[:, child] @ maps[:, parent]
    return Manners(
        chain,
        np.where(flipped[:, None], skeleton.mirror_order, np.arange(joints)),
        maps.astype(np.float32),
        random.normal(0, _BUILD, (runs, joints, dims)).astype(np.float32),
        random.exponential(_JITTER, runs).astype(np.float32),
        random.uniform(1, _FADE * rate, runs),
        random.standard_normal((509, joints + 1, dims), np.float32),
    )


@kernel
def perform(
    recorded: Floats,
    at: Floats,
    pace: Floats,
    runs: Ints,
    vanished: Bools,
    chain: Ints,
    orders: Ints,
    maps: Floats,
    offsets: Floats,
    jitters: Floats,
    fades: Floats,
    noise: Floats,
) -> Floats:
    """The postures at the fractional ticks `at`, which advance by `pace`, each in the manner of its run."""
    joints, dims = recorded.shape[1] - 2, recorded.shape[2]
    postures, began = np.zeros((len(at), joints + 2, dims), np.float32), 0
    read, built = np.zeros((joints + 1, dims), np.float32), np.zeros((joints, dims), np.float32)
    jump = np.zeros((joints, dims), np.float32)
    for tick in range(len(at)):
        run, index = runs[tick], min(int(at[tick]), len(recorded) - 2)
        early, late, share, posture = recorded[index], recorded[index + 1], np.float32(at[tick] - index), postures[tick]
        cut = tick > 0 and run != runs[tick - 1]
        began = tick if cut else began
        fading = np.float32(max(0.0, 1 - (tick - began + 1) / fades[run]))
        jitter, shake = np.float32(0) if vanished[tick] else jitters[run], noise[tick % len(noise)]
        for row in range(joints + 1):
            source = orders[run, row] if row < joints else row
            for axis in range(dims):
                read[row, axis] = early[source, axis] + share * (late[source, axis] - early[source, axis])
        for link in range(1, joints):
            parent, joint = chain[link, 0], chain[link, 1]
            for axis in range(dims):
                value = built[parent, axis]
                for other in range(dims):
                    value += maps[run, joint, axis, other] * (read[joint, other] - read[parent, other])
                built[joint, axis] = value
                value += offsets[run, joint, axis]
                if cut:
                    gap = postures[tick - 1, joint, axis] - value
                    jump[joint, axis] = gap if gap == gap else 0
                posture[joint, axis] = value + fading * jump[joint, axis] + jitter * shake[joint, axis]
        for axis in range(dims):
            step = np.float32(0)
            for other in range(dims):
                step += maps[run, chain[0, 0], axis, other] * read[joints, other]
            posture[joints, axis] = step * pace[tick] + jitter * shake[joints, axis]
        posture[joints + 1, 0] = early[joints + 1, 0] * pace[tick]
        posture[joints + 1, 1] = 1 if vanished[tick] else early[joints + 1, 1]
    return postures
