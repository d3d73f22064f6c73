import json
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder, build_msg

import kinelex as kx
from kinelex.live import messages
from kinelex.live.transports import osc, token_bucket

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")


@pytest.fixture
def udp():
    """A function that gives a socket on loopback, aimed at a port if there is one."""
    with ExitStack() as stack:

        def opened(port=None):
            end = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            end.bind(("127.0.0.1", 0))
            end.settimeout(120)
            if port:
                end.connect(("127.0.0.1", port))
            return end

        yield opened


def packet(name, *arguments):
    return build_msg(f"/kinelex/{name}", list(arguments)).dgram


def answer(end):
    message = OscMessage(end.recv(2**16))
    return message.address.removeprefix("/kinelex/"), *message.params


def play(end, recording, *person):
    for number, (time, pose) in enumerate(zip(recording.times.tolist(), recording.positions, strict=True), start=1):
        end.send(packet("frame", time, *pose.ravel().tolist(), *person))
        if number % 50 == 0:  # waiting for an answer keeps the socket's buffer from overflowing
            end.send(packet("wait"))
            assert answer(end)[0] == "error"
    end.send(packet("bye"))
    return answer(end)


def test_frames_in_and_events_out_over_osc_and_websocket(start, hub, client, udp, visit, spans, truth):
    receiver = udp()
    hub.listeners.add(output := osc.OscOutput(f"127.0.0.1:{receiver.getsockname()[1]}"))
    server = start(hub)
    page = client(server.port)
    assert play(udp(server.osc_port), visit, "guest") == ("bye", len(visit), 0)
    heard = []
    while sum(message[0] == "event" for message in heard) < 3:
        heard.append(answer(receiver))
    output.close()
    assert heard[0][0] == "start"
    fields = ("type", "label", "start", "end", "score", "person")
    assert spans(dict(zip(fields, message, strict=True)) for message in heard) == truth
    assert {message[-1] for message in heard} == {"guest"}
    assert spans(page.until("event", 3)) == truth


@pytest.mark.parametrize(("extent", "sent"), [(0.5, 0.5), (None, np.nan)])
def test_an_event_keeps_its_arguments_and_its_count_follows(udp, extent, sent):
    receiver = udp()
    output = osc.OscOutput(f"127.0.0.1:{receiver.getsockname()[1]}")
    output(messages.event(kx.Event("squat", 1.0, 2.5, 0.75, extent=extent), "guest", 3))
    output.close()
    assert answer(receiver) == ("event", "squat", 1.0, 2.5, 0.75, "guest")
    assert answer(receiver) == ("count", "squat", 2.5, 3, pytest.approx(sent, nan_ok=True), "guest")


def test_without_an_osc_output_the_command_prints_the_events(model_file, udp, visit, spans, truth):
    command = [sys.executable, "-m", "kinelex", "serve", model_file, "--port", "0", "--osc-in", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            play(udp(int(next(filter(None, (re.search(r"port (\d+)", line) for line in server.stderr)))[1])), visit)
            events = filter(lambda message: message["type"] == "event", map(json.loads, server.stdout))
            assert spans(islice(events, 3)) == truth
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("arguments", "positions", "person"),
    [
        ([1.0, 2.0, 3.0, 4.0], [[1, 2], [3, 4]], None),
        ([1, 2, 3, 4, 5, 2**40, 7], [[1, 2, 3], [4, 5, 2**40]], 7),
        ([1.0, 2.0, None, None, "a"], [[1, 2], [None, None]], "a"),
        ([[1.0, 2.0, 3.0, 4.0], "a"], [[1, 2], [3, 4]], "a"),
    ],
)
def test_the_forms_of_a_frame(arguments, positions, person):
    frame = osc.decode(packet("frame", 0.5, *arguments), 2)
    assert frame == {"time": 0.5, "positions": list(map(tuple, positions)), "person": person}


NUMBERS = st.one_of(
    st.tuples(st.floats(width=32, allow_nan=False), st.sampled_from("fd")),
    st.tuples(st.integers(-(2**31), 2**31 - 1), st.sampled_from("ih")),
    st.just((None, "N")),
)


@given(st.lists(NUMBERS, min_size=4, max_size=4), st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=9))
def test_frames_are_read_as_python_osc_reads_them(numbers, person):
    builder = OscMessageBuilder("/kinelex/frame")
    for value, tag in [(0.5, "d"), *numbers, (person, "s")]:
        builder.add_arg(value, tag)
    frame = osc.decode(builder.build().dgram, 2)
    first, second = frame["positions"]
    assert [frame["time"], *first, *second, frame["person"]] == builder.build().params


