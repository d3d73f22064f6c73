"""Building the WebAssembly module. It is the same for every model, so it is built once and kept."""

import hashlib
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from kinelex._util.atomic import atomic_write
from kinelex._util.cache_folder import cache_folder
from kinelex._util.deputy import in_passing_deputy
from kinelex._util.kernel_sources import kernel_sources_digest
from kinelex.core.errors import KinelexError, import_extra, note
from kinelex.export.interface import EXPORTS
from kinelex.export.translation import TARGET, translate

_RUNTIME = Path(__file__).with_name("runtime.c")
_OF_THE_RUNTIME = ["calloc", "free", "release", "widen"]
_OWN_SOURCES = ["compiler.py", "interface.py", "translation.py", _RUNTIME.name]


def web_assembly(state_type: Any) -> bytes:
    """The module with the kernels for a `StreamState` of this Numba type."""
    kept = cache_folder() / "export" / f"{_fingerprint(state_type)}.wasm"
    with suppress(OSError):
        module = kept.read_bytes()
        if _digest(module) == kept.with_suffix(".sha256").read_text():
            return module
    import_extra("ziglang", "export")
    note("Compiling the kernels to WebAssembly, which takes about a minute. Later exports do without this.")
    module = _compile(_translated(state_type))
    with suppress(OSError, KinelexError):  # without a cache it is only slower
        kept.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(kept) as file:
            file.write(module)
        kept.with_suffix(".sha256").write_text(_digest(module))
    return module


def _fingerprint(state_type: Any) -> str:
    texts = [Path(__file__).with_name(name).read_bytes() for name in _OWN_SOURCES]
    kernels = f"{kernel_sources_digest()} {state_type} {version('numba')}"
    return _digest(b"".join([*texts, kernels.encode()]))[:32]


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def _translated(state_type: Any) -> str:
    try:
        return in_passing_deputy(partial(translate, state_type))
    except ChildProcessError as error:
        raise KinelexError("Compiling the kernels failed: its process died, perhaps for lack of memory.") from error


def _compile(kernels: str) -> bytes:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "kernels.ll").write_text(kernels, encoding="utf-8")
        command = [sys.executable, "-m", "ziglang", "cc", "-target", TARGET, "-mexec-model=reactor"]
        command += ["-O2", "-msimd128", "-s", "-Wno-override-module", "kernels.ll", str(_RUNTIME), "-o", "kernels.wasm"]
        command += [f"-Wl,--export={function}" for function in [*EXPORTS, *_OF_THE_RUNTIME]]
        caches = dict.fromkeys(["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], name)
        built = subprocess.run(command, cwd=folder, env=os.environ | caches, capture_output=True, text=True)
        if built.returncode:
            raise KinelexError(f"The compiler failed. It said:\n{built.stderr[-2000:]}")
        return (folder / "kernels.wasm").read_bytes()
