"""Three ways to parse the rows of a table: one for a small file, one for a tidy one, and one for any."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.io.tables.head import Head, records_of, trimmed
from kinelex.io.text import open_text, read_lines

BATCH_CELLS = 2**18
_SMALL_BYTES = 2**23
_BYTES_PER_COLUMN = 2**11  # with fewer, Polars takes longer to set a column up than to parse it


@dataclass(frozen=True)
class Body:
    """The rows below row `header` of a head, in `width` columns. A parsed column is named by its index."""

    head: Head
    header: int
    width: int
    floats: set[int]  # the columns of coordinates

    def records(self) -> Iterator[tuple[int, list[str]]]:
        with open_text(self.head.path) as file:
            yield from islice(records_of(self.head.path, file, self.head.separator), self.header + 1, None)

    def parse_small(self) -> tuple[pl.DataFrame, Floats] | None:
        """The columns of text, and every cell as a number. None unless the file is small and perfectly regular."""
        separator = self.head.separator
        if self.head.path.stat().st_size > min(_SMALL_BYTES, self.width * _BYTES_PER_COLUMN) or separator == " ":
            return None
        lines = read_lines(self.head.path)[self._lines_above :]
        if not all(line.count(separator) == self.width - 1 and line.strip(f"{separator} \t\n") for line in lines):
            return None
        if '"' in (text := "".join(lines)):
            return None
        cells = text.removesuffix("\n").replace("\n", separator).split(separator)
        numbers = pl.Series(cells, dtype=pl.String).cast(pl.Float32, strict=False).to_numpy()
        blank = (cells[at] for at in np.flatnonzero(np.isnan(numbers)).tolist() if at % self.width in self.floats)
        if not set(blank) <= {"", "nan", "NaN"}:
            return None
        others = (at for at in range(self.width) if at not in self.floats)
        texts = [pl.Series(str(at), [cell or None for cell in cells[at :: self.width]], pl.String) for at in others]
        return pl.DataFrame(texts), numbers.reshape(-1, self.width)

    def parse_tidy(self, decimal_commas: bool) -> pl.DataFrame | None:
        """The whole table in one call to Polars, or None unless every row is complete and every float is plain."""
        width, separator = self.head.widths[self.header + 1], self.head.separator
        try:
            frame = pl.read_csv(
                self.head.path.absolute(),
                has_header=False,
                separator=separator,
                skip_lines=self._lines_above,
                schema={f"column_{at + 1}": pl.Float32 if at in self.floats else pl.String for at in range(width)},
                decimal_comma=separator != "," and decimal_commas,
                glob=False,
            )
        except pl.exceptions.PolarsError:
            return None
        frame.columns = list(map(str, range(width)))
        overflows = any(frame.to_series(at).count() for at in range(self.width, width))
        if overflows or width < self.width or frame.height < len(self.head.rows) - self.header - 1:
            return None
        if not (last := frame.to_series(max(self.floats))).has_nulls():
            return frame
        # Polars pads a short row with nulls, so only the number of separators shows that there is none.
        open_ended = frame.filter(last.is_null())
        partly_filled = any(open_ended.to_series(at).count() for at in self.floats)
        if partly_filled and self._separators() != frame.height * (width - 1):
            return None
        if (open_ended.to_series(0).cast(pl.String).fill_null("").str.strip_chars() == "").any():
            text, numbers = pl.col(pl.String).str.strip_chars() != "", pl.col(pl.Float32).is_not_null()
            return frame.filter(pl.any_horizontal(text, numbers))
        return frame

    def parse_any(self) -> pl.DataFrame:
        """Every cell as text, or an error that names a row of the wrong length."""
        schema = {str(column): pl.String for column in range(self.width)}
        rows, batches = self._padded_rows(), [pl.DataFrame(schema=schema)]
        while batch := list(islice(rows, 1 + BATCH_CELLS // self.width)):
            batches.append(pl.DataFrame(list(zip(*batch, strict=True)), schema=schema, orient="col"))
        return pl.concat(batches)

    @property
    def _lines_above(self) -> int:
        return self.head.lines[self.header + 1] - 1

    def _separators(self) -> int:
        with self.head.path.open("rb") as file:
            for _ in range(self._lines_above):
                file.readline()
            blocks = (np.frombuffer(block, np.uint8) for block in iter(partial(file.read, 2**18), b""))
            return sum(int(np.count_nonzero(block == ord(self.head.separator))) for block in blocks)

    def _padded_rows(self) -> Iterator[list[str | None]]:
        path, width = self.head.path, self.width
        first_float, last_float = min(self.floats, default=width), max(self.floats, default=0)
        short: dict[int, list[int]] = {}
        for line, row in self.records():
            if len(row) > width and len(filled := trimmed(row)) > width:
                raise KinelexError(
                    f"{path}, line {line}: it has {len(filled)} cells, but the table has {width} columns. "
                    f"Put quotes around a cell that holds {self.head.separator!r}."
                )
            if first_float < len(row) <= last_float:
                short.setdefault(len(row), []).append(line)
            yield [cell or None for cell in row[:width]] + [None] * (width - len(row))
        for count, lines in short.items():
            if len(lines) == 1:  # a length that recurs is a writer's way of leaving out what it did not see
                raise KinelexError(
                    f"{path}, line {lines[0]}: it stops after {count} of {width} cells. Complete or delete it."
                )
