"""One WebSocket, straight on the event loop. Through ASGI, receiving a frame costs more than all the rest."""

import asyncio
from abc import ABC, abstractmethod
from typing import Any

from websockets.frames import CloseCode
from websockets.protocol import OPEN, SEND_EOF
from websockets.server import ServerProtocol

from kinelex.live import messages
from kinelex.live.messages import Message
from kinelex.live.transports.framing import MessageReader
from kinelex.live.transports.outbox import Outbox

_MESSAGES_A_TURN = 32  # of one client, before the others have theirs
_LINGER_SECONDS = 5  # for the client to read what is left and hang up


class Connection(asyncio.Protocol, ABC):
    """Hands on a client's messages as they arrive, and sends to it without ever waiting.

    Parameters
    ----------
    wire : ServerProtocol
        The state of the protocol, with the handshake accepted.
    connections : set of Connection
        It is one of them until its socket is closed.
    """

    def __init__(self, wire: ServerProtocol, connections: set["Connection"]) -> None:
        self._wire = wire
        self._connections = connections
        self._loop = asyncio.get_running_loop()
        self._reader = MessageReader(wire, self._answer)
        self._backlog: list[bytes] | None = None  # while it waits for its next turn
        self._outbox = Outbox(self._deliver)
        self._writable = True
        self._held_pong: list[bytes] = []  # the answer to the latest ping, while the client is not reading
        self._client_has_left = False
        self._ended = False

    @abstractmethod
    def begin(self) -> None:
        """The client has connected."""

    @abstractmethod
    def take(self, data: bytes) -> float:
        """Act on one message, and give the seconds for which the next must wait."""

    @abstractmethod
    def end(self) -> None:
        """No message will follow. What is sent now still goes out, if the client is there."""

    def send(self, message: Message) -> None:
        """Send a message, or queue it while the client is not reading."""
        self._outbox.put(message)

    def close(self, code: int = CloseCode.NORMAL_CLOSURE) -> None:
        """Take no more messages, send those that wait, and hang up with this WebSocket close code."""
        if self._ended:
            return
        self._ended = True
        self.end()
        if self._is_open:
            while message := self._outbox.pop():
                self._wire.send_text(messages.encode(message).encode())
            self._wire.send_close(code)
            self._transmit()
        if not self._transport.is_closing():
            self._loop.call_later(_LINGER_SECONDS, self._transport.abort)

    def disconnect(self) -> None:
        """Close, without waiting for the client's answer, since the server is stopping."""
        self.close(CloseCode.SERVICE_RESTART)
        self._transport.close()

    def connection_made(self, transport: Any) -> None:
        """Answer the handshake."""
        self._transport: asyncio.Transport = transport
        self._connections.add(self)
        self._transmit()
        self.begin()

    def data_received(self, data: bytes) -> None:
        """Take the messages that these bytes complete."""
        received = self._reader.read(data)
        if self._backlog is None:
            self._take_turn(received)
        else:
            self._backlog += received

    def connection_lost(self, error: Exception | None) -> None:
        """Close, once the messages that came are taken."""
        self._connections.discard(self)
        self._client_has_left = True
        if self._backlog is None:
            self.close()

    def pause_writing(self) -> None:
        """The client is not reading, so messages stay in the outbox."""
        self._writable = False

    def resume_writing(self) -> None:
        """The client reads again."""
        self._writable = True
        if self._held_pong and self._is_open:
            self._transport.write(self._held_pong.pop())
        self._deliver()

    @property
    def _is_open(self) -> bool:
        return self._wire.state is OPEN and not self._transport.is_closing()

    def _take_turn(self, received: list[bytes]) -> None:
        for count, data in enumerate(received, start=1):
            if self._ended:
                return
            wait = self.take(data)
            if wait or count == _MESSAGES_A_TURN:
                self._wait_for_turn(wait, received[count:])
                return
        if self._client_has_left:
            self.close()

    def _wait_for_turn(self, seconds: float, backlog: list[bytes]) -> None:
        """Nothing more is read meanwhile, so TCP slows a client that is ahead."""
        self._backlog = backlog
        self._loop.call_later(seconds, self._next_turn)
        if not self._transport.is_closing():
            self._transport.pause_reading()

    def _next_turn(self) -> None:
        backlog = self._backlog or []
        self._backlog = None
        try:
            self._take_turn(backlog)
        except Exception:
            self.close(CloseCode.INTERNAL_ERROR)
            raise
        if self._backlog is None and not self._transport.is_closing():
            self._transport.resume_reading()

    def _answer(self) -> None:
        """Send the library's answer to a ping or a goodbye."""
        self._client_has_left = not self._is_open
        if self._writable or self._client_has_left:
            self._transmit()
        else:
            self._held_pong = self._wire.data_to_send()[-1:] or self._held_pong  # more would pile up

    def _deliver(self) -> None:
        while self._writable and self._is_open and (message := self._outbox.pop()):
            self._wire.send_text(messages.encode(message).encode())
            self._transmit()

    def _transmit(self) -> None:
        for data in self._wire.data_to_send():
            if self._transport.is_closing():
                return
            if data == SEND_EOF:
                self._transport.write_eof()
            else:
                self._transport.write(data)
