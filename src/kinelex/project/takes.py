"""The studio's own takes, which were corrected as they were recorded and must not be corrected again."""

import re
from contextlib import suppress
from pathlib import Path

from kinelex import io
from kinelex._util.atomic import atomic_write
from kinelex.core.read_options import ReadOptions
from kinelex.core.recording import Recording

TAKES = "takes"

_MARK = b"studio_take"
_NAME = re.compile(r"take-\d{3,}\.csv")
_HEADER = re.compile(rb'(\xef\xbb\xbf)?time,.*_[yz]"?(,axes)?\s*')  # as `kinelex.write` writes it
_LONGEST_HEADER = 2**20


def take_name(number: int) -> str:
    """The path of a take within its project, as the label table has it."""
    return f"{TAKES}/take-{number:03}.csv"


def write_take(take: Recording, path: Path) -> None:
    """Write a take as a plain table, with a last column by which it is known wherever it is moved."""
    io.write(take, path)
    header, *rows = path.read_bytes().splitlines()
    with atomic_write(path) as file:
        file.write(header + b"," + _MARK + b"\n")
        file.writelines(row + b",1\n" for row in rows)


def is_take(path: Path) -> bool:
    """Whether a file has the studio's column. A take from 0.1.0 has none, and is known by its place and header."""
    if path.suffix.lower() not in (".csv", ".tsv") or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        header = file.readline(_LONGEST_HEADER)
        is_in_place = _NAME.fullmatch(path.name) and path.resolve().parent.name == TAKES
        return _MARK in header or bool(is_in_place and _HEADER.fullmatch(header))
    return False


def options_for(
    path: Path, given: ReadOptions, remembered: ReadOptions | None
) -> tuple[ReadOptions, ReadOptions | None]:
    """The options with which to read one of a project's files.

    A take is the right way round, and names its joints and axes. Only its bones, and an image size for coordinates
    that are still fractions, may be lacking.

    Parameters
    ----------
    path : Path
    given, remembered : ReadOptions
        The user's, which must fit the file, and a model's, which are used where they fit.

    Returns
    -------
    given, remembered : ReadOptions
        The same, for any file but a take.
    """
    if not is_take(path):
        return given, remembered
    remembered = remembered or ReadOptions()
    skeleton = given.skeleton or remembered.skeleton
    return ReadOptions(), ReadOptions(skeleton, image_size=given.image_size or remembered.image_size)
