"""Videos as recordings, with a stand-in for MediaPipe."""

import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import kinelex as kx
from kinelex.io.video import cache, process
from kinelex.io.video.feeder import Tracking
from kinelex.io.video.files import video_of
from kinelex.io.video.tracks import track_all
from kinelex.parallel import Workers

WALK = [(20 + 2 * step, 30) for step in range(50)]


@pytest.fixture
def videos(film, tmp_path):
    return [film(tmp_path / f"take{number}.mp4", red=WALK[number : number + 5]) for number in range(4)]


def noses(video):
    return kx.read(video)[0].positions[:, 0, :2]


def test_a_video_is_read_in_mediapipes_axes_on_its_own_clock(starts, film, tmp_path):
    video = film(tmp_path / "é 100%.MOV", red=[(40, 30), None, (50, 90)], times=[0, 40, 200])
    (take,) = kx.read(video)
    assert (take.skeleton.name, take.up, take.name) == ("mediapipe-pose", "-y", str(video))
    assert (take.times.tolist(), take.numbers.tolist()) == ([0, 0.04, 0.2], [0, 1, 2])
    np.testing.assert_allclose(take.positions[:, 0], [[40, 30, -40], [np.nan] * 3, [50, 90, -40]], atol=1)


def test_the_skeleton_that_is_asked_for_or_that_a_model_has_chooses_the_tracker(starts, film, tmp_path):
    video = film(tmp_path / "take.mp4", red=WALK[:2], blue=[(100, 90)] * 3)
    assert [hand.side for hand in kx.read(video, skeleton="mediapipe-hand")] == ["right", "left"]
    assert [hand.side for hand in kx.read(video, skeleton="mediapipe-hand", mirrored=True)] == ["left", "right"]
    for name in ("mediapipe-holistic", "mediapipe-two-hands", "coco-17"):
        assert kx.read(video, skeleton=name)[0].skeleton.name == name
    for trained_on, tracked in [("mediapipe-hand",) * 2, ("kinect-v2", "mediapipe-pose")]:
        precedent = kx.io.Precedent(kx.Skeleton.named(trained_on), "y")
        assert kx.io.read_file(video, precedent=precedent).people[0].skeleton.name == tracked


