"""A DataFrame of numbers with several rows of column names, as pandas keeps it in HDF5: "fixed", or as a "table"."""

import pickle
import pickletools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, listing
from kinelex.io.hdf5.contents import Contents, load, text_of

Column = tuple[str, ...]  # its name in each level

_MARK = re.compile(r"([^/]+)/(axis0_level1|table)")
_WANTED = (
    r"[^/]+/(axis1|(axis0|block\d+_items)_(level|label)\d|block\d+_values|table)"
    r"|[^/]+@(nblocks|axis0_nlevels|non_index_axes|values_cols)|[^/]+/table@values_block_\d+_kind"
)
# The steps of a pickle that make lists, tuples, text and integers. None of them imports or calls anything.
_MEMO_STEPS = {"PUT", "BINPUT", "LONG_BINPUT"}
_PLAIN_STEPS = _MEMO_STEPS | set(
    "PROTO FRAME STOP MARK MEMOIZE GET BINGET LONG_BINGET LIST EMPTY_LIST APPEND APPENDS TUPLE TUPLE1 TUPLE2 TUPLE3 "
    "STRING UNICODE BINUNICODE SHORT_BINUNICODE INT LONG BININT BININT1 BININT2".split()
)


@dataclass
class PandasFrame:
    """A DataFrame's parts.

    Attributes
    ----------
    columns : list of tuple of str
        Each column's name in each level.
    index : ndarray of shape (rows,), or None
        None if it has several levels.
    values : ndarray of shape (rows, columns)
    """

    columns: list[Column]
    index: NDArray[Any] | None
    values: Floats


def frames_among(names: Iterable[str]) -> list[str]:
    """The keys of the DataFrames in a file with these groups and datasets."""
    return [found[1] for name in names if (found := _MARK.fullmatch(name))]


def read_frame(path: Path) -> PandasFrame:
    """The only DataFrame of a file. Call it within `checked`."""
    contents = load(path, _WANTED)
    keys = frames_among(contents)
    if len(keys) != 1:
        raise KinelexError(f"it should hold one table of pandas, not {len(keys)} ({listing(keys)}).")
    return _table(contents, keys[0]) if f"{keys[0]}/table" in contents else _fixed(contents, keys[0])


def _fixed(contents: Contents, key: str) -> PandasFrame:
    def columns(axis: str) -> list[Column]:
        levels = []
        for level in range(contents[f"{key}@axis0_nlevels"]):
            names = [text_of(name) for name in contents[f"{key}/{axis}_level{level}"]]
            levels.append([names[code] for code in contents[f"{key}/{axis}_label{level}"]])
        return list(zip(*levels, strict=True))

    blocks = [
        (columns(f"block{block}_items"), contents[f"{key}/block{block}_values"])
        for block in range(contents[f"{key}@nblocks"])
    ]
    return _joined(columns("axis0"), contents.get(f"{key}/axis1"), blocks)


def _table(contents: Contents, key: str) -> PandasFrame:
    rows = contents[f"{key}/table"]
    ((_, columns),) = _unpickled(contents[f"{key}@non_index_axes"])
    blocks = [
        (_columns(_unpickled(contents[f"{key}/table@{block}_kind"])), rows[block])
        for block in rows.dtype.names
        if block.startswith("values_block_")
    ]
    return _joined(_columns(columns), rows["index"], blocks)


def _joined(columns: list[Column], index: Any, blocks: list[tuple[list[Column], Any]]) -> PandasFrame:
    """Pandas keeps the columns of each type in a block of their own."""
    stored = [column for names, _ in blocks for column in names]
    values = np.concatenate([block for _, block in blocks], axis=1, dtype=np.float32)
    if values.shape[1:] != (len(stored),) or (index is not None and index.shape != (len(values),)):
        raise ValueError("the names of the rows or columns do not fit the values")
    if stored != columns:
        places = {column: at for at, column in enumerate(stored)}
        values = values[:, [places[column] for column in columns]]
    return PandasFrame(columns, index, values)


def _columns(names: list[Any]) -> list[Column]:
    if not all(isinstance(name, tuple) and all(isinstance(part, str | int) for part in name) for name in names):
        raise ValueError("its columns have no levels")
    return [tuple(map(str, name)) for name in names]


def _unpickled(data: bytes) -> Any:
    """The plain data in a pickle, which is loaded only once each of its steps is known to be harmless."""
    data = bytes(memoryview(data))
    for step, argument, _ in pickletools.genops(data):
        if step.name not in _PLAIN_STEPS or (step.name in _MEMO_STEPS and int(argument or 0) > len(data)):
            raise KinelexError("its column names are Python objects, which could run code. Export it as CSV.")
    try:
        return pickle.loads(data)
    except pickle.UnpicklingError as error:
        raise ValueError(str(error)) from error
