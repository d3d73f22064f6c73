"""How Kinelex tells the user that something is wrong, or worth knowing."""

import importlib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType

_kept_notes: ContextVar[list[str]] = ContextVar("kept_notes")
_silenced = ContextVar("silenced", default=False)


class KinelexError(ValueError):
    """Bad input. The message names the file or clip, the place and the remedy."""


class KinelexWarning(UserWarning):
    """Something was dropped, assumed or left out, and the work went on."""


def note(message: str) -> None:
    """Tell the user without stopping. The command line prints it on standard error."""
    if _silenced.get():
        return
    _kept_notes.get([]).append(message)
    warnings.warn(message, KinelexWarning, stacklevel=3)


@contextmanager
def keeping_notes() -> Iterator[list[str]]:
    """Give a list that gets this thread's notes too. Catching the warnings would take those of every thread."""
    token = _kept_notes.set([])
    try:
        yield _kept_notes.get()
    finally:
        _kept_notes.reset(token)


@contextmanager
def without_notes() -> Iterator[None]:
    """Drop this thread's notes, for work that only looks ahead."""
    token = _silenced.set(True)
    try:
        yield
    finally:
        _silenced.reset(token)


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join names for a message, and count those beyond the first `most`."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise KinelexError(f'This needs {module}, from the "{extra}" extra. {_how_to_install(extra)}') from error


def _how_to_install(extra: str) -> str:
    """Name the extra's own libraries, which is right whether Kinelex came from a folder, a wheel or a git URL."""
    from importlib import metadata  # slow to import

    from packaging.requirements import Requirement

    try:
        requirements = [Requirement(line) for line in metadata.requires("kinelex") or []]
    except metadata.PackageNotFoundError:
        requirements = []
    libraries = [each for each in requirements if each.marker and each.marker.evaluate({"extra": extra})]
    if not libraries:  # it runs from its source, without being installed
        return f'In the Kinelex folder, run: pip install ".[{extra}]"'
    for library in libraries:
        library.marker = None
    return "Run: pip install " + " ".join(f'"{library}"' for library in libraries)
