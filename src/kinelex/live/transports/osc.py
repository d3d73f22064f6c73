"""OSC over UDP: the fields of the JSON messages, as arguments in the same order."""

import asyncio
import math
import re
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pythonosc.osc_message_builder import OscMessageBuilder

from kinelex.core.errors import KinelexError, note
from kinelex.core.limits import MAX_JOINTS
from kinelex.core.skeleton import Skeleton
from kinelex.live import messages
from kinelex.live.hub import Hub
from kinelex.live.messages import Message
from kinelex.live.session import Session
from kinelex.live.transports.access import Access
from kinelex.live.transports.token_bucket import FLOODING, TokenBucket

MAX_SENDERS = 1_000
_MOST_NOTES = 10
_PREFIX = "/kinelex/"
_MOST_ARGUMENTS = 3 * MAX_JOINTS + 5
_TAGS = re.compile(r",[fdihsN]*+(\[[fdihN]*+\][fdihsN]*+)?")  # the positions may come as one array
_RUNS = re.compile("[fdih]+|s|N")
_BUNDLE = b"#bundle\0"
_BUNDLE_HEADER = 16
# Many OSC programs read only 32-bit floats, which past this many seconds no longer tell frames apart.
_LARGEST_FLOAT = 2.0**18
_USELESS_FLOAT = 2.0**21  # from here on, their steps are a quarter of a second


def encode(message: Message) -> bytes:
    """The datagram for a message from the server: its type is the address, and its other fields the arguments."""
    builder = OscMessageBuilder(_PREFIX + message["type"])
    for key, value in message.items():
        if key != "type" and value is not None:
            builder.add_arg(value, "d" if isinstance(value, float) and value > _LARGEST_FLOAT else None)
    return builder.build().dgram


def separated(message: Message) -> list[Message]:
    """The message as several with flat arguments, of which only the last, `person`, is optional.

    Each label's score has its own, and an `event`'s count and extent follow it.
    """
    if message["type"] == "scores":
        return [
            {"type": "score", "label": label, "time": message["time"], "score": score, "person": message["person"]}
            for label, score in message["scores"].items()
        ]
    if message["type"] != "event":
        return [message]
    event = {key: value for key, value in message.items() if key not in ("count", "extent")}
    extent = math.nan if message["extent"] is None else message["extent"]
    tally = {"label": event["label"], "end": event["end"], "count": message["count"], "extent": extent}
    return [event, {"type": "count", **tally, "person": event["person"]}]


def decode(packet: bytes, joints: int, bodies: int = 1) -> Message:
    """The JSON form of one OSC message, for a skeleton of this many joints and a model of this many bodies."""
    try:
        address, tags, arguments = _parsed(packet)
    except (struct.error, ValueError) as error:
        raise KinelexError("This is not an OSC message of numbers and text.") from error
    match address.removeprefix(_PREFIX), arguments:
        case "frame", [time, *values]:
            if tags[1] == "f" and time >= _USELESS_FLOAT:
                raise KinelexError(f"A 32-bit time of {time:.0f} s cannot tell frames apart. Send it as a double.")
            return {"time": time, **_frame_fields(values, joints, bodies)}
        case "hello", [str(text)]:
            return {**messages.decode(text.encode()), "type": "hello"}
        case "bye", []:
            return {"type": "bye"}
    raise KinelexError(
        f"Expected {_PREFIX}frame with a time and positions, or {_PREFIX}hello with JSON, not {address!r:.60}."
    )


def _parsed(packet: bytes) -> tuple[str, str, list[Any]]:
    """Its address, type tags and arguments. python-osc makes a call for each number, and is several times as slow."""
    address, position = _string(packet, 0)
    tags, position = _string(packet, position) if position < len(packet) else (",", position)
    arguments: list[Any] = []
    for run in _runs(tags):
        if isinstance(run, struct.Struct):
            arguments += run.unpack_from(packet, position)
            position += run.size
        elif run == "s":
            text, position = _string(packet, position)
            arguments.append(text)
        else:
            arguments.append(None)
    return address, tags, arguments


@lru_cache(maxsize=32)
def _runs(tags: str) -> list[struct.Struct | str]:
    """How to read the arguments in turn: a Struct for each run of numbers, "s" for text and "N" for nil."""
    if len(tags) > _MOST_ARGUMENTS or not _TAGS.fullmatch(tags):
        raise ValueError("unexpected types")
    return [run if run in ("s", "N") else struct.Struct(">" + run.replace("h", "q")) for run in _RUNS.findall(tags)]


def _string(packet: bytes, start: int) -> tuple[str, int]:
    """The text at `start`, and where its padding to four bytes ends."""
    end = packet.index(0, start)
    return packet[start:end].decode(), end + 4 - end % 4


