"""Using the cores for many small products, which BLAS's own threads only slow down.

Those threads wait by spinning, so on a busy machine a product of microseconds can stall for many milliseconds.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import cache, partial
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Arrays = TypeVar("Arrays", bound=tuple[Any, ...])

_MOST_THREADS = 4  # beyond this they mostly wait for the interpreter
_lock = threading.Lock()
_holders: list[int] = []  # for each caller inside `one_blas_thread`, the most threads that it leaves to `in_threads`
_restored: dict[Any, int] = {}  # each library's threads before the first of them came


@contextmanager
def one_blas_thread(most: int = _MOST_THREADS) -> Iterator[int]:
    """Give how many threads may be used instead. The limit holds for the process, until the last caller leaves."""
    with _lock:
        if not _holders:
            libraries = _libraries(with_scipy="scipy.linalg" in sys.modules)
            _restored.clear()
            _restored.update({library: library.get_num_threads() or 1 for library in libraries})
        _holders.append(most)
        _allow(dict.fromkeys(_restored, 1))
        threads = min(max(_restored.values(), default=1), *_holders)
    try:
        yield threads
    finally:
        with _lock:
            _holders.remove(most)
            if not _holders:
                _allow(_restored)


def one_thread() -> AbstractContextManager[int]:
    """Neither BLAS nor `in_threads` uses a second thread, for work that is shared out among processes."""
    return one_blas_thread(most=1)


def in_threads(function: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """`map`, on as many threads as BLAS was allowed, so that joblib's and the user's limits still hold."""
    with one_blas_thread() as allowed:
        if (threads := min(allowed, len(items))) <= 1:
            return list(map(function, items))
        waiting = iter(range(len(items)))
        answers = {}

        def work() -> None:
            try:
                for index in waiting:
                    answers[index] = function(items[index])
            finally:
                list(waiting)  # after an error, the other threads stop too

        # The caller works as well: waking a thread takes as long as many of these jobs.
        with ThreadPoolExecutor(threads - 1) as pool:
            helpers = [pool.submit(copy_context().run, work) for _ in range(threads - 1)]
            work()
        for helper in helpers:
            helper.result()
        return [answers[index] for index in range(len(items))]


class Errand(NamedTuple, Generic[Answer]):
    """A call that a spare thread makes, or else the thread that asks for its answer."""

    call: Callable[[], Answer]
    future: Future[Answer] | None

    def answer(self) -> Answer:
        """Ask once. It waits only for a call that is already under way."""
        return self.call() if self.future is None or self.future.cancel() else self.future.result()


class SpareThreads:
    """Threads beside the caller's, which run errands in the order in which they were given."""

    def __init__(self, pool: ThreadPoolExecutor | None) -> None:
        self._pool = pool

    def start(self, function: Callable[..., Answer], *arguments: Any) -> Errand[Answer]:
        """Have `function(*arguments)` called, at some time before its answer is given."""
        call = partial(copy_context().run, function, *arguments)  # its notes are the caller's
        return Errand(call, self._pool.submit(call) if self._pool else None)

    def map(self, function: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
        """For a few items. The caller takes the first, and each other one that no thread has had time for."""
        errands = [self.start(function, item) for item in items[1:]]
        return [function(items[0]), *(errand.answer() for errand in errands)]

    def ahead(self, items: Iterator[Item], count: int) -> Iterator[Item]:
        """The same items, of which the next `count` are made while the last `count` are used."""
        errand: Errand[list[Item]] = self.start(list, islice(items, count))
        while made := errand.answer():
            errand = self.start(list, islice(items, count))
            yield from made


@contextmanager
def spare_threads() -> Iterator[SpareThreads]:
    """As many as `in_threads` would use beside the caller's, which may be none. BLAS is held to one meanwhile."""
    with one_blas_thread() as allowed:
        pool = ThreadPoolExecutor(allowed - 1) if allowed > 1 else None
        try:
            yield SpareThreads(pool)
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)


def in_chunks(function: Callable[[list[Item]], Arrays], items: list[Item], most: int) -> Arrays:
    """The arrays that `function` would give for all items, a row for each, from chunks of at most `most` on threads."""
    answers = in_threads(function, [items[part] for part in parts(len(items), most)])
    return answers[0] if len(answers) == 1 else cast(Arrays, tuple(map(np.concatenate, zip(*answers, strict=True))))


def parts(count: int, most: int) -> list[slice]:
    """`range(count)` in even parts of at most `most`. They do not depend on the threads, so neither does rounding."""
    number = max(-(-count // most), 1)
    return [slice(count * part // number, count * (part + 1) // number) for part in range(number)]


def _allow(counts: dict[Any, int]) -> None:
    for library, count in counts.items():
        library.set_num_threads(count)
        if hasattr(library, "clear_controlling_thread"):  # or else threadpoolctl ignores every other thread from now on
            library.clear_controlling_thread()


@cache
def _libraries(with_scipy: bool) -> list[Any]:
    """Those loaded so far. SciPy brings a BLAS of its own, which training loads and a frozen model can do without."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
