"""The standard path: a clip without size, place, facing, speed or missing joints, on a skeleton divided into limbs."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel, shared_kernel
from kinelex._util.numerics import has_nan, highest
from kinelex.core.arrays import Floats, Ints
from kinelex.core.recording import Recording
from kinelex.descriptors.signature.constants import FRAMES
from kinelex.preprocess import normalisation
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.limbs import find_limbs
from kinelex.preprocess.pacing import effort_clock, resample

_MOST_LANDMARKS = 12


class Anatomy(NamedTuple):
    """A skeleton's build, as learnt from the training people. Lengths are in mean bones.

    The links of a group come body by body, and each body's first joins its root to that of the first body. Its
    limbs, spans and mirror cover the two bodies that one of its `viewpoints` shows.
    """

    links: Ints  # (joints, 2): parent and child, limb by limb
    limbs: Ints  # (limbs + 1,): the link at which each limb starts
    resting: Floats  # (joints, dims): where a joint that a clip never shows is put, from its parent
    lengths: Floats  # (joints,): the mean length of each link; 0 for one between bodies
    spans: Ints  # (spans, 2): pairs among the limbs' ends and middles, such as a hand and the head
    facing: Ints  # the layout's `facing_pairs`
    mirror: Ints  # the skeleton's `mirror_order`
    bodies: int
    interchangeable: int  # the skeleton's

    @classmethod
    def learn(cls, clips: Sequence[Recording], layout: Layout) -> "Anatomy":
        skeleton = layout.skeleton
        facing = layout.facing_pairs
        middles = [layout.filled(clip)[[len(clip) // 2]] for clip in clips]
        poses = np.concatenate([normalisation.face_forward(pose, facing) for pose in middles])
        poses = normalisation.in_body_sizes(poses, poses, skeleton.links)
        members = poses.reshape(-1, 1, len(skeleton.member), layout.dims)
        members = np.concatenate([normalisation.face_forward(member, facing) for member in members])
        own_links, own_limbs = find_limbs(skeleton.member, members)
        bones = normalisation.in_body_sizes(normalisation.bones_of(members, own_links), members, own_links[1:])
        bones = bones.reshape(poses.shape)
        resting = normalisation.mean_of_seen(bones)
        lengths = normalisation.mean_of_seen(np.linalg.norm(bones, axis=2))

        firsts = len(own_links) * np.arange(skeleton.bodies)
        links = np.vstack([own_links + first for first in firsts])
        links[firsts, 0] = links[0, 0]
        resting[firsts] = _out_of_reach(normalisation.bones_of(poses, links[firsts]))

        in_view = firsts[:2]
        joints = len(in_view) * len(own_links)
        limbs = np.append(in_view[:, None] + own_limbs[:-1], joints)
        spans = _spans(own_links, own_limbs, in_view)
        mirror = skeleton.mirror_order[:joints]
        return cls(links, limbs, resting, lengths, spans, facing, mirror, skeleton.bodies, skeleton.interchangeable)


def _out_of_reach(offsets: Floats) -> Floats:
    """(bodies, dims) places for absent bodies, from (poses, bodies, dims) offsets of the roots from the first one.

    They stand in a row, as far apart as any two were seen, so that nothing seems to happen between them.
    """
    direction = np.nansum(offsets, axis=(0, 1))
    farthest = np.nan_to_num(np.linalg.norm(offsets, axis=2)).max()
    return np.outer(np.arange(offsets.shape[1]), farthest * direction / (np.linalg.norm(direction) or 1))


def _spans(links: Ints, limbs: Ints, firsts: Ints) -> Ints:
    """The pairs of landmarks within each body, and those of the first body's extremities with the second's."""
    ends = np.r_[0, limbs[1:] - 1]
    middles = (limbs[:-1] + limbs[1:] - 1) // 2
    landmarks = np.unique(links[np.r_[ends, middles][:_MOST_LANDMARKS], 1]).tolist()
    extremities = np.unique(links[ends, 1]).tolist()
    within = [(first + one, first + other) for first in firsts for one, other in combinations(landmarks, 2)]
    between = [(one, first + other) for first in firsts[1:] for one, other in product(extremities, repeat=2)]
    return np.array(within + between, np.int64).reshape(-1, 2)


@shared_kernel
def standard_path(positions: Floats, clock: Floats, anatomy: Anatomy, fine_frames: int, effort_share: float) -> Floats:
    """Gap-filled positions as FRAMES whole poses that face forward, in mean bones, starting at the origin."""
    path = normalisation.face_forward(resample(positions, clock, fine_frames), anatomy.facing)
    standard = np.zeros_like(path)
    anchor = _first_seen(path, anatomy.links)
    if anchor >= 0:
        scale = np.float32(1 / _size(path, anatomy, anchor))
        for joint, axis in np.ndindex(path.shape[1:]):
            for frame in range(fine_frames):
                standard[frame, joint, axis] = (path[frame, joint, axis] - path[0, anchor, axis]) * scale
        for body in range(anatomy.bodies if has_nan(path[0]) else 0):
            _complete_body(standard, anatomy, body, anchor)
    return resample(standard, effort_clock(standard, effort_share), FRAMES)


@kernel
def _first_seen(path: Floats, links: Ints) -> int:
    """The first of the links' children that is not NaN, or -1."""
    for link in range(len(links)):
        if not np.isnan(path[0, links[link, 1], 0]):
            return int(links[link, 1])
    return -1


