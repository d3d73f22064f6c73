"""What the readers of formats that are kept in HDF5 call."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from kinelex._util.deputy import in_deputy
from kinelex.core.errors import KinelexError, import_extra

_PATIENCE = 10  # seconds for the smallest file; a larger one gets more

Contents = dict[str, Any]  # datasets by "group/name", and attributes by "group/name@attribute"

SUFFIXES = (".h5", ".hdf5", ".hdf", ".slp")


def is_hdf5(path: Path) -> bool:
    """Whether the file is named as HDF5."""
    return path.suffix.lower() in SUFFIXES


def load(path: Path, wanted: str) -> Contents:
    """Read some of a file's datasets and attributes. Links are not followed.

    Parameters
    ----------
    path : Path
    wanted : str
        A regular expression for whole keys, such as "tracks|metadata@json".

    Returns
    -------
    dict
        A key for each group and dataset in the top two levels, with None unless it is a wanted dataset, and for each
        wanted attribute.
    """
    import_extra("h5py", "formats")
    try:
        return in_deputy("hdf5", partial(_read, str(path), wanted, _PATIENCE))
    except ChildProcessError as error:
        raise KinelexError("it is damaged: the HDF5 library crashed or got stuck on it.") from error


def _read(path: str, wanted: str, patience: float) -> dict[str, Any]:
    from kinelex.io.hdf5 import worker  # only the deputy loads the library

    return worker.read(path, wanted, patience)


def names_in(path: Path) -> list[str]:
    """The groups and datasets in a file's top two levels."""
    return list(load(path, wanted=""))


def text_of(value: Any) -> str:
    """A string in any of the forms that h5py gives."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return text_of(value.tobytes()) if getattr(value, "ndim", 0) else str(value)


@contextmanager
def checked(maker: str) -> Iterator[None]:
    """Turn what goes wrong with contents of the wrong shape into an error that names the program."""
    try:
        yield
    except KinelexError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise KinelexError(f"it is damaged, or not as {maker} writes it ({reason[:120]}).") from error
