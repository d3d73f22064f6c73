"""A frame's points mean what they do in a file."""

import json

import numpy as np
import pytest

import kinelex as kx
from kinelex.io.inference.missing import hide_placeholders
from kinelex.live.messages import bodies_in
from kinelex.live.points import PointReader

RANDOM = np.random.default_rng(0)
ROWS = np.concatenate([RANDOM.uniform(0.2, 0.8, (6, 33, 3)), RANDOM.random((6, 33, 1))], axis=2)
ROWS[4, :, 3] = 0
FORMS = {
    "MediaPipe": lambda x, y, z, v: {"x": x, "y": y, "z": z, "visibility": v},
    "four numbers": lambda x, y, z, v: [x, y, z, v],
    "never rated": lambda x, y, z, v: {"x": x, "y": y, "z": z, "visibility": 0},
    "unrated": lambda x, y, z, v: {"X": x, "Y": y, "Z": z},
    "flat with a score": lambda x, y, z, v: {"x": x, "y": y, "score": v},
    "-1 for a lost joint": lambda x, y, z, v: [-1, -1] if x > 0.7 else [640 * x, 480 * y],
    "0 for a lost joint": lambda x, y, z, v: [0, 0] if x > 0.7 else [640 * x, 480 * y],
    "at the least confidence": lambda x, y, z, v: {"x": x, "y": y, "visibility": 0.3 if x > 0.5 else v},
    "some null": lambda x, y, z, v: None if x > 0.7 else {"x": x, "y": y, "z": z, "visibility": v, "presence": 1},
}


@pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")
@pytest.mark.parametrize("form", FORMS)
def test_points_are_read_as_in_a_file(tmp_path, form):
    poses = [[FORMS[form](*point) for point in pose] for pose in ROWS.tolist()]
    frames = [{"time": number / 30, "landmarks": pose} for number, pose in enumerate(poses)]
    (tmp_path / "take.json").write_text(json.dumps(frames))
    (take,) = kx.read(tmp_path / "take.json")
    reader = PointReader()
    np.testing.assert_array_equal([reader.pose(pose, 3) for pose in poses], take.positions)


def test_the_joint_that_a_body_is_centred_on_stays_while_lost_ones_go():
    poses = np.tile(ROWS[..., :3] - ROWS[:, :1, :3], (7, 1, 1))
    poses[:, 1] = 0.01
    poses[::3, 5] = 0
    poses[::4, 6] = -1
    reader = PointReader()
    for number, pose in enumerate(poses):
        unseen = np.flatnonzero(np.isnan(reader.pose(pose.tolist(), 3)[:, 0]))
        assert unseen.tolist() == [5] * (number % 3 == 0) + [6] * (number % 4 == 0)


def test_a_joint_at_the_origin_is_judged_by_its_own_body():
    far = np.r_[[[0, 0, 0]], ROWS[0, 1:, :3] + [-0.5, 0, 3]]
    centred = np.r_[[[0, 0, 0]], ROWS[0, 1:, :3] - 0.5]
    reader = PointReader()
    assert [np.isnan(reader.pose(pose.tolist(), 3)[0, 0]) for pose in (centred, far, centred)] == [False, True, False]


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("joints", [1, 6, 7, 21, 42, 75])
def test_placeholders_are_those_of_a_file_of_that_one_pose(joints, dims):
    random = np.random.default_rng(joints)
    for _ in range(300):
        pose = (random.random((joints, dims)) + random.choice([-0.5, 0, 0.2, -3])).astype(np.float32)
        for point in ([0, 0, 0], [-1, -1, -1], [-1, -1, 0], [0, 0, 1], [np.nan] * 3, [0.1, np.nan, 0.1]):
            pose[random.random(joints) < random.choice([0, 0.1, 1], p=[0.5, 0.47, 0.03])] = point[:dims]
        pose[0] *= random.integers(2)
        live = PointReader().pose(pose.tolist(), dims)
        hide_placeholders(pose[None])
        np.testing.assert_array_equal(live, pose)


def test_a_bodys_hands_need_no_visibility():
    body = [{"x": 1, "y": 2, "z": 3, "visibility": 0.31 if joint else 0.29} for joint in range(33)]
    hands = [{"x": 1, "y": 2, "z": 3}] * 21 + [{"x": 1, "y": 2, "z": 3, "visibility": 0}] * 21
    seen = np.isfinite(PointReader().pose(body + hands, 3)[:, 0])
    assert seen.tolist() == [False] + [True] * 74


def test_a_scene_may_list_bodies_of_such_points():
    body = [{"x": 1, "y": 2}] * 33
    assert bodies_in({"time": 0, "positions": body}, 33) is None
    assert len(bodies_in({"time": 0, "positions": [body, body]}, 33)) == 2


@pytest.mark.parametrize(
    "points",
    [[{"x": 1}], [{"x": 1, "y": 2}, [1, 2]], [[1, 2], {"x": 1, "y": 2}], [{"x": "a", "y": 2}], [[1] * 5], [{}], ["ab"]],
)
def test_other_forms_are_refused(points):
    with pytest.raises(kx.KinelexError, match="a point for each joint"):
        PointReader().pose(points, 3)
