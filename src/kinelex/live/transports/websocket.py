"""WebSocket clients: trackers at `/`, and listeners to everyone's events at `/events`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import cycle

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from kinelex.core.errors import KinelexError
from kinelex.live import messages
from kinelex.live.hub import Hub
from kinelex.live.session import Send, Session
from kinelex.live.transports.outbox import Outbox
from kinelex.live.transports.token_bucket import FLOODING, TokenBucket

GONE = WebSocketDisconnect, RuntimeError  # the ways in which sending to a closed socket fails
_LINGER_SECONDS = 5
_MESSAGES_A_TURN = 8


def routes(hub: Hub) -> list[BaseRoute]:
    """The routes through which WebSocket clients reach `hub`."""

    async def tracker(socket: WebSocket) -> None:
        async with _connected(socket, hub.audience) as send:
            try:
                session = hub.open(send)
            except KinelexError as error:
                return send(messages.error(str(error)))
            session.wants_scores = _asks_for_scores(socket)
            try:
                await _feed(socket, session, hub)
            finally:
                hub.close(session)

    async def listener(socket: WebSocket) -> None:
        groups = [hub.listeners, hub.score_listeners] if _asks_for_scores(socket) else [hub.listeners]
        async with _connected(socket, *groups):
            await socket.receive()  # a listener has nothing to say but goodbye

    async def signpost(request: Request) -> PlainTextResponse:
        return PlainTextResponse("Kinelex is running. Open a WebSocket to / to send frames, or to /events to listen.")

    return [WebSocketRoute("/", tracker), WebSocketRoute("/events", listener), Route("/", signpost)]


def _asks_for_scores(socket: WebSocket) -> bool:
    return socket.query_params.get("scores", "0").lower() not in ("0", "false")


@asynccontextmanager
async def _connected(socket: WebSocket, *groups: set[Send]) -> AsyncIterator[Send]:
    """Accept a client as a member of `groups`, and give the function that sends to it without ever waiting."""
    outbox = Outbox()

    async def deliver() -> None:
        with suppress(*GONE):
            async for message in outbox:
                await socket.send_text(messages.encode(message))
            await socket.close()

    await socket.accept()
    delivery = asyncio.create_task(deliver())
    for group in groups:
        group.add(outbox.put)
    try:
        yield outbox.put
    finally:
        for group in groups:
            group.remove(outbox.put)
        outbox.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(delivery, _LINGER_SECONDS)


async def _feed(socket: WebSocket, session: Session, hub: Hub) -> None:
    bucket = TokenBucket()
    warned = False
    turns = cycle(range(_MESSAGES_A_TURN))
    while (received := await socket.receive())["type"] == "websocket.receive":
        data = received.get("bytes") or (received.get("text") or "").encode()
        ahead = bucket.spend(len(data), session.bodies)
        try:
            session.receive(message := messages.decode(data))
            if message.get("type") == "bye":
                return
        except KinelexError as error:
            bucket.fine()
            session.complain(str(error))
        if ahead and not warned:
            warned = True
            session.complain(f"{FLOODING} None is lost, but other clients go first.")
        if ahead or next(turns) == 0:  # even without a wait, this lets the other clients take their turn
            await asyncio.sleep(ahead if len(hub.sessions) > 1 else 0)
