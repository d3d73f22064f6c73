"""WebSocket clients: trackers at `/`, and listeners to everyone's events at `/events`."""

import asyncio
from collections.abc import Callable
from typing import Any

from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse
from starlette.websockets import WebSocketDisconnect
from websockets import http11
from websockets.server import ServerProtocol

from kinelex.core.errors import KinelexError
from kinelex.live import messages
from kinelex.live.hub import Hub
from kinelex.live.messages import MAX_MESSAGE_BYTES
from kinelex.live.session import Session
from kinelex.live.transports.access import Access
from kinelex.live.transports.connection import Connection
from kinelex.live.transports.token_bucket import FLOODING, TokenBucket

GONE = WebSocketDisconnect, RuntimeError  # the ways in which a route's sending to a closed socket fails


class _HubConnection(Connection):
    def __init__(self, wire: ServerProtocol, connections: set[Connection], hub: Hub, wants_scores: bool) -> None:
        super().__init__(wire, connections)
        self._hub = hub
        self._wants_scores = wants_scores


class _TrackerConnection(_HubConnection):
    """It sends frames, and hears their events and those of the sources that have no way back."""

    _session: Session | None = None

    def begin(self) -> None:
        self._bucket = TokenBucket()
        self._warned = False
        try:
            self._session = self._hub.open(self.send)
        except KinelexError as error:
            self.send(messages.error(str(error)))
            self.close()
        else:
            self._session.wants_scores = self._wants_scores
            self._hub.audience.add(self.send)

    def take(self, data: bytes) -> float:
        session = self._session
        assert session
        ahead = self._bucket.spend(len(data), session.bodies)
        try:
            message = messages.decode(data)
            session.receive(message)
            if message.get("type") == "bye":
                self.close()
                return 0.0
        except KinelexError as error:
            self._bucket.fine()
            session.complain(str(error))
        if ahead and not self._warned:
            self._warned = True
            session.complain(f"{FLOODING} None is lost, but other clients go first.")
        return ahead if len(self._hub.sessions) > 1 else 0.0

    def end(self) -> None:
        self._hub.audience.discard(self.send)
        if self._session:
            self._hub.close(self._session)


class _ListenerConnection(_HubConnection):
    """It hears everybody's events."""

    def begin(self) -> None:
        self._hub.listeners.add(self.send)
        if self._wants_scores:
            self._hub.score_listeners.add(self.send)

    def take(self, data: bytes) -> float:
        self.close()  # a listener has nothing to say but goodbye
        return 0.0

    def end(self) -> None:
        self._hub.listeners.discard(self.send)
        self._hub.score_listeners.discard(self.send)


_ROLES: dict[str, type[_HubConnection]] = {"/": _TrackerConnection, "/events": _ListenerConnection}


class Handshake(asyncio.Protocol):
    """Takes a request for a WebSocket from the web server, and passes its socket to whoever will serve it.

    Parameters
    ----------
    hub : Hub
    access : Access
    connections : set of Connection
        Those of the hub's trackers and listeners. A new one joins them.
    otherwise : callable
        Makes the web server's own protocol. That serves the other paths, and refuses whom `access` does not let in.
    """

    def __init__(
        self, hub: Hub, access: Access, connections: set[Connection], otherwise: Callable[[], asyncio.Protocol]
    ) -> None:
        self._hub = hub
        self._access = access
        self._connections = connections
        self._otherwise = otherwise

    def connection_made(self, transport: Any) -> None:
        """Keep the socket."""
        self._transport: asyncio.Transport = transport

    def data_received(self, data: bytes) -> None:
        """Take the whole request, which the web server has read already."""
        asyncio.get_running_loop().call_soon(self._pass_on, data)  # the web server may not have let go of it yet

    def _pass_on(self, data: bytes) -> None:
        if self._transport.is_closing() or self._transport.get_protocol() is not self:
            return
        connection = self._accepted(data)
        successor = connection or self._otherwise()
        self._transport.set_protocol(successor)
        successor.connection_made(self._transport)
        if not connection:
            successor.data_received(data)

    def _accepted(self, data: bytes) -> Connection | None:
        wire = ServerProtocol(max_size=MAX_MESSAGE_BYTES)
        wire.receive_data(data)
        request = next(iter(wire.events_received()), None)
        if not isinstance(request, http11.Request):
            return None
        path, _, query = request.path.partition("?")
        headers = [(_raw(name.lower()), _raw(value)) for name, value in request.headers.raw_items()]
        client = HTTPConnection({"type": "websocket", "headers": headers, "query_string": _raw(query)})
        if path not in _ROLES or self._access.refusal(client):
            return None
        response = wire.accept(request)
        if wire.handshake_exc:
            return None
        wire.send_response(response)
        wants_scores = client.query_params.get("scores", "0").lower() not in ("0", "false")
        return _ROLES[path](wire, self._connections, self._hub, wants_scores)


async def signpost(request: Request) -> PlainTextResponse:
    """The page for a browser that opens the server's address."""
    return PlainTextResponse("Kinelex is running. Open a WebSocket to / to send frames, or to /events to listen.")


def _raw(text: str) -> bytes:
    return text.encode("latin-1", "surrogateescape")