def _frame_fields(values: list[Any], joints: int, bodies: int) -> Message:
    if not joints:
        raise KinelexError(f"The first message must be {_PREFIX}hello.")
    if bodies > 1 and len(values) in (2 * joints * bodies, 3 * joints * bodies):
        return {"positions": [list(body) for body in _split(_split(values, joints * bodies), bodies)]}
    person = values.pop() if len(values) in (2 * joints + 1, 3 * joints + 1) else None
    if len(values) not in (2 * joints, 3 * joints):
        group = f", or {bodies} times as many for the whole group" if bodies > 1 else ""
        raise KinelexError(
            f"After its time a frame has {2 * joints} or {3 * joints} numbers for the {joints} joints, "
            f"and perhaps a person{group}; not {len(values)}."
        )
    return {"positions": _split(values, joints), "person": person}


def _split(values: list[Any], parts: int) -> list[tuple[Any, ...]]:
    remaining = iter(values)
    return list(zip(*[remaining] * (len(values) // parts), strict=True))


def unbundled(packet: bytes) -> Iterator[bytes]:
    """The messages of a packet, in order. python-osc's own reader of bundles never returns from a negative size."""
    position = 0
    size = len(packet)
    while position < len(packet):
        if packet.startswith(_BUNDLE, position):
            size = _BUNDLE_HEADER  # its elements follow, each after its size
        else:
            yield packet[position : position + size]
        position += size + 4
        size = int.from_bytes(packet[position - 4 : position])


class OscOutput:
    """Sends each message to one address. Nobody need be listening there.

    Parameters
    ----------
    address : str
        HOST:PORT.
    """

    def __init__(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        if not port.isdecimal() or not 0 < int(port) < 2**16:
            raise KinelexError(f"An OSC address is HOST:PORT, such as 127.0.0.1:9001, not {address!r}.")
        try:
            found = socket.getaddrinfo(host.strip("[]") or "127.0.0.1", int(port), type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise KinelexError(f"Cannot find the OSC host {host!r}. Check its name.") from error
        chosen = min(found)  # IPv4 first, which is all that most OSC programs listen on
        self._address = chosen[4]
        self._socket = socket.socket(chosen[0], socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def __call__(self, message: Message) -> None:
        for part in separated(message):
            with suppress(OSError):  # as on the way, a datagram may be lost
                self._socket.sendto(encode(part), self._address)

    def close(self) -> None:
        """Release the socket."""
        self._socket.close()


@dataclass
class _Sender:
    session: Session
    bucket: TokenBucket
    warned: bool = False


class OscInput(asyncio.DatagramProtocol):
    """Each address that sends is one client. Its errors and scores go back to it, and its events to the hub's audience.

    Parameters
    ----------
    hub : Hub
    access : Access
        With the token, if any, that a sender's first hello must show.
    """

    def __init__(self, hub: Hub, access: Access) -> None:
        self._hub = hub
        self._access = access
        self._senders: dict[Any, _Sender] = {}  # the one heard most recently comes last
        self._notes_left = _MOST_NOTES

    def connection_made(self, transport: Any) -> None:
        """Keep the way back to the senders."""
        self._transport = transport

    def datagram_received(self, packet: bytes, address: Any) -> None:
        """Hand each message of a packet to its sender's session."""
        for part in unbundled(packet):
            if not (sender := self._senders.pop(address, None) or self._admit(part, address)):
                return
            self._senders[address] = sender
            session = sender.session
            if sender.bucket.spend(len(part), session.bodies):
                if not sender.warned:
                    sender.warned = True
                    session.complain(f"{FLOODING} The excess is dropped.")
                return
            try:
                skeleton = session.intake.skeleton if session.intake else self._hub.options.skeleton
                joints = len(skeleton) if isinstance(skeleton, Skeleton) else 0
                bodies = self._hub.model.layout.source.bodies if self._hub.model else 1
                session.receive(decode(part, joints, bodies))
            except KinelexError as error:
                sender.bucket.fine()
                session.complain(str(error))

    def _admit(self, packet: bytes, address: Any) -> _Sender | None:
        def send(message: Message) -> None:
            if message["type"] == "error":
                self._note(message["message"])
            if message["type"] not in ("error", "bye", "scores"):
                self._hub.broadcast(message)
            elif not self._transport.is_closing() and not self._transport.get_write_buffer_size():
                for part in separated(message):
                    self._transport.sendto(encode(part), address)

        try:
            if self._access.token and not self._access.accepts(decode(packet, 0).get("token")):
                raise KinelexError(f"The first message must be {_PREFIX}hello with the token.")
            if len(self._senders) == MAX_SENDERS:
                self._forget_longest_silent()
            return _Sender(self._hub.open(send), TokenBucket())
        except KinelexError as error:  # a stranger gets no answer, since the address of a datagram can be forged
            self._note(str(error))
            return None

    def _forget_longest_silent(self) -> None:
        """Were a sender that is at work to give way, all would take turns at that, and none would get an event."""
        address, sender = next(iter(self._senders.items()))
        if not sender.session.is_idle:
            raise KinelexError(f"The server has {MAX_SENDERS} senders, which is its limit. Start another.")
        del self._senders[address]
        self._hub.close(sender.session)

    def _note(self, error: str) -> None:
        """Few OSC programs listen for an answer, so the first errors are shown where the server runs too."""
        if self._notes_left:
            self._notes_left -= 1
            note(f"OSC: {error}")
