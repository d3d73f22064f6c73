"""Work on this machine's cores.

A new process takes a second or two to import Kinelex, which is longer than many jobs. So this process starts on the
items at once, and workers join it only if enough is left at the pace that it finds.
"""

import os
import pickle
import queue
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

from kinelex.core.errors import KinelexError
from kinelex.parallel.work import DYING, WorkItem, WorkReport, pickled

_WORTHWHILE_SECONDS = 4.0  # of work that is left, for workers to gain more than their start costs
_POLL_SECONDS = 0.1
_WARM_UP_SECONDS = 1.0  # about what a worker's first item takes longer than its others, to load libraries and kernels
_BATCH_SECONDS = 0.1  # quick items go to a worker several at a time, up to about this much work
_ATTEMPTS = 3  # to start a worker that dies before it takes any work
_WATCH_SECONDS = 0.5


def in_processes(
    tasks: list[WorkItem], shared: object, jobs: int, exposure: float
) -> Generator[WorkReport, None, None]:
    """This process is one of the `jobs` for the first `exposure` seconds, and then a worker takes its place.

    The tasks that a worker held when it died run again at the end, one at a time, to find the cause.
    """
    from joblib import cpu_count

    cores = cpu_count()
    processes = min(jobs if jobs > 0 else max(cores + 1 + jobs, 1), cores, len(tasks))
    with tempfile.TemporaryDirectory(prefix="kinelex-") as folder:
        parcel = Path(folder, "shared")
        parcel.write_bytes(pickled(shared))
        with closing(_Crew(tasks, parcel, processes, threads=cores // processes)) as crew:
            crew.hire(processes - 1, at_once=exposure == 0)
            if exposure > 0:
                yield from crew.take_part(shared, exposure)
            if crew.has_waiting:
                crew.hire(1)
            suspects = yield from crew.finish()
        with closing(_Crew(suspects, parcel, 1, threads=cores, longest_batch=0)) as crew:
            crew.hire(min(len(suspects), 1))
            for task in (yield from crew.finish()):
                yield WorkReport(task.place, fatal=True)


class _Pace:
    """How long a task takes in this process, once it has warmed up."""

    def __init__(self) -> None:
        self._begun: float | None = None  # of the task that is running
        self._finished = 0
        self._total = 0.0  # seconds, less the warming up

    @property
    def seconds(self) -> float:
        """The mean so far, or more if the running task shows it."""
        begun = self._begun
        running = 0.0 if begun is None else time.monotonic() - begun - _WARM_UP_SECONDS
        return max(self._total / max(self._finished - 1, 1), running)

    @contextmanager
    def timing(self) -> Iterator[None]:
        self._begun = begun = time.monotonic()
        yield
        taken = time.monotonic() - begun
        self._total += taken if self._finished else max(taken - _WARM_UP_SECONDS, 0)
        self._finished += 1
        self._begun = None


class _Crew:
    """Worker processes that take tasks from one queue. A thread here attends to each."""

    def __init__(
        self, tasks: list[WorkItem], parcel: Path, size: int, threads: int, longest_batch: float = _BATCH_SECONDS
    ) -> None:
        self._parcel = parcel
        self._size = size
        self._environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": str(threads)}
        self._longest_batch = longest_batch
        self._unfinished = {task.place: task for task in tasks}
        self._suspects: list[WorkItem] = []
        self._waiting = deque(tasks)
        self._firsts: list[tuple[WorkItem, float]] = []  # the first task of each worker, and when it began
        self._reports: queue.SimpleQueue[WorkReport | Exception] = queue.SimpleQueue()
        self._pace = _Pace()
        self._executors: list[Any] = []
        self._hiring = threading.Lock()
        self._closed = threading.Event()

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    def hire(self, count: int, at_once: bool = True) -> None:
        """Start workers now, or else when the pace of this process shows that they would help."""
        for _ in range(count):
            threading.Thread(target=self._attend, args=(at_once,), daemon=True).start()

    def take_part(self, shared: object, seconds: float) -> Generator[WorkReport, None, None]:
        """Work in this process too. After `seconds`, stop if enough is left to be worth another worker's start."""
        deadline = time.monotonic() + seconds
        while tasks := self._take(1) or self._held_by_cold_workers():
            with self._pace.timing():
                self._reports.put(tasks[0].run_here(shared))
            while not self._reports.empty():
                yield from self._receive()
            if time.monotonic() > deadline and self._is_help_worthwhile():
                return

    def finish(self) -> Generator[WorkReport, None, list[WorkItem]]:
        """Wait for the workers, and return the tasks that they held when they died."""
        while self._unfinished:
            yield from self._receive()
        return self._suspects

    def close(self) -> None:
        with self._hiring:
            self._closed.set()
        for executor in self._executors:
            executor.shutdown(kill_workers=True)

    def _receive(self) -> Generator[WorkReport, None, None]:
        report = self._reports.get()
        if isinstance(report, Exception):
            raise report
        task = self._unfinished.pop(report.place, None)
        if task and report.fatal:
            self._suspects.append(task)
        elif task:
            yield report

    def _take(self, count: int) -> list[WorkItem]:
        tasks: list[WorkItem] = []
        with suppress(IndexError):
            while len(tasks) < count:
                tasks.append(self._waiting.popleft())
        return tasks

    def _held_by_cold_workers(self) -> list[WorkItem]:
        """The tasks that this process would finish sooner than the workers that have them."""
        since = time.monotonic() - _WARM_UP_SECONDS
        return [task for task, began in self._firsts if began > since and task.place in self._unfinished]

    def _is_help_worthwhile(self) -> bool:
        return self._pace.seconds * len(self._waiting) >= _WORTHWHILE_SECONDS

    def _attend(self, at_once: bool) -> None:
        """Keep one worker busy, and replace it whenever it dies."""
        while not (at_once or self._is_help_worthwhile()):
            if self._closed.wait(_POLL_SECONDS):
                return
        try:
            while self._waiting and (executor := self._start()):
                self._feed(executor)
        except Exception as error:
            self._reports.put(error)

    def _start(self) -> Any:
        """An executor of one process that has the shared data, or None once the crew is closed."""
        from joblib.externals.loky import ProcessPoolExecutor

        for _ in range(_ATTEMPTS):
            with self._hiring:
                if self._closed.is_set():
                    return None
                following = (os.getpid(), self._parcel.parent)
                executor = ProcessPoolExecutor(1, initializer=_follow, initargs=following, env=self._environment)
                self._executors.append(executor)
                _hold_back_interrupts()
                loaded = executor.submit(_run_all, [], self._parcel)
            with suppress(BrokenExecutor):
                loaded.result()
                return executor
        raise KinelexError(DYING + "Try fewer --jobs.")

    def _feed(self, executor: Any) -> None:
        """Until no task is waiting, or the worker dies."""
        tasks = self._take(1)
        self._firsts += [(task, time.monotonic()) for task in tasks]
        while tasks:
            start = time.monotonic()
            try:
                reports = executor.submit(_run_all, tasks, self._parcel).result()
            except BrokenExecutor:
                for task in tasks:
                    self._reports.put(WorkReport(task.place, fatal=True))
                return
            for report in reports:
                self._reports.put(report)
            affordable = int(len(tasks) * self._longest_batch / max(time.monotonic() - start, 1e-6))
            fair_share = len(self._waiting) // (2 * self._size)
            tasks = self._take(max(min(affordable, 2 * len(tasks), fair_share), 1))


def _hold_back_interrupts() -> None:
    """For this thread, and so for the workers that it starts: they cannot ignore Ctrl-C until they have loaded."""
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # starting it later would undo this
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _run_all(tasks: list[WorkItem], parcel: Path) -> list[WorkReport]:
    shared = _unpickled(parcel)
    return [task.run(shared) for task in tasks]


@lru_cache(maxsize=1)
def _unpickled(path: Path) -> object:
    with path.open("rb") as file:
        return pickle.load(file)


def _follow(parent: int, folder: Path) -> None:
    """Leave Ctrl-C to the parent. If that is killed with no chance to clear up, do so and end this worker."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":  # where a process keeps the id of a dead parent
        threading.Thread(target=watch, daemon=True).start()
