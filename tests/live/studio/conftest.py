import threading

import httpx
import pytest

from kinelex.camera import TrackerFiles
from kinelex.datasets import simulated
from kinelex.live.hub import Hub
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.routes import routes
from kinelex.live.studio.studio import Studio


@pytest.fixture(scope="session")
def takes():
    """Three waves in one recording, and three squats in another."""
    return simulated.takes(["wave", "squat"], subjects=1, repetitions=3, pause=0.7, fps=15)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "project")


@pytest.fixture
def filled(folder, takes):
    for take, events in zip(takes.recordings, takes.annotations, strict=True):
        folder.add(folder.new_name(), take, events)
    return folder


@pytest.fixture
def open_studio(start, folder):
    def opened(trackers=None, **access):
        hub = Hub(None)
        return start(hub, routes(Studio(folder, hub), trackers or TrackerFiles(folder.root)), **access)

    return opened


class Remote:
    """The studio as its page uses it, without the browser."""

    def __init__(self, port, client):
        self.port = port
        self._view = client(port, "/view")
        self._state = {}

    def get(self, path, **query):
        return httpx.get(f"http://127.0.0.1:{self.port}/{path}", params=query, trust_env=False, timeout=120)

    def post(self, command, **values):
        return httpx.post(f"http://127.0.0.1:{self.port}/api/{command}", json=values, trust_env=False, timeout=120)

    def wait(self, kind, condition):
        """The first view, or whole state, from now on that meets a condition."""
        latest = self._state if kind == "state" else None
        while not (latest and condition(latest)):
            message = self._view.receive()
            if message["type"] == "state":
                self._state |= message
            if kind == message["type"] == "view":
                latest = message
        return dict(latest)

    def begin(self, label, **values):
        assert self.post("record", label=label, countdown=0, seconds=600, **values).is_success
        self.wait("view", lambda view: view.get("take", {}).get("label", "") == label and view["take"]["elapsed"] > 0)

    def train(self):
        self.post("train")
        state = self.wait("state", lambda state: state["report"] or state["notices"])
        assert state["report"], state["notices"]
        return state


@pytest.fixture
def remote(client):
    """A function from a studio's port to a `Remote`."""
    return lambda port: Remote(port, client)


class Tracker:
    """Keeps repeating its latest pose, as a camera would, and plays recordings in between as fast as it can."""

    def __init__(self, client, frames):
        self._client, self._frames = client, frames
        self._time, self._latest = 0.0, None
        self._turn, self.done = threading.Lock(), threading.Event()
        client.send({"type": "hello", "skeleton": "kinect-v1"})

    def play(self, recording):
        with self._turn:
            for frame in self._frames(recording):
                self._send(frame)
            self._client.send({"type": "its refusal shows that the frames before it have arrived"})
            self._client.until("error")

    def keep_sending(self):
        while not self.done.wait(0.3):
            with self._turn:
                if self._latest:
                    self._send(self._latest)

    def _send(self, frame):
        self._time += 1 / 15
        self._latest = frame if any(frame["positions"]) else self._latest
        self._client.send(frame | {"time": self._time})


@pytest.fixture
def track(client, frames, takes):
    """A function that connects a tracker, with somebody in view, to a port and path."""
    running = []

    def tracking(*address):
        tracker = Tracker(client(*address), frames)
        tracker.play(takes.recordings[0].between(0, 0.5))
        running.append((tracker, thread := threading.Thread(target=tracker.keep_sending)))
        thread.start()
        return tracker

    yield tracking
    for tracker, thread in running:
        tracker.done.set()
        thread.join()
