"""Each label's running score, for those who ask."""

import socket

import numpy as np
import pytest
from pythonosc.osc_message import OscMessage
from pythonosc.udp_client import SimpleUDPClient

import kinelex as kx
from kinelex.live.transports.outbox import Outbox


def scores_in(heard):
    return [message for message in heard if message["type"] == "scores"]


def test_scores_are_the_streams_ten_times_a_second_and_end_at_zero(hub, model, visit, frames, spans, truth):
    stream = model.stream()
    expected = {}
    for pose, time in zip(visit.positions, visit.times, strict=True):
        stream.push(pose, time)
        expected[time] = stream.scores
    heard = []
    session = hub.open(heard.append)
    for message in [{"type": "hello", "scores": True}, *frames(visit, person="ann"), {"type": "bye"}]:
        session.receive(message)
    *running, last = scores_in(heard)
    assert np.diff([message["time"] for message in running]) == pytest.approx(0.1)
    assert all(message["scores"] == pytest.approx(expected[message["time"]], abs=1e-4) for message in running)
    assert max(max(message["scores"].values()) for message in running) > 0.5
    assert (last["person"], set(last["scores"].values())) == ("ann", {0}) and spans(heard) == truth


def test_only_websockets_that_ask_get_them(start, hub, client, visit, frames):
    port = start(hub).port
    asking = client(port, "/events?scores")
    quiet = client(port, "/events")
    for path, wanted in [("/?scores=1", True), ("/", False)]:
        tracker = client(port, path)
        tracker.send({"type": "hello"}, *frames(visit))
        assert bool(scores_in(tracker.finish())) == wanted
    assert scores_in(asking.until("event", 6)) and not scores_in(quiet.until("event", 6))


def test_osc_has_a_message_for_each_label(kinelex, model_file, model, visit, tmp_path):
    kx.write(visit.between(0, 0.25), tmp_path / "visit.csv")
    replay = ["serve", model_file, "--replay", tmp_path / "visit.csv", "--port", 0, "--speed", 100, "--osc-scores"]
    assert "--osc-out" in kinelex(*replay).err
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(60)
        assert kinelex(*replay, "--osc-out", f"127.0.0.1:{receiver.getsockname()[1]}").out == ""
        heard = [OscMessage(receiver.recv(999)) for _ in model.labels]
    assert {message.address for message in heard} == {"/kinelex/score"}
    assert [message.params[:2] for message in heard] == [[label, 0] for label in model.labels]
    assert all(0 <= message.params[2] <= 1 for message in heard)


def test_an_osc_sender_that_asks_gets_them_back(start, hub, model, visit):
    overheard = []
    hub.audience.add(overheard.append)
    sender = SimpleUDPClient("127.0.0.1", start(hub).osc_port)
    sender.send_message("/kinelex/hello", '{"scores": true}')
    sender.send_message("/kinelex/frame", [0.0, *visit.positions[0].ravel().tolist(), "ann"])
    answer = OscMessage(sender.receive(60))
    assert (answer.address, answer.params[0], answer.params[3]) == ("/kinelex/score", model.labels[0], "ann")
    assert not overheard


def test_a_slow_reader_loses_scores_and_no_event():
    outbox = Outbox(notify=lambda: None)
    for message in [{"type": "event"}, *[{"type": "scores"}] * 5000, {"type": "event"}]:
        outbox.put(message)
    assert [message["type"] for message in iter(outbox.pop, None)].count("event") == 2