def test_a_track_is_kept_by_content_and_settings(starts, film, videos, monkeypatch):
    monkeypatch.setattr(cache, "_QUICK_TO_HASH", 0)
    first = noses(videos[0])
    process.close_idle_feeders()
    assert np.array_equal(noses(shutil.copy(videos[0], videos[1])), first) and starts() == 1
    assert len(kx.read(videos[0], skeleton="mediapipe-holistic")[0].skeleton) == 75 and starts() == 2
    status = videos[0].stat()
    film(videos[0], red=WALK[9:14])
    os.utime(videos[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    np.testing.assert_allclose(noses(videos[0]), WALK[9:14], atol=1)


def test_a_damaged_cache_is_made_again_and_a_useless_one_explained(starts, videos, empty_cache, monkeypatch):
    first = noses(videos[0])
    (kept,) = empty_cache.rglob("*.npz")
    kept.write_bytes(kept.read_bytes()[:900])
    assert np.array_equal(noses(videos[0]), first)
    monkeypatch.setenv("KINELEX_CACHE", str(videos[0]))
    with pytest.raises(kx.KinelexError, match="Set KINELEX_CACHE"):
        kx.read(videos[1])


@pytest.mark.parametrize("jobs", [None, 1, 2])
def test_many_videos_take_one_start_for_each_job(starts, videos, jobs):
    if jobs:
        track_all(videos, Tracking(), Workers(jobs))
    np.testing.assert_allclose([noses(video)[0] for video in videos], WALK[:4], atol=1)
    assert starts() == (jobs or 1)


def test_a_cluster_tracks_and_the_client_keeps_the_tracks(starts, videos):
    from distributed import LocalCluster

    settings = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        track_all(videos, Tracking(), Workers(scheduler=cluster.scheduler_address))
    process.close_idle_feeders()
    np.testing.assert_allclose([noses(video)[0] for video in videos], WALK[:4], atol=1)
    assert starts() == 1


def test_each_bad_video_is_named_and_the_rest_go_on(starts, film, videos, tmp_path):
    (empty := tmp_path / "empty.mp4").touch()
    (unfinished := tmp_path / "unfinished.mp4").write_bytes(videos[0].read_bytes()[:-400])
    (text := tmp_path / "notes.avi").write_text("Filmed on Monday.\n" * 50)
    fatal = film(tmp_path / "fatal.mp4", red=WALK, green=[None, (80, 80)])
    paths = [empty, fatal, unfinished, text, tmp_path / "absent.mp4", film(tmp_path / "dark.mp4", 3), videos[0]]
    track_all(paths, Tracking(), Workers())
    with pytest.warns(kx.KinelexWarning, match=r"dark\.mp4: nobody is seen"):
        *errors, dark, good = kx.io.read_together(paths).values()
    reasons = ["damaged", "exit status 11", "damaged", "damaged", "No such file"]
    for path, error, reason in zip(paths, errors, reasons, strict=False):
        assert str(path) in str(error) and reason in str(error)
    assert (len(dark.people[0]), len(good.people[0])) == (3, 5)


@pytest.mark.parametrize(("name", "options"), [("cut.mp4", {"movflags": "faststart"}), ("cut.mkv", None)])
def test_a_video_that_breaks_off_gives_its_start_and_says_so_every_time(starts, film, tmp_path, name, options):
    video = film(tmp_path / name, red=WALK * 4, options=options)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    for _ in range(2):
        with pytest.warns(kx.KinelexWarning, match=rf"{name}: it is damaged, and breaks off at \d\.\d of 8\.0 s"):
            np.testing.assert_allclose(noses(video)[:20], WALK[:20], atol=1)


def test_the_download_is_announced_before_it_starts_and_only_if_there_is_one(monkeypatch, recwarn):
    world = SimpleNamespace(installed=False, online=False, notes_before=[])

    def uv(*command):
        if "run" in command and "--offline" not in command:
            world.notes_before.append(len(recwarn))
            world.installed = world.online
        return subprocess.CompletedProcess(command, int(not world.installed), "/cache/uv\n", "error: no network\n")

    monkeypatch.setattr(process, "_run", uv)
    with pytest.raises(kx.KinelexError, match=r"could not be installed\. error: no network"):
        process.feeder_command.__wrapped__()
    assert world.notes_before == [1]
    assert re.search(r"MediaPipe.* \d+ MB.* in /cache/uv", str(recwarn.pop().message))
    world.installed = True
    assert "--offline" in process.feeder_command.__wrapped__() and not recwarn.list and world.notes_before == [1]


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "uv", None)
    with pytest.raises(kx.KinelexError, match=r'"live" extra.*pip install.*"uv'):
        process.feeder_command.__wrapped__()


@pytest.mark.parametrize(
    ("recording", "video", "found"),
    [
        ("take1.csv", "Take1.MOV", True),
        ("take.1.csv", "take.1.mp4", True),
        ("take1.mp4.csv", "take1.mp4", True),
        ("take1DLC_resnet50_shuffle1.h5", "take1.avi", True),
        ("take1_keypoints.json", "videos/take1.mp4", True),
        ("poses/bob/take1.csv", "raw videos/bob/take1.mp4", True),
        ("bob/poses/take1.csv", "bob/take1.mp4", True),
        ("poses/bob/take1.csv", "videos/ann/take1.mp4", False),
        ("wave/take1.csv", "bow/take1.mp4", False),
        ("take1.csv", "take10.mp4", False),
    ],
)
def test_a_recordings_video_is_found_by_its_name(tmp_path, recording, video, found):
    for path in (tmp_path / recording, tmp_path / video):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert video_of(tmp_path / recording) == (tmp_path / video if found else None)
