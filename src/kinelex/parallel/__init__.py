"""Running one function over many items: here, in joblib's processes, or on a Dask cluster."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

from kinelex._util.threads import one_thread
from kinelex.core.errors import KinelexError
from kinelex.parallel.cluster import on_cluster
from kinelex.parallel.processes import in_processes
from kinelex.parallel.work import DYING, WorkItem

__all__ = ["Workers"]

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Answer = TypeVar("Answer")

_EXPOSURE = 5.0  # seconds for which this process takes items that might crash it: all that such a crash can cost


@dataclass(frozen=True)
class Workers:
    """Where work runs.

    Parameters
    ----------
    jobs : int
        The most processes to use: 1 is this one, and -1 is one for each core. This one starts on the work at once, and
        the others join it if some seconds are left. There are never more than there are cores.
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
        shielded: bool = False,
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
            With it, this process leaves the work to the others after a few seconds.
        shielded : bool, default False
            With more than one job, keep every item out of this process from the start.

        Yields
        ------
        index : int
            The place of an item, as each finishes, in any order.
        answer
            What `function` gave for it.
        """
        gains_nothing = not items or (len(items) == 1 and not shielded)
        if self.scheduler is None and (self.jobs == 1 or gains_nothing):
            with one_thread():
                yield from enumerate(function(shared, item) for item in items)
            return
        tasks = [WorkItem(function, index, item) for index, item in enumerate(items)]
        if self.scheduler is None:
            exposure = _EXPOSURE if if_fatal else math.inf
            reports = in_processes(tasks, shared, self.jobs, 0.0 if shielded else exposure)
        else:
            reports = on_cluster(tasks, shared, self.scheduler)
        with closing(reports):
            for report in reports:
                for message in report.notes:
                    warnings.warn(message, stacklevel=2)
                if not report.fatal:
                    yield report.place, report.answer
                elif if_fatal:
                    yield report.place, if_fatal(items[report.place])
                else:
                    raise KinelexError(DYING + ("See their logs." if self.scheduler else "Try fewer --jobs."))
