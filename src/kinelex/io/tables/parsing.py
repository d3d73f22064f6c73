"""Parsing a table's rows with Polars. Text that is too untidy for it is written out neatly first."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

import numpy as np
import polars as pl

from kinelex.core.arrays import Ints
from kinelex.core.errors import KinelexError
from kinelex.io.tables.head import Head, records_of, trimmed
from kinelex.io.tables.storage import PARQUET, is_text, open_rows, read_parquet

_FEW_ROWS = 100


@dataclass(frozen=True)
class Rows:
    """The rows below row `header` of a head, in `width` columns."""

    head: Head
    header: int
    width: int
    floats: set[int]  # the columns of coordinates

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line. A script that appends to its file writes the header again, which is left out."""
        headers = self.head.rows[: self.header + 1]
        starts = {row[0] for row in headers}
        with open_rows(self.head.path) as file:
            for line, row in islice(records_of(self.head.path, file, self.head.separator), self.header + 1, None):
                start = row[0].removeprefix("\ufeff").strip()
                if start not in starts or trimmed([start, *row[1:]]) not in headers:
                    yield line, row

    def parse(self, decimal_commas: bool) -> pl.DataFrame:
        """The columns in order: coordinates as Float32 if they are all plain numbers, and the rest as text."""
        path = self.head.path
        if path.suffix.lower() in PARQUET and self.header == 0:
            return read_parquet(path)
        if self.floats and is_text(path) and self.header + 1 < len(self.head.rows):
            frame = self._as_it_stands(decimal_commas)
            if frame is not None:
                return frame
        tidy = self._tidied()
        if self.floats:
            with suppress(pl.exceptions.PolarsError):
                return _parse(io.BytesIO(tidy), self.width, self.floats, decimal_commas=decimal_commas)
        return _parse(io.BytesIO(tidy), self.width, set())

    def _as_it_stands(self, decimal_commas: bool) -> pl.DataFrame | None:
        """None unless every row is complete and every coordinate is plain."""
        width = self.head.widths[self.header + 1]
        try:
            with self.head.path.open("rb") as file:  # Polars itself cannot open a name that is not UTF-8
                frame = _parse(file, width, self.floats, self.head.separator, self._lines_above, decimal_commas)
        except pl.exceptions.PolarsError:
            return None
        overflows = any(frame.to_series(at).count() for at in range(self.width, width))
        if overflows or width < self.width or frame.height < len(self.head.rows) - self.header - 1:
            return None
        last = frame.to_series(max(self.floats))
        if not last.has_nulls():
            return frame
        # Polars pads a short or blank row with nulls, so only the number of separators shows that there is none.
        open_ended = np.flatnonzero(np.isnan(last.to_numpy()))
        if self._may_be_cut(frame, open_ended) and self._separators() != frame.height * (width - 1):
            return None
        if any(cell is None or not str(cell).strip() for cell in set(frame.to_series(0).gather(open_ended).to_list())):
            has_text = pl.col(pl.String).str.strip_chars() != ""
            return frame.filter(pl.any_horizontal(has_text, pl.col(pl.Float32).is_not_null()))
        return frame

    def _may_be_cut(self, frame: pl.DataFrame, rows: Ints) -> bool:
        """Whether any of these rows has a coordinate."""
        names = frame.columns
        coordinates = frame[[names[at] for at in self.floats]]
        if len(rows) <= _FEW_ROWS:  # selecting rows has a cost for every column
            return any(cell is not None for row in rows.tolist() for cell in coordinates.row(row))
        return any(column.count() for column in coordinates[rows])

    @property
    def _lines_above(self) -> int:
        return self.head.lines[self.header + 1] - 1

    def _separators(self) -> int:
        with self.head.path.open("rb") as file:
            for _ in range(self._lines_above):
                file.readline()
            blocks = (np.frombuffer(block, np.uint8) for block in iter(partial(file.read, 2**18), b""))
            return sum(int(np.count_nonzero(block == ord(self.head.separator))) for block in blocks)

    def _tidied(self) -> bytes:
        """The rows between tabs, all of one length and without spaces around the cells."""
        tidy = io.BytesIO()
        for row in self._padded():
            line = "\t".join(row)
            if line.count("\t") >= self.width or '"' in line or "\n" in line:
                line = "\t".join('"' + cell.replace('"', '""') + '"' for cell in row)
            tidy.write(f"{line}\n".encode())
        return tidy.getvalue()

    def _padded(self) -> Iterator[list[str]]:
        """Every row in `width` cells, or an error that names one of the wrong length."""
        path = self.head.path
        coordinates = range(min(self.floats, default=self.width) + 1, max(self.floats, default=0) + 1)
        short: dict[int, list[int]] = {}
        for line, row in self.records():
            if len(row) > self.width and len(filled := trimmed(row)) > self.width:
                raise KinelexError(
                    f"{path}, line {line}: it has {len(filled)} cells, but the table has {self.width} columns. "
                    f"Put quotes around a cell that holds {self.head.separator!r}."
                )
            if len(row) in coordinates:
                short.setdefault(len(row), []).append(line)
            yield [*map(str.strip, row[: self.width]), *[""] * (self.width - len(row))]
        for count, lines in short.items():
            if len(lines) == 1:  # a length that recurs is a writer's way of leaving out what it did not see
                raise KinelexError(
                    f"{path}, line {lines[0]}: it stops after {count} of {self.width} cells. Complete or delete it."
                )


def _parse(
    file: IO[bytes], width: int, floats: set[int], separator: str = "\t", skip: int = 0, decimal_commas: bool = False
) -> pl.DataFrame:
    number = pl.Float32()
    text = pl.String()
    return pl.read_csv(
        file,
        has_header=False,
        separator=separator,
        skip_lines=skip,
        schema={f"column_{at + 1}": number if at in floats else text for at in range(width)},
        decimal_comma=decimal_commas and separator != ",",
        raise_if_empty=False,
    )
