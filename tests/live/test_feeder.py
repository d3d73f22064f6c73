"""The feeder, with stand-ins for OpenCV and MediaPipe. KINELEX_TEST_FEEDER=1 also installs and runs the real ones."""

import json
import os
import subprocess
import sys
import tomllib
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import kinelex as kx
from kinelex.live import feeder
from kinelex.live.hub import Hub


@pytest.fixture
def film(monkeypatch, tmp_path):
    """A function from the bodies in each 640 x 480 picture, as (x, y, z, visibility) rows, to a video's path."""

    def landmarks(body):
        fields = (dict(zip(("x", "y", "z", "visibility"), row, strict=False)) for row in body.tolist())
        return SimpleNamespace(landmark=[SimpleNamespace(**each, HasField=each.__contains__) for each in fields])

    def filmed(scenes):
        at = SimpleNamespace(index=-1)

        def read():
            at.index += 1
            return at.index < len(scenes), np.zeros((480, 640, 0))

        def process(picture):
            bodies = [landmarks(body) for body in scenes[at.index]]
            return SimpleNamespace(multi_hand_landmarks=bodies or None, pose_landmarks=bodies[0] if bodies else None)

        capture = SimpleNamespace(read=read, get=lambda _: 40 * at.index, release=lambda: None)
        cv2 = SimpleNamespace(VideoCapture=lambda _: capture, cvtColor=lambda picture, _: picture)
        cv2.CAP_PROP_POS_MSEC = cv2.COLOR_BGR2RGB = 0
        solution = SimpleNamespace()
        solution.Pose = solution.Hands = lambda: nullcontext(SimpleNamespace(process=process))
        mediapipe = SimpleNamespace(solutions=SimpleNamespace(pose=solution, hands=solution))
        monkeypatch.setitem(sys.modules, "cv2", cv2)
        monkeypatch.setitem(sys.modules, "mediapipe", mediapipe)
        (tmp_path / "video.mp4").touch()
        return str(tmp_path / "video.mp4")

    return filmed


BODY = np.c_[np.random.default_rng(0).random((33, 3)), np.ones(33)]
BODY[:2] = (0.5, 0.25, -0.1, 0.9), (0.5, 1.2, 0, 0.1)
HAND = BODY[2:23, :3] / 5


def test_the_script_pins_mediapipe_and_shares_the_presets():
    header = Path(feeder.__file__).read_text().split("# ///")[1].removeprefix(" script").replace("# ", "")
    metadata = tomllib.loads(header)
    assert "mediapipe==0.10.14" in metadata["dependencies"] and "<3.13" in metadata["requires-python"]
    for name, joints in feeder.JOINTS.items():
        assert tuple(joints) == kx.Skeleton.named(name).joints


def test_a_body_becomes_an_upright_csv_in_pixels(film, tmp_path):
    arguments = [film([[BODY], [], [BODY]]), "--to", str(tmp_path / "take.csv")]
    assert feeder.main(arguments) == 0
    (take,) = kx.read(tmp_path / "take.csv")
    assert (take.skeleton.name, take.up, take.fps) == ("mediapipe-pose", "y", 25)
    assert take.positions[0, 0].tolist() == [320, 360, 64]
    assert take.seen.sum(axis=1).tolist() == [32, 0, 32]


def test_two_hands_in_any_order_read_back_as_two_people(film, tmp_path):
    video = film([[HAND, HAND + 0.6], [HAND + 0.6, HAND], [], [HAND, HAND + 0.6]])
    assert feeder.main([video, "--hands", "--to", str(tmp_path / "hands.csv")]) == 0
    hands = kx.read(tmp_path / "hands.csv")
    assert [np.nanstd(hand.positions, axis=0).max() for hand in hands] == pytest.approx([0, 0], abs=1e-3)


def test_frames_reach_a_server_or_standard_output(film, start, capsys):
    hub, seen = Hub(None), []
    hub.observer = lambda session, frame: seen.append((session.intake.skeleton.name, frame.time))
    assert feeder.main([film([[HAND], [HAND]]), "--hands", "--to", start(hub).address("ws")]) == 0
    assert seen == [("mediapipe-hand", 0), ("mediapipe-hand", 0.04)]
    assert feeder.main([film([[BODY]]), "--to", "-"]) == 0
    hello, frame = map(json.loads, capsys.readouterr().out.splitlines())
    assert (hello["skeleton"], frame["positions"][:2]) == ("mediapipe-pose", [[320, 360, 64], None])


def test_failures_are_explained_and_cost_no_file(film, start, hub, tmp_path, capsys):
    (old := tmp_path / "old.csv").write_text("kept")
    for scenes, arguments, reason in [
        ([[BODY]], ["--to", str(old)], "exists already"),
        ([], ["--to", str(tmp_path / "new.csv")], "Cannot read the video"),
        ([[HAND]], ["--hands", "--to", start(hub).address("ws")], "the model needs joints"),
        ([[BODY]], ["--to", f"ws://127.0.0.1:{start(hub, token='sesame').port}"], "No connection"),
    ]:
        assert feeder.main([film(scenes), *arguments]) == 2
        assert reason in capsys.readouterr().err
    assert old.read_text() == "kept" and not (tmp_path / "new.csv").exists()


def test_force_replaces_a_file_but_not_for_a_video_that_cannot_be_read(film, tmp_path):
    (old := tmp_path / "old.csv").write_text("kept")
    assert feeder.main([film([]), "--to", str(old), "--force"]) == 2
    assert old.read_text() == "kept"
    assert feeder.main([film([[BODY], [BODY]]), "--to", str(old), "--force"]) == 0
    assert len(kx.read(old)[0]) == 2


def test_the_command_runs_the_script_in_its_own_environment(kinelex, monkeypatch, tmp_path):
    calls = []
    finished = nullcontext(SimpleNamespace(wait=lambda: 3))
    monkeypatch.setattr(subprocess, "Popen", lambda command: calls.append(command) or finished)
    assert kinelex("feed", "clip.mp4", "--hands", "--to", "-").status == 3
    assert calls.pop()[1:] == ["run", "--script", feeder.__file__, "--to=-", "--hands", "--", "clip.mp4"]
    (old := tmp_path / "old.csv").write_text("kept")
    assert (kinelex("feed", "--to", old).status, calls) == (2, [])
    assert kinelex("feed", "--to", old, "--force").status == 3
    assert "--force" in calls[0]


@pytest.mark.skipif(not os.environ.get("KINELEX_TEST_FEEDER"), reason="installs MediaPipe; set KINELEX_TEST_FEEDER=1")
def test_mediapipe_finds_the_person_in_every_frame_of_a_real_video(kinelex, samples, tmp_path):
    assert kinelex("feed", samples / "video" / "balancing.mp4", "--to", tmp_path / "take.csv").status == 0
    (take,) = kx.read(tmp_path / "take.csv")
    assert (len(take), round(take.fps)) == (100, 60) and take.seen.any(axis=1).all()
    nose, hip = (take.positions[:, take.skeleton.index(joint), 1] for joint in ("nose", "left_hip"))
    assert (nose > hip).all()
