"""Lines of JSON over a pair of pipes."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import BinaryIO

from kinelex.core.errors import KinelexError, note
from kinelex.live import messages
from kinelex.live.hub import Hub
from kinelex.live.messages import MAX_MESSAGE_BYTES, Message
from kinelex.live.session import TICK_SECONDS
from kinelex.live.transports.outbox import Outbox


def printer(output: BinaryIO) -> Callable[[Message], None]:
    """A function that writes a message as one line, at once. A slow reader holds it up; nothing is queued."""

    def write(message: Message) -> None:
        output.write(messages.encode(message).encode() + b"\n")
        output.flush()

    return write


async def print_for_audience(hub: Hub, output: BinaryIO) -> None:
    """Print the events that come over OSC, without letting a slow reader hold up the server."""
    queued = asyncio.Event()
    outbox = Outbox(queued.set)
    write = printer(output)

    def write_all(waiting: list[Message]) -> None:
        for message in waiting:
            write(message)

    hub.audience.add(outbox.put)
    while await queued.wait():
        queued.clear()
        await asyncio.to_thread(write_all, list(iter(outbox.pop, None)))


def serve_lines(hub: Hub, lines: BinaryIO, output: BinaryIO) -> None:
    """Answer each line until the input ends. A bad line gets an error, and the next is read."""
    write = printer(output)
    session = hub.open(write)
    turn = threading.Lock()
    done = threading.Event()
    refused = 0
    first_refusal = ""

    def keep_time() -> None:  # pipes cannot be read with a timeout on every platform
        while not done.wait(TICK_SECONDS):
            with turn, suppress(BrokenPipeError):  # the next answer to a line will meet it too
                hub.tick()

    threading.Thread(target=keep_time, daemon=True).start()
    try:
        for number in count(1):
            if not (line := _read_line(lines)):
                break
            with turn:
                try:
                    if not line.isspace():
                        session.receive(messages.decode(line))
                except KinelexError as error:
                    refusal = f"Line {number}: {error}"
                    refused += 1
                    first_refusal = first_refusal or refusal
                    write(messages.error(refusal))
    finally:
        done.set()
        with turn:
            hub.close(session)
    if refused and not session.frames:
        raise KinelexError(f"No frame could be used. {first_refusal}")
    if refused:
        note(f"Refused {refused} lines. {first_refusal}")


def _read_line(lines: BinaryIO) -> bytes:
    """The next line. Of one that is too long, only as much is kept as shows that it is."""
    line = rest = lines.readline(MAX_MESSAGE_BYTES + 1)
    while rest and not rest.endswith(b"\n"):
        rest = lines.readline(MAX_MESSAGE_BYTES)
    return line
