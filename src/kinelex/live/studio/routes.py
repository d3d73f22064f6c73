"""The studio over HTTP: its page, a WebSocket that keeps the page up to date, and its commands."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path

import jiter
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from kinelex.camera import SCRIPTS, TrackerFiles
from kinelex.core.errors import KinelexError
from kinelex.live import messages
from kinelex.live.messages import Message
from kinelex.live.studio import commands
from kinelex.live.studio.download import zipped
from kinelex.live.studio.notices import explanation
from kinelex.live.studio.studio import Studio
from kinelex.live.transports.websocket import GONE

MAX_REQUEST_BYTES = 2**23  # room for the labels of a day's recording
_PAGE = Path(__file__).with_name("page")
_VIEWS_A_SECOND = 30
# Some systems' own table calls scripts plain text.
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
    ".wasm": "application/wasm",
}

Endpoint = Callable[[Request], Awaitable[Response]]


def routes(studio: Studio, trackers: TrackerFiles) -> list[BaseRoute]:
    """The routes to add to the server."""
    exporting = asyncio.Lock()  # so that two tabs do not both compile

    async def view(socket: WebSocket) -> None:
        await socket.accept()
        with suppress(*GONE):
            await _keep_up_to_date(socket, studio)

    @_explained
    async def api(request: Request) -> Response:
        answer = await commands.run(studio, request.path_params["command"], await _values(request))
        return JSONResponse(answer or {})

    @_explained
    async def video(request: Request) -> Response:
        found = await studio.library.read(studio.folder.video, request.query_params.get("file", ""))
        return FileResponse(found) if found else Response(status_code=404)

    @_explained
    async def export(request: Request) -> Response:
        async with exporting:
            return Response(await asyncio.to_thread(zipped, studio.trainer.model), media_type="application/zip")

    @_explained
    async def tracker_package(request: Request) -> Response:
        """Asking says how much there is to download, and posting downloads it."""
        package = request.path_params["package"]
        if request.method == "POST":
            await asyncio.to_thread(trackers.fetch, package)
        return JSONResponse({"lacking": await asyncio.to_thread(trackers.lacking_bytes, package)})

    @_explained
    async def tracker_file(request: Request) -> Response:
        return _file(await asyncio.to_thread(trackers.checked, **request.path_params))

    return [
        *_assets(),
        WebSocketRoute("/view", view),
        Route("/api/{command}", api, methods=["POST"]),
        Route("/video", video),
        Route("/export", export, methods=["POST"]),
        Route("/trackers/{package}", tracker_package, methods=["GET", "POST"]),
        Route("/trackers/{package}/{name}", tracker_file),
    ]


async def _keep_up_to_date(socket: WebSocket, studio: Studio) -> None:
    """Only ever the latest is sent, so nothing piles up for a slow page. Of the state, only what has changed is."""
    state: Message = {}
    view: Message = {}
    closed = asyncio.create_task(socket.receive())
    while not closed.done():
        studio.watch()
        if changes := {key: value for key, value in studio.state().items() if key not in state or state[key] != value}:
            state |= changes
            await socket.send_text(messages.encode({"type": "state", **changes}))
        if (latest := studio.view()) != view:
            view = latest
            await socket.send_text(messages.encode({"type": "view", **view}))
        await asyncio.sleep(1 / _VIEWS_A_SECOND)


def _assets() -> list[Route]:
    """A route for each of the page's own files, so that no address becomes a path."""
    assets = {"/": _PAGE / "index.html"}
    assets |= {f"/{name}": _PAGE.parents[2] / "plot" / name for name in ("draw.js", "footage.js")}
    for prefix, folder in {"page": _PAGE, "camera": SCRIPTS}.items():
        files = (path for path in folder.rglob("*") if path.suffix in _TYPES)
        assets |= {f"/{prefix}/{path.relative_to(folder).as_posix()}": path for path in files}

    async def asset(request: Request) -> Response:
        return _file(assets[request.scope["path"]])

    return [Route(address, asset) for address in assets]


def _file(path: Path) -> Response:
    return FileResponse(path, media_type=_TYPES.get(path.suffix))


def _explained(endpoint: Endpoint) -> Endpoint:
    """Answer a failure with its reason."""

    @wraps(endpoint)
    async def answer(request: Request) -> Response:
        try:
            return await endpoint(request)
        except (KinelexError, OSError) as error:
            return PlainTextResponse(explanation(error), status_code=400)

    return answer


async def _values(request: Request) -> Message:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise KinelexError(f"A request has at most {MAX_REQUEST_BYTES // 2**20} MB.")
    with suppress(ValueError):
        if isinstance(values := jiter.from_json(bytes(body)), dict):
            return values
    raise KinelexError("A command's values are a JSON object.")
