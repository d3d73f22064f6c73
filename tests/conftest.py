import os
import shutil
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import settings

from kinelex.datasets import simulated

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


def shared_folder(name):
    if not (SHARED / name).is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs real files in ../shared/{name}")
    return SHARED / name


@pytest.fixture(scope="session")
def samples():
    """The folder of real files from people's trackers."""
    return shared_folder("samples")


def folder_of_all_workers(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def real_data(tmp_path_factory):
    """A function from a dataset's name to its folder, unpacked once for all workers (or kept in $KINELEX_DATA)."""
    root = Path(os.environ.get("KINELEX_DATA") or folder_of_all_workers(tmp_path_factory))

    def unpacked(name):
        with FileLock(root / f"{name}.lock"):
            if not (root / name).is_dir():
                for path in sorted(shared_folder("data").glob(f"{name}*.tar.xz")):
                    with tarfile.open(path) as archive:
                        archive.extractall(root, filter="data")
        return root / name

    return unpacked


@pytest.fixture
def real_tracker(monkeypatch, tmp_path_factory):
    """For a test that installs and runs MediaPipe. The videos' tracks go to an empty cache."""
    if not (os.environ.get("CI") or os.environ.get("KINELEX_TEST_FEEDER")):
        pytest.skip("installs MediaPipe; set KINELEX_TEST_FEEDER=1")
    from kinelex.io.video.process import close_idle_feeders

    monkeypatch.setenv("KINELEX_CACHE", str(tmp_path_factory.mktemp("cache")))
    yield
    close_idle_feeders()  # or a later test would be lent this one


@pytest.fixture(scope="session")
def export_cache(tmp_path_factory):
    """A cache that has the export's WebAssembly, compiled once for all workers (or kept in $KINELEX_CACHE)."""
    from kinelex import export, load_model

    cache = Path(os.environ.get("KINELEX_CACHE") or folder_of_all_workers(tmp_path_factory) / "export-cache")
    with FileLock(cache / "export.lock"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("KINELEX_CACHE", str(cache))
        export.to_web(load_model(Path(__file__).parent / "models/format-1/hand.klx"), tmp_path_factory.mktemp("web"))
    return cache


@pytest.fixture
def compiled(export_cache, monkeypatch):
    """For a test that exports, so that it need not compile."""
    monkeypatch.setenv("KINELEX_CACHE", str(export_cache))


# Simulated performers, each a Corpus that every test shares, so change copies only.
ACTIONS = ("wave", "swipe left", "swipe right", "arms out", "squat")


@pytest.fixture(scope="session")
def clips():
    """40 trimmed clips: four subjects do each of five actions twice."""
    return simulated.clips(ACTIONS, subjects=4, repetitions=2)


@pytest.fixture(scope="session")
def new_clips():
    """15 clips of those actions by three other people."""
    return simulated.clips(ACTIONS, subjects=3, repetitions=1, seed=1)


@pytest.fixture(scope="session")
def streams():
    """Four recordings of about 40 s, with ten events each."""
    return simulated.streams(ACTIONS, subjects=4, repetitions=2)


@pytest.fixture(scope="session")
def new_streams():
    """Two such recordings of other people."""
    return simulated.streams(ACTIONS, subjects=2, repetitions=2, seed=1)


@pytest.fixture(scope="session")
def idle():
    """Two recordings of 20 s in which nothing happens."""
    return simulated.idle(20, seed=2)


@pytest.fixture
def kinelex(capsys):
    """A function that runs the command line in this process, and gives its `status`, `out` and `err`."""
    from kinelex.cli import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=exit.value.code, out=out, err=err)

    return run


@pytest.fixture
def site(tmp_path):
    """The address at which `tmp_path` is served."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def browser_flags():
    """More of Chromium's flags, for a module to override."""
    return []


@pytest.fixture(scope="module")  # while Playwright is open, no other event loop can run on this thread
def browser(browser_flags):
    """Headless Chromium, which makes no requests of its own."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline + browser_flags)


@pytest.fixture
def page(browser):
    """A fresh browser tab. An uncaught error in its scripts fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error.stack))
        yield tab
    assert not errors
