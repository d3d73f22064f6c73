"""Dividing any skeleton into limbs."""

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.core.skeleton import Skeleton

MOST_LIMBS = 8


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
