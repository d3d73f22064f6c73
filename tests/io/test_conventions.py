"""Which joints were seen, what they are and which way is up."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kinelex as kx
from kinelex import io

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

COCO = kx.Skeleton.named("coco-17")
KINECT = kx.Skeleton.named("kinect-v1")


def table(positions, joints, fields="xyz"):
    return [[f"{j}_{field}" for j in joints for field in fields[: positions.shape[2]]], *(p.flat for p in positions)]


def lying(standing):
    """In a picture, with the head a little higher than the feet."""
    x, y = np.moveaxis(standing, -1, 0)
    return np.stack([y, 0.1 * x + 0.25 * y + y.mean()], axis=-1)


def test_holistic_hands_are_seen_though_their_visibility_is_never_filled_in(samples, save):
    (clip,) = kx.read(samples / "built/holistic_visibility.csv")
    hands = clip.seen[:, 33:].reshape(10, 2, 21).all(axis=2)
    assert (clip.skeleton.name, hands.all(axis=0).any()) == ("mediapipe-holistic", True)

    visibility = np.r_[np.ones(23), np.zeros(52)]  # the legs are out of the picture
    parts = ["pose"] * 33 + ["left_hand"] * 21 + ["right_hand"] * 21
    numbers = [*range(33), *range(21), *range(21)]
    rows = [[n, parts[at], numbers[at], 0.5, at / 99 + 0.1, 0, visibility[at]] for n in range(3) for at in range(75)]
    (clip,) = kx.read(save("a.csv", [["frame", "type", "index", *"xyz", "visibility"], *rows]))
    assert np.flatnonzero(~clip.seen.all(axis=0)).tolist() == list(range(23, 33))


@pytest.mark.parametrize("towards", [(1, 1, 1), (-1, 1, 1), (1, -1, -1)])
def test_a_joint_that_is_the_origin_is_seen_in_every_pose(save, towards):
    fingers = np.linspace(0.02, 0.2, 21)[:, None] * np.random.default_rng(0).uniform(0.5, 1, (8, 21, 3))
    hand = (fingers - fingers[:, :1] * (np.arange(21) == 0)[:, None]) * towards
    hand[3] = 0
    hand[5, 7] = 0
    (clip,) = kx.read(save("a.csv", table(hand, range(21))))
    assert (~clip.seen).sum(axis=1).tolist() == [0, 0, 0, 21, 0, 1, 0, 0]


@pytest.mark.parametrize("joint", [0, 3])
@pytest.mark.parametrize("scale", [1, 640])
def test_a_joint_that_is_always_zero_in_a_picture_is_never_seen(save, pixels, joint, scale):
    poses = pixels("coco-17") / scale
    poses[:, joint] = 0
    (clip,) = kx.read(save("a.csv", table(poses, COCO.joints)))
    assert np.flatnonzero(~clip.seen.any(axis=0)).tolist() == [joint]


def test_a_frame_of_zeros_is_nobody_in_python_too(body):
    positions = body("kinect-v1") - body("kinect-v1")[:, :1]
    positions[1:3] = 0
    positions[2, 0] = np.nan
    assert kx.Recording(positions, KINECT).seen.sum(axis=1).tolist() == [20, 0, 0, 20, 20, 20]


@pytest.mark.parametrize("scale", [1, 640])
def test_a_lying_body_has_the_axes_of_its_picture(save, pixels, scale):
    some = [0, 5, 6, 11, 12, 13, 14, 15, 16]
    poses = lying(pixels("coco-17"))[:, some] / scale
    assert kx.read(save("a.csv", table(poses, [COCO.joints[at] for at in some])))[0].up == "-y"


def test_the_files_of_one_camera_share_their_axis(save, body, pixels):
    standing = body("kinect-v1")[..., [0, 2, 1]]
    on_the_floor = body("kinect-v1") * [1, 1, 0.05] + [0, 2, 0]
    paths = [
        save(f"{n}.csv", table(each, KINECT.joints))
        for n, each in enumerate([standing, on_the_floor, standing * 1.1, standing * 0.9])
    ]
    assert kx.read(paths[1])[0].up == "y"
    assert [people[0].up for people in io.read_many(paths)] == ["z"] * 4
    assert io.read_file(paths[1], precedent=io.Precedent(KINECT, "z")).people[0].up == "z"

    handstand = 640 - pixels("coco-17")
    paths = [save(f"{n}.csv", table(each, COCO.joints)) for n, each in enumerate([handstand, pixels("coco-17")])]
    assert [people[0].up for people in io.read_many(paths)] == ["-y"] * 2
    assert io.read_file(paths[0], precedent=io.Precedent(COCO, "-y")).people[0].up == "-y"


def test_two_trackers_in_one_project_keep_their_own_axes(save, body, pixels):
    paths = [
        save("a.csv", table(body("kinect-v1"), KINECT.joints)),
        save("b.csv", table(pixels("coco-17"), COCO.joints)),
    ]
    assert [people[0].up for people in io.read_many(paths)] == ["y", "-y"]
    assert io.read_file(paths[0], precedent=io.Precedent(KINECT, "z")).people[0].up == "y"


def test_mmpose_3d_is_no_mirror_image(save, body):
    seen_by_camera = body("h36m-17") * [1, -1, 1]
    seen_by_camera[:, kx.Skeleton.named("h36m-17").index("left_wrist"), 2] -= 0.5
    x, y, z = np.moveaxis(seen_by_camera, -1, 0)
    lifted = np.stack([-x, z, -y], axis=-1)
    frames = [{"frame_id": n, "instances": [{"keypoints": pose.tolist()}]} for n, pose in enumerate(lifted)]
    (clip,) = kx.read(save("a.json", frames))
    turn, *_ = np.linalg.lstsq(seen_by_camera[0], clip.positions[0], rcond=None)
    assert (clip.up, np.linalg.det(turn)) == ("z", pytest.approx(1, abs=1e-3))


def test_animals_are_not_read_as_people(samples, save):
    path = samples / "coco17-lookalikes/ap10k_animals.json"
    skeleton = kx.read(path)[0].skeleton
    assert (skeleton.name, skeleton.joints[4], len(skeleton.bones)) == (None, "root_of_tail", 17)
    assert ("left_front_paw", "right_front_paw") in skeleton.mirror
    with pytest.warns(kx.KinelexWarning, match="do not have the shape of coco-17"):
        unnamed = kx.read(save("a.json", json.loads(path.read_text())["annotations"]))[0].skeleton
    assert unnamed.joints[0] == "joint_0"


def test_a_body_of_which_little_is_seen_keeps_its_skeleton(tmp_path, pixels):
    poses = pixels("coco-17")
    poses[:, 7:] = 0
    np.save(tmp_path / "a.npy", poses)
    assert kx.read(tmp_path / "a.npy")[0].skeleton == COCO


def test_yolo_with_twelve_points_and_with_a_lost_id(samples):
    (clip,) = kx.read(samples / "built/yolo_12_points")
    assert (clip.positions.shape, clip.skeleton.name) == ((30, 12, 2), None)
    people = kx.read(samples / "built/yolo_id_gap")
    assert sorted(each.person for each in people) == [7, 9]
    assert sum(each.seen.all(axis=1).sum() for each in people) == 59


@pytest.mark.parametrize("joints", [5, 11, 12, 13, 17])
@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("extras", ["", " 0.93", " 7", " 0.93 7"])
def test_yolo_with_any_number_of_points(save, pixels, joints, width, extras):
    poses = pixels("coco-17")[:, -joints:] / [640, 480]
    values = np.dstack([poses, np.random.default_rng(0).uniform(0.6, 1, poses.shape[:2])])[..., :width]
    for n, pose in enumerate(values):
        path = save(f"labels/run_{n + 1}.txt", f"0 0.5 0.5 0.3 0.8 {' '.join(map(str, pose.flat))}{extras}\n")
    assert_allclose(kx.read(path.parent)[0].positions, poses, rtol=1e-5)


def test_hands_are_named_by_the_list_beside_them(samples, save, hand):
    people = kx.read(samples / "built/hands_multi_handedness.json")
    sides = {each.person: float(np.nanmean(each.positions[..., 0])) for each in people}
    assert sides["Right"] < 0.5 < sides["Left"]
    frames = [
        {
            "handedness": [[{"category_name": "Right"}], [{"category_name": "Left"}]],
            "hand_landmarks": [pose, pose + 0.5],
        }
        for pose in hand
    ]
    people = kx.read(save("a.json", json.dumps(frames, default=np.ndarray.tolist)))
    assert {each.person: each.positions.min() > 0.5 for each in people} == {"Right": False, "Left": True}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", []),
        ("a.json", [[], [], None]),
        ("a.json", [{"frame": n, "hands": []} for n in range(3)]),
        ("a.json", [{"timestamp": n / 10, "pose": None} for n in range(3)]),
        ("a.json", {"fps": 30, "frames": []}),
        ("a.json", {"0": [], "1": []}),
        ("a.json", [{"version": 1.3, "people": []}] * 3),
        ("a.jsonl", '{"time": 0, "hands": []}\n{"time": 0.1, "hands": []}\n'),
        ("a.csv", "frame,time\n0,0\n1,0.1\n"),
        ("a.csv", "frame,nose_x,nose_y\n"),
        ("a.csv", "frame,nose_x,nose_y\n0,,\n1,0,0\n"),
        ("a.csv", "frame,landmark,x,y,z\n"),
        ("a.csv", "frame,landmark,x,y,z\n0,,,,\n1,,,,\n"),
        ("a.csv", [[0] * 99] * 3),
    ],
)
def test_a_take_with_nobody_in_it_is_called_that(save, name, content):
    path = save(name, content)
    assert io.is_recording(path)
    with pytest.warns(kx.KinelexWarning, match="nobody is seen"):
        (clip,) = kx.read(path)
    assert not clip.seen.any()


def test_an_empty_array_and_an_empty_folder_hold_nobody(tmp_path):
    np.save(tmp_path / "a.npy", [])
    with pytest.warns(kx.KinelexWarning, match="nobody is seen"):
        kx.read(tmp_path / "a.npy")
    (tmp_path / "labels").mkdir()
    with pytest.raises(kx.KinelexError, match="nobody is seen"):
        kx.read(tmp_path / "labels")


def test_two_hands_may_each_be_centred_on_their_wrist(save, hand):
    centred = hand - hand[:, :1]
    both = np.concatenate([centred, -centred], axis=1)
    both[0, 21:] = 0
    (clip,) = kx.read(save("a.csv", table(both, kx.Skeleton.named("mediapipe-two-hands").joints)))
    assert clip.seen.sum(axis=1).tolist() == [21, 42, 42, 42, 42, 42]


def test_a_joint_may_be_the_corner_from_which_its_pose_counts(save, hand):
    hand[:2, 8] = 0.05
    hand[-1] = 0
    shifted = (hand - hand.min(axis=1, keepdims=True))[..., :2]
    (clip,) = kx.read(save("a.csv", table(shifted, kx.Skeleton.named("mediapipe-hand").joints)))
    assert clip.seen.sum(axis=1).tolist() == [21, 21, 21, 21, 21, 0]


@pytest.mark.parametrize("start", [0, 33, 75])
def test_the_face_is_found_wherever_a_script_lists_it(tmp_path, fractions, hand, start):
    rest = np.concatenate([fractions, hand, 0 * hand], axis=1)
    rest = np.dstack([rest, np.tile(np.arange(75) < 33, (6, 1))])
    face = np.random.default_rng(0).uniform(0.45, 0.5, (6, 468, 4)) * [1, 1, 1, 0]
    np.save(tmp_path / "a.npy", np.concatenate([rest[:, :start], face, rest[:, start:]], axis=1))
    (clip,) = kx.read(tmp_path / "a.npy")
    assert_allclose(clip.positions[:, :54], rest[:, :54, :3], rtol=1e-6)
    assert not clip.seen[:, 54:].any()


@pytest.mark.parametrize("sides", [(), ("right",), ("left", "right")])
def test_every_holistic_take_has_both_hands(save, fractions, hand, sides):
    hands = {f"{side}_hand_landmarks": hand[0].tolist() if side in sides else [] for side in ("left", "right")}
    frames = [{"frame": at, "pose_landmarks": pose.tolist(), **hands} for at, pose in enumerate(fractions)]
    (clip,) = kx.read(save("a.json", frames))
    assert clip.skeleton.name == "mediapipe-holistic"
    assert clip.seen[0, [0, 33, 54]].tolist() == [True, "left" in sides, "right" in sides]
