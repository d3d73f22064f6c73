"""Inputs that break other tools, from the file through to its label or its events."""

import json

import numpy as np
import pytest

import kinelex as kx
from kinelex import project

COCO, BODY = kx.Skeleton.named("coco-17"), kx.Skeleton.named("body-25")
FACE = ("nose", "eye", "ear")


def filmed(recording, skeleton=COCO):
    """(frames, joints, 2) in pixels. A joint that the simulation lacks lies on a near one."""

    def source(joint):
        near = "head" if joint.endswith(FACE) else joint.split("_")[0] + "_foot"
        return recording.skeleton.index(joint if joint in recording.skeleton else near)

    return (recording.positions[:, list(map(source, skeleton.joints)), :2] * [150, -150] + [350, 350]).round(2)


def write_table(path, positions, times=None, confidence=None):
    times = np.arange(len(positions)) / 30 if times is None else times
    confidence = np.ones(positions.shape[:2]) if confidence is None else confidence
    header = ",".join(["time", *(f"{joint}_{field}" for joint in COCO.joints for field in ("x", "y", "conf"))])
    rows = np.c_[times, np.dstack([positions, confidence]).reshape(len(times), 3 * len(COCO))]
    np.savetxt(path, rows, "%.6f", ",", header=header, comments="")
    return path


def write_detections(path, frames):
    rated = ((at, np.c_[pose, np.ones(len(pose))]) for at, poses in enumerate(frames) for pose in poses)
    path.write_text(json.dumps([{"image_id": at, "keypoints": pose.ravel().tolist()} for at, pose in rated]))
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory, streams):
    flat = [each.replace(positions=filmed(each), skeleton=COCO, up="-y") for each in streams.recordings]
    kx.save(project.train(kx.Corpus(flat, streams.annotations)), path := tmp_path_factory.mktemp("model") / "m.klx")
    return path


@pytest.fixture
def run(kinelex, model):
    def results(command, *arguments):
        result = kinelex(command, model, *arguments, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out), result.err

    return results


@pytest.fixture
def take(streams):
    return filmed(streams.recordings[0])


@pytest.fixture
def tidy(run, tmp_path, take):
    events = run("detect", write_table(tmp_path / "tidy.csv", take))[0]
    assert len(events) >= 8
    return events


def assert_same(events, expected, seconds=0.01, shift=0):
    assert [each["label"] for each in events] == [each["label"] for each in expected]
    assert [each["end"] - shift for each in events] == pytest.approx([each["end"] for each in expected], abs=seconds)


def test_people_in_any_order_and_found_three_times(run, tmp_path, take, tidy):
    random, bystander = np.random.default_rng(0), take[0] * 0.6 + [700, 0]
    frames = [random.permutation([pose, pose, pose, bystander]) for pose in take]
    events, _ = run("detect", write_detections(tmp_path / "crowd.json", frames), "--fps", 30)
    assert_same(events, tidy)
    assert {each["person"] for each in events} == {0}


def test_bad_timestamps_are_dropped_and_counted(run, tmp_path, take, tidy):
    times = np.arange(len(take)) / 30
    times[[100, 300, 500]] = times[99], 2.0, -1
    events, notes = run("detect", write_table(tmp_path / "a.csv", take, times))
    assert_same(events, tidy, seconds=0.15)
    assert "dropped 3 frames" in notes


def test_no_event_reaches_across_a_gap(run, tmp_path, take, tidy):
    times, cut = np.arange(len(take)) / 30, (tidy[3]["start"] + tidy[3]["end"]) / 2
    events, _ = run("detect", write_table(tmp_path / "a.csv", take, times + 10 * (times > cut)))
    assert all(each["end"] < cut + 0.5 or each["start"] > cut + 9.5 for each in events)
    assert_same(events[:3], tidy[:3])
    assert_same(events[-4:], tidy[-4:], seconds=0.15, shift=10)


def test_the_stream_recovers_from_empty_frames_and_infinity(run, tmp_path, take, tidy):
    take[:20], take[25, 3] = np.nan, np.inf
    assert_same(run("detect", write_table(tmp_path / "a.csv", take))[0], tidy, seconds=0.15)


@pytest.mark.parametrize("frames", [0, 1, 50])
def test_nobody_gives_no_events_and_a_note(run, kinelex, tmp_path, take, frames):
    (tmp_path / "data/wave").mkdir(parents=True)
    write_table(tmp_path / "data/wave/full.csv", take[:60])
    empty = write_table(tmp_path / "data/wave/empty.csv", take[:frames] * 0)
    events, notes = run("detect", empty, "--fps", 30)
    assert not events
    assert notes.count("nobody is seen") == 1
    assert run("predict", empty)[0][0]["label"] is None
    result = kinelex("train", tmp_path / "data", "-o", tmp_path / "m.klx")
    assert result.status == 2
    assert "empty.csv" in result.err.partition("Error")[2]


@pytest.mark.parametrize("frames", [1, 2, 8])
def test_the_shortest_clips_get_a_result(run, tmp_path, take, frames):
    clip = write_table(tmp_path / "a.csv", take[:frames])
    assert 0 <= run("predict", clip)[0][0]["score"] <= 1
    assert run("detect", clip, "--fps", 30)[0] == []


def test_portrait_and_landscape_give_the_same_labels(run, tmp_path, streams):
    clips = kx.Corpus(streams.recordings[:1], streams.annotations[:1]).clips()
    for size in ((720, 1920), (1920, 720)):
        files = [write_table(tmp_path / f"{at}.csv", filmed(clip) / size) for at, clip in enumerate(clips.recordings)]
        rows, _ = run("predict", *files, "--image-size", "x".join(map(str, size)))
        assert [row["label"] for row in rows] == list(clips.labels)


def test_joints_at_the_origin_are_missing_and_named(kinelex, tmp_path, clips):
    legs = np.array([joint.endswith(("hip", "knee", "ankle")) for joint in COCO.joints])
    for at, (clip, label) in enumerate(zip(clips.recordings, clips.labels, strict=True)):
        if label.startswith("swipe"):
            (tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
            confidence = np.tile(np.where(legs, 1e-3, 0.9), (len(clip), 1))
            write_table(tmp_path / "data" / label / f"{at}.csv", filmed(clip) * ~legs[:, None], None, confidence)
    trained = kinelex("train", tmp_path / "data", "-o", tmp_path / "m.klx")
    assert "never seen: left_hip, right_hip, left_knee" in trained.err
    rows = json.loads(kinelex("predict", tmp_path / "m.klx", tmp_path / "data", "--json", "--closest").out)
    assert len(rows) == 16
    assert all(row["label"] in row["file"] for row in rows)


def test_a_model_runs_on_another_preset_or_says_what_it_lacks(run, kinelex, model, tmp_path, streams, tidy):
    take = streams.recordings[0]
    kx.write(take.replace(positions=filmed(take, BODY), skeleton=BODY, up="-y"), tmp_path / "body.csv")
    assert_same(run("detect", tmp_path / "body.csv")[0], tidy)
    kx.write(take, tmp_path / "kinect.csv")
    result = kinelex("predict", model, tmp_path / "kinect.csv", tmp_path / "body.csv", "--json")
    assert [row["file"] for row in json.loads(result.out)] == [str(tmp_path / "body.csv")]
    assert result.status == 2
    assert "kinect.csv: the model needs joints that this skeleton lacks: nose" in result.err
