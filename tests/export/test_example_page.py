"""The example page's choices and messages. tests/live/studio/test_camera_page.py runs it with MediaPipe itself."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

import kinelex as kx
from kinelex.camera.tracker_files import CDN
from kinelex.core.group import Group

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")
expect.set_options(timeout=30_000)

HAND = kx.Skeleton.named("mediapipe-hand")
MARKUP = "<img src=x onerror=alert(1)>"
# In the place of MediaPipe's Hands. It gives each of `results` in turn, on a clock to match.
HANDS = """globalThis.Hands = class {
    setOptions() {}
    initialize() {}
    close() {}
    onResults(tell) { this.tell = tell; }
    send() {
        ticks++;
        this.tell(results.shift() ?? {});
    }
};
let ticks = 0;
performance.now = () => (1000 * ticks) / 15;
HTMLVideoElement.prototype.requestVideoFrameCallback = (then) => setTimeout(then);"""
CAMERA = """() => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 200, height: 200 });
    setInterval(() => canvas.getContext("2d").fillRect(0, 0, 1, 1), 30);
    navigator.mediaDevices.getUserMedia = async () => canvas.captureStream();
}"""


@pytest.fixture
def visit(page, site, export):
    """A function that opens the page of a model's export, with a blank camera and `HANDS`."""

    def opened(model):
        page.route(f"{CDN}/**", lambda route: route.abort())
        page.route(f"{CDN}/hands@*/hands.js", lambda route: route.fulfill(body=HANDS, content_type="text/javascript"))
        page.goto(f"{site}/{export(model).name}/")
        page.evaluate(CAMERA)

    return opened


def taught(hand, skeleton):
    """A detector of one hand or two, with markup in its labels, and a short take. A right hand stays still."""
    model, take = hand
    events = [kx.Event(MARKUP + each.label, each.start, each.end) for each in model.detect(take)]
    left = take.positions
    right = np.broadcast_to(left[take.seen.all(axis=1)][0] + 0.3, left.shape)
    take = take.replace(positions=np.hstack([left, right])[:, : len(skeleton)], skeleton=skeleton)
    return kx.Detector(mirror=False).fit([take], [events]), take.between(0, 16)


def as_results(pose):
    hands = {"Right": pose[:21], "Left": pose[21:]}  # MediaPipe expects a mirror image
    seen = {side: points.tolist() for side, points in hands.items() if len(points) and np.isfinite(points).all()}
    return {
        "multiHandLandmarks": [[{"x": x, "y": y, "z": 0} for x, y in points] for points in seen.values()],
        "multiHandedness": [{"label": side, "score": 1} for side in seen],
    }


@pytest.mark.parametrize(
    "skeleton",
    [HAND, Group(HAND, 2, sided=True), kx.Skeleton.named("mediapipe-two-hands")],
    ids=["each hand", "a group", "two hands as one"],
)
def test_hands_are_counted_as_in_python_and_labels_stay_text(page, visit, hand, skeleton):
    detector, take = taught(hand, skeleton)
    labels = [event.label for event in detector.detect(take)]
    visit(detector)
    page.evaluate(f"globalThis.results = {json.dumps([*map(as_results, take.positions)])}; 0")
    page.click("#start")
    page.wait_for_function("() => results.length === 0", polling=100)
    page.click("#stop")
    expect(page.locator("#events bdi")).to_have_text(labels[::-1])
    assert sum(map(int, page.locator("#counts output").all_inner_texts())) == len(labels) > 2
    expect(page.locator("img")).to_have_count(0)


def test_a_tracker_that_cannot_be_fetched_is_named_and_can_be_tried_again(page, visit, model):
    visit(model)
    expect(page.locator("#status")).to_contain_text("mediapipe-pose. The model learnt from another skeleton")
    page.click("#start")
    expect(page.locator("#status")).to_contain_text(f"could not be loaded from {CDN}/pose@")
    expect(page.locator("#start")).to_be_visible()
    assert page.locator("#picture").evaluate("video => video.srcObject") is None


def test_a_model_that_no_camera_suits_says_what_it_needs(page, visit, hand):
    detector, _ = taught(hand, kx.Skeleton([f"marker{number}" for number in range(21)]))
    visit(detector)
    expect(page.locator("#status")).to_contain_text("needs another tracker")
    expect(page.locator("#status")).to_contain_text("marker0, marker1")
    expect(page.locator("#start")).to_be_hidden()
