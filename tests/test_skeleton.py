import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import KinelexError, Skeleton
from kinelex.core.limits import MAX_JOINTS
from kinelex.core.presets import PRESETS
from kinelex.core.skeleton import mirror_image

KINECT = Skeleton.named("kinect-v1")


def test_a_preset_is_found_however_its_name_is_spelt():
    assert Skeleton.named(" Kinect_V1 ") == KINECT
    assert (len(KINECT), len(KINECT.bones), len(KINECT.mirror)) == (20, 19, 8)
    assert KINECT.joints[KINECT.root] == "hip_center"


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(KinelexError, match=r"'kinect'.*kinect-v1"):
        Skeleton.named("kinect")


@pytest.mark.parametrize("name", PRESETS)
def test_every_tree_has_parents_before_children(name):
    parents, children = Skeleton.named(name).tree.T.tolist()
    assert len(set(children)) == len(children)
    assert all(parent not in children[place:] for place, parent in enumerate(parents))


def test_a_bone_that_closes_a_loop_is_not_in_the_tree():
    assert Skeleton(["a", "b", "c"], [("a", "b"), ("b", "c"), ("c", "a")]).tree.tolist() == [[0, 1], [0, 2]]


def test_mirror_pairs_come_from_names_unless_declared():
    joints = ["left_ear", "nose", "right_ear", "left_only"]
    assert Skeleton(joints).mirror_order.tolist() == [2, 1, 0, 3]
    assert Skeleton(joints, mirror=[("nose", "left_only")]).mirror_order.tolist() == [0, 3, 2, 1]
    assert Skeleton(joints, mirror=[]).mirror == ()


def test_a_missing_centre_is_the_midpoint_of_its_pair():
    skeleton = Skeleton(["left_hip", "nose", "right_hip"])
    assert [skeleton.sources(joint) for joint in ("nose", "hip_center", "head", "tail")] == [(1,), (0, 2), (1,), ()]


def test_a_subset_bridges_the_joints_left_out():
    arm = KINECT.subset(["left_hand", "left_shoulder", "head"])
    assert arm.joints == ("left_hand", "left_shoulder", "head")
    assert set(arm.bones) == {("head", "left_shoulder"), ("left_shoulder", "left_hand")}


@given(st.lists(st.sampled_from(KINECT.joints), min_size=1, unique=True))
def test_any_subset_of_a_body_is_still_one_tree(joints):
    subset = KINECT.subset(joints)
    assert len(subset.tree) == len(joints) - 1
    assert (subset.mirror_order[subset.mirror_order] == np.arange(len(joints))).all()


def test_equality_ignores_the_name_and_survives_pickling():
    copy = pickle.loads(pickle.dumps(Skeleton(KINECT.joints, KINECT.bones)))
    assert {copy, KINECT} == {KINECT}
    assert Skeleton(KINECT.joints) != KINECT


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"joints": "kinect-v1"}, "Skeleton.named"),
        ({"joints": 20}, "list of names"),
        ({"joints": [1, 2]}, "list of names"),
        ({"joints": []}, "not 0"),
        ({"joints": [f"j{n}" for n in range(MAX_JOINTS + 1)]}, f"to {MAX_JOINTS} joints"),
        ({"joints": ["a", "a"]}, "repeat: a"),
        ({"joints": ["a", "b"], "bones": [("a", "c")]}, "names 'c'"),
        ({"joints": ["a", "b"], "bones": [(0, 1)]}, "names 0"),
        ({"joints": ["a", "b"], "bones": [("a", "a")]}, "two different"),
        ({"joints": ["a", "b"], "heading": "ab"}, "two different"),
        ({"joints": ["a", "b", "c"], "mirror": [("a", "b"), ("a", "c")]}, "several: a"),
    ],
)
def test_a_bad_skeleton_is_explained(arguments, message):
    with pytest.raises(KinelexError, match=message):
        Skeleton(**arguments)


def test_a_raised_left_hand_becomes_a_raised_right_hand():
    order = Skeleton(["left_hand", "head", "right_hand"]).mirror_order
    pose = np.float32([[[-1, 2], [0.5, 1], [3, 0]]])
    assert mirror_image(pose, order).tolist() == [[[-3, 0], [-0.5, 1], [1, 2]]]
    assert (mirror_image(mirror_image(pose, order), order) == pose).all()


def test_a_body_without_bones_is_measured_by_successive_points():
    assert Skeleton(["a", "b", "c"]).links.tolist() == [[0, 1], [1, 2]]
    assert Skeleton(["a", "b", "c"], [("c", "a")]).links.tolist() == [[2, 0]]
    assert Skeleton(["a"]).links.shape == (0, 2)


@pytest.mark.parametrize("bone", ["ab", {"a", "b"}, np.array(["a", "b"]), [["a"], "b"], ["a", "b", "a"]])
def test_a_bad_bone_is_refused_each_time_after_a_good_one_like_it(bone):
    assert Skeleton(["a", "b"], [["a", "b"]]).bones == (("a", "b"),)
    for _ in range(2):
        with pytest.raises(KinelexError, match="bone"):
            Skeleton(["a", "b"], [bone])


def test_skeletons_of_one_description_keep_their_own_names_and_hold_plain_strings():
    joints = np.array(["upper", "lower"])
    first = Skeleton(joints, [list(joints)], name="first")
    second = Skeleton(["upper", "lower"], [("upper", "lower")], name="second")
    assert first == second
    assert (first.name, second.name) == ("first", "second")
    assert {type(joint) for joint in second.joints + second.bones[0]} == {str}
