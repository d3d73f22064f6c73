"""Starting, asking and replacing the process in which the HDF5 library runs."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from kinelex.core.errors import KinelexError

_PATIENCE = 10  # seconds for the smallest file; the worker allows more for a larger one


class _WorkerProcess:
    """The worker of this process. Threads take turns with it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def ask(self, request: object) -> Any:
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self.stop()
                self._child = _start()
            assert self._child.stdin and self._child.stdout
            try:
                pickle.dump(request, self._child.stdin)
                self._child.stdin.flush()
                return pickle.load(self._child.stdout)
            except BaseException:
                self.stop()  # even after an interruption, or its answer would be taken for the next file's
                raise

    def stop(self) -> None:
        if self._child is not None:
            with suppress(BrokenPipeError), self._child:
                self._child.kill()
            self._child = None

    def disown(self) -> None:
        """After a fork, leave the worker to the parent."""
        self._lock = threading.Lock()
        if self._child is not None:
            self._child.poll()  # finds that it is no child of ours, and takes it to have ended
            self._child = None


def _start() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "kinelex.io.hdf5.worker"]
    settings = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | settings
    )


_worker = _WorkerProcess()
atexit.register(_worker.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_worker.disown)


def ask_worker(path: Path, wanted: str) -> dict[str, Any]:
    """The worker's answer to `load`, or an error that says why there is none."""
    try:
        answer: dict[str, Any] | str = _worker.ask((str(path.absolute()), wanted, _PATIENCE))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
        raise KinelexError("it is damaged: the HDF5 library crashed or got stuck on it.") from error
    except OSError as error:
        raise KinelexError(f"the process that reads HDF5 files cannot start ({error}).") from error
    if isinstance(answer, str):
        raise KinelexError(answer)
    return answer
