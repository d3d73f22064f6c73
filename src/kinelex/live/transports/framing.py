"""From the bytes of a WebSocket to its messages. RFC 6455, section 5.2, has the layout of a frame."""

from collections.abc import Callable
from typing import Any

from websockets.frames import DATA_OPCODES, apply_mask  # type: ignore[attr-defined]
from websockets.protocol import OPEN
from websockets.server import ServerProtocol

from kinelex.live.messages import MAX_MESSAGE_BYTES

_WHOLE_MESSAGE = 0x81, 0x82  # the first byte of a frame that holds one, as text or binary
_MASKED = 0x80
_LENGTH_BYTES = {126: 2, 127: 8}  # that follow, where the second byte's own length is one of these
_MASK_BYTES = 4


class MessageReader:
    """Unmasks the frames that each hold a whole message, and leaves every other kind to the library.

    Nearly all are such frames, and with many clients the library's parser would be a third of the server's work.

    Parameters
    ----------
    wire : ServerProtocol
        Takes the fragments, pings, goodbyes and faulty frames.
    answer : callable
        Called whenever `wire` has taken one, since it may then have an answer to send, or have closed.
    """

    __slots__ = "_answer", "_expects_message", "_fragments", "_unread", "_wire"

    def __init__(self, wire: ServerProtocol, answer: Callable[[], None]) -> None:
        self._wire = wire
        self._answer = answer
        self._unread: bytearray | None = None  # the beginning of a frame
        self._fragments: bytearray | None = None  # the beginning of a message
        self._expects_message = True

    def read(self, data: bytes | bytearray) -> list[bytes]:
        """The messages that the next bytes from the client complete."""
        if self._unread:
            self._unread += data
            data = self._unread
        found = []
        start = 0
        while start < len(data) and (bounds := _payload_of(data, start)):
            first, stop = bounds
            if first < stop and data[start] in _WHOLE_MESSAGE and self._expects_message:
                found.append(apply_mask(data[first:stop], data[first - _MASK_BYTES : first]))
            else:
                found += self._read_by_library(data[start:stop])
            start = stop
        if start or not self._unread:
            self._unread = bytearray(data[start:]) if start < len(data) else None
        return found

    def _read_by_library(self, data: bytes | bytearray) -> list[bytes]:
        self._wire.receive_data(data)
        frames: list[Any] = self._wire.events_received()
        found = []
        for frame in frames:
            if frame.opcode in DATA_OPCODES:
                self._fragments = self._fragments or bytearray()
                self._fragments += frame.data
                if frame.fin:
                    found.append(bytes(self._fragments))
                    self._fragments = None
        self._expects_message = self._fragments is None and self._wire.state is OPEN
        self._answer()
        return found


def _payload_of(data: bytes | bytearray, start: int) -> tuple[int, int] | None:
    """Where the payload of the frame at `start` begins and ends, or None until all of it has come.

    A frame that is too long or has no mask ends the connection, so it is not waited for: it gets an empty payload at
    the end of the data.
    """
    size = len(data)
    if size < start + 2:
        return None
    length = data[start + 1] & ~_MASKED
    mask = start + 2 + _LENGTH_BYTES.get(length, 0)
    if size < mask:
        return None
    if length in _LENGTH_BYTES:
        length = int.from_bytes(data[start + 2 : mask])
    if length > MAX_MESSAGE_BYTES or data[start + 1] < _MASKED:
        return size, size
    first = mask + _MASK_BYTES
    return (first, first + length) if first + length <= size else None
