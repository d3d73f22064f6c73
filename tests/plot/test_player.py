"""The page of `show`, in a browser."""

import numpy as np
import pytest

import kinelex as kx
from kinelex.plot.style import colour

STICK = kx.Skeleton(["foot", "head"], [("foot", "head")])
HOUR = kx.Recording(np.tile([[0.0, 0.0, 0.0], [1.0, 2.0, 1.0]], (36_000, 1, 1)), STICK, fps=10)
EVENTS = [kx.Event("sit", 100, 110), kx.Event("walk", 1800, 2400, score=0.8), kx.Event("sit", 3500, 3510)]
PIXEL = """(canvas, [x, y]) => [...canvas.getContext("2d").getImageData(x * canvas.width, y, 1, 1).data]"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("player") / "hour.html"
    kx.plot.show(HOUR, path, {"detected": EVENTS})
    return path.as_uri()


@pytest.fixture
def player(page, address):
    """Paused, on a phone."""
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(reduced_motion="reduce")
    page.goto(address)
    return page


def seconds(page):
    return float(page.inner_text(".clock").removesuffix(" s"))


def test_the_slider_is_as_wide_as_a_phone_and_lies_over_all_of_the_recording(player):
    assert player.evaluate("document.documentElement.scrollWidth") == 390
    box = player.locator(".slider").bounding_box()
    assert box["width"] > 330
    assert player.eval_on_selector(".overview", PIXEL, [2100 / 3600, 10]) == [232, 131, 58, 255]
    player.mouse.click(box["x"] + box["width"] * 2100 / 3600, box["y"] + 10)
    assert seconds(player) == pytest.approx(2100, abs=15)
    assert player.inner_text(".now") == "detected: walk, score 0.80"


def test_a_drag_past_the_end_of_the_strip_goes_on_at_the_same_rate(player):
    box = player.locator(".strip").bounding_box()
    right = box["x"] + box["width"]
    player.mouse.move(right - 20, box["y"] + 10)
    player.mouse.down()
    times = [seconds(player)]
    for x in (right - 10, right, right + 10, right + 20):
        player.mouse.move(x, box["y"] + 10, steps=10)
        times.append(seconds(player))
    assert times[2] == pytest.approx(30, abs=0.2)
    assert np.diff(times) == pytest.approx([times[1] - times[0]] * 4, abs=0.02)


def test_buttons_and_keys_go_from_event_to_event(player):
    times = []
    for name in ("Next event", "Next event", "Previous event"):
        player.get_by_role("button", name=name).click()
        times.append(seconds(player))
    for key in ("p", "End", "p", "n", "Home", "Shift+ArrowRight", "Control+ArrowRight"):
        player.keyboard.press(key)
        times.append(seconds(player))
    assert times == [100, 1800, 100, 100, 3600, 3500, 3500, 0, 0.1, 0.1]


def test_previous_leaves_an_event_that_has_just_begun_to_play(player):
    for key in ("n", "n", "Space", "p", "Space"):
        player.keyboard.press(key)
    assert 100 <= seconds(player) < 1800


def test_the_page_and_its_lettering_follow_dark_mode(player):
    darkest = """() => {
      const pixels = document.querySelector(".strip").getContext("2d").getImageData(0, 0, 60, 28).data;
      return Math.min(...pixels.filter((_, at) => at % 4 === 0 && pixels[at + 3] > 150));
    }"""
    assert player.evaluate(darkest) < 60
    player.emulate_media(color_scheme="dark")
    player.wait_for_function(f"() => ({darkest})() > 200")
    assert player.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 22, 28)"


def test_every_label_has_a_colour_of_its_own(player):
    painted = """() => Array.from({ length: 120 }, (_, index) => {
      const context = document.createElement("canvas").getContext("2d");
      context.fillStyle = Kinelex.colour(index);
      return context.fillStyle;
    })"""
    assert len(set(player.evaluate(painted))) == 120
    assert player.evaluate(painted) == list(map(colour, range(120)))


def test_a_body_without_bones_is_drawn_as_one_shape(player):
    opacity_within = """bones => {
      const canvas = document.querySelector(".stage");
      const pose = [[0, 0], [2, 0], [2, 2], [0, 2], null];
      const view = new Kinelex.SkeletonView(canvas);
      view.include(pose);
      view.draw([{ pose, bones }]);
      return canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data[3];
    }"""
    assert player.evaluate(opacity_within, []) == pytest.approx(0.2 * 255, abs=1)
    assert player.evaluate(opacity_within, [[0, 1]]) == 0


def test_a_view_from_above_is_drawn_live_as_a_picture_is(player):
    upright = "up => new Kinelex.SkeletonView(null, { up }).upright([1, 2]).slice(0, 2)"
    assert player.evaluate(upright, None) == player.evaluate(upright, "-y") == [1, -2]
