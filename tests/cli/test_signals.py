"""A command that is told to stop, in a process of its own."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

# A command in the middle of writing a file, with itself and a worker in the middle of their tasks.
BUSY = """
import sys, time, kinelex.cli.demo
from pathlib import Path
from kinelex._util.atomic import atomic_write
from kinelex.cli import main
from kinelex.parallel import Workers

def work(folder, item):
    (folder / f"{item}.began").touch()
    time.sleep(120)

def demo() -> None:
    import joblib
    joblib.cpu_count = lambda: 2
    with atomic_write("out"):
        list(Workers(2).run(work, Path.cwd(), range(50)))

kinelex.cli.demo.demo = demo
sys.argv[1:] = ["demo"]
main()
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_over(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGTERM), (os.killpg, signal.SIGHUP), (os.kill, signal.SIGKILL)],
)
def test_no_workers_and_no_temporary_files_are_left(tmp_path, send, number):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    program = f"import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)\n{BUSY}"  # even if we run under nohup
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(temporary)}, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, **options) as command:
        wait_until(lambda: len(list(tmp_path.glob("*.began"))) == 2)
        children = psutil.Process(command.pid).children(recursive=True)
        send(command.pid, number)
        assert command.wait() == -number
        wait_until(lambda: all(map(is_over, children)))
        said = command.stderr.read()
    assert not list(temporary.iterdir())
    assert not list(Path("/dev/shm").glob(f"*[-_]{command.pid}[-_]*"))  # joblib's folders and semaphores
    if number != signal.SIGKILL:
        assert not list(tmp_path.glob("*.partial"))
    if number == signal.SIGTERM:  # after a hang-up, joblib misses its helper process, and says so to nobody
        assert said == b""


def test_nohup_is_respected():
    program = """
import signal
from kinelex.cli.signals import stop_cleanly_on_signals
signal.signal(signal.SIGHUP, signal.SIG_IGN)
stop_cleanly_on_signals()
signal.raise_signal(signal.SIGHUP)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
