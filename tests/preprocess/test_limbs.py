from itertools import pairwise

import numpy as np
import pytest

from kinelex import Skeleton
from kinelex.core.presets import PRESETS
from kinelex.preprocess.limbs import MOST_LIMBS, find_limbs


def test_a_kinect_body_is_a_trunk_two_arms_and_two_legs():
    skeleton = Skeleton.named("kinect-v1")
    links, starts = find_limbs(skeleton, np.zeros((1, 20, 3)))
    ends = [skeleton.joints[links[stop - 1, 1]] for stop in starts[1:]]
    assert ends == ["head", "left_hand", "right_hand", "left_foot", "right_foot"]


@pytest.mark.parametrize("name", PRESETS)
def test_every_joint_is_in_one_limb_after_its_parent(name):
    skeleton = Skeleton.named(name)
    links, starts = find_limbs(skeleton, np.random.default_rng(0).normal(size=(3, len(skeleton), 3)))
    order = links[:, 1].tolist()
    assert sorted(order) == list(range(len(skeleton)))
    assert all(order.index(parent) < order.index(child) for parent, child in links[1:])
    assert len(starts) <= MOST_LIMBS + 1
    assert all(first < stop for first, stop in pairwise(starts))


def test_points_without_bones_are_linked_to_their_neighbours():
    poses = np.array([[[0, 0], [3, 0], [1, 0], [2, 0]]], float)
    assert find_limbs(Skeleton(["a", "d", "b", "c"]), poses)[0].tolist() == [[0, 0], [0, 2], [2, 3], [3, 1]]
