"""Each format in the layouts that its makers and its users write."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kinelex as kx
from kinelex.io import read_file

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

POSE = kx.Skeleton.named("mediapipe-pose").joints


def rated(points, confidence=0.9):
    return np.concatenate([points, np.full((*points.shape[:-1], 1), confidence)], axis=-1)


def points(pose, **more):
    return [dict(zip("xyz", point, strict=False), **more) for point in pose.tolist()]


@pytest.mark.parametrize(
    "column",
    [
        lambda at, field: f"landmark_{at}_{field}",
        lambda at, field: f"{field}{at + 1}",
        lambda at, field: f"{field}_{at}".upper(),
        lambda at, field: f"L{at}_{field}",
        lambda at, field: f"pose_{field}{at}",
        lambda at, field: f"{POSE[at].upper()}_{field}".replace("LEFT_MOUTH", "MOUTH_LEFT"),
        lambda at, field: f"{POSE[at].title().replace('_', '')}.{field}",
        lambda at, field: field,
    ],
)
def test_wide_tables(save, fractions, column):
    values = rated(fractions)
    values[2, 15, 3] = 0.01
    header = ["label", "Frame", *(column(at, field) for at in range(33) for field in ("x", "y", "z", "v"))]
    (clip,) = kx.read(save("a.csv", [header, *(["wave", at, *pose.flat] for at, pose in enumerate(values))]), fps=10)
    fractions[2, 15] = np.nan
    assert (clip.skeleton.name, clip.up, clip.fps) == ("mediapipe-pose", "-y", 10)
    assert_allclose(clip.positions, fractions, rtol=1e-6)


def test_all_xs_may_come_before_all_ys(save, hand):
    header = [f"{axis}{at}" for axis in "xyz" for at in range(21)]
    (clip,) = kx.read(save("a.csv", [header, *(pose.T.flat for pose in hand)]))
    assert clip.skeleton.name == "mediapipe-hand"
    assert_allclose(clip.positions, hand, rtol=1e-6)


def test_kinect_names_in_any_order_give_the_preset(save, body):
    names = """SpineBase SpineMid Neck Head ShoulderLeft ElbowLeft WristLeft HandLeft ShoulderRight ElbowRight
        WristRight HandRight HipLeft KneeLeft AnkleLeft FootLeft HipRight KneeRight AnkleRight FootRight
        SpineShoulder HandTipLeft ThumbLeft HandTipRight ThumbRight""".split()
    positions, order = body("kinect-v2"), np.argsort(names)
    header = [f"{names[at]}{axis}" for at in order for axis in "XYZ"]
    (clip,) = kx.read(save("a.csv", [header, *(pose[order].flat for pose in positions)]))
    assert (clip.skeleton.name, clip.up) == ("kinect-v2", "y")
    assert_allclose(clip.positions, positions, rtol=1e-6)


def test_holistic_tables_and_json_join_the_body_and_its_hands(save, fractions, hand):
    parts = {"pose": fractions, "left_hand": hand, "right_hand": hand + 0.5}
    whole = np.concatenate(list(parts.values()), axis=1)
    header = [f"{part}_{at}_{axis}" for part, poses in parts.items() for at in range(poses.shape[1]) for axis in "xyz"]
    long = [[n, part, at, *xyz] for n in range(6) for part in parts for at, xyz in enumerate(parts[part][n])]
    for path in (
        save("wide.csv", [header, *(pose.flat for pose in whole)]),
        save("long.csv", [["frame", "type", "index", "x", "y", "z"], *long]),
        save("a.json", [{f"{part}_landmarks": points(poses[n]) for part, poses in parts.items()} for n in range(6)]),
    ):
        (clip,) = kx.read(path)
        assert clip.skeleton.name == "mediapipe-holistic"
        assert_allclose(clip.positions, whole, rtol=1e-6)


def test_a_long_table_with_names_and_an_empty_frame(save, fractions):
    rows = [[n * 40, f"PoseLandmark.{POSE[at].upper()}", *fractions[n, at]] for n in range(5) for at in range(33)]
    (clip,) = kx.read(save("a.csv", [["Time (ms)", "Landmark", "X", "Y", "Z"], *rows, [200, "", "", "", ""]]))
    fractions[5] = np.nan
    assert (clip.skeleton.name, clip.fps) == ("mediapipe-pose", 25)
    assert_allclose(clip.positions, fractions, rtol=1e-6)


def test_a_cell_for_each_joint(save, fractions):
    rows = [[n, *(f'"{tuple(point)}"' for point in pose.tolist())] for n, pose in enumerate(fractions)]
    rows[0][1:], rows[1][3], fractions[0], fractions[1, 2] = [""] * 33, '"(None, None, None)"', np.nan, np.nan
    (clip,) = kx.read(save("a.csv", [["Frame", *(f"Landmark {at}" for at in range(33))], *rows]))
    assert clip.skeleton.name == "mediapipe-pose"
    assert_allclose(clip.positions, fractions, rtol=1e-6)


def test_a_box_beside_numbered_joints_is_no_joint(save, pixels):
    header = ["x1", "y1", "x2", "y2", *(f"kp{at}_{axis}" for at in range(17) for axis in "xy")]
    (clip,) = kx.read(save("a.csv", [header, *([1, 2, 3, 4, *pose.flat] for pose in pixels("coco-17"))]))
    assert clip.skeleton.name == "coco-17"
    assert_allclose(clip.positions, pixels("coco-17"), rtol=1e-6)


def test_tracking_states_in_words(save):
    header = ["Frame", "BodyId", "JointType", "X", "Y", "Z", "TrackingState"]
    rows = [[0, 7, "Head", 0, 1, 2, "Tracked"], [0, 7, "SpineBase", 0, 0, 0, "NotTracked"]]
    (clip,) = kx.read(save("a.csv", [header, *rows]))
    assert (clip.skeleton.joints, clip.person, clip.seen.tolist()) == (("head", "hip_center"), 7, [[True, False]])


def test_openpose_frames_merged_into_one_file(save, pixels):
    frames = [{"people": [{"pose_keypoints_2d": rated(pose).ravel().tolist()}]} for pose in pixels("body-25")]
    path = save("take1.json", frames)
    assert_allclose(kx.read(path)[0].positions, pixels("body-25"), rtol=1e-6)
    assert not kx.io.is_recording(path.parent)


def test_some_numbers_of_a_skeleton(save, pixels):
    arms = pixels("coco-17")
    path = save("a.csv", [["frame", "kp", "x", "y"], *([n, at, *arms[n, at]] for n in range(6) for at in range(5, 11))])
    with pytest.warns(kx.KinelexWarning, match="--skeleton"):
        assert kx.read(path)[0].skeleton.joints[0] == "joint_5"
    (clip,) = kx.read(path, skeleton="coco-17")
    assert clip.seen.all(axis=0).nonzero()[0].tolist() == list(range(5, 11))


def test_several_videos_in_one_table_are_refused(save):
    rows = [[video, frame, 1, 2] for video in "ab" for frame in range(3)]
    with pytest.raises(kx.KinelexError, match="line 5: another video starts"):
        kx.read(save("a.csv", [["video", "frame", "nose_x", "nose_y"], *rows]))


@pytest.mark.parametrize(
    "layout",
    [
        lambda poses: [points(pose) for pose in poses],
        lambda poses: poses.tolist(),
        lambda poses: [{"frame": n, "landmarks": points(pose, visibility=1)} for n, pose in enumerate(poses)],
        lambda poses: {"video": "a.mp4", "size": [640, 480], "frames": [{"pose": points(pose)} for pose in poses]},
        lambda poses: {f"frame_{n}": dict(zip(POSE, pose.tolist(), strict=True)) for n, pose in enumerate(poses)},
        lambda poses: {str(n): dict(enumerate(points(pose))) for n, pose in enumerate(poses)},
        lambda poses: [{"landmarks": [points(pose)], "worldLandmarks": [points(pose - 3)]} for pose in poses],
        lambda poses: [{"keypoints": rated(pose).ravel().tolist()} for pose in poses],
        lambda poses: [{"frame": n, "id": at, **points(poses[n])[at]} for n in range(6) for at in range(33)],
        lambda poses: "\n".join(json.dumps({"time": n / 30, "positions": poses[n].tolist()}) for n in range(6)),
    ],
)
def test_json_layouts(save, fractions, layout):
    (clip,) = kx.read(save("a.json", layout(fractions)))
    assert (clip.skeleton.name, clip.up) == ("mediapipe-pose", "-y")
    assert_allclose(clip.positions, fractions, rtol=1e-6)


def test_json_of_two_hands_with_its_own_rate(save, hand):
    def found(n):
        sides = {"Left": hand[n], "Right": hand[n] * 1.2 + 0.5}
        return [{"handedness": side, "landmarks": points(pose, visibility=0)} for side, pose in sides.items()]

    frames = [{"frame": n, "hands": found(n)[:: (-1) ** n] if n else []} for n in range(6)]
    right, left = kx.read(save("a.json", {"fps": 24, "frames": frames}))
    assert (right.person, left.person, left.fps) == ("Right", "Left", 24)
    assert not left.seen[0].any()
    assert_allclose(left.positions[1:], hand[1:], rtol=1e-6)


@pytest.mark.parametrize("extras", ["", " 0.93", " 7", " 0.93 7"])
def test_yolo_text(save, pixels, tmp_path, extras):
    poses = pixels("coco-17", 12)
    values = rated(poses / [640, 480])
    values[0, 3, 2] = 0.2
    for n in set(range(12)) - {4}:  # a frame without anybody has no file
        save(f"labels/run2_{n + 1}.txt", f"0 0.5 0.5 0.3 0.8 {' '.join(map(str, values[n].flat))}{extras}\n")
    format, (clip,), _ = read_file(tmp_path / "labels", kx.io.ReadOptions(fps=10, image_size=(640, 480)))
    poses[0, 3] = np.nan
    assert (format, clip.skeleton.name, clip.person) == ("yolo", "coco-17", 7 if "7" in extras else None)
    assert_allclose(clip.times * 10, np.delete(np.arange(12), 4))
    assert_allclose(clip.positions, np.delete(poses, 4, axis=0), rtol=1e-5)


def test_yolo_json(save, pixels):
    def found(pose):
        return {"x": pose[:, 0].tolist(), "y": pose[:, 1].tolist(), "visible": [0.9] * 17}

    box = {"x1": 1, "y1": 2, "x2": 3, "y2": 4}
    frames = [[{"name": "person", "box": box, "track_id": 3, "keypoints": found(pose)}] for pose in pixels("coco-17")]
    (clip,) = kx.read(save("a.json", frames))
    assert (clip.skeleton.name, clip.person) == ("coco-17", 3)
    assert_allclose(clip.positions, pixels("coco-17"), rtol=1e-6)


def test_azure_kinect(save, body):
    poses = body("azure-kinect") * [1000, -1000, 1000]

    def bodies(n):
        found = {1: poses[n], 2: poses[n] * 0.9 + 900} if n else {}
        return [
            {"body_id": id, "joint_orientations": [], "joint_positions": each.tolist()} for id, each in found.items()
        ]

    frames = [{"bodies": bodies(n), "frame_id": n, "timestamp_usec": 200_000 + 40_000 * n} for n in range(6)]
    first, second = kx.read(save("a.json", {"bone_list": [["PELVIS", "SPINE_NAVEL"]], "frames": frames}))
    assert (first.skeleton.name, first.up, first.fps, first.person, second.person) == ("azure-kinect", "-y", 25, 1, 2)
    assert first.times[0] == 0
    assert_allclose(first.positions[1:], poses[1:], rtol=1e-6)


def test_old_openpose_with_frames_numbered_past_nine(save, pixels, tmp_path):
    for n, pose in enumerate(pixels("coco-18", 12)):
        save(f"json/{n}.json", {"version": 1.0, "people": [{"pose_keypoints": rated(pose).ravel().tolist()}] * (n > 0)})
    (clip,) = kx.read(tmp_path / "json")
    assert clip.skeleton.name == "coco-18"
    assert_allclose(clip.positions[1:], pixels("coco-18", 12)[1:], rtol=1e-6)


def test_all_bad_frames_of_a_folder_are_named(save, tmp_path):
    for n in range(8):
        save(
            f"json/a_{n}.json",
            {1: '{"people": [', 6: {"people": [{"pose_keypoints_2d": [1, 2]}]}}.get(n, {"people": []}),
        )
    with pytest.raises(kx.KinelexError, match=r"a_1.json, line 1.*\n.*a_6.json: .*do not make points"):
        kx.read(tmp_path / "json")
    save("json/b_0.json", {"people": []})
    with pytest.raises(kx.KinelexError, match="several videos"):
        kx.read(tmp_path / "json")


def test_multi_animal_deeplabcut(save):
    columns = [(animal, part) for animal in ("big", "small") for part in ("Snout", "TailBase")] + [("single", "corner")]
    header = [
        ["scorer", *["net"] * 15],
        ["individuals", *(animal for animal, _ in columns for _ in range(3))],
        ["bodyparts", *(part for _, part in columns for _ in range(3))],
        ["coords", *["x", "y", "likelihood"] * 5],
    ]
    rows = [[n, 10, 20, 1, 90, 20 + n, 1, 50, 50, 0.1 + n, 55, 55, 1, 5, 5, 1] for n in range(3)]
    with pytest.warns(kx.KinelexWarning, match="no individual: corner"):
        big, small = kx.read(save("a.csv", header + rows), up=None)
    assert (big.person, small.person, big.skeleton.heading) == ("big", "small", ("tail_base", "snout"))
    assert big.positions[2].tolist() == [[10, 20], [90, 22]]
    assert small.seen[:, 0].tolist() == [False, True, True]


def test_bvh_joints_may_have_positions_and_any_rotation_order(save):
    text = """HIERARCHY
        ROOT Hips\n{\nOFFSET 0 0 0\nCHANNELS 6 Zrotation Xrotation Yrotation Xposition Yposition Zposition
        JOINT Left Leg {\nOFFSET 9 9 9\nCHANNELS 4 Xposition Yposition Zposition Xrotation
        JOINT LeftFoot\n{\nOFFSET 0 2 0\nCHANNELS 0\nEnd Site\n{\nOFFSET 0 1 0\n}\n}\n}\n}
        MOTION\nFrames: 1\nFrame Time: 0.033333\n90 0 0 1 2 3 1 0 0 90\n"""
    (clip,) = kx.read(save("a.bvh", "\ufeff" + text))
    assert (clip.skeleton.joints, clip.fps) == (("hip_center", "left_knee", "left_ankle"), 30)
    assert_allclose(clip.positions[0], [[1, 2, 3], [1, 3, 3], [1, 3, 5]], atol=1e-5)
    with pytest.raises(kx.KinelexError, match=r"a.bvh, line 24: it should hold 10 numbers, not 2"):
        kx.read(save("a.bvh", text + "1 2"))


def test_c3d_with_two_subjects_and_computed_angles(tmp_path):
    import ezc3d

    file = ezc3d.c3d()
    file["parameters"]["POINT"]["RATE"]["value"] = [100]
    file["parameters"]["POINT"]["LABELS"]["value"] = ["A:LASI", "A:RASI", "B:LASI", "B:RASI", "A:LKneeAngles"]
    file.add_parameter("POINT", "ANGLES", ["A:LKneeAngles"])
    file["data"]["points"] = rated(np.arange(1.0, 16).reshape(5, 3) + np.zeros((4, 1, 1)), 1).T.copy()
    file.write(str(tmp_path / "a.c3d"))
    a, b = kx.read(tmp_path / "a.c3d")
    assert (a.person, b.person, b.skeleton.joints, len(b)) == ("A", "B", ("left_asi", "right_asi"), 4)
    assert b.positions[0].tolist() == [[7, 8, 9], [10, 11, 12]]
    (tmp_path / "cut.c3d").write_bytes((tmp_path / "a.c3d").read_bytes()[:700])
    with pytest.raises(kx.KinelexError, match="cut short"):
        kx.read(tmp_path / "cut.c3d")


@pytest.mark.parametrize("frames", [65_535, 140_003])
def test_c3d_with_more_frames_than_its_header_can_count(tmp_path, frames):
    import ezc3d

    file = ezc3d.c3d()
    file["parameters"]["POINT"]["RATE"]["value"] = [100]
    file["parameters"]["POINT"]["LABELS"]["value"] = ["head"]
    file["data"]["points"] = np.ones((4, 1, frames))
    file["data"]["points"][0] = np.arange(frames)
    file.write(str(tmp_path / "a.c3d"))
    assert kx.read(tmp_path / "a.c3d")[0].positions[:, 0, 0].tolist() == list(range(frames))


@pytest.mark.parametrize(
    "arrange",
    [
        lambda poses: poses,
        lambda poses: poses.reshape(len(poses), -1),
        lambda poses: rated(poses),
        lambda poses: poses[None],
        lambda poses: np.stack([poses, 0 * poses], axis=1),
        lambda poses: poses.transpose(2, 0, 1)[..., None],
    ],
)
def test_numpy_arrays(tmp_path, body, arrange):
    np.save(tmp_path / "a.npy", arrange(body("kinect-v2")))
    (clip,) = kx.read(tmp_path / "a.npy")
    assert (clip.skeleton.name, clip.fps, clip.up) == ("kinect-v2", None, "y")
    assert_allclose(clip.positions, body("kinect-v2"), rtol=1e-6)


def test_an_archive_with_confidences_and_a_rate(tmp_path, pixels):
    np.savez(tmp_path / "a.npz", keypoints=rated(pixels("coco-17")), fps=25, other=[1])
    (clip,) = kx.read(tmp_path / "a.npz")
    assert (clip.skeleton.name, clip.dims, clip.fps, clip.up) == ("coco-17", 2, 25, "-y")


def test_pickles_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}]), allow_pickle=True)
    with pytest.raises(kx.KinelexError, match="pickled"):
        kx.read(tmp_path / "a.npy")


@pytest.mark.parametrize("preset", ["kinect-v1", "kinect-v2", "mediapipe-pose", "azure-kinect"])
def test_tables_without_a_header(save, body, preset):
    (clip,) = kx.read(save("a.csv", [["wave", n / 20, *pose.flat] for n, pose in enumerate(body(preset))]))
    assert (clip.skeleton.name, clip.fps, clip.up) == (preset, 20, "y")
    assert_allclose(clip.positions, body(preset), rtol=1e-6)
