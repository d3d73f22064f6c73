"""The studio over HTTP: its page, a WebSocket that keeps the page up to date, and its commands."""

import asyncio
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.io.labels import is_background
from kinelex.live import messages
from kinelex.live.messages import MAX_MESSAGE_BYTES, MAX_NAME_LENGTH, Message
from kinelex.live.studio.studio import Studio, explanation
from kinelex.live.studio.take import LONGEST_TAKE
from kinelex.live.transports.websocket import GONE
from kinelex.preprocess.gaps import fill_gaps

LONGEST_COUNTDOWN = 60  # seconds
_PAGE = Path(__file__).with_name("page")
_VIEWS_A_SECOND = 30
_MOST_REPLAYED_FRAMES = 2_000
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".html": "text/html"}


def routes(studio: Studio) -> list[BaseRoute]:
    """The routes to add to the server."""

    async def view(socket: WebSocket) -> None:
        """Only ever the latest is sent, so nothing piles up for a page that is slow."""
        await socket.accept()
        shown: dict[str, Message] = {}
        with suppress(*GONE):
            closed = asyncio.create_task(socket.receive())
            while not closed.done():
                studio.watch()
                for kind, content in {"state": studio.state(), "view": studio.view()}.items():
                    if content != shown.get(kind):
                        shown[kind] = content
                        await socket.send_text(messages.encode({"type": kind, **content}))
                await asyncio.sleep(1 / _VIEWS_A_SECOND)

    async def api(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_MESSAGE_BYTES:
                break
        try:
            return JSONResponse(await _run(studio, request.path_params["command"], messages.decode(body)) or {})
        except (KinelexError, OSError) as error:
            return PlainTextResponse(explanation(error), status_code=400)

    assets = {f"/page/{path.name}": path for path in _PAGE.iterdir() if path.suffix in _TYPES}
    assets |= {"/": _PAGE / "index.html", "/draw.js": _PAGE.parents[2] / "plot" / "draw.js"}

    async def asset(request: Request) -> Response:
        path = assets[request.scope["path"]]
        return FileResponse(path, media_type=_TYPES[path.suffix])  # some systems' own table calls scripts plain text

    pages = [Route(address, asset) for address in assets]
    return [*pages, WebSocketRoute("/view", view), Route("/api/{command}", api, methods=["POST"])]


async def _run(studio: Studio, command: str, values: Message) -> Message | None:
    folder = studio.folder
    match command, values:
        case "record", {"label": label, "countdown": countdown, "seconds": seconds}:
            label = None if label is None or is_background(_label(label)) else _label(label)
            delay = _seconds(countdown, LONGEST_COUNTDOWN)
            await studio.record(label, delay, _seconds(seconds, LONGEST_TAKE), action=values.get("action"))
        case "stop", _:
            studio.stop()
        case "take", {"file": str(file)}:
            version = await studio.on_files(folder.version, file)  # first, so that it is never newer than the events
            return {"file": file, "version": version, **_replay(*await studio.on_files(folder.open, file))}
        case "label", {"file": str(file), "events": list(events)}:
            known = [label for take in studio.state()["takes"] for label in take["labels"]]
            edited = [_event(event, known) for event in events]
            return {"version": await studio.on_files(folder.label, file, edited, values.get("version"))}
        case "delete", {"file": str(file)}:
            await studio.on_files(folder.delete, file)
        case "restore", {"bin": str(name)}:
            await studio.on_files(folder.restore, name)
        case "train", _:
            studio.train()
        case "reject", {"id": int(number)}:
            await studio.reject(number)
        case "reset", _:
            studio.scoreboard.reset()
        case "simulate", _:
            studio.simulate()
        case "perform", {"action": str(action)}:
            studio.simulate().perform(action)
        case "dismiss", _:
            studio.dismiss()
        case _:
            raise KinelexError(f"There is no command {command!r:.40} that takes these values.")
    return None


def _label(label: object) -> str:
    text = " ".join(label.split()) if isinstance(label, str) else ""
    if not 0 < len(text) <= MAX_NAME_LENGTH or "Cc" in map(unicodedata.category, text):
        raise KinelexError(f"A label is text of 1 to {MAX_NAME_LENGTH} characters.")
    return text


def _seconds(value: object, most: float) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= most:
        raise KinelexError(f"Expected from 0 to {most:g} seconds, not {value!r:.40}.")
    return float(value)


def _event(fields: Any, known: list[str]) -> Event:
    """A label that the project has already is not tidied, since that would change cells that nobody edited."""
    match fields:
        case {"label": label, "start": start, "end": end}:
            return Event(label if label in known else _label(label), _seconds(start, 1e9), _seconds(end, 1e9))
    raise KinelexError("A repetition has a label, a start and an end.")


def _replay(take: Recording, events: list[Event]) -> Message:
    """What the editor draws."""
    shown = np.flatnonzero(take.seen.any(axis=1))
    shown = shown[:: len(shown) // _MOST_REPLAYED_FRAMES + 1]
    if not len(shown):
        raise KinelexError(f"{take.title}: nobody is seen in it.")
    poses = fill_gaps(take.positions[shown], take.seconds[shown], np.inf).astype(np.float64)
    starts = np.searchsorted(take.seconds[shown], [0, *(event.start for event in events)])
    rest = np.median(poses[np.minimum(starts, len(poses) - 1)], axis=0)  # the pose from which repetitions start
    departure = np.nansum(np.linalg.norm(poses - rest, axis=2), axis=1)
    return {
        "start": take.span[0],
        "end": take.span[1],
        "times": take.seconds[shown].tolist(),
        "poses": [messages.listed(pose) for pose in take.positions[shown]],
        "departure": (departure / (departure.max() or 1)).tolist(),
        "bones": take.skeleton.bone_indices,
        "up": take.up,
        "events": [{"label": event.label, "start": event.start, "end": event.end} for event in events],
    }
