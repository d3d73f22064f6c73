"""Opening a user's file, so that whatever goes wrong has the file's name on it."""

import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_FILE_BYTES
from kinelex.io.binary import describe, is_binary
from kinelex.io.video.files import is_video

_FLOAT = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE | re.ASCII)


def check_size(path: Path) -> None:
    """Refuse a file that is absent or past the size limit, without reading it."""
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise KinelexError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise KinelexError(f"{path} is a pipe or a device, which cannot be read twice. Save it to a file first.")
    if status.st_size > MAX_FILE_BYTES and not is_video(path):  # a video is never in memory
        raise KinelexError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GB, the limit for one file. Split it.")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file as UTF-8, with or without a byte-order mark. Any other file is refused, and named for what it is."""
    check_size(path)
    try:
        with path.open("rb") as file, TextIOWrapper(file, "utf-8-sig") as text:
            if not is_binary(file.peek()):
                with suppress(UnicodeDecodeError):
                    yield text
                    return
        raise KinelexError(f"{path} is {describe(path)}")
    except OSError as error:
        raise KinelexError(f"Cannot read {path}: {error.strerror}.") from error


def read_lines(path: Path) -> list[str]:
    """The lines of a text file, each with its ending."""
    with open_text(path) as file:
        return file.readlines()


def number_rows(path: Path, lines: Sequence[str], line_numbers: Iterable[int], width: int) -> Floats:
    """(rows, width) from lines of numbers between spaces, as programs write them. Blank lines are left out."""
    if not any(map(str.strip, lines)):
        return np.empty((0, width))
    with suppress(ValueError):
        rows = np.loadtxt(lines, ndmin=2, comments=None)
        if rows.shape[1] == width:
            return rows
    for number, line in zip(line_numbers, lines, strict=False):
        cells = line.split()
        if cells and len(cells) != width:
            raise KinelexError(f"{path}, line {number}: it should hold {width} numbers, not {len(cells)}.")
        if wrong := [cell for cell in cells if not _FLOAT.fullmatch(cell)]:
            raise KinelexError(f"{path}, line {number}: {wrong[0][:40]!r} is not a number.")
    raise KinelexError(f"{path}: each line should hold {width} numbers.")
