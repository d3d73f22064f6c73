"""The stream's kernels as LLVM IR for WebAssembly. This changes how Numba works, so it needs a process of its own."""

from typing import Any

import llvmlite.binding as llvm
from numba.core.compiler_lock import global_compiler_lock

from kinelex._util.linking import keep_all_as_ir, uncollected
from kinelex.export.interface import EXPORTS

TARGET = "wasm32-wasi"

# No array outlives the call that made it, so none is counted: runtime.c frees them all afterwards.
_NO_COUNTING = """
define void @NRT_incref(i8* %array) { ret void }
define void @NRT_decref(i8* %array) { ret void }
define i8* @NRT_MemInfo_data_fast(i8* %array) { ret i8* %array }
"""


def translate(state_type: Any) -> str:
    """The IR of all `EXPORTS`, for a `StreamState` of this Numba type."""
    keep_all_as_ir()
    module = llvm.parse_assembly(_NO_COUNTING)
    names = {}
    with global_compiler_lock, uncollected():
        for name, (function, arguments) in EXPORTS.items():
            function.inner.compile((state_type, *arguments))
            result = function.inner.overloads[state_type, *arguments]
            names[result.fndesc.llvm_func_name] = name
            module.link_in(result.library.whole_module())
    for function in module.functions:
        if function.name in names:
            function.name = names[function.name]
            function.linkage = llvm.Linkage.external
        elif not function.is_declaration:
            function.linkage = llvm.Linkage.internal
    for variable in module.global_variables:  # WebAssembly has no "common" ones
        variable.linkage = llvm.Linkage.internal
    module.triple = TARGET
    module.data_layout = ""
    return str(module)
