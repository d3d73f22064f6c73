import numpy as np
import pytest

from kinelex import Skeleton
from kinelex.preprocess.augmentation import Playback, draw_variations, vary_stream
from kinelex.preprocess.postures import Postures

ARMS = Skeleton(["chest", "left_hand", "right_hand"], [("chest", "left_hand"), ("chest", "right_hand")])
RECORDED = Postures(
    joints=np.float32([[[0, 0], [-1, 0], [1, 0]], [[0, 0], [-1, 2], [1, 0]]]),
    velocity=np.float32([[1, 0], [3, 0]]),
    growth=np.float32([0.5, 0]),
    seen=np.ones((2, 3), bool),
)


def test_a_stream_without_variation_plays_the_recording_at_its_pace():
    drawn = draw_variations(ARMS, 2, 10, 1, np.random.default_rng(0))
    same = np.tile(np.eye(2, dtype=np.float32), (1, 3, 1, 1))
    plain = drawn._replace(maps=same, offsets=0 * drawn.offsets, jitters=0 * drawn.jitters)
    first = np.zeros(2, np.int64)
    played = vary_stream(
        RECORDED,
        Playback(first, np.float32([0, 0.5]), np.array([0.5, 0]), first, first > 0, np.array([False, True])),
        plain,
    )
    assert played.joints[:, 1].tolist() == [[-1, 0], [-1, 1]]
    assert (played.velocity.tolist(), played.growth.tolist()) == ([[0.5, 0], [0, 0]], [0.25, 0])
    assert played.seen.tolist() == [[True] * 3, [False] * 3]


def test_mirrored_postures_swap_hands_and_travel_the_other_way():
    mirrored = RECORDED.mirrored(ARMS.mirror_order)
    assert mirrored.joints[1].tolist() == [[0, 0], [-1, 0], [1, 2]]
    assert mirrored.travel()[:, 0].tolist() == [[-1, 0], [-4, 0]]


@pytest.mark.parametrize("dims", [2, 3])
def test_a_bone_is_only_turned_from_its_parent(dims):
    maps = draw_variations(ARMS, dims, 10, 50, np.random.default_rng(0)).maps
    turns = maps[:, 1] @ np.linalg.inv(maps[:, 0])
    assert np.allclose(turns @ turns.swapaxes(1, 2), np.eye(dims), atol=1e-5)
    assert 0.03 < turns[:, 0, 1].std() < 0.15
