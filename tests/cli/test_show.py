import json
import re

import pytest

import kinelex as kx


@pytest.fixture
def take(new_streams, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kx.write(new_streams.recordings[:1], tmp_path / "take.csv")
    return tmp_path / "take.csv"


def scene_in(path):
    return json.loads(re.search(r"data-scene='([^']*)'", path.read_text(encoding="utf-8"))[1])


def test_labels_beside_the_file_and_detections_share_the_timeline(kinelex, take, streams):
    take.with_name("labels.csv").write_text("file,label,start,end\ntake.csv,wave,2,3.5\n")
    detector = kx.StatsCalculusDetector().fit(streams.recordings[:2], streams.annotations[:2])
    kx.save(detector, "model.klx")
    assert kinelex("show", take, "--model", "model.klx").out == "take.html\n"
    labelled, detected = scene_in(take.with_suffix(".html"))["tracks"]
    assert labelled == {"name": "labelled", "events": [{"label": "wave", "start": 2, "end": 3.5}]}
    assert [event["label"] for event in detected["events"]] == [
        each.label for each in detector.detect(kx.read(take)[0])
    ]


def test_a_part_can_be_chosen(kinelex, take):
    assert kinelex("show", take, "--start", 5, "--end", 7).err == ""
    scene = scene_in(take.with_suffix(".html"))
    assert (scene["start"], scene["end"]) == pytest.approx((5, 7), abs=0.1)
    assert "no frame between" in kinelex("show", take, "--start", 500).err


def test_labels_that_do_not_fit_stop_it_only_when_asked_for(kinelex, take):
    take.with_name("labels.csv").write_text("file,label,start,end\ntake.csv,wave,3,2\n")
    result = kinelex("show", take)
    assert (result.status, "Shown without labels" in result.err) == (0, True)
    assert kinelex("show", take, "--labels", "labels.csv").status == 2


def test_the_recording_is_never_overwritten(kinelex, take):
    before = take.read_bytes()
    assert ".html or .gif" in kinelex("show", take, "-o", take).err
    assert take.read_bytes() == before


def test_both_people_of_a_real_file_are_shown(kinelex, samples, tmp_path):
    assert kinelex("show", next((samples / "ntu").glob("*A058*")), "-o", tmp_path / "two.html").status == 0
    assert len(scene_in(tmp_path / "two.html")["bodies"]) == 2


def test_without_a_frame_rate_labels_lie_at_their_frames(kinelex, take):
    (person,) = kx.read(take)
    kx.write(kx.Recording(person.positions, skeleton=person.skeleton), take)
    take.with_name("labels.csv").write_text(
        "file,label,start_frame,end_frame\ntake.csv,wave,17,55\ntake.csv,clap,90,120\n"
    )
    assert "frame rate is unknown" in kinelex("show", take).err
    (labelled,) = scene_in(take.with_suffix(".html"))["tracks"]
    assert labelled["events"] == [{"label": "wave", "start": 17, "end": 55}, {"label": "clap", "start": 90, "end": 120}]


def test_labels_in_frames_keep_their_place_without_a_rate(kinelex, tmp_path, streams):
    kx.write(streams.recordings[0].replace(fps=None), tmp_path / "day.csv")
    (tmp_path / "labels.csv").write_text("file,label,start_frame,end_frame\nday.csv,bow,90,120\nday.csv,background,,")
    kinelex("show", tmp_path / "day.csv", "-o", tmp_path / "day.html")
    assert '"events": [{"end": 120.0, "label": "bow", "start": 90.0}]' in (tmp_path / "day.html").read_text()


@pytest.mark.parametrize(
    ("file", "count", "names"),
    [
        ("mediapipe-hands/long_LeftRight_*", "2 hands", ["left hand", "right hand"]),
        ("deeplabcut/deepof_multi.csv", "2 bodies", ["mouse_black_tail", "mouse_white_tail"]),
        ("ntu/*A058*", "2 people", ["person 72057594037944734", "person 72057594037944738"]),
    ],
)
def test_hands_and_mice_are_not_called_people(kinelex, samples, tmp_path, file, count, names):
    file = next(samples.glob(file))
    kinelex("show", file, "-o", tmp_path / "page.html")
    assert f"<p>{count} ·" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert sorted(body["name"] for body in scene_in(tmp_path / "page.html")["bodies"]) == names
    facts = kinelex("inspect", file).out
    assert re.search(rf"^{count.split()[1]} +2$", facts, re.MULTILINE)
    assert ("person" in facts) == ("people" in count)


def test_a_detector_says_why_it_only_names_a_recording_without_a_rate(kinelex, take, streams):
    kx.write(streams.recordings[0].replace(fps=None), take)
    kx.save(kx.StatsCalculusDetector().fit(streams.recordings[:1], streams.annotations[:1]), "model.klx")
    assert "Detection needs the frame rate" in kinelex("show", take, "--model", "model.klx").err


@pytest.mark.parametrize(
    ("place", "options", "fps"),
    [
        ("deep squat", [], 30),
        ("deep squat", [], None),
        ("deep squat/s01", [], 30),
        ("deep squat/monday", ["--layout", "label/*"], 30),
    ],
)
def test_a_take_in_a_label_folder_is_split_as_training_splits_it(kinelex, tmp_path, monkeypatch, place, options, fps):
    [take] = kx.datasets.simulated.streams(["squat"], subjects=1, repetitions=4).recordings
    folder = tmp_path / "data" / place
    folder.mkdir(parents=True)
    kx.write(take.replace(fps=fps), folder / "take.csv")
    monkeypatch.chdir(folder)
    assert kinelex("show", "take.csv", "--repetitions", 4, *options, "-o", tmp_path / "page.html").status == 0
    [shown] = scene_in(tmp_path / "page.html")["tracks"]
    [trained] = kx.project.load(tmp_path / "data", layout="label", repetitions=4).events
    assert len(trained) == 4
    assert shown["events"] == [
        {"label": "deep squat", "start": round(each.start, 3), "end": round(each.end, 3)} for each in trained
    ]


def test_a_label_that_is_taken_from_the_folder_is_named(kinelex, take):
    result = kinelex("show", take, "--repetitions", "auto")
    assert f"take.csv has no labels, so its folder names the action: {take.parent.name}." in result.err
