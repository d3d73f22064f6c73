"""The camera in the studio's page and in an export's, with MediaPipe itself, on the sample video."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import av
import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

import kinelex as kx
from kinelex.camera import TrackerFiles
from kinelex.camera.tracker_files import CDN, release_of

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")
expect.set_options(timeout=30_000)

PATIENCE = 180_000  # ms, for starting a tracker or for training on a busy machine
RATE = 10
SIZE = {"width": 360, "height": 640}
# The sample's frames for standing still, and for leaning over on one leg and back.
REST = [0] * 8
LEAN = [8, 16, 24, 32, 40, 44, 40, 32, 24, 16, 8]
FILM = REST + (LEAN + REST) * 3
# A camera that shows each picture of `film` until it has been tracked, with a clock to match, however slow that is.
STEPPED_CAMERA = """({ stills, rate, size }) => {
    const canvas = Object.assign(document.createElement("canvas"), size);
    const decoded = (text) => createImageBitmap(new Blob([Uint8Array.from(atob(text), (each) => each.charCodeAt(0))]));
    let [shown, ticks, calls, pictures] = [0, 0, 0, {}];
    window.film = [];
    performance.now = () => (1000 * ticks) / rate + ++calls / 1e6;
    navigator.mediaDevices.getUserMedia = async () => {
        for (const [number, text] of Object.entries(stills)) pictures[number] = await decoded(text);
        setInterval(() => canvas.getContext("2d").drawImage(pictures[shown], 0, 0), 30);
        return canvas.captureStream();
    };
    const video = document.getElementById("picture");
    const next = video.requestVideoFrameCallback.bind(video);
    video.requestVideoFrameCallback = (then) => {
        shown = film.shift() ?? 0;
        ticks++;
        canvas.getContext("2d").drawImage(pictures[shown], 0, 0);
        next(() => next(then));
    };
}"""
IS_DRAWN_ON = "canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"


@pytest.fixture(scope="module")
def trackers():
    if not (folder := os.environ.get("KINELEX_TRACKER_FILES")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs MediaPipe's packages in $KINELEX_TRACKER_FILES")
    return TrackerFiles(Path(folder))


@pytest.fixture(scope="module")
def stills(samples):
    """The frames of the sample that the film shows, by number."""
    with av.open(samples / "video" / "balancing.mp4") as video:
        return {number: frame.to_image() for number, frame in enumerate(video.decode(video=0)) if number in FILM}


@pytest.fixture(scope="module")
def small(stills):
    return {number: image.resize(tuple(SIZE.values())) for number, image in stills.items()}


@pytest.fixture(scope="module")
def browser_flags(stills, tmp_path_factory):
    """A webcam that shows the man from close enough for his hands to be found."""
    still = encode(
        tmp_path_factory.mktemp("camera") / "still.y4m", [stills[0].crop((160, 300, 800, 1020))] * 2, "wrapped_avframe"
    )
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    return [*flags, f"--use-file-for-fake-video-capture={still}"]


def encode(path, images, codec):
    with av.open(path, "w") as video:
        stream = video.add_stream(codec, rate=RATE, pix_fmt="yuv420p", width=images[0].width, height=images[0].height)
        for image in images:
            video.mux(stream.encode(av.VideoFrame.from_image(image)))
        video.mux(stream.encode())
    return path


def as_png(image):
    image.save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode()


def use_stepped_camera(page, stills):
    pictures = {number: as_png(image) for number, image in stills.items()}
    page.evaluate(STEPPED_CAMERA, {"stills": pictures, "rate": RATE, "size": SIZE})


def record_the_film(page):
    """Start the studio's camera, a take, and the film."""
    page.fill("#label", "lean")
    page.fill("#countdown", "0")
    page.fill("#length", "600")
    page.click("#start-camera")
    page.click("#record", timeout=PATIENCE)
    expect(page.locator("#recording-text")).to_contain_text("lean")
    page.evaluate("frames => film.push(...frames)", FILM)


def wait_for_the_film_to_end(page):
    page.wait_for_function("() => film.length === 0", polling=200, timeout=PATIENCE)


def sent_by(page):
    """A list that gets each message that the page sends over a WebSocket."""
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda text: sent.append(json.loads(text))))
    return sent


@pytest.mark.parametrize(("target", "skeleton"), [("Hands", "mediapipe-hand"), ("Both", "mediapipe-holistic")])
def test_one_button_starts_the_camera_and_only_joints_leave_the_page(page, open_studio, trackers, target, skeleton):
    server = open_studio(trackers)
    sent = sent_by(page)
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(server.address("http"))
    page.get_by_label(target, exact=True).check()
    page.click("#start-camera")
    expect(page.locator("#source")).to_have_text("Camera", timeout=PATIENCE)
    page.click("#stop-camera")
    expect(page.locator("#source")).not_to_have_text("Camera")
    assert page.locator("#picture").evaluate("video => video.srcObject") is None
    expect(page.locator("#notices li")).to_have_count(0)

    assert all(each.url.startswith(server.address("http")) and len(each.post_data or "") < 9 for each in requests)
    hello, *frames = sent
    assert hello["skeleton"] == skeleton and all(set(frame) <= {"time", "positions", "person"} for frame in frames)
    if target == "Hands":
        seen = {frame["person"]: frame["positions"][0] for frame in frames if frame["positions"][0]}
    else:
        seen = {side: joint for side, at in [("left", 33), ("right", 54)] if (joint := frames[-1]["positions"][at])}
    assert seen["right"][:2] == pytest.approx([99, 286], abs=20)  # his right wrist, from the bottom left


