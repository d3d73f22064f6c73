"""Taking the performer's size, build and facing out of a movement.

Every method measures size with `relative_size` and facing with `rightward`: over a whole clip at once, or frame by
frame into the running means of `follow_body`. Methods differ in the memory of those means, and in what is a glitch.
"""

from collections.abc import Iterable

import numpy as np

from kinelex._util.jit import kernel, shared_kernel
from kinelex.core.arrays import Floats, Ints

# Places in the running means of `follow_body`. The right-hand direction takes two, and the centroid up to three.
COUNT, SIZE, RIGHT, _, CENTROID = range(5)


@kernel
def distance(points: Floats, first: int, second: int) -> float:
    """Between two rows, such as two joints of a (joints, dims) pose."""
    squared = np.float32(0)
    for axis in range(points.shape[1]):
        squared += (points[second, axis] - points[first, axis]) ** 2
    return float(np.sqrt(squared))


@kernel
def relative_size(positions: Floats, links: Ints, proportions: Floats, shortest: float) -> float:
    """The length of the links that are seen and no shorter than `shortest`, over their proportions; else NaN.

    A link whose proportion is 0 is no bone, and is left out.
    """
    measured = expected = 0.0
    for frame in range(len(positions)):
        for link in range(len(links)):
            length = distance(positions[frame], links[link, 0], links[link, 1])
            if length >= shortest and proportions[link] > 0:
                measured += length
                expected += proportions[link]
    return measured / expected


@kernel
def body_size(positions: Floats, links: Ints) -> float:
    """The mean length of the links, or 1 if they have none."""
    size = relative_size(positions, links, np.full(len(links), 1, np.float32), 0.0)
    return size if size > 0 else 1.0


def learn_proportions(clips: Iterable[Floats], links: Ints) -> Floats:
    """(links,): the mean build of the training people, in which the average link has length 1."""
    builds = []
    for positions in clips:
        lengths = [relative_size(positions, link[None], np.ones(1, np.float32), 0.0) for link in links]
        builds.append(np.array(lengths, np.float32) / body_size(positions, links))
    return mean_of_seen(np.array(builds), otherwise=1)


def in_body_sizes(vectors: Floats, poses: Floats, links: Ints) -> Floats:
    """(poses, vectors, dims), each divided by the size of its pose."""
    return vectors / np.array([body_size(pose[None], links) for pose in poses], np.float32)[:, None, None]


def bones_of(positions: Floats, links: Ints) -> Floats:
    """(..., links, dims): the vector from each link's parent to its child."""
    return positions[..., links[:, 1], :] - positions[..., links[:, 0], :]


def mean_of_seen(values: Floats, otherwise: float = 0) -> Floats:
    """The mean along the first axis, of all but NaN."""
    seen = np.isfinite(values).sum(axis=0)
    return np.where(seen, np.nansum(values, axis=0) / seen.clip(1), otherwise).astype(np.float32, order="C")


@kernel
def normalise_bones(pose: Floats, tree: Ints, lengths: Floats, scale: float) -> Floats:
    """Give every bone its learnt length and keep its direction, from the root outwards (Zanfir et al., ICCV 2013).

    Roots and points without bones are multiplied by `scale`, which should bring them to the unit of `lengths`.
    """
    rebuilt = (pose * scale).astype(np.float32)
    for bone in range(len(tree)):
        parent, child = tree[bone, 0], tree[bone, 1]
        length = distance(pose, parent, child)
        stretch = lengths[bone] / length if length > 0 else 0.0
        for axis in range(pose.shape[1]):
            rebuilt[child, axis] = rebuilt[parent, axis] + stretch * (pose[child, axis] - pose[parent, axis])
    return rebuilt


@kernel
def hang_unseen(positions: Floats, links: Ints, resting: Floats, size: float) -> None:
    """Hang each child that is NaN throughout from its parent, by the (links, dims) `resting` bone of a body's size."""
    for link in range(len(links)):
        parent, child = links[link, 0], links[link, 1]
        for frame in range(len(positions) if np.isnan(positions[0, child, 0]) else 0):
            for axis in range(positions.shape[2]):
                positions[frame, child, axis] = positions[frame, parent, axis] + size * resting[link, axis]


@kernel
def rightward(positions: Floats, pairs: Ints) -> tuple[float, float]:
    """The body's right-hand direction on the ground (first and last axis), summed over frames and not normalised.

    `pairs` are a layout's `facing_pairs`.
    """
    x = z = 0.0
    for frame in range(len(positions)):
        for pair in range(len(pairs)):
            first, second, lengthwise = pairs[pair, 0], pairs[pair, 1], pairs[pair, 2]
            dx = positions[frame, second, 0] - positions[frame, first, 0]
            dz = positions[frame, second, -1] - positions[frame, first, -1]
            if not np.isnan(dx):
                x += -dz if lengthwise else dx
                z += dx if lengthwise else dz
    return x, z


@kernel
def turn_points(points: Floats, x: float, z: float) -> None:
    """Rotate (points, dims) in place about the vertical, until the ground direction (x, z) is the first axis."""
    length = np.hypot(x, z)
    cos, sin = x / length, z / length
    for point in range(len(points) if length > 0 else 0):
        a, b = points[point, 0], points[point, -1]
        points[point, 0] = cos * a + sin * b
        points[point, -1] = cos * b - sin * a


@shared_kernel
def face_forward(positions: Floats, pairs: Ints) -> Floats:
    """Turn a whole clip by one angle, so that on average the body faces the same way as in every other clip."""
    turned = positions.copy()
    turn_points(turned.reshape(-1, positions.shape[2]), *rightward(positions, pairs))
    return turned


@kernel
def follow_body(
    means: Floats, frame: Floats, size: float, pairs: Ints, memory: float, facing_memory: float, glitch: float
) -> None:
    """Move the running means of a body's size, facing and centroid towards those of one (1, joints, dims) frame.

    `means` starts as `CENTROID + dims` zeros. Each is the plain mean until its memory, in frames, is full, and then
    an exponential one. A `size` that is off by the factor `glitch` starts them afresh, or it would linger in them.
    """
    if not means[SIZE] / glitch < size < means[SIZE] * glitch:
        means[:] = 0
    means[COUNT] += 1
    share = 1 / min(means[COUNT], max(memory, 1.0))
    facing_share = 1 / min(means[COUNT], max(facing_memory, 1.0))
    x, z = rightward(frame, pairs)
    means[SIZE] += share * (size - means[SIZE])
    means[RIGHT] += facing_share * (x - means[RIGHT])
    means[RIGHT + 1] += facing_share * (z - means[RIGHT + 1])
    for axis in range(frame.shape[2]):
        total = 0.0
        for joint in range(frame.shape[1]):
            total += frame[0, joint, axis]
        means[CENTROID + axis] += share * (total / frame.shape[1] - means[CENTROID + axis])
