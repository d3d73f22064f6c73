"""Running a function in a fresh interpreter, for libraries that cannot be trusted with this process.

Compiled parsers crash or loop on damaged files, and Polars waits for ever for threads that a fork has left behind.
"""

import atexit
import functools
import os
import pickle
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_first_user_of_polars: int | None = None


def in_deputy(role: str, job: Callable[[], Answer]) -> Answer:
    """`job()`, with its notes and errors, in this process's interpreter for `role`. Both ways, things are pickled.

    Raises ChildProcessError if the job ends the interpreter. The next job then gets a new one.
    """
    return _answer_of(_deputy(role, os.getpid()), job)


def in_passing_deputy(job: Callable[[], Answer]) -> Answer:
    """As `in_deputy`, in an interpreter that ends with the job, and so gives its memory back."""
    deputy = _Deputy()
    try:
        return _answer_of(deputy, job)
    finally:
        deputy.stop()
        atexit.unregister(deputy.stop)


def _answer_of(deputy: "_Deputy", job: Callable[[], Answer]) -> Answer:
    answer: Answer
    answer, error, notes = deputy.exchange((Path.cwd(), job))
    for message in notes:
        warnings.warn(message, stacklevel=3)
    if error:
        raise error
    return answer


def despite_fork(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """For a module's function that may use Polars: once a process has called one, its forks hand them to a deputy."""

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Answer:
        global _first_user_of_polars
        _first_user_of_polars = _first_user_of_polars or os.getpid()
        if _first_user_of_polars == os.getpid():
            return function(*arguments, **options)
        return in_deputy("tables", functools.partial(call, *arguments, **options))

    return call


class _Deputy:
    """An interpreter that runs what it is sent, and ends with the process that owns it. Threads take turns."""

    def __init__(self) -> None:
        self._owner = os.getpid()
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        atexit.register(self.stop)

    def exchange(self, request: object) -> Any:
        pickled = pickle.dumps(request, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self.stop()
                self._child = _start()
            assert self._child.stdin and self._child.stdout
            try:
                self._child.stdin.write(pickled)
                self._child.stdin.flush()
                return pickle.load(self._child.stdout)
            except BaseException as error:
                self.stop()  # even after an interruption, or its answer would be taken for the next job's
                if isinstance(error, EOFError | BrokenPipeError | pickle.UnpicklingError):
                    raise ChildProcessError("the library that reads it crashed or got stuck") from error
                raise

    def stop(self) -> None:
        if self._child is not None and self._owner == os.getpid():
            with suppress(BrokenPipeError), self._child:
                self._child.kill()
            self._child = None


@functools.cache
def _deputy(_role: str, _owner: int) -> _Deputy:
    return _Deputy()


def _start() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"]
    settings = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | settings
    )


def _serve() -> None:
    """Answer until the requests end, which raises EOFError."""
    while True:
        pickle.dump(_outcome(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.buffer.flush()


def _outcome(folder: Path, job: Callable[[], Any]) -> tuple[Any, Exception | None, list[Warning | str]]:
    answer = None
    error = None
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", UserWarning)
        try:
            os.chdir(folder)
            answer = job()
        except Exception as raised:
            error = raised
    return answer, error, [each.message for each in notes]
