"""The one way that loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numba.core import event
from numpy.typing import NDArray

from kinelex._util.linking import Kernel, SharedKernel

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
# But np.isfinite, which Numba computes from x - x, is then always true: use np.isnan, or abs(x) < np.inf.
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
_OPTIONS["no_cfunc_wrapper"] = True  # no kernel is called from C, and that copy of each would take time to compile
_CACHE_LINE = 64  # bytes


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and cache the machine code wherever a folder is writable.

    A NamedTuple costs Numba a microsecond or two to recognise in each call from Python. So a kernel that is called
    for every frame takes plain values or a `Struct`.
    """
    return cast(Function, Kernel(function, _OPTIONS))


def shared_kernel(function: Function) -> Function:
    """A `kernel` that does much work in a call, and that both Python and other kernels call. It is never inlined."""
    return cast(Function, SharedKernel(function, _OPTIONS))


class Specialised:
    """A kernel's machine code for the types of some arguments. `call` saves a microsecond by not checking them."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._made_from = (function, *arguments)
        self.call = function.compile(tuple(map(function.typeof_pyval, arguments)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Specialised, self._made_from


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
