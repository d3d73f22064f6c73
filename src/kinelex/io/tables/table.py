"""A table's columns as text, numbers and times."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kinelex._util.atomic import atomic_write
from kinelex._util.deputy import despite_fork
from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, listing
from kinelex.io.tables import cells
from kinelex.io.tables.head import Head, key
from kinelex.io.tables.parsing import Rows

_BATCH_CELLS = 2**18


class Table:
    """The rows of a file below row `header` of its head (-1 for all of them). Blank rows are left out.

    Columns are addressed by index. Those in `floats` hold coordinates, and are parsed at once for speed.
    """

    def __init__(
        self, head: Head, header: int, names: Sequence[str] | None = None, floats: Collection[int] = ()
    ) -> None:
        self.path = head.path
        self.head = head
        self.names = list(map(cells.restored, head.rows[header] if names is None else names))
        self.keys = list(map(key, self.names))
        self._rows = Rows(head, header, len(self.names), set(floats))
        self._above = head.lines[header] if header >= 0 else 0
        self._strings: dict[int, pl.Series] = {}
        self._cells = self._rows.parse(self._shows_decimal_commas)

    def __len__(self) -> int:
        return self._cells.height

    def find(self, *keys: str) -> int | None:
        """The column with the first of these keys that the table has."""
        found = next((name for name in keys if name in self.keys), None)
        if found and self.keys.count(found) > 1:
            raise KinelexError(f"{self.path}, line {self._above}: several columns are named {found!r}. Keep one.")
        return None if found is None else self.keys.index(found)

    def require(self, *keys: str) -> int:
        if (column := self.find(*keys)) is None:
            raise KinelexError(f"{self.path} has no column {keys[0]!r}. Its columns are: {listing(self.names)}.")
        return column

    def strings(self, column: int) -> pl.Series:
        """`text` as a Series."""
        if column not in self._strings:
            texts = self._text(column).fill_null("")
            defused = texts.str.starts_with("'").any()
            self._strings[column] = pl.Series(texts.name, map(cells.restored, texts)) if defused else texts
        return self._strings[column]

    def text(self, column: int) -> list[str]:
        """Each cell without the spaces around it; "" when it is empty."""
        return self.strings(column).to_list()

    def first(self, column: int) -> str:
        """The first cell that is not empty, which shows what kind of column it is."""
        texts = self._cells.to_series(column)
        return next((str(cell).strip() for cell in (texts.drop_nulls() if texts.has_nulls() else texts)[:1]), "")

    def numbers(self, column: int) -> Floats:
        """Float64, with NaN for an empty cell."""
        return self._converted(column, cells.to_numbers, "a number").to_numpy()

    def seconds(self, column: int) -> Floats:
        """Like `numbers`, and also times written as mm:ss.f or hh:mm:ss.f."""
        return self._converted(column, cells.to_seconds, "a time in seconds or mm:ss.f").to_numpy()

    def stamps(self, column: int) -> tuple[Floats, str | None]:
        """A clock's column, and its unit if the way in which it is written shows that."""
        if not cells.is_moment(self.first(column)):
            return self.seconds(column), None
        return cells.moments_to_seconds(self.strings(column)).to_numpy(), "seconds"

    def matrix(self, columns: Sequence[int]) -> Floats:
        """(rows, columns) of float32, with NaN for an empty cell."""
        names = self._cells.columns
        frame = self._cells[[names[column] for column in columns]]
        if set(map(type, frame.dtypes)) - {pl.Float32, pl.Float64}:
            frame = pl.DataFrame([self._converted(column, cells.to_numbers, "a number") for column in columns])
        matrix = np.empty(frame.shape, np.float32)
        rows = 1 + _BATCH_CELLS // len(columns)
        for start in range(0, len(self), rows):  # columns turn into rows fastest in blocks that fit the cache
            matrix[start : start + rows] = frame.slice(start, rows).to_numpy(
                order="fortran" if len(self) > rows else "c"
            )
        return matrix

    def line(self, row: int) -> int:
        """The line of the file, from 1, on which this row ends."""
        return self._lines[row]

    def error(self, row: int, message: str) -> KinelexError:
        return KinelexError(f"{self.path}, line {self.line(row)}: {message}")

    def _text(self, column: int) -> pl.Series:
        return self._cells.to_series(column).cast(pl.String).str.strip_chars()

    def _converted(self, column: int, convert: Callable[[pl.Series, set[str]], pl.Series], kind: str) -> pl.Series:
        parsed = self._cells.to_series(column)
        plain = parsed.cast(pl.Float64, strict=False)
        if plain.null_count() == parsed.null_count() and not self._shows_decimal_commas:
            return plain
        text = self._text(column)
        marks = self._decimal_marks
        if not marks and self.head.separator != ";" and (unclear := cells.may_be_thousands(text)).any():
            row = int(unclear.arg_true()[0])
            raise self.error(row, f"{text[row]!r} may have a decimal comma or mark thousands. Use decimal points.")
        values = convert(text, marks or {".", ","})
        if values.null_count() > text.null_count():
            wrong = values.is_null() & ~text.str.to_lowercase().is_in(cells.NO_VALUE)
            if wrong.any():
                row = int(wrong.arg_true()[0])
                raise self.error(row, f"{self.names[column]} should be {kind}, not {text[row][:40]!r}.")
        return values

    @cached_property
    def _shows_decimal_commas(self) -> bool:
        """Whether the first rows have decimal commas, and no decimal points."""
        rows = [row[:200] for row in self.head.rows[self._rows.header + 1 :]]
        if not any("," in "".join(row) for row in rows):
            return False
        return cells.decimal_marks(pl.Series([cell for row in rows for cell in row])) == {","}

    @cached_property
    def _decimal_marks(self) -> set[str]:
        if self._shows_decimal_commas:
            return {","}
        return set().union(*(cells.decimal_marks(self._text(column)) for column in range(min(len(self.names), 40))))

    @cached_property
    def _lines(self) -> list[int]:
        return [line for line, _ in self._rows.records()]


def read_table(path: str | os.PathLike[str], is_header: Callable[[list[str]], bool] | None = None) -> Table:
    """The table under the first row that passes `is_header` (given its `key`s), or else under the first full row."""
    head = Head(path)
    if not head.rows:
        raise KinelexError(f"{path} is empty.")
    header = head.find(is_header) if is_header else None
    if header is None:
        most = max(map(len, head.rows))
        header = next(at for at, row in enumerate(head.rows) if 2 * len(row) > most)
    return Table(head, header)


@despite_fork
def write_table(path: str | os.PathLike[str], columns: Mapping[str, Any]) -> None:
    """Write lists or arrays as CSV. None and NaN become empty cells; text stays text in a spreadsheet."""
    frame = _safe_frame(columns)
    # Spreadsheets take a file without a byte-order mark for their local encoding.
    texts = [pl.Series(frame.columns), *(column for column in frame if column.dtype == pl.String)]
    foreign = any(text.str.contains(r"[^\x00-\x7f]").any() for text in texts)
    with atomic_write(path) as file:
        frame.write_csv(file, include_bom=foreign, separator="\t" if Path(path).suffix.lower() == ".tsv" else ",")


def _safe_frame(columns: Mapping[str, Any]) -> pl.DataFrame:
    names = cells.defused(pl.Series(list(columns), dtype=pl.String))
    series = (pl.Series(name, values, strict=False) for name, values in zip(names, columns.values(), strict=True))
    safe = [cells.defused(column) if column.dtype == pl.String else column for column in series]
    return pl.DataFrame(safe).fill_nan(None)
