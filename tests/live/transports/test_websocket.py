import json
import socket
import subprocess
import sys
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosedError, ConnectionClosedOK, InvalidStatus

from kinelex.live import hub as hubs
from kinelex.live.messages import MAX_MESSAGE_BYTES
from kinelex.live.transports import outbox as outboxes
from kinelex.live.transports import token_bucket, websocket


@pytest.fixture
def port(start, hub):
    return start(hub).port


def test_events_go_to_their_own_client_and_to_listeners(port, client, visit, frames, spans, truth):
    listener, bystander, tracker = client(port, "/events"), client(port), client(port)
    tracker.send(*frames(visit))
    assert spans(tracker.finish()) == spans(listener.until("event", 3)) == truth
    assert bystander.finish() == [{"type": "bye", "frames": 0, "dropped": 0}]


def test_listeners_get_the_last_event_of_a_tracker_that_hangs_up(port, client, hub, visit, frames, spans, truth):
    listener, tracker = client(port, "/events"), client(port)
    tracker.send(*frames(visit))
    tracker.socket.close()
    assert spans(listener.until("event", 3)) == truth
    assert not hub.sessions


def test_malformed_and_oversized_clients_disturb_no_other(port, client, visit, frames, spans, truth):
    good, malformed, oversized = client(port), client(port), client(port)
    good.send(*frames(visit)[:100])
    for message in ("{", b"\xff", "", "[]", {"type": "what"}, {"time": "now"}, {"time": 1, "positions": [[1], 2]}):
        malformed.send(message)
        assert malformed.receive()["type"] == "error"
    with pytest.raises(ConnectionClosedError):
        oversized.send(" " * (MAX_MESSAGE_BYTES + 1))
        oversized.receive()
    assert oversized.socket.close_code == 1009
    good.send(*frames(visit)[100:])
    malformed.send(*frames(visit))
    assert spans(good.finish()) == spans(malformed.finish()) == truth


def test_a_flood_is_told_and_waits_while_others_go_on(port, client, visit, frames, spans, truth, monkeypatch):
    good = client(port)
    good.send("{")
    good.receive()  # it has its allowance now, and the next client a far smaller one
    monkeypatch.setattr(websocket, "TokenBucket", lambda: token_bucket.TokenBucket(burst=20, rate=1))
    flooder = client(port)
    flooder.send(*[{"type": "hello"}] * 500, {"type": "bye"})
    assert "Too many messages" in flooder.receive()["message"]
    good.send(*frames(visit))
    heard = good.until("event", 2)
    with pytest.raises(TimeoutError):
        flooder.socket.recv(timeout=0)
    assert spans(heard + good.finish()) == truth
    assert flooder.receive()["type"] == "bye"  # alone again, it is served at full speed


def test_a_message_may_come_in_fragments_but_no_larger(port, client, visit, frames, spans, truth):
    tracker, oversized = client(port), client(port)
    for text in map(json.dumps, frames(visit)):
        tracker.socket.send([text[:9], text[9:]])
    assert tracker.socket.ping().wait(60)
    assert spans(tracker.finish()) == truth
    with pytest.raises(ConnectionClosedOK):
        tracker.receive()
    with pytest.raises(ConnectionClosedError, match="1009"):
        oversized.socket.send([" " * MAX_MESSAGE_BYTES, " "])
        oversized.receive()


def test_another_path_is_refused(port, client):
    with pytest.raises(InvalidStatus, match="403"):
        client(port, "/event")


def test_a_server_that_stops_says_so(start, hub, client):
    server = start(hub)
    tracker = client(server.port)
    server.stop()
    with pytest.raises(ConnectionClosedError, match="1012"):
        tracker.receive()


def test_every_listener_gets_the_last_event_when_the_server_stops(start, hub, client, visit, frames, spans, truth):
    server = start(hub)
    listeners = [client(server.port, "/events") for _ in range(10)]
    tracker = client(server.port)
    tracker.send(*frames(visit), "not JSON")
    tracker.until("error")  # so every frame has been taken
    server.stop()
    assert [spans(listener.until("event", 3)) for listener in listeners] == [truth] * 10


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on open files")
def test_clients_may_outnumber_the_files_that_a_process_starts_with(model_file, client):
    command = ["sh", "-c", 'ulimit -Sn 32; exec "$@"', "sh", sys.executable, "-m", "kinelex", "serve", model_file]
    with subprocess.Popen([*command, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(next(line for line in server.stderr if "Listening" in line).split(":")[2].split()[0])
            trackers = [client(port) for _ in range(40)]
            assert [tracker.finish()[0]["type"] for tracker in trackers] == ["bye"] * 40
        finally:
            server.kill()


def test_a_client_past_the_limit_is_told(port, client, monkeypatch):
    monkeypatch.setattr(hubs, "MAX_CLIENTS", 1)
    client(port)
    assert "its limit" in client(port).receive()["message"]


def test_an_outbox_keeps_only_the_latest_and_says_so():
    outbox = outboxes.Outbox(notify=lambda: None)
    for number in range(outboxes.MAX_WAITING + 500):
        outbox.put({"number": number})
    first, *rest = iter(outbox.pop, None)
    assert "Dropped 500 messages" in first["message"]
    assert [message["number"] for message in rest] == list(range(500, outboxes.MAX_WAITING + 500))


def test_a_reader_that_stalls_holds_up_nobody_and_is_not_queued_for(port, client, visit, frames, monkeypatch):
    monkeypatch.setattr(outboxes, "MAX_WAITING", 10)
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", port))
    stalled, tracker = client(port, "/events", sock=narrow, max_queue=1, ping_interval=None), client(port)
    name, action = "\N{GRINNING FACE}" * 100, visit.between(0.8, 4.5)  # long on the wire, to fill the buffers sooner
    for _ in range(150):
        tracker.send(*frames(action, person=name)[::5], {"type": "hello"})
    assert sum(message["type"] == "event" for message in tracker.finish()) == 150
    pong = stalled.socket.ping()
    assert client(port).finish()  # by now the server has read that ping
    assert "did not read in time" in stalled.until("error")[-1]["message"]
    for _ in range(300):
        if not pong.is_set():
            with suppress(TimeoutError):
                stalled.socket.recv(timeout=0.1)
    assert pong.is_set()
