"""An item of work as it goes to a worker, and the report that comes back."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from kinelex._util.threads import one_thread

DYING = "The workers keep dying, perhaps short of memory. "


class WorkReport(NamedTuple):
    place: int  # of the item
    answer: Any = None
    notes: Sequence[Warning | str] = ()
    fatal: bool = False


class WorkItem:
    """One item of work. Dask looks inside tuples and dataclasses for its own tasks, and leaves this alone."""

    def __init__(self, function: Callable[..., Any], place: int, item: object) -> None:
        self.function = function
        self.place = place
        self.item = item

    def run(self, shared: object) -> WorkReport:
        with one_thread(), warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always", UserWarning)
            answer = self.function(shared, self.item)
        return WorkReport(self.place, answer, [each.message for each in notes])

    def run_here(self, shared: object) -> WorkReport:
        """In the process that asked for it, where notes need not be carried."""
        with one_thread():
            return WorkReport(self.place, self.function(shared, self.item))


def pickled(shared: object) -> bytes:
    import cloudpickle  # a script's own classes cannot be imported by name in a worker

    return bytes(cloudpickle.dumps(shared))
