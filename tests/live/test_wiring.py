"""The web page of docs/wiring.md, as it stands there."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

SCRIPT = re.search(r"```js\n(.*?)```", (Path(__file__).parents[2] / "docs" / "wiring.md").read_text(), re.DOTALL)[1]
AROUND = """
const video = { videoWidth: 640, videoHeight: 480 };
const counts = [];
const meters = [];
const showCount = (...told) => counts.push(told);
const showMeters = (scores) => meters.push(scores);
"""


def test_a_page_sends_landmarks_and_hears_counts_and_scores(page, start, hub, model, visit, truth, tmp_path):
    fractions = (visit.positions * [200, -200, -200] + [320, 300, 0]) / [640, 480, 640]
    poses = [[dict(zip("xyz", point, strict=True), visibility=0.9) for point in pose] for pose in fractions.tolist()]
    scenes = [[pose] for pose in poses] + [[]] * 90 + [[None]]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        origin = f"http://127.0.0.1:{site.server_port}"
        script = SCRIPT.replace("8765", str(start(hub, origins=(origin,)).port)).replace("mediapipe-pose", "kinect-v1")
        (tmp_path / "index.html").write_text(f"<script>{AROUND}{script}</script>")
        threading.Thread(target=site.serve_forever).start()
        try:
            page.goto(origin)
        finally:
            site.shutdown()
    page.wait_for_function("() => server.readyState === WebSocket.OPEN")
    page.evaluate("(scenes) => scenes.forEach((bodies, frame) => send(bodies, (1000 * frame) / 30))", scenes)
    page.wait_for_function("() => counts.length === 3")
    assert [label for label, _ in page.evaluate("counts")] == [label for label, _, _ in truth]
    assert np.isin(model.labels, list(page.evaluate("meters[0]"))).all() and hub.complaint is None
