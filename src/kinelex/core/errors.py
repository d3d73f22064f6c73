"""How Kinelex tells the user that something is wrong, or worth knowing."""

import importlib
import warnings
from collections.abc import Iterable
from types import ModuleType


class KinelexError(ValueError):
    """Bad input. The message names the file or clip, the place and the remedy."""


class KinelexWarning(UserWarning):
    """Something was dropped, assumed or left out, and the work went on."""


def note(message: str) -> None:
    """Tell the user without stopping. The command line prints it on standard error."""
    warnings.warn(message, KinelexWarning, stacklevel=3)


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join names for a message, and count those beyond the first `most`."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise KinelexError(
            f'This needs {module}, from the "{extra}" extra. In the Kinelex folder, run: pip install ".[{extra}]"'
        ) from error
