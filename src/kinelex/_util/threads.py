"""Using the cores for many small products, which BLAS's own threads only slow down.

Those threads wait by spinning, so on a busy machine a product of microseconds can stall for many milliseconds.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Arrays = TypeVar("Arrays", bound=tuple[Any, ...])

_MOST_THREADS = 4  # beyond this they mostly wait for the interpreter
_lock = threading.Lock()
_holders: list[int] = []  # for each caller inside `one_blas_thread`, the most threads that it leaves to `in_threads`
_restored: list[int] = []  # each library's threads before the first of them came


@contextmanager
def one_blas_thread(most: int = _MOST_THREADS) -> Iterator[int]:
    """Give how many threads may be used instead. The limit holds for the process, until the last caller leaves."""
    with _lock:
        if not _holders:
            _restored[:] = [library.get_num_threads() or 1 for library in _libraries()]
        _holders.append(most)
        _allow([1] * len(_restored))
        threads = min(max(_restored, default=1), *_holders)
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
            helpers = [pool.submit(work) for _ in range(threads - 1)]
            work()
        for helper in helpers:
            helper.result()
        return [answers[index] for index in range(len(items))]


def in_chunks(function: Callable[[list[Item]], Arrays], items: list[Item], most: int) -> Arrays:
    """The arrays that `function` would give for all items, a row for each, from chunks of at most `most` on threads."""
    answers = in_threads(function, [items[part] for part in parts(len(items), most)])
    return answers[0] if len(answers) == 1 else cast(Arrays, tuple(map(np.concatenate, zip(*answers, strict=True))))


def parts(count: int, most: int) -> list[slice]:
    """`range(count)` in even parts of at most `most`. They do not depend on the threads, so neither does rounding."""
    number = max(-(-count // most), 1)
    return [slice(count * part // number, count * (part + 1) // number) for part in range(number)]


def _allow(counts: list[int]) -> None:
    for library, count in zip(_libraries(), counts, strict=True):
        library.set_num_threads(count)
        if hasattr(library, "clear_controlling_thread"):  # or else threadpoolctl ignores every other thread from now on
            library.clear_controlling_thread()


@cache
def _libraries() -> list[Any]:
    import scipy.linalg.cython_blas  # noqa: F401  # kernels multiply with SciPy's BLAS, which must be loaded to be found

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
