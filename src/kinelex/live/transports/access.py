"""Who may talk to the server."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import quote, unquote, urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kinelex.core.errors import KinelexError, note

_COOKIE = "kinelex_token"
_MOST_NOTES = 100
_ORIGIN = re.compile(r"[a-z][a-z+.-]{0,30}://[\w.:\[\]-]{1,260}", re.ASCII)  # and so safe to paste into a shell
_POLICY = (
    b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    b"script-src 'self' 'wasm-unsafe-eval'"  # the studio's tracker is WebAssembly
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True)
class Access:
    """Where to listen, and whom to let in.

    Parameters
    ----------
    host : str
        The address to listen on. Any but a loopback address needs a token.
    token : str, optional
        What clients must show.
    origins : tuple of str
        The other web pages that may connect.
    """

    host: str = "127.0.0.1"
    token: str | None = None
    origins: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise KinelexError(
                f"Other machines can reach {self.host or 'every address'}, so clients must show a token. "
                f"Set KINELEX_TOKEN, or add --token {secrets.token_urlsafe(16).lstrip('-')}"
            )

    def accepts(self, token: object) -> bool:
        """Whether this is the token, or none is needed."""
        return not self.token or (isinstance(token, str) and secrets.compare_digest(ascii(token), ascii(self.token)))

    def refusal(self, request: HTTPConnection) -> str | None:
        """Why this request is turned away, or None."""
        headers = request.headers
        host = headers.get("host", "")
        origin = headers.get("origin")
        # A page may point a name of its own at 127.0.0.1, and would then pass for ours. It cannot know a token.
        if not self.token and not _names_loopback(host):
            return "This server answers only to localhost and 127.0.0.1."
        if origin is None:  # browsers name no origin for links, pictures and scripts; only links are harmless
            embedded = headers.get("sec-fetch-dest") != "document"
            foreign = embedded and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        else:
            foreign = origin not in (f"http://{host}", f"https://{host}", *self.origins)
        if foreign:
            return f"Other web pages may not use this server. {_remedy(origin)}"
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        shown = request.query_params.get("token"), bearer, unquote(request.cookies.get(_COOKIE, ""))
        return None if any(map(self.accepts, shown)) else "This server needs its token. Add ?token=... to the address."


def guarded(app: ASGIApp, access: Access) -> ASGIApp:
    """`app`, for the requests that `access` lets in, and with its pages barred from loading anything from elsewhere."""
    # Only the first address that a browser opens carries the token; the cookie shows it for the rest.
    cookie = f"{_COOKIE}={quote(access.token or '', safe='')}; Path=/; HttpOnly; SameSite=Strict"
    headers = _HEADERS + ([(b"set-cookie", cookie.encode())] if access.token else [])
    told: set[str] = set()

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *headers]
            await send(message)

        refusal = access.refusal(HTTPConnection(scope))
        if refusal and refusal not in told and len(told) < _MOST_NOTES:
            told.add(refusal)
            note(f"Refused a client. {refusal}")  # a browser tells its page only that the connection failed
        if scope["type"] == "websocket":
            await (send({"type": "websocket.close"}) if refusal else app(scope, receive, send))
        elif refusal:
            await PlainTextResponse(refusal, status_code=403)(scope, receive, send)
        else:
            await app(scope, receive, send_with_headers)

    return guard


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach the address."""
    with suppress(ValueError):
        return host == "localhost" or ip_address(host).is_loopback
    return False


def _remedy(origin: str | None) -> str:
    if origin in ("null", "file://"):  # any site can pass for these, so they are never suggested
        return (
            "A page that is opened as a file has no address to allow. Serve its folder with "
            "python -m http.server --bind 127.0.0.1, and start this with --allow-origin http://127.0.0.1:8000"
        )
    if origin and _ORIGIN.fullmatch(origin):
        return f"If {origin} is yours, start this with --allow-origin {origin}"
    return "--allow-origin names one that may."


def _names_loopback(host_header: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    return False
