"""Other addresses and other pages appear here only as text in headers and options. Nothing leaves loopback."""

import httpx
import pytest
from starlette.requests import HTTPConnection
from websockets.exceptions import InvalidStatus

import kinelex as kx
from kinelex.live import server as servers
from kinelex.live.transports.access import Access


def refusal(access, query="", **headers):
    fields = [(name.replace("_", "-").encode(), value.encode()) for name, value in headers.items()]
    return access.refusal(HTTPConnection({"type": "http", "headers": fields, "query_string": query.encode()}))


@pytest.fixture
def binds(monkeypatch):
    """The hosts that a command tries to listen on. It is stopped before any socket is made."""
    hosts = []

    def stopped(host, *_):
        hosts.append(host)
        raise kx.KinelexError("stopped")

    monkeypatch.setattr(servers, "_bound", stopped)
    monkeypatch.delenv("KINELEX_TOKEN", raising=False)
    return hosts


@pytest.mark.parametrize("command", ["serve", "studio"])
def test_commands_listen_on_loopback_and_elsewhere_only_with_a_token(kinelex, command, model_file, tmp_path, binds):
    start = command, model_file if command == "serve" else tmp_path
    for host in ("0.0.0.0", "", "::", "192.0.2.1", "localhost.example"):
        result = kinelex(*start, "--host", host)
        assert result.status == 2 and "--token" in result.err
    kinelex(*start)
    kinelex(*start, "--host", "192.0.2.1", "--token", "sesame")
    assert binds == ["127.0.0.1", "192.0.2.1"]


def test_on_another_address_every_request_shows_the_token():
    access, host = Access("192.0.2.1", "sesame"), "stage.example:8765"
    assert "token" in refusal(access, host=host)
    assert "token" in refusal(access, "token=s%C3%A9same", host="localhost", authorization="Bearer ")
    assert refusal(access, "token=sesame", host=host) is None
    assert refusal(access, host=host, authorization="Bearer sesame", origin=f"http://{host}") is None
    assert "Other web pages" in refusal(access, host=host, cookie="kinelex_token=sesame", origin="http://a.example")


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.example:8765", "origin": "http://rebound.example:8765"},
        {"host": "127.0.0.1.example"},
        {"host": "["},
        {"host": ""},
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:3000"},
        {"origin": "null"},
        {"sec_fetch_site": "cross-site", "sec_fetch_dest": "script"},
        {"sec_fetch_site": "same-site", "sec_fetch_dest": "iframe"},
    ],
)
def test_other_pages_and_names_are_refused(headers):
    assert refusal(Access(), **{"host": "127.0.0.1:8765"} | headers)


@pytest.mark.parametrize("host", ["127.0.0.1:8765", "localhost:8765", "[::1]:8765"])
def test_programs_links_and_allowed_pages_get_in(host):
    assert refusal(Access(), host=host) is None
    assert refusal(Access(), host=host, origin=f"http://{host}") is None
    assert refusal(Access(), host=host, sec_fetch_site="cross-site", sec_fetch_dest="document") is None
    assert refusal(Access(origins=("http://localhost:5173",)), host=host, origin="http://localhost:5173") is None


def test_a_running_server_applies_the_rules(start, hub, client):
    port = start(hub).port
    for path in ("/", "/events"):
        with pytest.raises(InvalidStatus, match="403"):
            client(port, path, origin="https://other.example")
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as web:
        assert web.get("/", headers={"host": "rebound.example"}).status_code == 403
        assert "default-src 'self'" in web.get("/").headers["content-security-policy"]


def test_a_browser_shows_the_token_once(start, hub, client):
    server = start(hub, token="open; sesame")
    with pytest.raises(InvalidStatus, match="403"):
        client(server.port)
    with httpx.Client(base_url=f"http://127.0.0.1:{server.port}", trust_env=False) as web:
        assert [web.get(address).status_code for address in ("/", server.address("http"), "/")] == [403, 200, 200]


def test_a_port_in_use_is_explained(start, hub, kinelex, model_file):
    result = kinelex("serve", model_file, "--port", start(hub).port)
    assert result.status == 2 and "Try another --port" in result.err


def test_the_terminal_says_once_which_page_was_refused_and_what_would_allow_it(start, hub, client, recwarn):
    port = start(hub).port
    for origin in ("http://localhost:5173", "http://localhost:5173", "null", "http://two words"):
        with pytest.raises(InvalidStatus):
            client(port, origin=origin)
    page, file, odd = (str(each.message) for each in recwarn if each.category is kx.KinelexWarning)
    assert page.endswith("--allow-origin http://localhost:5173")
    assert "http.server" in file and "null" not in file and "two words" not in odd
    assert client(start(hub, origins=("http://localhost:5173",)).port, origin="http://localhost:5173").finish()
