"""The front of a C3D file: its header, and the parameters that describe the data."""

import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError

BLOCK = 512
_SIGNATURE = 0x50
_DEC = 85  # the processors whose numbers are not laid out as Intel's
_MIPS = 86
_MOST_DIMENSIONS = 7
_TEXT = -1  # the size of a character; other sizes are in bytes
_FLOAT = 4


class _Parameter(NamedTuple):
    size: int
    shape: tuple[int, ...]
    data: bytes


class C3dHeader:
    """All that a C3D file says before its frames.

    Parameters
    ----------
    path : Path

    Attributes
    ----------
    order : {"<", ">"}
        The byte order.
    markers, analog_samples : int
        How many each frame has. The samples are those of all channels together.
    first_frame, last_frame : int
        Counted from 1, up to 65,535.
    data_block : int
        Where the frames start, in blocks counted from 1.
    scale : float
        The unit of coordinates that are integers. It is negative if they are floats.
    rate : float
        Frames a second.
    """

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            front = file.read(BLOCK)
            if len(front) < BLOCK or front[1] != _SIGNATURE:
                raise KinelexError("it is not a C3D file.")
            file.seek(max(front[0] - 1, 0) * BLOCK)
            section = file.read(255 * BLOCK)
        try:
            self._processor = section[3]
            self.order = ">" if self._processor == _MIPS else "<"
            self._parameters = _parameters(section, self.order)
        except (struct.error, ValueError, IndexError) as error:
            raise KinelexError("it is cut short or damaged within its header.") from error
        words: tuple[int, ...] = struct.unpack_from(f"{self.order}10H", front)
        self.markers, self.analog_samples, self.first_frame, self.last_frame = words[1:5]
        self.data_block = words[8]
        self.scale = float(self.floats(np.frombuffer(front[12:16], np.uint8))[0])
        self.rate = float(self.floats(np.frombuffer(front[20:24], np.uint8))[0])

    def floats(self, data: NDArray[np.uint8]) -> Floats:
        """The floats in (..., 4 * count) bytes, as (..., count)."""
        if self._processor != _DEC:
            return data.view(f"{self.order}f4")
        words = data.view("<u4")  # DEC swaps the halves of a float, and its exponent is 2 higher
        swapped: Floats = (words << 16 | words >> 16).view(np.float32)
        return swapped / np.float32(4)

    def numbers(self, name: str) -> list[float]:
        """The finite values of a parameter such as "POINT:RATE"; none if it is absent. Integers have no sign."""
        found = self._parameters.get(name)
        if found is None or found.size == _TEXT:
            return []
        data = np.frombuffer(found.data, np.uint8)
        values: NDArray[Any] = self.floats(data) if found.size == _FLOAT else data.view(f"{self.order}u{found.size}")
        return [float(value) for value in values[np.isfinite(values)]]

    def number(self, name: str) -> float:
        """The first of `numbers`, or else 0."""
        return next(iter(self.numbers(name)), 0)

    def texts(self, name: str) -> list[str]:
        """The strings of a parameter. It holds 255 at most, and the rest follow in NAME2, NAME3 and so on."""
        texts = []
        for suffix in ("", *range(2, 10)):
            found = self._parameters.get(f"{name}{suffix}")
            if found and found.size == _TEXT and found.data:
                length = found.shape[0] if found.shape else 1
                pieces = (found.data[at : at + length] for at in range(0, len(found.data), length))
                texts += [piece.decode(errors="replace").strip(" \0") for piece in pieces]
        return texts


def _parameters(section: bytes, order: str) -> dict[str, _Parameter]:
    """Each parameter by "GROUP:NAME". A group may follow its parameters, and has the negative of their number."""
    groups = {}
    members = []
    for number, name, body in _entries(section, order):
        if number < 0:
            groups[-number] = name
        else:
            members.append((number, name, _parameter(body)))
    return {f"{groups.get(number)}:{name}": parameter for number, name, parameter in members}


def _entries(section: bytes, order: str) -> Iterator[tuple[int, str, bytes]]:
    """The group's number, the name and the remaining bytes of each entry, which says how far off the next one is."""
    at = 4
    while section[at]:
        length, number = struct.unpack_from("bb", section, at)
        name_end = at + 2 + abs(length)
        (step,) = struct.unpack_from(f"{order}H", section, name_end)
        body = section[name_end + 2 : name_end + step if step else None]
        if number < 0 and step and len(body) != 1 + body[0]:
            raise ValueError("a group holds more than its description")
        yield number, section[at + 2 : name_end].decode("latin-1").upper(), body
        if not step:
            return
        at = name_end + step


def _parameter(body: bytes) -> _Parameter:
    size, rank = struct.unpack_from("bB", body)
    shape = tuple(body[2 : 2 + rank])
    end = 2 + rank + abs(size) * math.prod(shape)
    if size not in (_TEXT, 1, 2, _FLOAT) or rank > _MOST_DIMENSIONS or end > len(body):
        raise ValueError("a parameter does not fit its place")
    return _Parameter(size, shape, body[2 + rank : end])
