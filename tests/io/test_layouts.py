"""What people's own scripts add to a format: boxes, faces, prefixes, units, and second copies of a coordinate."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kinelex as kx

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

POSE, COCO = (kx.Skeleton.named(name).joints for name in ("mediapipe-pose", "coco-17"))


def columns(joints, axes="xyz"):
    return [f"{joint}_{axis}" for joint in joints for axis in axes]


def assert_reads(path, preset, positions, **options):
    clip = kx.read(path, **options)[0]
    assert clip.skeleton.name == preset
    assert_allclose(clip.positions, positions, rtol=1e-5)
    return clip


@pytest.mark.parametrize("prefix", ["PoseLandmark.", "pose_", "landmark_", "{}_"])
def test_a_trackers_prefix_does_not_hide_the_preset(save, fractions, prefix):
    header = columns(prefix.format(at) + joint.upper() for at, joint in enumerate(POSE))
    assert_reads(save("a.csv", [header, *(pose.flat for pose in fractions)]), "mediapipe-pose", fractions)


@pytest.mark.parametrize("label", ["wave", 1])
def test_a_header_that_counts_is_no_frame_even_beside_a_label(save, fractions, label):
    rows = [[*range(99), "label"], *([*pose.flat, label] for pose in fractions)]
    assert_reads(save("a.csv", rows), "mediapipe-pose", fractions)


def test_a_long_table_in_fractions_and_in_pixels(save, fractions):
    rows = [[n, at, *point, *point[:2] * 500] for n, pose in enumerate(fractions) for at, point in enumerate(pose)]
    header = ["frame", "landmark", "x_norm", "y_norm", "z_norm", "x_px", "y_px"]
    assert_reads(save("a.csv", [header, *rows]), "mediapipe-pose", fractions)


def test_a_box_a_row_of_units_and_minus_one(save, pixels):
    poses = pixels("coco-17")
    poses[2, 3] = -1
    rows = [["x1", "y1", "x2", "y2", *columns(COCO, "xy")], ["px"] * 38, *([1, 2, 3, 4, *pose.flat] for pose in poses)]
    assert_reads(save("a.csv", rows), "coco-17", np.where(poses == -1, np.nan, poses))


def test_people_side_by_side(save, pixels):
    near, far = pixels("coco-17"), pixels("coco-17") / 2 + 400
    header = columns((f"person{who}_{joint}" for who in (1, 2) for joint in COCO), "xy")
    path = save("a.csv", [header, *np.hstack([far, near]).reshape(6, -1)])
    assert_reads(path, "coco-17", near)
    assert [each.person for each in kx.read(path)] == [2, 1]


def test_a_files_own_rate_and_image_size_are_used(save, fractions):
    table = [["fps", "image_width", "image_height", *columns(POSE)], *([25, 640, 480, *p.flat] for p in fractions)]
    document = {"video": {"fps": 25, "width": 640, "height": 480}, "frames": fractions.tolist()}
    for path in (save("a.csv", table), save("a.json", document)):
        assert assert_reads(path, "mediapipe-pose", fractions * [640, 480, 640]).fps == 25


def test_states_in_words_and_milliseconds_after_a_colon(save):
    rows = [[f"10:15:00:{n}00", 1, 2, "NotTracked" if n else "Tracked", 3, 4, "Inferred"] for n in range(3)]
    (clip,) = kx.read(save("a.csv", [["Time", *columns("ab", ["X", "Y", "TrackingState"])], *rows]))
    assert clip.seen.tolist() == [[True, True], [False, True], [False, True]]
    assert_allclose(clip.times, [0, 0.1, 0.2])


def test_holistic_without_its_face(save, tmp_path, fractions, hand):
    face, whole = np.full((6, 468, 3), 0.5), np.hstack([fractions, hand, hand + 0.5])
    rows = np.hstack([fractions, face, hand, hand + 0.5]).reshape(6, -1)
    parts = {"pose": 33, "face": 468, "left_hand": 21, "right_hand": 21}
    for names in (range(543), [f"{part}_{at}" for part, count in parts.items() for at in range(count)]):
        assert_reads(save("a.csv", [columns(names), *rows]), "mediapipe-holistic", whole)
    (tmp_path / "frames").mkdir()
    for at, pose in enumerate(fractions):
        np.save(tmp_path / f"frames/{5 * at}.npy", np.r_[np.c_[pose, np.ones(33)].ravel(), rows[at, 99:]])
    assert assert_reads(tmp_path / "frames", "mediapipe-holistic", whole, fps=30).fps == pytest.approx(6)


def test_a_confidence_beside_fractions_is_no_depth(tmp_path, pixels):
    np.save(tmp_path / "a.npy", np.dstack([pixels("coco-17") / 640, np.full((6, 17), 0.9)]))
    assert_reads(tmp_path / "a.npy", "coco-17", pixels("coco-17") / 640)


@pytest.mark.parametrize(
    "document",
    [
        lambda poses: {f"{n}.jpg": {"people": [{"pose_keypoints_2d": pose}]} for n, pose in poses},
        lambda poses: {f"{n}.jpg": {"version": "AlphaPose v0.3", "bodies": [{"joints": pose}]} for n, pose in poses},
        lambda poses: {"images": [], "annotations": [{"image_id": n, "keypoints": pose} for n, pose in poses]},
    ],
)
def test_alphaposes_other_formats_and_coco_annotations(save, pixels, document):
    poses = np.dstack([pixels("coco-18"), np.ones((6, 18))]).reshape(6, -1).tolist()
    assert_reads(save("a.json", document(enumerate(poses))), "coco-18", pixels("coco-18"))


def test_points_with_a_position_of_their_own(save, pixels):
    frames = [
        {
            "position": [1, 2],
            "keypoints": [{"part": COCO[at], "position": {"x": x, "y": y}} for at, (x, y) in enumerate(pose)],
        }
        for pose in pixels("coco-17").tolist()
    ]
    assert_reads(save("a.json", frames), "coco-17", pixels("coco-17"))


def test_points_that_are_not_understood_are_not_called_nobody(save):
    with pytest.raises(kx.KinelexError, match="no known layout"):
        kx.read(save("a.json", [{"keypoints": [1, 2, 3, 4, 5]}] * 3))


def test_a_label_file_is_called_one(save):
    for name in ("events.csv", "day.eaf"):
        with pytest.raises(kx.KinelexError, match="holds labels"):
            kx.read(save(name, "file,label\na.csv,wave\n"))


@pytest.mark.parametrize("seed", range(8))
def test_a_trc_with_its_columns_in_any_order(save, seed):
    table = np.array(
        [
            ["Frame#", "Time", "toe", "", "", "knee", "", ""],
            ["", "", "X1", "Y1", "Z1", "X2", "Y2", "Z2"],
            *([n + 1, n / 10, 1, 2, 3, 4, 5, 6 + n] for n in range(3)),
        ]
    )[:, np.random.default_rng(seed).permutation(8)]
    (clip,) = kx.read(save("a.trc", "PathFileType\t4\n" + "".join("\t".join(row) + "\n" for row in table)))
    assert clip.positions[2, [clip.skeleton.index("toe"), clip.skeleton.index("knee")]].tolist() == [
        [1, 2, 3],
        [4, 5, 8],
    ]
    assert clip.fps == 10


@pytest.mark.parametrize(("name", "offset", "value"), [(b"RATE", 7, 146), (b"USED", 7, 52), (b"LABELS", -1, 200)])
def test_a_c3d_parameter_that_would_crash_ezc3d_is_refused(samples, tmp_path, name, offset, value):
    data = bytearray((samples / "c3d/Qualisys.c3d").read_bytes())
    data[data.index(name) + offset] = value
    (tmp_path / "a.c3d").write_bytes(data)
    with pytest.raises(kx.KinelexError, match=r"a\.c3d: it is cut short or damaged"):
        kx.read(tmp_path / "a.c3d")


@pytest.mark.parametrize("cell", ["", "nan", "NA", " 7 ", '"7"', "1e400", "+7"])
def test_tidy_and_untidy_tables_are_parsed_alike(save, cell):
    rows = [["time", "person", *columns("ab", "xy")], [0, "p", 1, 2, 3, 4], [0.1, "p", 5, cell, 7, 8]]
    (tidy,) = kx.read(save("a.csv", rows))
    (untidy,) = kx.read(save("b.csv", "\r".join(" , ".join(map(str, row)) for row in rows).replace('" ,', '",')))
    assert_allclose(tidy.positions, untidy.positions)
    assert (tidy.person, tidy.fps, tidy.seen[1, 0]) == (untidy.person, untidy.fps, "7" in cell)
