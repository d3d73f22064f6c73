import numpy as np
import pytest
from PIL import Image

import kinelex as kx
from kinelex.plot.scene import Scene

STICK = kx.Skeleton(["foot", "head"], [("foot", "head")])
INKED = """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"""


@pytest.mark.parametrize(("up", "head"), [("y", (0, 2, 0)), ("-y", (0, -2, 0)), ("z", (0, 0, 2000)), ("-y", (0, -9))])
def test_heads_point_up_in_any_convention(up, head):
    [body] = Scene.of([kx.Recording([[np.zeros(len(head)), head]], STICK, up=up)]).bodies
    np.testing.assert_allclose(body.poses, [[[0, -0.5, 0], [0, 0.5, 0]]])


@pytest.mark.parametrize(
    "path",
    [
        [(100, 300), (100, 200), (50, 200)],  # pixels, with y down
        [(0.5, 0.8, 0.01), (0.5, 0.5, 0.01), (0.2, 0.5, 0.01)],  # fractions of a picture, with a depth
        [(0, -1, 0.1), (0, 0, 0.1), (-1, 0, 0.1)],  # metres, with z up
    ],
)
def test_a_left_turn_seen_from_above_is_drawn_as_one(path):
    [body] = Scene.of([kx.Recording(np.array(path)[:, None], kx.Skeleton(["nose"]), up=None)]).bodies
    assert np.sign(np.diff(body.poses[:, 0, :2], axis=0)).tolist() == [[0, 1], [-1, 0]]  # up the screen, then left


def test_one_wild_frame_does_not_shrink_the_picture():
    positions = np.tile([[0.0, 0.0], [0.0, 2.0]], (300, 1, 1))
    positions[7, 1] = 1e14
    assert Scene.of([kx.Recording(positions, STICK)]).bodies[0].poses[0, 1, 1] == 0.5


def test_a_long_recording_makes_a_bounded_page(tmp_path):
    night = kx.Recording(np.random.default_rng(0).random((8 * 3600 * 30, 2, 3), np.float32), STICK, fps=30)
    with pytest.warns(kx.KinelexWarning, match="One frame in 2 is shown"):
        kx.plot.show(night, tmp_path / "night.html")
    assert (tmp_path / "night.html").stat().st_size < 15e6


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_gif_keeps_time_or_says_that_it_hurries(awkward_streams, tmp_path, monkeypatch):
    monkeypatch.setattr("kinelex.plot.gif._MOST_PICTURES", 20)
    recording, tracks = awkward_streams.recordings[0], {"labelled": awkward_streams.annotations[0]}
    kx.plot.show(recording.between(2, 3), tmp_path / "short.gif", tracks)
    with pytest.warns(kx.KinelexWarning, match="times as fast"):
        kx.plot.show(recording, tmp_path / "long.gif", tracks)
    with Image.open(tmp_path / "short.gif") as short, Image.open(tmp_path / "long.gif") as long:
        assert short.n_frames * short.info["duration"] == pytest.approx(1000, abs=70)
        assert long.n_frames == 20


@pytest.mark.parametrize("suffix", [".html", ".gif"])
def test_nobody_is_a_note_and_no_frames_an_error(tmp_path, suffix):
    with pytest.warns(kx.KinelexWarning, match="nobody is seen"):
        kx.plot.show(kx.Recording(np.full((3, 2, 2), np.nan), STICK, fps=10), tmp_path / f"empty{suffix}")
    with pytest.raises(kx.KinelexError, match="no frames"):
        kx.plot.show(kx.Recording(np.empty((0, 2, 2)), STICK), tmp_path / f"none{suffix}")


def test_the_player_follows_the_keys_and_shows_people_only_while_they_are_there(page, tmp_path, awkward):
    pose = np.tile([[0.0, 0.0], [0.0, 2.0]], (10, 1, 1))
    people = [kx.Recording(pose + start, STICK, times=start + np.arange(10) / 10, person=start) for start in (0, 3)]
    kx.plot.show(people, tmp_path / "two.html", {"labelled": [kx.Event(awkward[1], 3, 4)]})
    page.emulate_media(reduced_motion="reduce")
    page.goto((tmp_path / "two.html").as_uri())
    seen = []
    for _ in range(3):
        page.keyboard.press("ArrowRight")
        seen.append((page.inner_text(".clock"), page.eval_on_selector(".stage", INKED), page.text_content(".now")))
    assert seen == [("1.00 s", True, ""), ("2.00 s", False, ""), ("3.00 s", True, f"labelled: {awkward[1]}")]
    page.keyboard.press("Space")
    assert page.inner_text(".toggle") == "Pause"
