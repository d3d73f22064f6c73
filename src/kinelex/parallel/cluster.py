"""Work on a Dask cluster."""

import logging
import pickle
import warnings
from collections.abc import Generator
from concurrent.futures import CancelledError
from typing import Any

from kinelex.core.errors import KinelexError, import_extra, note
from kinelex.parallel.work import WorkItem, WorkReport, pickled

_CONNECT_SECONDS = 10


def on_cluster(tasks: list[WorkItem], shared: object, address: str) -> Generator[WorkReport, None, None]:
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
            data = client.submit(pickle.loads, pickled(shared), pure=False)
        try:
            suspects = yield from _submitted(client, tasks, data)
            for task in suspects:  # Dask also blames the tasks that merely shared a worker with the cause
                if (yield from _submitted(client, [task], data)):
                    yield WorkReport(task.place, fatal=True)
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise KinelexError(f"The scheduler at {address} went away. Start it, and run this again.") from error


def _submitted(client: Any, tasks: list[WorkItem], data: object) -> Generator[WorkReport, None, list[WorkItem]]:
    """Yield the tasks' reports, and return the tasks that Dask gave up because their workers died."""
    distributed = import_extra("distributed", "cluster")
    futures = dict(zip(client.map(WorkItem.run, tasks, shared=data, pure=False), tasks, strict=True))
    given_up = []
    for future in distributed.as_completed(futures, client.loop):
        try:
            yield future.result()
        except distributed.KilledWorker:
            given_up.append(futures[future])
        future.release()
    return given_up
