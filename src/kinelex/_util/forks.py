"""Using Polars in a forked process.

Its threads do not survive a fork, and a child that waits for them waits for ever. So once a process has used them, its
forked children hand such work to a fresh interpreter of their own.
"""

import functools
import os
import pickle
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from kinelex.core.errors import KinelexError

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_first_user: int | None = None  # the process that started the threads


def despite_fork(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """For a module's function that may use Polars. Its arguments and its answer must pickle."""

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Answer:
        global _first_user
        _first_user = _first_user or os.getpid()
        if _first_user == os.getpid():
            return function(*arguments, **options)
        answer: Answer = _deputy_of(os.getpid()).run(functools.partial(call, *arguments, **options))
        return answer

    return call


class _Deputy:
    """A fresh interpreter that runs what it is sent. It ends when the process that started it does."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, job: Callable[[], Any]) -> Any:
        with self._lock:
            answer, error, notes = self._exchange(pickle.dumps((Path.cwd(), job)))
        for message in notes:
            warnings.warn(message, stacklevel=3)
        if error:
            raise error
        return answer

    def _exchange(self, request: bytes) -> Any:
        if self._process is None:
            program = f"import sys; sys.path = {sys.path!r}; from {__name__} import _serve; _serve()"
            self._process = subprocess.Popen(
                [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        process = self._process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(request)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except BaseException as error:  # after an interruption, the next answer would be this one's
            process.kill()
            self._process = None
            if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                raise KinelexError("the process that handled it died, perhaps short of memory.") from error
            raise


@functools.cache
def _deputy_of(_process: int) -> _Deputy:
    return _Deputy()


def _serve() -> None:
    requests = sys.stdin.buffer
    while requests.peek(1):  # type: ignore[union-attr]
        folder, job = pickle.load(requests)
        os.chdir(folder)
        answer = error = None
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always", UserWarning)
            try:
                answer = job()
            except Exception as raised:
                error = raised
        pickle.dump((answer, error, [each.message for each in notes]), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.buffer.flush()