@pytest.mark.parametrize("arguments", [[1.0, True, 2.0, 3.0, 4.0], [1.0, 2.0, 3.0, b"blob"], [[1.0, 2.0], [3.0, 4.0]]])
def test_other_types_are_refused_and_not_skipped(arguments):
    with pytest.raises(kx.KinelexError, match="not an OSC message"):
        osc.decode(packet("frame", 0.5, *arguments), 2)


def test_times_too_large_for_a_float_are_sent_as_doubles():
    event = {"type": "event", "label": "wave", "start": 1.7e9 + 0.25, "end": 1.7e9 + 1, "score": 0.5, "person": None}
    assert OscMessage(osc.encode(event)).params == ["wave", 1.7e9 + 0.25, 1.7e9 + 1, 0.5]
    assert b",sfff\0" in osc.encode(event | {"start": 1.0, "end": 2.0})


def test_a_unix_time_in_32_bits_is_refused_with_its_remedy():
    with pytest.raises(kx.KinelexError, match="as a double"):
        osc.decode(packet("frame", 1.7e9, 1.0, 2.0), 1)


def bundle(*contents):
    builder = OscBundleBuilder(IMMEDIATELY)
    for content in contents:
        builder.add_content(content)
    return builder.build()


def test_nested_bundles_are_read_in_order():
    a, b, c = (build_msg("/kinelex/frame", [float(time), "x" * time]) for time in range(3))
    assert list(osc.unbundled(bundle(a, bundle(bundle(), b), c).dgram)) == [a.dgram, b.dgram, c.dgram]


@given(st.integers(0, 70), st.binary(max_size=4) | st.just((-4).to_bytes(4, signed=True)), st.integers(0, 80))
def test_a_damaged_packet_only_ever_raises_kinelex_error(place, junk, length):
    whole = bundle(build_msg("/kinelex/frame", [0.5, 1.0, 2.0, "a"]), build_msg("/kinelex/hello", "{}")).dgram
    for start in (place, 16):
        for part in osc.unbundled((whole[:start] + junk + whole[start + len(junk) :])[: length + 16]):
            try:
                assert isinstance(osc.decode(part, 1), dict)
            except kx.KinelexError as error:
                assert str(error)


def test_bad_and_flooding_senders_get_errors_and_disturb_no_other(start, hub, udp, visit, monkeypatch):
    port = start(hub).osc_port
    good, bad = udp(port), udp(port)
    good.send(packet("frame", 0.0, 1.0))
    assert "40 or 60 numbers" in answer(good)[1]
    monkeypatch.setattr(osc, "TokenBucket", lambda: token_bucket.TokenBucket(burst=5, rate=0.001))
    for _ in range(50):
        bad.send(b"nonsense")
    assert "not an OSC message" in answer(bad)[1]
    assert "Too many messages" in answer(bad)[1]
    assert play(good, visit) == ("bye", len(visit), 0)


def test_with_a_token_only_senders_that_showed_it_are_heard(start, hub, udp):
    sender, frame = udp(start(hub, token="sesame").osc_port), packet("frame", 0.0, *np.arange(60.0).tolist())
    for token in ("wrong", "sesame"):
        sender.send(packet("hello", json.dumps({"token": token})))
        sender.send(frame)
        sender.send(packet("bye"))
    assert answer(sender) == ("bye", 1, 0)


def test_senders_are_bounded(start, hub, udp, monkeypatch):
    monkeypatch.setattr(osc, "MAX_SENDERS", 3)
    port = start(hub).osc_port
    for sender in [udp(port) for _ in range(8)]:
        sender.send(packet("bye"))
        answer(sender)
    assert len(hub.sessions) == 3


def test_one_sender_too_many_ends_no_stream(start, hub, udp, visit, monkeypatch, recwarn):
    monkeypatch.setattr(osc, "MAX_SENDERS", 1)
    port = start(hub).osc_port
    first, late = udp(port), udp(port)
    for time in range(5):
        for sender in (first, late):
            sender.send(packet("frame", time / 30, *visit.positions[0].ravel().tolist()))
    first.send(packet("bye"))
    assert answer(first) == ("bye", 5, 0)
    assert "its limit" in str(recwarn.pop(kx.KinelexWarning).message)


@pytest.mark.parametrize("address", ["9000x", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:70000"])
def test_a_bad_output_address_is_explained(address):
    with pytest.raises(kx.KinelexError, match="HOST:PORT"):
        osc.OscOutput(address)
