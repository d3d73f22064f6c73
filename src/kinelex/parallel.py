"""Running one function over many items: here, in joblib's processes, or on a Dask cluster."""

import logging
import pickle
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from kinelex.core.errors import KinelexError, import_extra, note

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Answer = TypeVar("Answer")

_Finished = tuple[int, Any, list[Warning | str]]  # an item's index, its answer, and the notes that it made
_ATTEMPTS = 3
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """Where work runs: in `jobs` processes (-1 for one on each core), or on the Dask `scheduler` at an address."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise KinelexError("--jobs is the number of processes: 1 or more, or -1 for one on each core.")

    def run(
        self, function: Callable[[Shared, Item], Answer], shared: Shared, items: Sequence[Item]
    ) -> Iterator[tuple[int, Answer]]:
        """Yield `(index, function(shared, items[index]))` as each finishes, in any order.

        `shared` goes to each worker once. The work of a worker that dies is done again, and notes made elsewhere are
        repeated here. Matrix products get one thread everywhere, since their rounding depends on the number.
        """
        from threadpoolctl import threadpool_limits

        if self.scheduler is None and (self.jobs == 1 or len(items) < 2):
            with threadpool_limits(1):
                yield from enumerate(function(shared, item) for item in items)
            return
        if self.scheduler is None:
            finished = _in_processes(function, shared, items, self.jobs)
        else:
            finished = _on_cluster(function, shared, items, self.scheduler)
        for index, answer, notes in finished:
            for message in notes:
                warnings.warn(message, stacklevel=2)
            yield index, answer


def _in_processes(function: Callable[..., Any], shared: object, items: Sequence[Any], jobs: int) -> Iterator[_Finished]:
    from joblib import Parallel, delayed, effective_n_jobs

    waiting, failures = dict(enumerate(items)), 0
    with tempfile.TemporaryDirectory(prefix="kinelex-") as folder:
        path = Path(folder, "shared")
        path.write_bytes(_pickled(shared))
        while waiting:
            pool = Parallel(min(effective_n_jobs(jobs), len(items)), return_as="generator_unordered")
            try:
                for finished in pool([delayed(_work_from_file)(path, function, *each) for each in waiting.items()]):
                    del waiting[finished[0]]
                    failures = 0
                    yield finished
            except BrokenExecutor as error:
                failures += 1
                if failures == _ATTEMPTS:
                    raise KinelexError("The workers keep dying, perhaps short of memory. Try fewer --jobs.") from error


def _on_cluster(
    function: Callable[..., Any], shared: object, items: Sequence[Any], address: str
) -> Iterator[_Finished]:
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
        tasks = [_Task(function, index, item) for index, item in enumerate(items)]
        try:
            for future in distributed.as_completed(client.map(_Task.run, tasks, shared=data, pure=False), client.loop):
                yield future.result()
                future.release()
        except distributed.KilledWorker as error:
            raise KinelexError("The cluster's workers keep dying, perhaps short of memory. See their logs.") from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise KinelexError(f"The scheduler at {address} went away. Start it, and run this again.") from error


class _Task:
    """One item of work. Dask looks inside tuples and dataclasses for its own tasks, and leaves this alone."""

    def __init__(self, function: Callable[..., Any], index: int, item: object) -> None:
        self.function, self.index, self.item = function, index, item

    def run(self, shared: object) -> _Finished:
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always", UserWarning)
            answer = self.function(shared, self.item)
        return self.index, answer, [each.message for each in notes]


def _work_from_file(path: Path, function: Callable[..., Any], index: int, item: object) -> _Finished:
    return _Task(function, index, item).run(_unpickled(path))


def _pickled(shared: object) -> bytes:
    import cloudpickle  # a script's own classes cannot be imported by name in a worker

    return bytes(cloudpickle.dumps(shared))


@lru_cache(maxsize=1)
def _unpickled(path: Path) -> object:
    with path.open("rb") as file:
        return pickle.load(file)
