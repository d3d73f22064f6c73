"""The one way that loops are compiled."""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral
from numpy.typing import NDArray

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
    return cast(Function, Kernel(function))


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """To Python, one of Numba's usual functions. Another kernel is given `inner`, which is only LLVM's IR.

    Left to itself, Numba would optimise a kernel and make its machine code anew for each level of callers.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=_OPTIONS)
        self.inner = _InnerKernel(function, targetoptions=_OPTIONS, pipeline_class=_InnerCompiler)
        with suppress(RuntimeError):  # Numba found nowhere to write
            self.enable_caching()

    def compile(self, signature: Any) -> Any:
        with uncollected():
            return super().compile(signature)

    @property
    def _numba_type_(self) -> Any:
        return self.inner._numba_type_

    def __reduce__(self) -> str:
        return str(self.__qualname__)


class Specialised:
    """A kernel's machine code for the types of some arguments. `call` saves a microsecond by not checking them."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._made_from = (function, *arguments)
        self.call = function.compile(tuple(map(function.typeof_pyval, arguments)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Specialised, self._made_from


@contextmanager
def uncollected() -> Iterator[None]:
    """Numba makes so many objects that looking through them for garbage takes a quarter of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


class _InnerKernel(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """A constant counts as any number, or else each would be compiled for."""
        return super().get_call_template(tuple(map(unliteral, arguments)), keywords)


class UnoptimisedLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Keeps the IR as Numba wrote it, which assumes no size for a pointer."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass


class _InnerLibrary(UnoptimisedLibrary):
    """Leaves it to the outermost kernel to link its `callees`, each of them once."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.callees: dict[_InnerLibrary, None] = {}  # each after one of its callers, as the linker needs them

    def add_linking_library(self, library: Any) -> None:
        if isinstance(library, _InnerLibrary):
            self.callees[library] = None
        else:
            super().add_linking_library(library)

    def whole_module(self) -> Any:
        """LLVM's module of this kernel and all that it calls."""
        self._ensure_finalized()
        module = self._final_module.clone()
        for callee in self.callees:
            module.link_in(callee._get_module_for_linking(), preserve=True)
        return module

    def _finalize_final_module(self) -> None:
        self._finalized = True  # without machine code


class _InnerCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        state.flags.no_cpython_wrapper = state.flags.no_compile = True
        state.library = _InnerLibrary(state.targetctx.codegen(), function.__qualname__)
        result = super().compile_extra(function)
        key = object().__sizeof__  # Numba files the IR under a built-in function, which is never called
        state.targetctx.insert_user_function(key, result.fndesc, [state.library, *state.library.callees])
        return result._replace(entry_point=key)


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
