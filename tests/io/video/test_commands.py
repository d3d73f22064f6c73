"""Folders of videos through the commands, with a stand-in for MediaPipe."""

import json
import shutil
import subprocess
import sys
from io import BytesIO

import numpy as np
import pytest

import kinelex as kx
from kinelex import project
from kinelex.io.video import feeder
from kinelex.live.hub import Hub
from kinelex.live.transports.stdio import serve_lines
from kinelex.project.files import survey

pytestmark = [pytest.mark.usefixtures("starts"), pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")]

WALK = [(20 + 2 * step, 30) for step in range(50)]


def clap(gap=100, rise=0):
    """The places of two hands that come together and part again, or with a `rise` go up instead."""
    swing = np.sin(np.linspace(0, np.pi, 30))
    half = gap / 2 - (0 if rise else 40) * swing
    heights = 90 - rise * swing
    return {"red": np.c_[80 + half, heights], "blue": np.c_[80 - half, heights]}


def names(folder):
    return [path.relative_to(folder).as_posix() for path in survey(folder)[0]]


def test_two_hands_as_one_group_which_the_model_remembers(kinelex, film, starts, tmp_path):
    for gap in (96, 100, 104):
        film(tmp_path / "data" / "clap" / f"{gap}.MP4", **clap(gap))
        film(tmp_path / "data" / "lift" / f"{gap}.mov", **clap(gap, rise=60))
    (tmp_path / "data" / "clap" / "empty.mp4").touch()
    film(tmp_path / "data" / "lift" / "dark.mp4", 5)
    (tmp_path / "data" / "notes.txt").write_text("Filmed on Monday.")
    model = tmp_path / "model.klx"
    trained = kinelex("train", tmp_path / "data", "-o", model, "--hands", "--together", "--json")
    assert [(row["label"], row["examples"]) for row in json.loads(trained.out)] == [("clap", 3), ("lift", 3)]
    assert "empty.mp4: it is damaged" in trained.err and "dark.mp4, which shows nobody" in trained.err
    assert starts() == 1 and kx.load_model(model).layout.source.sided

    new = [film(tmp_path / "a.mp4", **clap(98)), film(tmp_path / "b.mp4", **clap(102, rise=56))]
    named = kinelex("predict", model, *new, tmp_path / "data" / "clap" / "empty.mp4", "--closest", "--json")
    assert [row["label"] for row in json.loads(named.out)] == ["clap", "lift"]
    assert named.status == 2 and "empty.mp4: it is damaged" in named.err and starts() == 2

    dark = tmp_path / "data" / "lift" / "dark.mp4"
    found = kinelex("detect", model, new[0], dark, "-o", tmp_path / "events.eaf")
    assert found.status == 0 and "dark.mp4: nobody is seen" in found.err and starts() == 2
    assert "a.mp4" in (tmp_path / "events.a.eaf").read_text()

    parts = [clap(), clap(rise=60), clap()]
    session = film(tmp_path / "session.mp4", **{hand: np.vstack([part[hand] for part in parts]) for hand in parts[0]})
    fed = subprocess.check_output([sys.executable, feeder.__file__, session, "--hands", "--to", "-"])
    answers = BytesIO()
    serve_lines(Hub(kx.load_model(model)), BytesIO(fed), answers)
    live = [each for each in map(json.loads, answers.getvalue().splitlines()) if each["type"] in ("event", "error")]
    in_file = json.loads(kinelex("detect", model, session, "--json").out)
    assert [each["label"] for each in live] == [each["label"] for each in in_file] == ["clap", "lift", "clap"]


def test_a_track_stands_for_its_video_and_other_videos_join_it(kinelex, film, tmp_path):
    for name in ("wave/take1.MOV", "wave/take10.mp4", "videos/wave/take2.mp4", "wave/take3.mp4", "bow/take1.mp4"):
        video = film(tmp_path / name, red=WALK[:2])
    kinelex("convert", video, tmp_path / "wave" / "take1.csv")
    for name in ("take2_keypoints.csv", "my take3 data.csv"):
        shutil.copy(tmp_path / "wave" / "take1.csv", tmp_path / "wave" / name)
    tracks = ["wave/my take3 data.csv", "wave/take1.csv", "wave/take2_keypoints.csv"]
    assert set(names(tmp_path)) == {*tracks, "bow/take1.mp4", "wave/take10.mp4"}
    (tmp_path / "labels.csv").write_text("file,label\nwave/take3.mp4,a\nvideos/wave/take2.mp4,b\nwave/take1.MOV,c\n")
    corpus = project.load(tmp_path)
    assert [take.name for take in corpus.recordings] == [str(tmp_path / track) for track in tracks]
    assert corpus.annotations == ["a", "c", "b"]


def test_videos_beside_another_trackers_files_are_left_alone(film, clips, starts, tmp_path):
    kx.write(clips.recordings[0], tmp_path / "kinect.csv")
    film(tmp_path / "demo.mp4", 1)
    with pytest.warns(kx.KinelexWarning, match=r"another tracker's.*demo\.mp4"):
        assert names(tmp_path) == ["kinect.csv"]


def test_labels_name_videos_and_count_their_frames(kinelex, film, tmp_path):
    times = [*range(0, 1000, 40), *range(2000, 4500, 100)]
    for step, name in enumerate(["ann/take.MP4", "ann/take.mov", "bob/take.mp4", "cy/IMG 7.MOV"]):
        film(tmp_path / name, red=np.add(WALK, step), times=times)
    kinelex("feed", tmp_path / "bob" / "take.mp4", "--to", tmp_path / "bob" / "take.csv")
    rows = ["ann/take.MP4,a,5,10", "ann/take.mov,b,20,30", "bob/take.mp4,c,25,35", r"D:\phone\img 7.mov,d,0,26"]
    (tmp_path / "labels.csv").write_text("\n".join(["file,label,start_frame,end_frame", *rows]))
    corpus = project.load(tmp_path)
    found = {
        take.name.removeprefix(f"{tmp_path}/"): (events[0].label, round(events[0].start, 3), round(events[0].end, 3))
        for take, events in zip(corpus.recordings, corpus.events, strict=True)
    }
    assert found == {
        "ann/take.MP4": ("a", 0.2, 0.4),
        "ann/take.mov": ("b", 0.8, 2.5),
        "bob/take.csv": ("c", 2, 3),
        "cy/IMG 7.MOV": ("d", 0, 2.1),
    }


def test_a_video_that_breaks_off_before_its_labels_stops_no_other(film, tmp_path):
    film(tmp_path / "whole.mkv", red=WALK)
    cut = film(tmp_path / "cut.mkv", red=WALK * 4)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    (tmp_path / "labels.csv").write_text("file,label,start,end\nwhole.mkv,a,0,1\ncut.mkv,a,7,8\n")
    with pytest.warns(kx.KinelexWarning, match=r"Left out .*cut\.mkv"):
        assert len(project.load(tmp_path).recordings) == 1


def test_what_is_wrong_with_the_labels_or_options_is_told_before_any_tracking(kinelex, film, starts, tmp_path):
    film(tmp_path / "data" / "take.mp4", red=WALK)
    train = ["train", tmp_path / "data", "-o", tmp_path / "model.klx"]
    assert "has no labels" in kinelex(*train).err
    (tmp_path / "data" / "labels.csv").write_text("file,label\ntake.mp4,a\ntaek.mp4,b\n")
    assert "no recording taek.mp4" in kinelex(*train).err
    assert "only one of them" in kinelex(*train, "--hands", "--holistic").err
    assert starts() == 0


def test_a_group_of_bodies_is_looked_for_and_any_name_can_be_a_video(kinelex, film, tmp_path):
    video = film(tmp_path / "pair.mp4", red=WALK[:5], blue=[(120, 90)] * 5)
    assert json.loads(kinelex("inspect", video, "--holistic", "--json").out)["format"] == "video"
    assert project.Reader(together=True).tracking(video) == ("mediapipe-pose", 2)
    odd = video.rename(tmp_path / "pair.bin")
    assert "--format video" in kinelex("inspect", odd).err
    assert json.loads(kinelex("inspect", odd, "--format", "video", "--json").out)["frames"] == 5
