"""The standard path: a clip without size, place, facing, speed or missing joints, on a skeleton divided into limbs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.descriptors.signature.constants import FRAMES
from kinelex.preprocess import normalisation
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.pacing import effort_clock, resample

MOST_LIMBS = 8
_MOST_LANDMARKS = 12


class Anatomy(NamedTuple):
    """A skeleton's build, as learnt from the training people. Lengths are in mean bones."""

    links: Ints  # (joints, 2): parent and child, limb by limb
    limbs: Ints  # (limbs + 1,): the link at which each limb starts
    resting: Floats  # (joints, dims): the mean of each link, for joints that a clip never shows
    lengths: Floats  # (joints,): the mean length of each link
    spans: Ints  # (spans, 2): pairs among the limbs' ends and middles, such as a hand and the head
    facing: Ints  # the layout's `facing_pairs`
    mirror: Ints  # the skeleton's `mirror_order`

    @classmethod
    def learn(cls, clips: Sequence[Recording], layout: Layout) -> "Anatomy":
        facing = layout.facing_pairs
        middles = [layout.filled(clip)[[len(clip) // 2]] for clip in clips]
        poses = np.concatenate([normalisation.face_forward(pose, facing) for pose in middles])
        links, limbs = find_limbs(layout.skeleton, normalisation.in_body_sizes(poses, poses, layout.skeleton.links))
        bones = normalisation.in_body_sizes(normalisation.bones_of(poses, links), poses, links[1:])
        landmarks = np.unique(links[np.r_[0, limbs[1:] - 1, (limbs[:-1] + limbs[1:] - 1) // 2][:_MOST_LANDMARKS], 1])
        spans = np.stack([landmarks[side] for side in np.triu_indices(len(landmarks), 1)], axis=1)
        resting, lengths = map(normalisation.mean_of_seen, (bones, np.linalg.norm(bones, axis=2)))
        return cls(links, limbs, resting, lengths, spans, facing, layout.skeleton.mirror_order)


@kernel
def standard_path(positions: Floats, clock: Floats, anatomy: Anatomy, fine_frames: int, effort_share: float) -> Floats:
    """Gap-filled positions as FRAMES whole poses that face forward, in mean bones, starting at the origin."""
    path = normalisation.face_forward(resample(positions, clock, fine_frames), anatomy.facing)
    standard = np.zeros_like(path)
    for anchor in anatomy.links[:, 1]:  # the root, or else the first joint that was seen, which the root then follows
        if not np.isnan(path[0, anchor, 0]):
            scale = np.float32(1 / _size(path, anatomy, anchor))
            for joint, axis in np.ndindex(path.shape[1:]):
                source = anchor if joint == anatomy.links[0, 1] else joint
                for frame in range(fine_frames):
                    standard[frame, joint, axis] = (path[frame, source, axis] - path[0, anchor, axis]) * scale
            normalisation.hang_unseen(standard, anatomy.links, anatomy.resting, 1.0)
            break
    frames = int(np.int64(FRAMES))  # Numba would compile `resample` anew for a constant
    return resample(standard, effort_clock(standard, effort_share), frames)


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


def find_limbs(skeleton: Skeleton, poses: Floats) -> tuple[Ints, Ints]:
    """(joints, 2) links of parent and child, parents first, and the (limbs + 1,) rows at which each limb starts.

    The first link joins the root to itself. A limb is a chain of two or more links from a fork. Joints without bones
    are linked to those they stay nearest to in `poses`, which is (poses, joints, dims) and may hold NaN.
    """
    tree = skeleton.tree if len(skeleton.tree) == len(skeleton) - 1 else _completed_tree(skeleton, poses)
    children = [tree[tree[:, 0] == joint, 1].tolist() for joint in range(len(skeleton))]
    links: list[tuple[int, int]] = []
    starts = [0]
    stack = [(skeleton.root, skeleton.root)]
    while stack:
        parent, joint = stack.pop()
        if len(links) > 1 and len(children[parent]) > 1 and children[joint]:
            starts.append(len(links))
        links.append((parent, joint))
        stack += [(joint, child) for child in reversed(children[joint])]
    starts.append(len(links))
    while len(starts) > MOST_LIMBS + 1:  # join the two neighbours that are shortest together
        del starts[1 + int(np.argmin(np.subtract(starts[2:], starts[:-2])))]
    return np.array(links), np.array(starts)


def _completed_tree(skeleton: Skeleton, poses: Floats) -> Ints:
    from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
    from scipy.spatial.distance import cdist

    farthest = np.zeros((len(skeleton),) * 2)
    for pose in poses:
        np.fmax(farthest, cdist(pose, pose), out=farthest)
    # Bones cost least, then pairs by their greatest distance, then pairs never seen together. Zero would mean no edge.
    costs = np.where(farthest > 0, 2 + farthest / (farthest.max() or 1), 4)
    costs[skeleton.tree[:, 0], skeleton.tree[:, 1]] = 1
    order, parents = breadth_first_order(minimum_spanning_tree(costs), skeleton.root, directed=False)
    return np.stack([parents[order[1:]], order[1:]], axis=1)
