"""The class in a column of every row."""

import numpy as np
import pytest

import kinelex as kx

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

CLASSES = ["bow"] * 10 + ["squat"] * 12 + ["bow"] * 8
FRAMES = np.arange(30)
JOINTS = [f"{axis}{joint}" for joint in range(21) for axis in "xyz"]


def write(path, header=True, **columns):
    path.parent.mkdir(exist_ok=True)
    poses = (np.random.default_rng(0).uniform(0.2, 0.6, 63) + FRAMES[:, None] / 200).round(4)
    rows = [[*cells, *pose] for *cells, pose in zip(*columns.values(), poses, strict=True)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [[*columns, *JOINTS]] * header + rows))
    return path


def lengths(corpus):
    clips = corpus.clips()
    return [(str(label), len(clip)) for clip, label in clips.examples]


@pytest.mark.parametrize("name", ["class", "Label", "gesture_name"])
@pytest.mark.parametrize("clock", [{}, {"frame": FRAMES}, {"time": FRAMES / 10}, {"time": (FRAMES / 30).round(1)}])
def test_each_run_of_rows_is_an_example(tmp_path, name, clock):
    path = write(tmp_path / "poses.csv", **{name: CLASSES}, **clock)
    for data in (path, tmp_path):
        assert lengths(kx.project.load(data)) == [("bow", 10), ("squat", 12), ("bow", 8)]


def test_a_table_without_a_header_may_start_with_the_class_or_its_number(tmp_path, clips):
    rows = [(label, pose) for clip, label in clips.examples[:6] for pose in clip.positions]
    for spelled in (str, sorted(set(clips.annotations)).index):
        text = "".join(",".join(map(str, [spelled(label), *pose.flat])) + "\n" for label, pose in rows)
        (tmp_path / "poses.csv").write_text(text)
        corpus = kx.project.load(tmp_path / "poses.csv")
        assert set(corpus.labels) == {str(spelled(label)) for label, _ in rows}
        assert sum(map(len, corpus.recordings)) == len(rows)


def test_rows_without_a_class_are_background(tmp_path):
    classes = [""] * 5 + CLASSES[5:22] + ["background"] * 8
    corpus = kx.project.load(write(tmp_path / "poses.csv", label=classes, time=FRAMES / 10))
    assert [(each.label, each.start, each.end) for each in corpus.events[0]] == [("bow", 0.5, 1), ("squat", 1, 2.2)]
    assert len(corpus.labelled().recordings[0]) == 30


@pytest.mark.parametrize(
    "columns",
    [
        {"video": FRAMES // 15},
        {"video": FRAMES // 15, "frame": FRAMES % 15},
        {"frame": FRAMES % 15},
        {"subject": FRAMES // 15},
        {"time": FRAMES / 10 + 60 * (FRAMES >= 15)},
    ],
)
def test_an_example_ends_with_its_take(tmp_path, columns):
    corpus = kx.project.load(write(tmp_path / "poses.csv", label=CLASSES, **columns))
    assert lengths(corpus) == [("bow", 10), ("squat", 5), ("squat", 7), ("bow", 8)]
    assert set(corpus.subjects) == ({"0", "1"} if "subject" in columns else {None})


def test_folders_name_the_labels_unless_the_column_tells_more(tmp_path):
    for folder in ("s1", "s2"):
        write(tmp_path / folder / "take.csv", label=[0] * 30)
    assert list(kx.project.load(tmp_path).labels) == ["s1", "s2"]
    for folder in ("s1", "s2"):
        write(tmp_path / folder / "take.csv", label=CLASSES)
    corpus = kx.project.load(tmp_path)
    assert (set(corpus.labels), set(corpus.subjects)) == ({"bow", "squat"}, {"s1", "s2"})
    assert list(kx.project.load(tmp_path, layout="label").labels) == ["s1", "s2"]


def test_handedness_is_no_class(tmp_path):
    with pytest.raises(kx.KinelexError, match="has no labels"):
        kx.project.load(write(tmp_path / "poses.csv", label=["Left"] * 15 + ["Right"] * 15))


def test_real_still_poses(samples):
    path = samples / "coco17/yolo_keypoints.csv"
    corpus = kx.project.load(path)
    assert set(corpus.labels) == {line.split(",")[0] for line in path.read_text().splitlines()[1:]}


@pytest.mark.parametrize("fps", [None, 10])
@pytest.mark.parametrize("times", [{}, {"time": 20 + FRAMES / 5 + np.sin(FRAMES) / 50}])
def test_labels_in_frames_fit_a_file_that_starts_late_and_skips_frames(tmp_path, fps, times):
    (whole,) = kx.read(write(tmp_path / "day.csv", frame=200 + 2 * FRAMES, **times))
    (tmp_path / "labels.csv").write_text("file,label,start_frame,end_frame\nday.csv,bow,210,230\n")
    (clip,) = kx.project.load(tmp_path, kx.project.Reader(kx.io.ReadOptions(fps=fps))).clips().recordings
    np.testing.assert_array_equal(clip.positions, whole.positions[5:15])


def test_a_recording_and_its_export_count_once(tmp_path, samples):
    for name in (
        "deeplabcut/deepof_multi.h5",
        "deeplabcut/deepof_multi.csv",
        "sleap/deepof.slp",
        "sleap/deepof.analysis.h5",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(samples / name)
    assert list(kx.project.load(tmp_path).labels) == ["deeplabcut", "sleap"]


@pytest.mark.parametrize("spelled", [["bow", "squat"], [0, 1]])
def test_a_table_without_a_header_may_end_with_the_class(tmp_path, clips, spelled):
    rows = [[*pose.flat, spelled[at]] for at in range(2) for pose in clips.recordings[at].positions]
    (tmp_path / "poses.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    assert lengths(kx.project.load(tmp_path)) == [(str(spelled[at]), len(clips.recordings[at])) for at in range(2)]


def test_shuffled_rows_without_a_header_are_an_example_each(tmp_path):
    path = write(tmp_path / "poses.csv", header=False, label=["bow", "squat"] * 15)
    reader = kx.project.Reader(kx.io.ReadOptions(kx.Skeleton.named("mediapipe-hand")))
    assert lengths(kx.project.load(path, reader)) == [("bow", 1), ("squat", 1)] * 15


def test_left_and_right_may_be_gestures(tmp_path):
    path = write(tmp_path / "poses.csv", gesture=["Left"] * 15 + ["Right"] * 15)
    assert lengths(kx.project.load(path)) == [("Left", 15), ("Right", 15)]


@pytest.mark.parametrize("clock", [{"frame": FRAMES}, {"time": FRAMES / 10}])
@pytest.mark.parametrize("name", ["person", "track_id"])
def test_people_who_take_turns_all_teach(tmp_path, clock, name):
    path = write(tmp_path / "poses.csv", label=CLASSES, **{name: (FRAMES >= 22) + 1}, **clock)
    assert lengths(kx.project.load(path)) == [("bow", 10), ("squat", 12), ("bow", 8)]


def test_of_people_seen_together_only_the_main_one_teaches(tmp_path):
    path = write(tmp_path / "poses.csv", label=["bow", "squat"] * 15, person=FRAMES % 2, time=FRAMES // 2 / 10)
    with pytest.warns(kx.KinelexWarning, match="only the main one"):
        assert lengths(kx.project.load(path)) == [("bow", 15)]
