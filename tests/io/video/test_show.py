"""`kinelex show` over a video, in a browser."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import kinelex as kx

WALK = [(30 + 2 * step, 40) for step in range(50)]
SETTLED = """() => {
  const video = document.querySelector("video");
  return video.readyState >= 2 && !video.seeking;
}"""


def paused_at(page, path, seconds):
    page.emulate_media(reduced_motion="reduce")
    page.goto(path.as_uri())
    page.wait_for_function(SETTLED)
    page.locator(".slider").fill(str(seconds / 2))
    page.wait_for_function(SETTLED)


def spot_and_bones(page):
    """The middle of each on the stage, in the video's pixels. None for one that is not there."""
    shot = np.asarray(Image.open(BytesIO(page.locator(".stage").screenshot())))
    red = shot[..., 0]
    blue = shot[..., 2]
    middles = []
    for colour in ((red > 200) & (blue < 100), (blue > 150) & (red < 100)):
        places = np.argwhere(colour)[:, ::-1] - np.array(shot.shape[1::-1]) / 2
        middles.append(list(middle(places) * 120 / len(shot) + (80, 60)) if len(places) else None)
    return middles


def middle(points):
    return (np.nanmin(points, axis=0) + np.nanmax(points, axis=0)) / 2


@pytest.mark.filterwarnings("ignore:The coordinates are fractions")
@pytest.mark.parametrize("source", ["video", "mirrored", "feeder", "fractions", "mirrored fractions"])
def test_the_skeleton_lies_on_the_person(starts, kinelex, film, page, tmp_path, source):
    file = video = film(tmp_path / "my videos #1" / "take 1%.MP4", red=WALK)
    (take,) = kx.read(video)
    if source == "feeder":
        kinelex("feed", video, "--to", file := video.with_suffix(".csv"))
    if "fractions" in source:
        kx.write(take.replace(positions=take.positions / [160, 120, 160]), file := video.with_suffix(".csv"))
    result = kinelex("show", file, "-o", tmp_path / "page.html", *["--mirrored"] * ("mirrored" in source))
    assert result.status == 0 and "Shown without" not in result.err
    paused_at(page, tmp_path / "page.html", 1.5)
    spot, bones = spot_and_bones(page)
    assert spot == pytest.approx(WALK[37], abs=1.5)
    assert bones == pytest.approx(middle(take.positions[37, :, :2]), abs=1.5)


def test_the_video_plays_and_can_be_turned_off_or_be_gone(starts, kinelex, film, page, tmp_path):
    video = film(tmp_path / "take.mp4", red=WALK)
    kinelex("show", video, "-o", tmp_path / "page.html")
    paused_at(page, tmp_path / "page.html", 0.5)
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("() => document.querySelector('.slider').value > 0.5")
    assert page.evaluate("document.querySelector('video').played.length")
    page.get_by_label("Video").uncheck()
    assert list(map(bool, spot_and_bones(page))) == [False, True]
    video.unlink()
    page.reload()
    page.get_by_text("take.mp4 is not shown").wait_for()
    assert list(map(bool, spot_and_bones(page))) == [False, True]


def test_joints_in_space_are_not_drawn_over_a_video(kinelex, film, clips, tmp_path):
    film(tmp_path / "take.mp4", 1)
    kx.write(clips.recordings[0], tmp_path / "take.csv")
    result = kinelex("show", tmp_path / "take.csv", "-o", tmp_path / "page.html")
    assert "not in the coordinates of its picture" in result.err
    assert "<video" not in (tmp_path / "page.html").read_text()