def test_the_studio_says_what_it_downloads_and_serves_it(open_studio, remote, trackers, site, tmp_path, monkeypatch):
    monkeypatch.setenv("KINELEX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    script = trackers.checked("pose", "pose.js")
    (tmp_path / "pose@0.5.1675469404").symlink_to(script.parent.resolve())
    studio = remote(open_studio(TrackerFiles(cdn=site)).port)
    assert round(studio.get("trackers/pose").json()["lacking"] / 1e6) == 16
    answer = httpx.post(f"http://127.0.0.1:{studio.port}/trackers/pose", trust_env=False, timeout=120)
    assert answer.json() == {"lacking": 0} and studio.get("trackers/pose/pose.js").content == script.read_bytes()


def test_a_camera_that_is_refused_says_what_to_do(page, open_studio):
    page.goto(open_studio().address("http"))
    page.evaluate(
        "navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', 'NotAllowedError')); 0"
    )
    page.click("#start-camera")
    expect(page.locator("#notices")).to_contain_text("not allowed to use the camera")
    expect(page.locator("#start-camera")).to_be_visible()


def test_the_camera_is_released_if_the_trackers_files_are_lacking(page, open_studio):
    page.goto(open_studio().address("http"))
    page.click("#start-camera")
    expect(page.locator("#notices")).to_contain_text("is not @mediapipe/pose@")
    assert page.locator("#picture").evaluate("video => video.srcObject") is None


def test_models_pass_between_the_page_and_videos(page, folder, open_studio, trackers, small, real_tracker, tmp_path):
    video = encode(tmp_path / "film.mp4", [small[number] for number in FILM], "libx264")
    (track,) = kx.read(video)
    starts = len(REST) + len(LEAN + REST) * np.arange(3)
    leans = [kx.Event("lean", (start - 1) / RATE, (start + len(LEAN) + 1) / RATE) for start in starts]
    kx.save(kx.Detector().fit([track], [[*leans, kx.Event("background", *track.span)]]), folder.path("model.klx"))

    page.goto(open_studio(trackers).address("http"))
    use_stepped_camera(page, small)
    record_the_film(page)
    expect(page.locator("#events .name")).to_have_text(["lean"] * 3, timeout=PATIENCE)  # by the video's model
    page.click("#stop")
    expect(page.locator(".segment")).to_have_text(["lean"] * 3)
    page.click("#stop-camera")  # while the take is under review

    # The same joints are in the same places, in all three axes: the video's y and z are the page's, turned over.
    take = folder.open("takes/take-001.csv").recording
    standing = np.nanmedian(track.positions[:5], axis=0) * [1, -1, -1] + [0, SIZE["height"], 0]
    apart = np.abs(take.positions[0] - standing) / np.ptp(standing[:, 1])
    assert np.nanmedian(apart[:, :2]) < 0.02 and np.nanmedian(apart[:, 2]) < 0.15

    page.click("#train")
    expect(page.locator("#model")).to_contain_text("Saved as model-2.klx", timeout=PATIENCE)
    model = folder.path("model-2.klx")
    found = kx.load_model(model).detect(track)
    assert [event.start for event in found] == pytest.approx([event.start for event in leans], abs=0.5)
    command = [sys.executable, "-m", "kinelex"]
    frames = subprocess.check_output([*command, "feed", video, "--to", "-"])
    answers = map(json.loads, subprocess.check_output([*command, "serve", model, "--stdin"], input=frames).splitlines())
    assert [answer["label"] for answer in answers if answer["type"] == "event"] == ["lean"] * 3


def test_an_exports_page_counts_what_the_studio_was_shown(page, open_studio, trackers, small, compiled, site, tmp_path):
    page.goto(open_studio(trackers).address("http"))
    use_stepped_camera(page, small)
    record_the_film(page)
    wait_for_the_film_to_end(page)
    page.click("#stop")
    page.click("#stop-camera")
    page.click("#train")
    with page.expect_download(timeout=PATIENCE) as download:
        page.click("#export", timeout=PATIENCE)
    shutil.unpack_archive(download.value.path(), tmp_path / "web", "zip")

    package = f"{CDN}/{release_of('pose')}/"
    page.route(f"{package}*", lambda route: route.fulfill(path=trackers.checked("pose", Path(route.request.url).name)))
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(f"{site}/web/")
    use_stepped_camera(page, small)
    page.click("#start")
    expect(page.locator("#status")).to_have_text("Watching.", timeout=PATIENCE)
    page.evaluate("frames => film.push(...frames)", FILM)
    wait_for_the_film_to_end(page)
    assert page.locator("#skeleton").evaluate(IS_DRAWN_ON)
    page.click("#stop")
    expect(page.locator("#status")).to_have_text("Stopped.")
    expect(page.locator("#counts li")).to_have_text(["lean3"])
    expect(page.locator("#events bdi")).to_have_text(["lean"] * 3)
    assert page.locator("#picture").evaluate("video => video.srcObject") is None
    assert all(each.url.startswith((site, package)) and each.method == "GET" for each in requests)
