"""Running one function over many items: here, in joblib's processes, or on a Dask cluster."""

import logging
import os
import pickle
import shutil
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from kinelex._util.threads import one_thread
from kinelex.core.errors import KinelexError, import_extra, note

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Answer = TypeVar("Answer")

_ATTEMPTS = 3  # to start workers that die before they take any work
_CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.5
_DYING = "The workers keep dying, perhaps short of memory. "

_folders: set[Path] = set()  # in a worker: the temporary folders that it has worked from


@dataclass(frozen=True)
class Workers:
    """Where work runs.

    Parameters
    ----------
    jobs : int
        How many processes to use: 1 is this one, and -1 is one for each core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are used instead.
    """

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise KinelexError("--jobs is the number of processes: 1 or more, or -1 for one on each core.")

    def run(
        self,
        function: Callable[[Shared, Item], Answer],
        shared: Shared,
        items: Sequence[Item],
        if_fatal: Callable[[Item], Answer] | None = None,
    ) -> Iterator[tuple[int, Answer]]:
        """Call `function(shared, item)` for each item.

        The work of a worker that dies is done again, and notes made elsewhere are repeated here. Matrix products get
        one thread everywhere, since their rounding depends on the number.

        Parameters
        ----------
        function : callable
            The work.
        shared
            What all items need. It goes to each worker once.
        items : sequence
            One for each call.
        if_fatal : callable, optional
            Gives the answer for an item that kills its worker even when it runs alone. By default that is an error.

        Yields
        ------
        index : int
            The place of an item, as each finishes, in any order.
        answer
            What `function` gave for it.
        """
        gains_nothing = len(items) < 2 and if_fatal is None
        if self.scheduler is None and (self.jobs == 1 or gains_nothing):
            with one_thread():
                yield from enumerate(function(shared, item) for item in items)
            return
        tasks = [_WorkItem(function, index, item) for index, item in enumerate(items)]
        if self.scheduler is None:
            reports = _in_processes(tasks, shared, self.jobs)
        else:
            reports = _on_cluster(tasks, shared, self.scheduler)
        with closing(reports):
            for report in reports:
                for message in report.notes:
                    warnings.warn(message, stacklevel=2)
                if not report.fatal:
                    yield report.place, report.answer
                elif if_fatal:
                    yield report.place, if_fatal(items[report.place])
                else:
                    raise KinelexError(_DYING + ("See their logs." if self.scheduler else "Try fewer --jobs."))


class _WorkReport(NamedTuple):
    place: int  # of the item
    answer: Any = None
    notes: Sequence[Warning | str] = ()
    fatal: bool = False


class _WorkItem:
    """One item of work. Dask looks inside tuples and dataclasses for its own tasks, and leaves this alone."""

    def __init__(self, function: Callable[..., Any], place: int, item: object) -> None:
        self.function = function
        self.place = place
        self.item = item

    def run(self, shared: object) -> _WorkReport:
        with one_thread(), warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always", UserWarning)
            answer = self.function(shared, self.item)
        return _WorkReport(self.place, answer, [each.message for each in notes])

    def run_from(self, folder: Path) -> _WorkReport:
        """While it runs, a file in the folder says so. That file is what a dead worker leaves."""
        _folders.add(folder)
        shared = _unpickled(folder / "shared")
        running = folder / f"{self.place}.running"
        running.touch()
        report = self.run(shared)
        running.unlink()
        return report


def _in_processes(tasks: list[_WorkItem], shared: object, jobs: int) -> Generator[_WorkReport, None, None]:
    """One worker's death ends them all. The tasks that were running then run one at a time, to find the cause."""
    from joblib import Parallel, delayed, effective_n_jobs

    processes = max(2, min(effective_n_jobs(jobs), len(tasks)))  # for one, joblib would use this process
    waiting = {task.place: task for task in tasks}
    suspects: list[_WorkItem] = []
    false_starts = 0
    with tempfile.TemporaryDirectory(prefix="kinelex-") as name:
        folder = Path(name)
        (folder / "shared").write_bytes(_pickled(shared))
        while waiting:
            alone = suspects.pop() if suspects else None
            calls = [delayed(task.run_from)(folder) for task in ([alone] if alone else waiting.values())]
            pool = Parallel(processes, return_as="generator_unordered", initializer=_follow, initargs=(os.getpid(),))
            try:
                for report in pool(calls):
                    del waiting[report.place]
                    false_starts = 0
                    yield report
            except BrokenExecutor as error:
                interrupted = _interrupted(folder)
                false_starts = 0 if interrupted else false_starts + 1
                if false_starts == _ATTEMPTS:
                    raise KinelexError(_DYING + "Try fewer --jobs.") from error
                if alone and interrupted:
                    del waiting[alone.place]
                    yield _WorkReport(alone.place, fatal=True)
                else:
                    suspects += [waiting[place] for place in interrupted]


def _interrupted(folder: Path) -> list[int]:
    """The places of the tasks that began and never ended, each told once."""
    markers = list(folder.glob("*.running"))
    for marker in markers:
        marker.unlink()
    return [int(marker.stem) for marker in markers]


def _follow(parent: int) -> None:
    """End this worker, and clear up, when its parent is killed with no chance to do so."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        for folder in list(_folders):
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    if sys.platform != "win32":  # where a process keeps the id of a dead parent
        threading.Thread(target=watch, daemon=True).start()


def _on_cluster(tasks: list[_WorkItem], shared: object, address: str) -> Generator[_WorkReport, None, None]:
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KinelexError(f"No Dask scheduler answers at {address}. Give one such as tcp://HOST:8786.") from error
    # Dask logs a lost connection with a traceback, which the error below says better.
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL), client:
        if not client.nthreads():
            note(f"The scheduler at {address} has no workers yet. Waiting for: dask worker {address}")
        with warnings.catch_warnings():
            # Scattered data would die with its workers. As a task it stays with the scheduler, which sends it again.
            warnings.filterwarnings("ignore", "Sending large graph")
            data = client.submit(pickle.loads, _pickled(shared), pure=False)
        try:
            suspects = yield from _submitted(client, tasks, data)
            for task in suspects:  # Dask also blames the tasks that merely shared a worker with the cause
                if (yield from _submitted(client, [task], data)):
                    yield _WorkReport(task.place, fatal=True)
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise KinelexError(f"The scheduler at {address} went away. Start it, and run this again.") from error


def _submitted(client: Any, tasks: list[_WorkItem], data: object) -> Generator[_WorkReport, None, list[_WorkItem]]:
    """Yield the tasks' reports, and return the tasks that Dask gave up because their workers died."""
    distributed = import_extra("distributed", "cluster")
    futures = dict(zip(client.map(_WorkItem.run, tasks, shared=data, pure=False), tasks, strict=True))
    given_up = []
    for future in distributed.as_completed(futures, client.loop):
        try:
            yield future.result()
        except distributed.KilledWorker:
            given_up.append(futures[future])
        future.release()
    return given_up


def _pickled(shared: object) -> bytes:
    import cloudpickle  # a script's own classes cannot be imported by name in a worker

    return bytes(cloudpickle.dumps(shared))


@lru_cache(maxsize=1)
def _unpickled(path: Path) -> object:
    with path.open("rb") as file:
        return pickle.load(file)
