"""Changing, adding and removing the rows of a label table."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError
from kinelex.io.labels import read_label_table, read_labels
from kinelex.io.labels.boris_export import is_boris_export
from kinelex.io.labels.columns import BoundColumns, LabelColumns
from kinelex.io.labels.editing.notation import decimal_mark, written_like
from kinelex.io.labels.editing.verbatim import VerbatimRow, VerbatimTable
from kinelex.io.labels.mark import Mark
from kinelex.io.labels.table import marks_of_table

FrameAt = Callable[[float], int]  # the number of a recording's frame at a time in seconds

_ROUNDING = 0.00051  # seconds by which a written time may differ from the true one


@dataclass(frozen=True)
class RemovedRow:
    """What it takes to put a row back as it was.

    Attributes
    ----------
    position : int
        How many rows of any kind were above it.
    names : list of str
        Those of the table's columns.
    cells : list of str
        As they were written.
    separator, line_end : str
    """

    position: int
    names: list[str]
    cells: list[str]
    separator: str
    line_end: str


class LabelEditor:
    """One change to a label table: open it, edit rows, and `save`.

    Parameters
    ----------
    path : Path
        A label table in text.

    Attributes
    ----------
    marks : dict of Mark
        What each row says. Its keys are the rows that the methods take.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._original = path.read_bytes()
        table = read_label_table(path)
        if is_boris_export(table.keys):
            raise KinelexError(f"{path} is now an export from BORIS, which is only read. Start the studio again.")
        self._text = VerbatimTable(self._original.decode(), table.head.separator)
        self._columns = LabelColumns.of(table)
        self._names = list(table.names)
        rows = [self._text.ending_on[table.line(row)] for row in range(len(table))]
        self.marks = dict(zip(rows, marks_of_table(table), strict=True))
        above = self._text.rows[: self._text.rows.index(rows[0])] if rows else self._text.rows
        self._header = next(row for row in reversed(above) if row.read(self._columns.label))
        self._bounds: dict[tuple[VerbatimRow, BoundColumns], tuple[float, float]] = {}  # of the cells that are filled
        self._decimal_marks: dict[BoundColumns, str] = {}
        for pair in self._columns.bounds:
            for row, start, end in zip(rows, *pair.read(table), strict=True):
                if not math.isnan(start + end):
                    self._bounds[row, pair] = start, end

    @property
    def changed(self) -> bool:
        """Whether saving would change the file."""
        return self._text.text().encode() != self._original

    def relabel(self, row: VerbatimRow, label: str) -> None:
        """Give a row another label."""
        if label != self.marks[row].label:
            row.write(self._columns.label, label)
            self.marks[row] = replace(self.marks[row], label=label)

    def retime(self, row: VerbatimRow, start: float | None, end: float | None, frame_at: FrameAt) -> None:
        """Move a row's bounds to these seconds, in each unit that it has. None leaves that bound as it is."""
        for pair in reversed(self._filled(row) or self._pairs_for(self._model(self.marks[row]))):
            old_start, old_end = self._bounds.get((row, pair), (math.nan, math.nan))
            in_unit = frame_at if pair.in_frames else float
            new_start = old_start if start is None else in_unit(start)
            new_end = old_end if end is None else in_unit(end)
            if pair.in_frames:  # equal bounds would make it a point
                new_end = max(new_end, new_start + 1)
            self._write_bounds(row, pair, new_start, new_end)

    def add(self, mark: Mark, frame_at: FrameAt | None = None) -> VerbatimRow:
        """Add a row among those of its file, in their style. With `frame_at`, its seconds can become frames."""
        model = self._model(mark)
        row = model.emptied()
        self._text.rows.insert(self._position(mark, frame_at), row)
        self.marks[row] = replace(mark, score=None)
        for field in ("file", "label", "subject", "person"):
            if text := getattr(mark, field):
                if getattr(self._columns, field) is None:
                    self._columns = replace(self._columns, **{field: self._new_column(field)})  # type: ignore[arg-type]
                row.write(getattr(self._columns, field), text)
        if mark.start is not None and mark.end is not None and frame_at:
            self.retime(row, mark.start, mark.end, frame_at)
        elif mark.start is not None:
            end = mark.start if mark.end is None else mark.end
            self._write_bounds(row, self._pair_in(mark.in_frames), mark.start, end)
        return row

    def remove(self, row: VerbatimRow) -> RemovedRow:
        """Take a row out."""
        position = self._text.rows.index(row)
        del self._text.rows[position], self.marks[row]
        return RemovedRow(position, list(self._names), row.cells, row.separator, row.line_end)

    def put_back(self, mark: Mark, removed: RemovedRow) -> None:
        """Undo `remove`. If the columns have changed since, the user's own cells go to those of the same names."""
        old = VerbatimRow(removed.cells, removed.separator, removed.line_end)
        if removed.names == self._names[: len(removed.names)] and removed.separator == self._header.separator:
            self._text.rows.insert(max(removed.position, self._text.rows.index(self._header) + 1), old)
            self.marks[old] = mark
            return
        row = self.add(mark)
        for column, name in enumerate(self._names):
            if name in removed.names and column not in self._columns.used:
                row.write(column, old.read(removed.names.index(name)))

    def save(self) -> None:
        """Write the table, unless it would be misread, or another program has changed the file since it was opened."""
        contents = self._text.text().encode()
        self._check_reading(contents)
        with atomic_write(self._path) as file:
            file.write(contents)
            if self._path.read_bytes() != self._original:
                raise KinelexError(f"{self._path.name} was changed elsewhere just now. Make your change again.")

    def _filled(self, row: VerbatimRow) -> list[BoundColumns]:
        return [pair for pair in self._columns.bounds if (row, pair) in self._bounds]

    def _model(self, mark: Mark) -> VerbatimRow:
        """The row whose style to follow: the last that has times, and is about the same file if any is."""

        def likeness(row: VerbatimRow) -> tuple[bool, bool]:
            return bool(self._filled(row)), self.marks[row].file == mark.file

        ideal = next((row for row in reversed(self.marks) if all(likeness(row))), None)
        return ideal or max(reversed(self.marks), key=likeness, default=self._header)

    def _position(self, mark: Mark, frame_at: FrameAt | None) -> int:
        """Before the first row of its file that starts later, else after that file's last, else at the end."""
        rows = [row for row in self._text.rows if row in self.marks]
        own = [row for row in rows if self.marks[row].file == mark.file]
        for row in own:
            other = self.marks[row]
            if other.start is not None and mark.start is not None:
                start = frame_at(mark.start) if other.in_frames and frame_at else mark.start
                if other.start > start:
                    return self._text.rows.index(row)
        return self._text.rows.index((own or rows or [self._header])[-1]) + 1

    def _pairs_for(self, model: VerbatimRow) -> list[BoundColumns]:
        return self._filled(model) or list(self._columns.bounds[:1]) or [self._pair_in(frames=False)]

    def _pair_in(self, frames: bool) -> BoundColumns:
        """The columns for bounds in frames or in time, which are added if there are none."""
        if pair := next((pair for pair in self._columns.bounds if pair.in_frames == frames), None):
            return pair
        start, end = map(self._new_column, ("start_frame", "end_frame") if frames else ("start", "end"))
        pair = BoundColumns(start, end, "frames" if frames else "seconds")
        self._columns = replace(self._columns, bounds=(*self._columns.bounds, pair))
        return pair

    def _new_column(self, name: str) -> int:
        """Only the header gains a cell, since a row may stop short."""
        self._header.write(len(self._names), name)
        self._names.append(name)
        return len(self._names) - 1

    def _write_bounds(self, row: VerbatimRow, pair: BoundColumns, start: float, end: float) -> None:
        old_start, old_end = self._bounds.get((row, pair), (math.nan, math.nan))
        last, old_last = (end - start, old_end - old_start) if pair.is_duration else (end, old_end)
        for column, new, old in ((pair.start, start, old_start), (pair.end, last, old_last)):
            if not abs(new - old) < _ROUNDING:
                row.write(column, self._written(new, row, column, pair))
        self._bounds[row, pair] = start, end
        bounds = {"start": start, "end": None if end == start else end}
        self.marks[row] = replace(self.marks[row], in_frames=pair.in_frames, **bounds)  # type: ignore[arg-type]

    def _written(self, bound: float, row: VerbatimRow, column: int, pair: BoundColumns) -> str:
        model = row if (row, pair) in self._bounds else self._model(self.marks[row])
        example = model.read(column) if (model, pair) in self._bounds else ""
        return written_like(bound * pair.scale, example, pair.unit, self._decimal_mark(pair), row.separator)

    def _decimal_mark(self, pair: BoundColumns) -> str:
        """It is looked for once, since a change may add thousands of rows."""
        if pair not in self._decimal_marks:
            times = (row.read(at) for row in self.marks for at in (pair.start, pair.end))
            everything = (row.read(at) for row in self.marks for at in range(len(self._names)))
            usual = "," if self._header.separator == ";" else "."
            self._decimal_marks[pair] = decimal_mark(times) or decimal_mark(everything) or usual
        return self._decimal_marks[pair]

    def _check_reading(self, contents: bytes) -> None:
        """A table's separator and decimal mark are told from its cells, so one cell can change how others are read."""
        refusal = f"{self._path.name} was left as it is, since it would be misread after this change."
        with TemporaryDirectory(prefix=".", dir=self._path.parent) as folder, warnings.catch_warnings(action="ignore"):
            trial = Path(folder, self._path.name)
            trial.write_bytes(contents)
            try:
                found = read_labels(trial)
            except KinelexError as error:
                raise KinelexError(f"{refusal} {str(error).replace(str(trial), trial.name)}") from None
        meant = [self.marks[row] for row in self._text.rows if row in self.marks]
        if len(found) != len(meant) or not all(map(_agree, found, meant)):
            raise KinelexError(f"{refusal} Make the change in a spreadsheet.")


def _agree(one: Mark, other: Mark) -> bool:
    for first, second in ((one.start, other.start), (one.end, other.end)):
        if first != second and (first is None or second is None or abs(first - second) > 3 * _ROUNDING):
            return False
    return (one.label, one.subject, one.person) == (other.label, other.subject, other.person)
