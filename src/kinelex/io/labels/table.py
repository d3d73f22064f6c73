"""Kinelex's own label table: file, label, start and end (or start_frame and end_frame), subject and person."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kinelex.core.errors import KinelexError
from kinelex.io.labels.columns import FILE, BoundColumns, LabelColumns
from kinelex.io.labels.mark import Mark
from kinelex.io.labels.unread_times import check_no_times_unread
from kinelex.io.tables import Table, write_table

_AGREEMENT_SECONDS = 1.0  # between a row's times in two units, each of which may be rounded


class _Interval(NamedTuple):
    """What one row has in two columns: seconds or frames, and None for an empty cell."""

    start: float | None = None
    end: float | None = None
    in_frames: bool = False

    @property
    def filled_cells(self) -> int:
        return (self.start is not None) + (self.end is not None)


def marks_of_table(table: Table) -> list[Mark]:
    """One Mark for each row, in order. A table without a `file` column is about the recording that has its name."""
    columns = LabelColumns.of(table)
    by_unit = [_intervals(table, pair) for pair in columns.bounds] or [[_Interval()] * len(table)]
    candidates = list(zip(*by_unit, strict=True))
    intervals = [max(row, key=lambda interval: interval.filled_cells) for row in candidates]
    untimed = [row for row, interval in enumerate(intervals) if not interval.filled_cells]
    check_no_times_unread(table, columns, untimed)
    if columns.file is None and len(untimed) == len(table):
        table.require(*FILE)

    files = [_namesake(table.path)] * len(table) if columns.file is None else table.text(columns.file)
    labels = table.text(columns.label)
    subjects = optional_text(table, columns.subject)
    people = optional_text(table, columns.person)
    marks = [
        Mark(
            files[row],
            labels[row],
            start,
            None if end == start else end,
            subjects[row] or None,
            people[row] or None,
            in_frames=in_frames,
            place=f"{table.path}, line {table.line(row)}",
        )
        for row, (start, end, in_frames) in enumerate(intervals)
    ]
    problems = [
        f"{mark.place}: {problem}"
        for mark, interval, others in zip(marks, intervals, candidates, strict=True)
        if (problem := _problem(mark, interval) or _disagreement(interval, others))
    ]
    if problems:
        raise KinelexError("\n".join(problems))
    return marks


def write_label_table(path: Path, marks: Sequence[Mark]) -> None:
    """Write the columns that the marks need."""
    columns: dict[str, list[Any]] = {"file": [mark.file for mark in marks], "label": [mark.label for mark in marks]}
    for in_frames in sorted({mark.in_frames for mark in marks if mark.start is not None} or {False}):
        cells = [_bound_cells(mark) if mark.in_frames == in_frames else (None, None) for mark in marks]
        columns["start_frame" if in_frames else "start"] = [start for start, _ in cells]
        columns["end_frame" if in_frames else "end"] = [end for _, end in cells]
    optional: dict[str, list[Any]] = {
        "subject": [mark.subject for mark in marks],
        "person": [mark.person for mark in marks],
        "score": [None if mark.score is None else round(mark.score, 4) for mark in marks],
    }
    for name in dict.fromkeys(name for mark in marks for name in mark.remarks):
        optional[name] = [mark.remarks.get(name) for mark in marks]
    write_table(path, columns | {name: cells for name, cells in optional.items() if set(cells) - {None}})


def optional_text(table: Table, column: int | None) -> list[str]:
    """A column's cells, which are all empty if the table does not have it."""
    return [""] * len(table) if column is None else table.text(column)


def _bound_cells(mark: Mark) -> tuple[float | None, float | None]:
    if mark.start is None:
        return None, None
    end = mark.start if mark.end is None else mark.end
    return (int(mark.start), int(end)) if mark.in_frames else (round(float(mark.start), 6), round(float(end), 6))


def _namesake(path: Path) -> str:
    return re.sub(r"[._ -]*labels?$", "", path.stem, flags=re.IGNORECASE) or path.stem


def _intervals(table: Table, pair: BoundColumns) -> list[_Interval]:
    starts, ends = ([None if math.isnan(value) else value for value in side.tolist()] for side in pair.read(table))
    return [_Interval(start, end, pair.in_frames) for start, end in zip(starts, ends, strict=True)]


def _problem(mark: Mark, interval: _Interval) -> str | None:
    start, end, in_frames = interval
    if not mark.file:
        return "the file is missing. Name it in every row."
    if not mark.label:
        return "the label is missing. For a span without any action, write background."
    if start is None or end is None:
        return None if start == end else "give both a start and an end. For a point event, make them equal."
    if not (math.isfinite(start) and math.isfinite(end)) or end < start:
        return f"{mark.label!r} cannot run from {start:g} to {end:g}. Correct the times."
    if in_frames and (start % 1 or end % 1):
        return f"frames are whole numbers, not {start:g} and {end:g}. Seconds go in columns named start and end."
    return None


def _disagreement(chosen: _Interval, others: Sequence[_Interval]) -> str | None:
    """Columns for minutes and for seconds may be the parts of one time, and then neither is the time."""
    for other in (other for other in others if not (other.in_frames or chosen.in_frames)):
        for one, another in ((chosen.start, other.start), (chosen.end, other.end)):
            if one is not None and another is not None and abs(one - another) > _AGREEMENT_SECONDS:
                return f"one column says {one:g} s where another says {another:g} s. Keep one start and one end."
    return None
