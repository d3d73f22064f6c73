"""Checking the front of a C3D file, because ezc3d hangs or ends the process on parameters that are damaged."""

import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kinelex.core.errors import KinelexError

BLOCK = 512
_SIGNATURE, _BIG_ENDIAN = 0x50, bytes([86])
_MOST_DIMENSIONS = 7
_NEVER_EMPTY = [(b"POINT", name) for name in b"USED RATE FRAMES SCALE DATA_START".split()] + [(b"ANALOG", b"USED")]


class Header(NamedTuple):
    markers: int
    analog_samples: int  # in each frame, of all channels together
    first_frame: int
    last_frame: int
    data_block: int


def checked_header(path: Path) -> Header:
    with path.open("rb") as file:
        front = file.read(BLOCK)
        if len(front) < BLOCK or front[1] != _SIGNATURE:
            raise KinelexError("it is not a C3D file.")
        file.seek(max(front[0] - 1, 0) * BLOCK)
        parameters = file.read(255 * BLOCK)
    order = ">" if parameters[3:4] == _BIG_ENDIAN else "<"
    header = Header(*struct.unpack_from(f"{order}2x4H6xH", front))
    try:
        entries = list(_entries(parameters, order))
    except (struct.error, ValueError) as error:
        raise KinelexError("it is cut short or damaged within its header.") from error
    groups = {-group: name for group, name, _ in entries if group < 0}
    counts = {(groups.get(group), name): count for group, name, count in entries if group > 0}
    needed = [(b"ANALOG", b"SCALE"), (b"ANALOG", b"OFFSET")] if header.analog_samples else []
    needed += [each for each in _NEVER_EMPTY if each in counts]
    if lacking := [b":".join(each).decode() for each in needed if not counts.get(each)]:
        raise KinelexError(f"it is damaged: its header has no value for {lacking[0]}.")
    return header


def _entries(parameters: bytes, order: str) -> Iterator[tuple[int, bytes, int]]:
    """Of each entry: its group's number (negative for the group itself), its name and how many values it has."""
    at, step = 4, 1
    while step and parameters[at : at + 1] != b"\0":
        length, group = struct.unpack_from("bb", parameters, at)
        name, at = parameters[at + 2 : at + 2 + abs(length)], at + 2 + abs(length)
        step, size, rank = struct.unpack_from(f"{order}HbB", parameters, at)
        count = math.prod(parameters[at + 4 : at + 4 + rank]) if group > 0 else 0
        if group > 0 and (rank > _MOST_DIMENSIONS or 4 + rank + abs(size) * count > (step or len(parameters) - at)):
            raise ValueError("a parameter is larger than its place")
        if group < 0 and step not in (0, 3 + size % 256):
            raise ValueError("a group holds more than its description")
        yield group, name.upper(), count
        at += step
