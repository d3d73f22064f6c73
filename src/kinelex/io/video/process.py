"""Running the feeder, which needs another Python and other libraries than Kinelex does."""

import atexit
import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinelex._util.terminal import working
from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import KinelexError, import_extra, note
from kinelex.io.video.feeder import Tracking

_DOWNLOAD = (
    "Kinelex tracks people with Google's MediaPipe, which is now downloaded, once: about 180 MB, which take 520 MB in "
    "{folder}. So is Python 3.12, if this machine has none from 3.9 to 3.12. No picture is sent."
)
_UNSEEN = [np.nan] * 3


class VideoTrack(NamedTuple):
    """What the feeder found in a video.

    Attributes
    ----------
    positions : float32 array of shape (frames, bodies, joints, 3)
        Pixels with y up, of each person looked for, or of the left and the right hand.
    times : array of shape (frames,)
    numbers : int array of shape (frames,)
        Counted from 0. Those that could not be decoded are absent.
    size : (width, height)
        Of the picture, as a player shows it.
    damage : str
        What is wrong with the video, if anything. If it cannot be decoded at all, there are no frames.
    """

    positions: Floats
    times: Floats
    numbers: Ints
    size: tuple[int, int]
    damage: str


class TrackerCrashError(KinelexError):
    """The feeder ended in the middle of a video."""


@cache
def feeder_command() -> tuple[str, ...]:
    """The command that runs the feeder. What it needs is installed first, after a note that says how large that is."""
    uv = import_extra("uv", "live").find_uv_bin()
    script = ("--script", str(files("kinelex.io.video") / "feeder.py"))
    offline = (uv, "run", "--quiet", "--offline", *script)
    if _run(*offline, "--help").returncode:
        note(_DOWNLOAD.format(folder=_run(uv, "--color=never", "cache", "dir").stdout.strip()))
        with working("Installing MediaPipe"):
            installation = _run(uv, "run", "--quiet", *script, "--help")
        if installation.returncode:
            raise KinelexError(f"MediaPipe could not be installed. {' '.join(installation.stderr.split())}")
    return offline


def _run(*command: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")


class Feeder:
    """A running feeder, which tracks one video after another. It ends with the process that started it."""

    def __init__(self) -> None:
        command = [*feeder_command(), "--answer"]
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)

    @property
    def is_running(self) -> bool:
        """Whether it can take another video."""
        return self._child.poll() is None

    def track(self, video: Path, tracking: Tracking, advance: Callable[[float], None]) -> VideoTrack:
        """Track a video. `advance` is told of each further share of it."""
        assert self._child.stdin and self._child.stdout
        with suppress(BrokenPipeError):
            self._child.stdin.write(json.dumps([str(video.absolute()), tracking]).encode() + b"\n")
            self._child.stdin.flush()
        positions: list[Floats] = []
        times: list[float] = []
        numbers: list[int] = []
        size = (0, 0)
        for answer in (json.loads(line) for line in self._child.stdout if line.endswith(b"\n")):
            if "problem" in answer:
                damage = answer["problem"] or ""
                return VideoTrack(np.array(positions), np.array(times), np.array(numbers), size, damage)
            number, time, (width, height), poses = answer["picture"]
            advance((time - times[-1]) / answer["seconds"] if times and answer["seconds"] else 0)
            positions.append(np.array([[joint or _UNSEEN for joint in pose] for pose in poses], np.float32))
            times.append(time)
            numbers.append(number)
            size = (width, height)
        raise TrackerCrashError(f"the tracker stopped in the middle of it ({self._last_words()}).")

    def close(self) -> None:
        """End it, even in the middle of a video."""
        with self._log, suppress(BrokenPipeError), self._child:
            self._child.terminate()  # uv passes this on, while killing it would leave the script running

    def _last_words(self) -> str:
        status = self._child.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines and status in (1, 2) else f"exit status {status}"


@contextmanager
def borrowed_feeder() -> Iterator[Feeder]:
    """A feeder that nobody else is using. Starting one takes a second, so it is kept for the next video."""
    idle = _idle_feeders(os.getpid())
    feeder = None
    with suppress(IndexError):
        while not (feeder := idle.pop()).is_running:
            feeder.close()
    if feeder is None or not feeder.is_running:
        feeder = Feeder()
    try:
        yield feeder
    except BaseException:
        feeder.close()  # or the rest of its answer would be taken for the next video's
        raise
    idle.append(feeder)


def close_idle_feeders() -> None:
    """Give back the memory of the feeders that this process has kept."""
    idle = _idle_feeders(os.getpid())
    with suppress(IndexError):
        while True:
            idle.pop().close()


@cache
def _idle_feeders(_owner: int) -> list[Feeder]:
    atexit.register(close_idle_feeders)
    return []
