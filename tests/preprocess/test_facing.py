import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinelex import Skeleton
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import face_forward


def facing_pairs(skeleton, dims, overhead):
    return Layout(skeleton, dims, None if overhead else "y", skeleton, dims).facing_pairs


@given(degrees=st.floats(-180, 180))
def test_the_cameras_bearing_leaves_no_trace(clips, degrees):
    clip = clips.recordings[0]
    pairs = facing_pairs(clip.skeleton, 3, overhead=False)
    turned = clip.positions @ Rotation.from_euler("y", degrees, degrees=True).as_matrix().astype(np.float32)
    np.testing.assert_allclose(face_forward(turned, pairs), face_forward(clip.positions, pairs), atol=1e-4)


def test_a_heading_and_hips_agree_on_which_way_is_forward():
    joints = ["left_hip", "right_hip", "tail", "nose"]
    animal = np.float32([[[0, 0, -1], [0, 0, 1], [-1, 0, 0], [1, 0, 0]]])
    by_hips = face_forward(animal, facing_pairs(Skeleton(joints), 3, overhead=False))
    by_heading = face_forward(animal, facing_pairs(Skeleton(joints, heading=("tail", "nose")), 3, overhead=False))
    np.testing.assert_allclose(by_hips, by_heading)
    np.testing.assert_allclose(by_hips[0, 1], [1, 0, 0])


def test_a_hand_or_a_flat_side_view_is_not_turned():
    assert len(facing_pairs(Skeleton.named("kinect-v1"), 2, overhead=False)) == 0
    positions = np.random.default_rng(0).random((3, 21, 3), np.float32)
    assert (face_forward(positions, facing_pairs(Skeleton.named("mediapipe-hand"), 3, False)) == positions).all()
