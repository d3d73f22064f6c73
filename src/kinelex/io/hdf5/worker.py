"""Reading an HDF5 file, in a process that may be ended if it takes too long."""

import faulthandler
import math
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py

from kinelex.core.errors import KinelexError, import_extra
from kinelex.core.limits import MAX_FILE_BYTES

_SLOWEST_READING = 2**20  # bytes a second
_SPARE_MEMORY = 2**29
_DEPTH = 2


def read(path: str, wanted: str, patience: float) -> dict[str, Any]:
    """The contents, as `contents.load` gives them."""
    try:
        size = Path(path).stat().st_size
        _allow(patience + size / _SLOWEST_READING, 0)
        with h5py.File(path, "r", locking=False) as file:
            nodes = dict(_nodes(file, "", _DEPTH))
            pattern = re.compile(wanted)
            datasets = {
                name: node for name, node in nodes.items() if isinstance(node, h5py.Dataset) and pattern.fullmatch(name)
            }
            unpacked = sum(_checked_size(dataset, size) for dataset in datasets.values())
            if unpacked > MAX_FILE_BYTES:
                raise KinelexError(
                    f"it unpacks to more than {MAX_FILE_BYTES >> 30} GB, the limit for a file. Split it."
                )
            _allow(patience + (size + unpacked) / _SLOWEST_READING, unpacked)
            arrays = {name: dataset[()] for name, dataset in datasets.items()}
            attributes = _attributes({"": file} | nodes, pattern) if wanted else {}
            return dict.fromkeys(nodes) | arrays | attributes
    except KinelexError:
        raise
    except (FileNotFoundError, PermissionError):
        raise KinelexError("it cannot be opened. Check that it is there, and that you may read it.") from None
    except Exception as error:  # h5py raises almost any kind
        raise KinelexError(f"it is not an HDF5 file, or it is cut short or damaged ({str(error)[:120]}).") from None
    finally:
        faulthandler.cancel_dump_traceback_later()


def _allow(seconds: float, unpacked: int) -> None:
    """End this process after so long, and let it take little more memory than the data need."""
    faulthandler.dump_traceback_later(seconds, exit=True)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is in force
            _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
            resource.setrlimit(resource.RLIMIT_DATA, (_SPARE_MEMORY + 4 * unpacked, ceiling))


def _nodes(group: Any, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    """The groups and datasets that are in this file itself. Any link but a hard one may lead to another file."""
    for name in group.id:
        if group.id.links.get_info(name).type == h5py.h5l.TYPE_HARD:
            node = group[name]
            key = prefix + name.decode(errors="replace")
            yield key, node
            if depth > 1 and isinstance(node, h5py.Group):
                yield from _nodes(node, f"{key}/", depth - 1)


def _checked_size(dataset: Any, file_size: int) -> int:
    """The bytes that a dataset unpacks to, if the file holds all of it."""
    if dataset.external or dataset.is_virtual:
        raise KinelexError(f"its {dataset.name} is kept in another file, which Kinelex does not open.")
    if dataset.dtype.hasobject and not h5py.check_string_dtype(dataset.dtype):
        raise KinelexError(f"its {dataset.name} holds Python objects, which Kinelex does not open.")
    if not dataset.size:
        return 0
    if dataset.chunks:
        needed = math.prod(-(-length // chunk) for length, chunk in zip(dataset.shape, dataset.chunks, strict=True))
        whole = dataset.id.get_num_chunks() >= needed
    else:
        whole = dataset.nbytes <= file_size and dataset.id.get_storage_size() > 0
    if not whole and dataset.nbytes <= MAX_FILE_BYTES:
        raise KinelexError(f"it is damaged or unfinished: a part of its {dataset.name} was never written.")
    if not all(map(h5py.h5z.filter_avail, dataset.filter_ids)):
        import_extra("hdf5plugin", "formats")  # Blosc and bzip2, which pandas offers
    return int(dataset.nbytes)


def _attributes(nodes: dict[str, Any], pattern: re.Pattern[str]) -> dict[str, Any]:
    return {
        key: node.attrs[attribute]
        for name, node in nodes.items()
        for attribute in node.attrs
        if pattern.fullmatch(key := f"{name}@{attribute}")
    }
