"""Running a hub on the network."""

import asyncio
import gc
import socket
import sys
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, closing, suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.routing import BaseRoute, Route
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from kinelex.core.errors import KinelexError
from kinelex.live.hub import MAX_CLIENTS, Hub, warm_up
from kinelex.live.messages import MAX_MESSAGE_BYTES
from kinelex.live.session import TICK_SECONDS
from kinelex.live.transports import osc, websocket
from kinelex.live.transports.access import Access, guarded
from kinelex.live.transports.connection import Connection

_SEND_BUFFER_BYTES = 2**15  # small, so that a client that stalls is not sent stale events
# Small, so that one read from a client that floods is soon done. But with room for several of loopback's 64 KB
# segments, or TCP is slow to resume a connection that has once filled it.
_RECEIVE_BUFFER_BYTES = 2**17
# All OSC senders share one buffer, and what does not fit is lost.
_DATAGRAM_BUFFER_BYTES = 2**22
_LONGEST_STINT = 0.002  # seconds spent on the silent, who may be hundreds at once, before the others are served again
_OPEN_FILES = 4 * MAX_CLIENTS  # with room for listeners, and for those who are told that the server is full

Job = Callable[[], Coroutine[Any, Any, None]]


class _WebServer(uvicorn.Server):
    """Stops the WebSockets that it has handed over, too."""

    def __init__(self, config: uvicorn.Config, hub: Hub) -> None:
        super().__init__(config)
        self._hub = hub
        self.handed_over: set[Connection] = set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._hub.close_all()  # while the listeners are there to hear the last events
        for connection in list(self.handed_over):
            connection.disconnect()
        await super().shutdown(sockets)


class Server:
    """Takes its ports when it is made, and answers once it runs.

    Parameters
    ----------
    hub : Hub
    access : Access
        Where to listen, and whom to let in.
    port : int
        For WebSocket and HTTP. 0 is any free one, and the attribute `port` has the one taken.
    osc_in : int, optional
        The same for OSC, with the attribute `osc_port`.
    """

    def __init__(self, hub: Hub, access: Access, port: int, osc_in: int | None = None) -> None:
        self.hub = hub
        self.access = access
        self._stream = _bound(access.host, port, socket.SOCK_STREAM, "--port")
        self._datagrams = None if osc_in is None else _bound(access.host, osc_in, socket.SOCK_DGRAM, "--osc-in")
        self.port: int = self._stream.getsockname()[1]
        self.osc_port: int | None = self._datagrams.getsockname()[1] if self._datagrams else None
        self._app = Starlette(routes=[Route("/", websocket.signpost)])
        config = uvicorn.Config(
            guarded(self._app, access),
            ws=self._handshake,  # type: ignore[arg-type]
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            ws_ping_interval=None,  # a tracker that only sends would never answer; TCP finds dead peers instead
            lifespan="off",
            proxy_headers=False,
            log_level="error",
            timeout_graceful_shutdown=2,
        )
        self._uvicorn = _WebServer(config, hub)

    def address(self, scheme: str) -> str:
        """The URL for "ws" or "http", with the token."""
        host = self.access.host
        token = self.access.token
        query = f"/?{urlencode({'token': token})}" if token else ""
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{self.port}{query}"

    def add_routes(self, routes: Sequence[BaseRoute]) -> None:
        """Serve these too, ahead of the server's own."""
        self._app.routes[:0] = routes

    def prepare(self) -> None:
        """Make room for all clients, and get ahead of pauses: compiling, and the collector's walks through modules."""
        _allow_open_files(_OPEN_FILES)
        warm_up(self.hub.model)
        gc.freeze()

    def run(self, job: Job | None = None) -> None:
        """Serve until `stop`, an interrupt, or the end of `job`, which runs beside the clients."""
        with asyncio.Runner(loop_factory=self._uvicorn.config.get_loop_factory()) as runner:
            runner.run(self._serve(job))

    def stop(self) -> None:
        """Make `run` return. Any thread may call it."""
        self._uvicorn.should_exit = True

    def _handshake(self, **context: Any) -> websocket.Handshake:
        otherwise = partial(WebSocketsSansIOProtocol, **context)
        return websocket.Handshake(self.hub, self.access, self._uvicorn.handed_over, otherwise)

    async def _serve(self, job: Job | None) -> None:
        async with AsyncExitStack() as stack:
            if self._datagrams:
                transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(
                    lambda: osc.OscInput(self.hub, self.access), sock=self._datagrams
                )
                stack.enter_context(closing(transport))
            tasks = [asyncio.create_task(each()) for each in (self._keep_time, job) if each]
            for task in tasks:
                task.add_done_callback(lambda _: self.stop())
            try:
                await self._uvicorn.serve([self._stream])
            finally:
                self.hub.close_all()
            for task in filter(asyncio.Task.done, tasks):
                task.result()

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            rested_at = time.monotonic()
            for step in self.hub.tick_in_steps():
                step()
                if time.monotonic() - rested_at > _LONGEST_STINT:
                    await asyncio.sleep(0)
                    rested_at = time.monotonic()


def _allow_open_files(count: int) -> None:
    """Each client is an open file, of which a process starts with only 1,024 on Linux and 256 on macOS."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < count:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, most) if most > 0 else count, most))


def _bound(host: str, port: int, kind: socket.SocketKind, option: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        if kind == socket.SOCK_STREAM:
            bound = socket.create_server((host, port), family=family)
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
        else:
            bound = socket.socket(family, kind)
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _DATAGRAM_BUFFER_BYTES)
            bound.bind((host, port))
    except OSError as error:
        raise KinelexError(
            f"Cannot listen on port {port} of {host}: {error.strerror}. Try another {option}."
        ) from error
    return bound
