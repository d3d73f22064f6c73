"""Model files: a zip archive of one JSON document and NumPy arrays, with no pickle."""

import importlib
import json
import os
import pkgutil
import zipfile
import zlib
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinelex import models
from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_MODEL_BYTES, MAX_NESTING
from kinelex.estimator import Estimator
from kinelex.storable import Storable

FORMAT_VERSION = 1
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


def save(model: Estimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator with its labels, skeleton and preprocessing. A failure leaves the old file as it was."""
    if not isinstance(model, Estimator):
        raise KinelexError(f"Only Kinelex's own estimators can be saved, not a {type(model).__name__}.")
    model._require_fitted()
    arrays: list[NDArray[Any]] = []
    document = {"version": FORMAT_VERSION, "model": _encode(model, arrays)}
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo carries a fixed date, so equal models give equal files.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
        _check_size(archive)
        archive.comment = _seal(archive)


def load(path: str | os.PathLike[str]) -> Any:
    """Give back the estimator that `save` wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except KinelexError as error:
        raise KinelexError(f"{path}: {error}") from None
    except OSError as error:
        raise KinelexError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except _DAMAGE as error:
        raise KinelexError(
            f"{path} is not a Kinelex model, or it is truncated or damaged. Copy it again, or train a new one."
        ) from error


def _read(archive: zipfile.ZipFile) -> Estimator:
    _check_size(archive)
    document = json.loads(archive.read(_DOCUMENT))
    if document["version"] > FORMAT_VERSION:
        raise KinelexError(
            f"a newer Kinelex wrote it (format {document['version']}, not {FORMAT_VERSION}). Upgrade Kinelex."
        )
    if archive.comment != _seal(archive):
        raise ValueError("altered since it was saved")
    arrays = {name: np.load(BytesIO(archive.read(name))) for name in archive.namelist() if name != _DOCUMENT}
    model = _decode(document["model"], arrays, depth=0)
    if not isinstance(model, Estimator):
        raise TypeError("not an estimator")
    return model


def _check_size(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
        raise KinelexError(f"The contents come to more than {MAX_MODEL_BYTES >> 30} GB, the limit for a model.")


def _seal(archive: zipfile.ZipFile) -> bytes:
    """A checksum of the members' checksums. Kernels trust their arrays, so an edited model must not reach them."""
    members = json.dumps([[member.filename, member.CRC] for member in archive.infolist()])
    return b"%08x" % zlib.crc32(members.encode())


def _encode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    match value:
        case np.generic():
            arrays.append(np.asarray(value))
            return {"scalar": f"{len(arrays) - 1}.npy"}
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray() if not value.dtype.hasobject:
            arrays.append(value)
            return {"array": f"{len(arrays) - 1}.npy"}
        case Storable() if Storable.kinds.get(type(value).__name__) is type(value):
            state = {name: _encode(item, arrays) for name, item in vars(value).items() if not name.startswith("_")}
            return {"kind": type(value).__name__, "state": state}
        case list():
            return [_encode(item, arrays) for item in value]
        case tuple():
            return {"tuple": [_encode(item, arrays) for item in value]}
        case dict():
            return {"dict": [[_encode(key, arrays), _encode(item, arrays)] for key, item in value.items()]}
    raise KinelexError(f"A model that holds a {type(value).__name__} cannot be saved.")


def _decode(value: Any, arrays: dict[str, NDArray[Any]], depth: int) -> Any:
    if depth > MAX_NESTING:
        raise KinelexError(f"it is nested more than {MAX_NESTING} deep, which no model is.")

    def inner(item: Any) -> Any:
        return _decode(item, arrays, depth + 1)

    match value:
        case {"scalar": name}:
            return arrays[name][()]
        case {"array": name}:
            return arrays[name]
        case {"kind": kind, "state": state}:
            instance = object.__new__(_class_named(kind))
            vars(instance).update({name: inner(item) for name, item in state.items()})
            return instance
        case {"tuple": items}:
            return tuple(map(inner, items))
        case {"dict": pairs}:
            return {inner(key): inner(item) for key, item in pairs}
        case list():
            return [inner(item) for item in value]
    return value


def _class_named(kind: str) -> type[Storable]:
    if kind not in Storable.kinds:  # a class registers itself when its module is imported
        for module in pkgutil.iter_modules(models.__path__, f"{models.__name__}."):
            importlib.import_module(module.name)
    return Storable.kinds[kind]
