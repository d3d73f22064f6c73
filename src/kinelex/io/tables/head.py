"""Splitting a table's text into rows and cells, and looking at its first rows."""

import csv
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice, tee
from pathlib import Path

from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_COLUMNS
from kinelex.io.tables.storage import is_text, open_rows

_HEAD_ROWS = 30
_HEAD_CHARACTERS = 2**20
_ENOUGH_FRAMES = 4  # rows full of decimals, which show all that more of them would
_DECIMALS_IN_A_FRAME = 24


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A column's name in lower snake case: "Start (s)" is "start_s"."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


class Head:
    """The first rows of a table that are not blank, which is enough to tell what it holds."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        with open_rows(self.path, most=4 * _HEAD_ROWS) as file:
            sample, lines = tee(_first_lines(file.readline))
            self.separator = _separator(islice(filter(str.strip, sample), _HEAD_ROWS)) if is_text(self.path) else ","
            records = list(islice(records_of(self.path, lines, self.separator), _HEAD_ROWS))
        self.lines = [line for line, _ in records]
        self.rows = [trimmed(row) for _, row in records]
        self.widths = [len(row) for _, row in records]
        if max(map(len, self.rows), default=0) > MAX_COLUMNS:
            raise KinelexError(f"{path} has more than {MAX_COLUMNS:,} columns, the limit for a table.")

    def find(self, is_header: Callable[[list[str]], bool]) -> int | None:
        """The first row whose cells, as `key`s, pass the test."""
        return next((at for at, keys in self._worded_rows.items() if is_header(keys)), None)

    @cached_property
    def _worded_rows(self) -> dict[int, list[str]]:
        worded = (at for at, row in enumerate(self.rows) if "".join(row).strip("0123456789+-.,eE"))
        return {at: list(map(key, self.rows[at])) for at in worded}


def _first_lines(readline: Callable[[int], str]) -> Iterator[str]:
    characters = 0
    frames = 0
    while characters < _HEAD_CHARACTERS and frames < _ENOUGH_FRAMES and (line := readline(_HEAD_CHARACTERS)):
        yield line
        characters += len(line)
        frames += line.count(".") - line.count(".0") >= _DECIMALS_IN_A_FRAME


def records_of(path: Path, lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with its line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield reader.line_num, row
    except csv.Error as error:
        raise KinelexError(f"{path}, line {reader.line_num}: it is not a row of a table ({error}).") from error


def _separator(lines: Iterable[str]) -> str:
    """The one that splits most lines into the same number of cells. Commas lose a tie, as they may be decimal."""
    bare = [re.sub(r'"[^"]*"', "", line) if '"' in line else line for line in lines]

    def agreement(separator: str) -> int:
        return max(Counter(line.count(separator) for line in bare if separator in line).values(), default=0)

    text = "".join(bare)
    best = max((each for each in "\t;|," if each in text), key=agreement, default="\t")
    mostly = 2 * sum(best in line for line in bare) >= len(bare)
    return best if mostly or agreement(best) >= agreement(" ") else " "


def trimmed(row: list[str]) -> list[str]:
    """Without spaces around the cells, and without empty cells at the end."""
    row = list(map(str.strip, row))
    while row and not row[-1]:
        row.pop()
    return row
