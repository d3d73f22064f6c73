"""How one kernel calls another, so that no code is compiled twice.

Left to itself, Numba would optimise a kernel and make its machine code anew for each level of callers, which triples
the first run. This is the only module that relies on how Numba's compiler works inside.
"""

import copy
import gc
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import llvmlite.binding as llvm
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral

from kinelex._util.kernel_sources import kernel_sources_digest


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """To Python, one of Numba's usual functions. Another kernel is given `inner`, which is only LLVM's IR."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options)
        self.inner = _Callee(function, targetoptions=options, pipeline_class=_CompilerToIR)
        with suppress(RuntimeError):  # Numba found nowhere to write
            self.enable_caching()

    def enable_caching(self) -> None:
        self._cache = _KernelCache(self.py_func)

    def compile(self, signature: Any) -> Any:
        with uncollected():
            return super().compile(signature)

    @property
    def _numba_type_(self) -> Any:
        return self.inner._numba_type_

    def __reduce__(self) -> str:
        return str(self.__qualname__)


class SharedKernel(Kernel):
    """Another kernel calls the machine code that Python does."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, options)
        self._declared = _Callee(function, targetoptions=options, pipeline_class=partial(_CompilerToSymbol, self))

    @property
    def _numba_type_(self) -> Any:
        return self._declared._numba_type_


def keep_all_as_ir() -> None:
    """From now on in this process, a kernel's `inner` holds all that it calls, as Numba wrote it.

    Until it is optimised, IR assumes no size for a pointer, and so suits another machine.
    """
    JITCPUCodegen._library_class = _UnoptimisedLibrary
    del SharedKernel._numba_type_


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


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        """Numba watches only the kernel's own file, and so would keep its old callees after an upgrade."""
        super().__init__(function)
        index = self._cache_file
        index._source_stamp = (index._source_stamp, kernel_sources_digest())

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, SciPy too, which is a quarter of a short command."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _Callee(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """A constant counts as any number, or else each would be compiled for."""
        return super().get_call_template(tuple(map(unliteral, arguments)), keywords)


class _UnoptimisedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass


class _InnerLibrary(_UnoptimisedLibrary):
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


class _EmptyLibrary(_InnerLibrary):
    def _get_module_for_linking(self) -> Any:
        return self._final_module


class _CompilerToIR(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        state.flags.no_cpython_wrapper = state.flags.no_compile = True
        state.library = _InnerLibrary(state.targetctx.codegen(), function.__qualname__)
        return _for_callers(super().compile_extra(function), state.targetctx, [state.library, *state.library.callees])


class _CompilerToSymbol(Compiler):  # type: ignore[misc]
    def __init__(self, shared: SharedKernel, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._shared = shared

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        context = self.state.targetctx
        define = partial(_define_symbol, self._shared, tuple(self.state.args))
        library = _EmptyLibrary(context.codegen(), function.__qualname__)
        library._reload_init.add(define)  # a caller that is loaded from the cache runs this first
        result, symbol = define()
        declaration = copy.copy(result.fndesc)
        declaration.mangled_name = symbol
        return _for_callers(result._replace(fndesc=declaration, metadata={}), context, [library])


def _define_symbol(shared: SharedKernel, arguments: tuple[Any, ...]) -> tuple[Any, str]:
    """Compile or load a kernel, under a name that is the same in every process. Gives Numba's result, and the name."""
    shared.compile(arguments)
    result = shared.overloads[arguments]
    symbol = f"{shared.__module__}.{shared.__name__}.{hashlib.sha256(str(result.signature).encode()).hexdigest()[:12]}"
    llvm.add_symbol(symbol, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
    return result, symbol


def _for_callers(result: Any, context: Any, libraries: list[Any]) -> Any:
    key = object().__sizeof__  # Numba files a callee under a built-in function, which is never called
    context.insert_user_function(key, result.fndesc, libraries)
    return result._replace(entry_point=key)
