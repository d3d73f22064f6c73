"""Using the cores for many small products, which BLAS's own threads only slow down.

Those threads wait by spinning, so on a busy machine a product of microseconds can stall for many milliseconds.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_THREADS = 4  # beyond this they mostly wait for the interpreter
_lock = threading.Lock()
_holders: list[list[int]] = []  # for each caller inside `one_blas_thread`, the counts to restore


@contextmanager
def one_blas_thread() -> Iterator[int]:
    """Give how many threads BLAS was allowed. The limit holds for the whole process, until the last caller leaves."""
    with _lock:
        _holders.append(allowed := _holders[0] if _holders else [each.get_num_threads() or 1 for each in _libraries()])
        _allow([1] * len(allowed))
    try:
        yield max(allowed, default=1)
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _allow(allowed)


def in_threads(function: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """`map`, on as many threads as BLAS was allowed, so that joblib's and the user's limits still hold."""
    with one_blas_thread() as allowed:
        if (threads := min(allowed, len(items), _MOST_THREADS)) <= 1:
            return list(map(function, items))
        waiting, answers = iter(range(len(items))), {}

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
