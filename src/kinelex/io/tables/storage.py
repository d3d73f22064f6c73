"""The files that a table may be kept in: text, a workbook or Parquet. Each can be seen as rows of text."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl

from kinelex._util.deputy import in_deputy
from kinelex.core.errors import KinelexError, import_extra, listing, note
from kinelex.core.limits import MAX_COORDINATES, MAX_FILE_BYTES
from kinelex.io.text import check_size, open_text

WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
_MOST_SHEET_ROWS = 2**20  # a spreadsheet's own limit


def is_text(path: Path) -> bool:
    return path.suffix.lower() not in WORKBOOKS + PARQUET


def open_rows(path: Path, most: int | None = None) -> AbstractContextManager[TextIO]:
    """The table as text, with a line for each row. `most` says that no more rows than these will be read."""
    if path.suffix.lower() in WORKBOOKS:
        return io.StringIO(_first_sheet(path, most))
    if path.suffix.lower() in PARQUET:
        return io.StringIO(read_parquet(path, most).write_csv())
    return open_text(path)


def read_parquet(path: Path, most: int | None = None) -> pl.DataFrame:
    """Columns of numbers, and everything else as the text that a CSV would have."""
    with _reported(path, "Parquet file"):
        return in_deputy("parquet", partial(_read_parquet, path, most))  # damage can make Polars abort


def _read_parquet(path: Path, most: int | None) -> pl.DataFrame:
    with path.open("rb") as file:
        scan = pl.scan_parquet(file)
        if scan.select(pl.len()).collect().item() * len(scan.collect_schema()) > MAX_COORDINATES:
            raise KinelexError(f"{path} has more than {MAX_COORDINATES:,} cells, the limit for a file. Split it.")
        frame = (scan if most is None else scan.head(most)).collect()
        return frame.select(_plain(column) for column in frame)


def _plain(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if column.dtype in (pl.List, pl.Array):
        points = column.cast(pl.List(pl.String)).list.eval(pl.element().fill_null("nan"))
        return ("[" + points.list.join(", ") + "]").alias(column.name)
    return column if column.dtype.is_numeric() else column.cast(pl.String)


def _first_sheet(path: Path, most: int | None) -> str:
    """The values that a spreadsheet would show: formulas are not run, and their last results are used."""
    openpyxl = import_extra("openpyxl", "formats")
    with _reported(path, "workbook"), path.open("rb") as file:
        if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_FILE_BYTES:
            raise KinelexError(f"{path} unpacks to more than {MAX_FILE_BYTES >> 30} GB, the limit for one file.")
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook:
            sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs state them wrongly
            filled = [sheet for sheet in sheets if any(map(any, sheet.iter_rows(max_row=100, values_only=True)))]
            if len(filled) > 1:
                note(f"{path}: read the first sheet, and left out {listing(sheet.title for sheet in filled[1:])}.")
            rows = islice(filled[0].values, most or _MOST_SHEET_ROWS) if filled else ()
            text = io.StringIO()
            csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
            return text.getvalue()


@contextmanager
def _reported(path: Path, kind: str) -> Iterator[None]:
    check_size(path)
    try:
        yield
    except KinelexError:
        raise
    except Exception as error:  # damage surfaces as any error of any layer
        reason = getattr(error, "strerror", None) or f"it is not a {kind}, or it is damaged"
        raise KinelexError(f"Cannot read {path}: {reason}.") from error
