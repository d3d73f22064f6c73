"""A stream's state as two blocks of memory: one that all streams share, and one of which each needs its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinelex._util.structs import Struct, addresses_in, words_of

_ALIGNMENT = 16  # bytes
_LARGE = 4096  # weights, from which a matrix is stored in 16 bits. Each is then off by 1/65534 of the largest at most


class MemoryImage:
    """Where each array of a Struct goes, and the `contents` from which JavaScript fills the blocks.

    A block has a `size`, and `pieces` that say which contents go where; the rest of it is zeros. Its `addresses` are
    the places in a stream's block that hold an offset into it, to which its own address must be added.
    """

    def __init__(self, root: Struct) -> None:
        self.contents = bytearray()
        self.shared: dict[str, Any] = {"size": 0, "pieces": [], "addresses": []}
        self.own: dict[str, Any] = {"size": 0, "pieces": [], "addresses": []}
        self._offsets: dict[int, int] = {}
        self._add_struct(root)

    def offset_of(self, part: Struct | NDArray[Any]) -> int:
        """In a stream's own block."""
        return self._offsets[id(part)]

    def _add_struct(self, struct: Struct) -> int:
        if id(struct) in self._offsets:
            return self.offset_of(struct)
        words = words_of(struct).copy()
        offset = self._offsets[id(struct)] = _reserve(self.own, words.nbytes)
        for place, part, frozen in addresses_in(struct):
            block = self.shared if frozen else self.own
            words[place] = self._add_struct(part) if isinstance(part, Struct) else self._add_array(block, part)
            block["addresses"].append(offset + place * words.itemsize)
        self._add_piece(self.own, offset, words)
        return offset

    def _add_array(self, block: dict[str, Any], array: NDArray[Any]) -> int:
        offset = _reserve(block, array.nbytes)
        if block is self.own:
            self._offsets[id(array)] = offset
        if array.any():
            self._add_piece(block, offset, array)
        return offset

    def _add_piece(self, block: dict[str, Any], offset: int, array: NDArray[Any]) -> None:
        step = None
        if array.dtype == np.float32 and array.size >= _LARGE and np.isfinite(array).all():
            step = float(np.abs(array).max()) / np.iinfo(np.int16).max
            array = np.round(array / step).astype(np.int16)
        block["pieces"].append({"to": offset, "from": len(self.contents), "bytes": array.nbytes, "step": step})
        self.contents += array.tobytes() + bytes(array.nbytes % 2)  # so that 16 bits always start at an even place


def _reserve(block: dict[str, Any], size: int) -> int:
    offset: int = block["size"]
    block["size"] += size + -size % _ALIGNMENT
    return offset