@kernel
def _complete_body(path: Floats, anatomy: Anatomy, body: int, anchor: int) -> None:
    """Make up the joints that one body never shows.

    Its root follows its first seen joint, and the others rest on their parents. An absent body stands out of reach.
    """
    joints = len(anatomy.links) // anatomy.bodies
    first = body * joints
    links = anatomy.links[first : first + joints]
    seen = _first_seen(path, links)
    for axis in range(path.shape[2]):
        away = anatomy.resting[first, axis] - anatomy.resting[anchor - anchor % joints, axis]
        for frame in range(len(path)):
            path[frame, links[0, 1], axis] = path[frame, seen, axis] if seen >= 0 else away
    x, z = normalisation.rightward(path[:, first : first + joints].copy(), anatomy.facing)
    resting = anatomy.resting[first : first + joints].copy()
    normalisation.turn_points(resting, x, -z)
    normalisation.hang_unseen(path, links, resting, 1.0)


@shared_kernel
def viewpoints(paths: Floats, anatomy: Anatomy) -> Floats:
    """Standard paths as each interchangeable body sees them: itself, facing forward, and the nearest other.

    (paths, FRAMES, joints, dims) become (paths * interchangeable, FRAMES, joints of two bodies, dims). Bodies farther
    off are left to their own viewpoints, since here they would be mostly noise.
    """
    bodies = anatomy.interchangeable
    if bodies == 1:
        return paths
    count, frames, joints, dims = paths.shape
    own = joints // bodies
    root = anatomy.links[0, 1]
    views = np.empty((count * bodies, frames, 2 * own, dims), np.float32)
    for clip, focal in np.ndindex(count, bodies):
        nearness = np.zeros(bodies)
        nearness[focal] = -np.inf
        for frame, body in np.ndindex(frames, bodies):
            nearness[body] -= normalisation.distance(paths[clip, frame], focal * own + root, body * own + root)
        nearest = highest(nearness)
        view = views[clip * bodies + focal]
        for frame, joint, axis in np.ndindex(frames, own, dims):
            view[frame, joint, axis] = paths[clip, frame, focal * own + joint, axis]
            view[frame, own + joint, axis] = paths[clip, frame, nearest * own + joint, axis]
        x, z = normalisation.rightward(view, anatomy.facing)
        normalisation.turn_points(view.reshape(-1, dims), x, z)
    return views


@kernel
def _size(path: Floats, anatomy: Anatomy, anchor: int) -> float:
    size = normalisation.relative_size(path[::4].copy(), anatomy.links, anatomy.lengths, 0.0)
    if 0 < size < np.inf:
        return size
    track = path[:, anchor].copy()  # a lone point has only its own path to go by
    total = 1e-20
    for frame in range(len(track)):
        total += normalisation.distance(track, 0, frame)
    return total / len(track)
