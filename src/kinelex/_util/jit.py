"""The one way that loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
# But np.isfinite, which Numba computes from x - x, is then always true: use np.isnan, or abs(x) < np.inf.
# Without inlining, a kernel calls one copy of another when just compiled and a differently ordered one when cached.
_OPTIONS = {"forceinline": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
_OPTIONS["no_cfunc_wrapper"] = True  # no kernel is called from C, and that copy of each would take time to compile
_CACHE_LINE = 64  # bytes


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and cache the machine code wherever a folder is writable.

    A NamedTuple costs Numba a microsecond or two to recognise in each call from Python, and a plain tuple next to
    nothing. So a kernel that is called for every tick takes plain values, and may put their names back inside.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Numba found nowhere to write
        return cast(Function, numba.njit(**_OPTIONS)(function))


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line. A kernel reads a matrix that does not a third more slowly."""
    room = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    order: Literal["F", "C"] = "F" if np.isfortran(array) else "C"
    copy = np.ndarray(array.shape, array.dtype, room.data, offset=-room.ctypes.data % _CACHE_LINE, order=order)
    copy[...] = array
    return copy


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Numba announces only what it did not find in its cache. The command line prints the first of these messages."""

    def on_start(self, _: object) -> None:
        logging.getLogger(__name__).info("Compiling for this machine. Later runs start faster.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
