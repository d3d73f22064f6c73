"""Trackers by the thousand, from one thread that shares the machine with the server.

To be cheap, it has the frames' text ready, writes it to plain sockets a millisecond's worth at a time, and leaves the
answers unparsed until the end. On loopback it also pays for the receiving half of TCP.
"""

import gc
import json
import selectors
import socket
import struct
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
from pythonosc.osc_message_builder import build_msg
from websockets.client import ClientProtocol
from websockets.frames import Opcode
from websockets.uri import parse_uri

FPS = 30
_SLOTS = 33  # in the period of a frame
_AFTERMATH = 0.3  # seconds for the last answers
_PATIENCE = 20  # seconds past the end, after which a server that holds the load up is given up on
_TEXT_HEADER = struct.Struct(">BBH4x")  # of a whole message of 126 to 65,535 bytes, with a mask of zeros


class Ports(NamedTuple):
    websocket: int
    osc: int


class Script(NamedTuple):
    """One person's frames, and for each event in them, the index of the frame that settles it."""

    frames: list[bytes]
    settling: list[int]


class Outcome(NamedTuple):
    """What came of a load."""

    delays: list[float]  # of each event, from when its settling frame was due: a late sender counts against the server
    errors: int
    cpu: float  # the seconds that the load itself took


class WebSocketClient:
    """A connection that keeps what it hears, with the time."""

    def __init__(self, port: int, path: str = "/") -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._wire = ClientProtocol(parse_uri(f"ws://127.0.0.1:{port}{path}"))
        self._wire.send_request(self._wire.connect())
        self.socket.sendall(b"".join(self._wire.data_to_send()))
        while not self._wire.events_received():
            self._wire.receive_data(self.socket.recv(2**16))
        self.socket.settimeout(None)  # a timeout costs a poll before each write
        self._heard: list[tuple[float, bytes]] = []

    def listen(self) -> None:
        self._heard.append((time.perf_counter(), self.socket.recv(2**16)))

    def messages(self) -> Iterator[tuple[float, dict[str, Any]]]:
        for heard_at, data in self._heard:
            self._wire.receive_data(data)
            for frame in self._wire.events_received():
                if frame.opcode is Opcode.TEXT:
                    yield heard_at, json.loads(frame.data)


def over_websockets(ports: Ports, scripts: list[Script], connections: int) -> Outcome:
    """Play scripts of JSON. Where there are fewer connections than scripts, the frames say whose they are."""
    shared = connections < len(scripts)
    openings = [b'{"person": %d, ' % person if shared else b"{" for person in range(len(scripts))]

    def send(person: int, index: int) -> None:
        text = openings[person] + scripts[person].frames[index][1:]
        clients[person % connections].socket.sendall(_TEXT_HEADER.pack(0x81, 0xFE, len(text)) + text)

    with ExitStack() as stack:
        clients = [WebSocketClient(ports.websocket) for _ in range(connections)]
        for client in clients:
            stack.enter_context(client.socket)
        return _play(scripts, send, clients)


def over_osc(ports: Ports, scripts: list[Script], senders: int) -> Outcome:
    """Play scripts of OSC messages that end with a whole number for the person. A WebSocket hears the events."""

    def send(person: int, index: int) -> None:
        sockets[person % senders].send(scripts[person].frames[index][:-4] + person.to_bytes(4))

    with ExitStack() as stack:
        listener = WebSocketClient(ports.websocket, "/events")
        stack.enter_context(listener.socket)
        sockets = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(senders)]
        for each in sockets:
            each.connect(("127.0.0.1", ports.osc))
            stack.callback(each.send, build_msg("/kinelex/bye", []).dgram)
        return _play(scripts, send, [listener])


def _play(scripts: list[Script], send: Callable[[int, int], None], clients: list[WebSocketClient]) -> Outcome:
    """Each person has a seeded place in the period of a frame, as cameras would. All end together."""
    length = max(len(script.frames) for script in scripts)
    joins = [length - len(script.frames) for script in scripts]
    slots = np.random.default_rng(0).integers(_SLOTS, size=len(scripts))
    people_by_slot = [np.flatnonzero(slots == slot).tolist() for slot in range(_SLOTS)]
    selector = selectors.DefaultSelector()
    for client in clients:
        selector.register(client.socket, selectors.EVENT_READ, client)

    def due(index: int, slot: int) -> float:
        return start + (index + slot / _SLOTS) / FPS

    def listen_until(moment: float) -> None:
        while True:
            for key, _ in selector.select(0):
                key.data.listen()
            if (left := moment - time.perf_counter()) <= 0:
                return
            time.sleep(min(left, 0.001))

    gc.freeze()
    cpu_before = time.process_time()
    start = time.perf_counter() + 0.1
    for index in range(length):
        if time.perf_counter() > due(length, 0) + _PATIENCE:
            break
        for slot, people in enumerate(people_by_slot):
            listen_until(due(index, slot))
            for person in people:
                if index >= joins[person]:
                    send(person, index - joins[person])
    listen_until(time.perf_counter() + _AFTERMATH)
    cpu = time.process_time() - cpu_before
    selector.close()

    errors = 0
    heard = defaultdict(list)
    for number, client in enumerate(clients):
        for heard_at, message in client.messages():
            errors += message["type"] == "error"
            if message["type"] == "event":
                heard[number if message["person"] is None else message["person"]].append(heard_at)
    delays = [
        heard_at - due(joins[person] + index, slots[person])
        for person, times in heard.items()
        for heard_at, index in zip(times, scripts[person].settling, strict=False)
    ]
    return Outcome(delays, errors, cpu)
