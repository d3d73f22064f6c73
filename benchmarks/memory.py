"""The peak of resident memory, watched from outside the processes that do the work."""

import importlib
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cloudpickle
import numpy as np
import psutil

LIBRARIES = ("polars", "scipy.linalg", "scipy.ndimage", "scipy.spatial", "sklearn.base", "sklearn.utils.extmath")
SAMPLE_SECONDS = 0.005
SEARCH_SECONDS = 0.05  # between searches for new processes, which are slow where many run


class PeakOfChildren:
    """The most memory that this process's descendants hold together during a `with` block, or `within` and its own."""

    def __init__(self, within: psutil.Process | None = None) -> None:
        self.megabytes: float | None = None  # None if there were none
        self._within = within
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self) -> "PeakOfChildren":
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._watcher.join()

    def _watch(self) -> None:
        while not self._done.wait(SAMPLE_SECONDS):
            processes = self._processes()
            until = time.monotonic() + SEARCH_SECONDS
            while time.monotonic() < until and not self._done.wait(SAMPLE_SECONDS):
                self.megabytes = max(self.megabytes or 0, sum(map(_megabytes, processes))) or None

    def _processes(self) -> list[psutil.Process]:
        if self._within is None:
            return psutil.Process().children(recursive=True)
        with suppress(psutil.Error):
            return [self._within, *self._within.children(recursive=True)]
        return []


def added_to_fresh_process(job: Callable[[], object]) -> float | None:
    """Megabytes by which one run raises a process that holds only the libraries and the job's inputs.

    None for a job that cannot be sent to another process, such as one that holds a socket.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job")
        try:
            with path.open("wb") as file:
                cloudpickle.dump(job, file)
        except (TypeError, pickle.PicklingError):
            return None
        arguments = [sys.executable, "-m", "benchmarks.memory", path]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with subprocess.Popen(arguments, env=environment, stdout=subprocess.PIPE, text=True) as process:
            ready = process.stdout.readline()
            with PeakOfChildren(psutil.Process(process.pid)) as peak:
                process.communicate()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return max((peak.megabytes or 0) - float(ready), 0)


def _megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):  # it may end at any moment
        return process.memory_info().rss / 1e6
    return 0


def _run_sent_job(path: Path) -> None:
    from kinelex.codebooks.nearest import squared_distance

    warnings.simplefilter("ignore")
    for library in LIBRARIES:
        importlib.import_module(library)
    squared_distance(*np.zeros((2, 1), np.float32))  # the first kernel loads Numba's compiler
    with path.open("rb") as file:
        job = pickle.load(file)
    print(_megabytes(psutil.Process()), flush=True)
    job()


if __name__ == "__main__":
    _run_sent_job(Path(sys.argv[1]))
