import json
import threading
from contextlib import ExitStack

import pytest
from websockets.sync.client import connect

import kinelex as kx
from kinelex.live.hub import Hub, warm_up
from kinelex.live.messages import listed
from kinelex.live.server import Server
from kinelex.live.transports.access import Access


@pytest.fixture(scope="session")
def model(model_file):
    model = kx.load_model(model_file)
    warm_up(model)
    return model


@pytest.fixture(scope="session")
def model_file(streams, tmp_path_factory):
    detector = kx.Detector().fit(streams.recordings[:2], streams.annotations[:2])
    kx.save(detector, path := tmp_path_factory.mktemp("live") / "model.klx")
    return path


@pytest.fixture(scope="session")
def visit(streams):
    """A recording that ends with its third action, so that only the end of the input settles the last event."""
    return streams.recordings[0].between(0, streams.annotations[0][2].end)


@pytest.fixture(scope="session")
def frames():
    """A function from a recording to the messages that a tracker would send."""

    def messages(recording, **fields):
        pairs = zip(recording.times.tolist(), recording.positions, strict=True)
        return [{"time": time, "positions": listed(pose), **fields} for time, pose in pairs]

    return messages


@pytest.fixture(scope="session")
def spans():
    """A function from Events, or from messages of any type, to the label and bounds of each event."""

    def of(items):
        events = [vars_of(item) for item in items]
        return [(e["label"], round(e["start"], 3), round(e["end"], 3)) for e in events if e["type"] == "event"]

    def vars_of(item):
        if isinstance(item, kx.Event):
            return {"type": "event", "label": item.label, "start": item.start, "end": item.end}
        return item

    return of


@pytest.fixture(scope="session")
def truth(model, visit, spans):
    events = spans(model.detect(visit))
    assert len(events) == 3
    return events


@pytest.fixture
def hub(model):
    return Hub(model)


@pytest.fixture
def start(monkeypatch):
    """A function that runs a hub on free loopback ports, on a thread, until the test ends."""
    # On a busy machine, a pause in the test must not pass for somebody leaving.
    monkeypatch.setattr("kinelex.live.session.SILENT_TICKS", 10**6)
    monkeypatch.setattr("kinelex.live.session.PATIENT_TICKS", 10**7)
    monkeypatch.setattr("kinelex.live.studio.stage._GONE", 10**6)
    with ExitStack() as stack:

        def started(hub, routes=(), **access):
            server = Server(hub, Access(**access), port=0, osc_in=0)
            server.add_routes(routes)
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            return server

        yield started


class Client:
    def __init__(self, socket):
        self.socket = socket

    def send(self, *messages):
        for message in messages:
            self.socket.send(message if isinstance(message, str | bytes) else json.dumps(message))

    def receive(self):
        return json.loads(self.socket.recv(timeout=120))

    def until(self, kind, count=1):
        """Everything up to and including the `count`th message of this type."""
        heard = []
        while sum(message["type"] == kind for message in heard) < count:
            heard.append(self.receive())
        return heard

    def finish(self):
        self.send({"type": "bye"})
        return self.until("bye")


@pytest.fixture
def client(start):
    """A function that opens a WebSocket to a port on loopback."""
    with ExitStack() as stack:

        def opened(port, path="/", **options):
            address = f"ws://127.0.0.1:{port}{path}"
            options = {"max_queue": None, "open_timeout": 120, "close_timeout": 1} | options
            return Client(stack.enter_context(connect(address, proxy=None, **options)))

        yield opened
