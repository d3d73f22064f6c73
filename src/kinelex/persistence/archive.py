"""A document on disk: a zip archive of its JSON and its NumPy arrays, with no pickle."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinelex._util.atomic import atomic_write
from kinelex._util.jit import aligned
from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_MODEL_BYTES, MAX_NESTING

_DOCUMENT = "kinelex.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
    MemoryError,
)


def write(document: dict[str, Any], path: str | os.PathLike[str]) -> None:
    """Each array becomes a member, and stands in the JSON as {"array": its name}."""
    arrays: dict[str, NDArray[Any]] = {}

    def filed(array: NDArray[Any]) -> dict[str, str]:
        name = f"{len(arrays)}.npy"
        arrays[name] = array
        return {"array": name}

    text = json.dumps(document, default=filed)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo carries a fixed date, so equal models give equal files.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w") as member:
                np.save(member, array, allow_pickle=False)
        _check_size(archive)
        archive.comment = _seal(archive)


def read(path: str | os.PathLike[str], newest: int) -> dict[str, Any]:
    """The document with its arrays in place, unless its version is beyond `newest`."""
    with zipfile.ZipFile(path) as archive:
        _check_size(archive)
        document = json.loads(archive.read(_DOCUMENT))
        if (version := document["version"]) > newest:
            raise KinelexError(f"a newer Kinelex wrote it (format {version}, not {newest}). Upgrade Kinelex.")
        if archive.comment != _seal(archive):
            raise ValueError("altered since it was saved")
        return dict(_with_arrays(document, archive, depth=0))


@contextmanager
def explained(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever goes wrong in reading a model into an error that names the file."""
    try:
        yield
    except KinelexError as error:
        raise KinelexError(f"{path}: {error}") from None
    except OSError as error:
        raise KinelexError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except _DAMAGE as error:
        raise KinelexError(
            f"{path} is not a Kinelex model, or it is truncated or damaged. Copy it again, or train a new one."
        ) from error


def _with_arrays(value: Any, archive: zipfile.ZipFile, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise KinelexError(f"it is nested more than {MAX_NESTING} deep, which no model is.")
    match value:
        case {"array": name} | {"scalar": name}:  # format 1 gave the second name to an array without dimensions
            return aligned(np.load(BytesIO(archive.read(name))))
        case dict():
            return {key: _with_arrays(item, archive, depth + 1) for key, item in value.items()}
        case list():
            return [_with_arrays(item, archive, depth + 1) for item in value]
    return value


def _check_size(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
        raise KinelexError(f"The contents come to more than {MAX_MODEL_BYTES >> 30} GB, the limit for a model.")


def _seal(archive: zipfile.ZipFile) -> bytes:
    """A checksum of the members' checksums. Kernels trust their arrays, so an edited model must not reach them."""
    members = json.dumps([[member.filename, member.CRC] for member in archive.infolist()])
    return b"%08x" % zlib.crc32(members.encode())
