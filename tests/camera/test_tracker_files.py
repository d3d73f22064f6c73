"""Fetching MediaPipe's files, from a server on loopback that stands in for the CDN."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import kinelex as kx
from kinelex.camera import TrackerFiles, tracker_files

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

FILES = {"pose.js": b"a script", "pose.wasm": b"a module"}


@pytest.fixture
def cdn(tmp_path, monkeypatch):
    """Its `address`, the `folder` of its one package, and the paths that were `asked` for."""
    listed = {name: {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()} for name, data in FILES.items()}
    monkeypatch.setattr(tracker_files, "PACKAGES", {"pose": {"version": "1.2", "files": listed}})
    monkeypatch.setenv("KINELEX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder := tmp_path / "cdn" / "pose@1.2").mkdir(parents=True)
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(address=f"http://127.0.0.1:{server.server_port}", folder=folder, asked=asked)
        server.shutdown()


def test_files_are_fetched_once_and_again_only_if_damaged(cdn):
    files = TrackerFiles(cdn=cdn.address)
    assert files.lacking_bytes("pose") == 16 and not cdn.asked
    files.fetch("pose")
    TrackerFiles(cdn=cdn.address).fetch("pose")
    assert cdn.asked == ["/pose@1.2/pose.js", "/pose@1.2/pose.wasm"] and files.lacking_bytes("pose") == 0

    files.checked("pose", "pose.js").write_bytes(b"cut sh")
    with pytest.raises(kx.KinelexError, match="missing or damaged"):
        files.checked("pose", "pose.js")
    files.fetch("pose")
    assert cdn.asked[2:] == ["/pose@1.2/pose.js"] and files.checked("pose", "pose.js").read_bytes() == b"a script"


@pytest.mark.parametrize(("served", "reason"), [(b"another script", "checksum is wrong"), (None, "HTTPError")])
def test_a_file_that_is_changed_or_absent_is_not_kept(cdn, tmp_path, served, reason):
    (cdn.folder / "pose.js").write_bytes(served) if served else (cdn.folder / "pose.js").unlink()
    with pytest.raises(kx.KinelexError, match=f"{reason}.*--tracker-files"):
        TrackerFiles(cdn=cdn.address).fetch("pose")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_named_folder_is_checked_and_never_downloaded_to(cdn):
    folder = cdn.folder.rename(cdn.folder.with_name("pose"))
    (folder / "other.js").write_text("not of the package")
    files = TrackerFiles(folder.parent, cdn.address)
    files.fetch("pose")
    assert files.checked("pose", "pose.wasm") == folder / "pose.wasm"
    for package, name in [("pose", "other.js"), ("pose", "../pose/pose.js"), ("face", "pose.js")]:
        with pytest.raises(kx.KinelexError):
            files.checked(package, name)
    (folder / "pose.js").write_text("a later version")
    with pytest.raises(kx.KinelexError, match=r"is not @mediapipe/pose@1\.2.*pose\.js"):
        files.fetch("pose")
    assert not cdn.asked
