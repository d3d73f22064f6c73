"""Kinelex's own label table: file, label, start and end (or start_frame and end_frame), subject and person."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.io.labels.mark import Mark
from kinelex.io.tables import Table, write_table

_LABEL_WORDS = "label", "labels", "action", "class", "gesture", "activity", "behavior", "behaviour", "annotation"
LABEL = tuple(word + ending for ending in ("", "_name", "_label") for word in _LABEL_WORDS)
_FILE = "file", "filename", "file_name", "path", "file_path", "filepath", "recording", "video", "video_name", "video_id"
_SUBJECT = "subject", "subject_id", "participant", "performer"
_BOUND = {"start": "start|begin|onset|from", "end": "end|stop|offset|to"}
_TIME = "((t|time)_)?({0})(_?time)?"
_UNITS = {
    "seconds": _TIME + "(_(s|secs?|seconds?|(hh_)?mm_ss(_ms|_f+)?))?",
    "ms": _TIME + "_(ms|msec)",
    "frames": "({0})_?frames?|frame_?({0})",
}


def marks_of_table(table: Table) -> list[Mark]:
    """A table without a `file` column is about the recording that has its name."""
    labels = table.text(table.require(*LABEL))
    files = optional_text(table, *_FILE)
    subjects, people = optional_text(table, *_SUBJECT), optional_text(table, "person")
    starts, ends, in_frames = _bounds(table)
    if table.find(*_FILE) is None:
        if all(start is None for start in starts):
            table.require(*_FILE)
        files = [re.sub(r"[._ -]*labels?$", "", table.path.stem, flags=re.IGNORECASE) or table.path.stem] * len(table)
    marks, problems = [], []
    for row, (file, label, start, end) in enumerate(zip(files, labels, starts, ends, strict=True)):
        place = f"{table.path}, line {table.line(row)}"
        if problem := _problem(file, label, start, end, in_frames):
            problems.append(f"{place}: {problem}")
        end = None if end == start else end
        who = subjects[row] or None, people[row] or None
        marks.append(Mark(file, label, start, end, *who, in_frames=in_frames, place=place))
    if problems:
        raise KinelexError("\n".join(problems))
    return marks


def write_label_table(path: Path, marks: Sequence[Mark]) -> None:
    units = {mark.in_frames for mark in marks if mark.start is not None}
    if len(units) > 1:
        raise KinelexError(f"Cannot write {path}: a label table counts either seconds or frames, not both.")
    in_frames = True in units

    def written(bound: float | None) -> float | None:
        return None if bound is None else int(bound) if in_frames else round(float(bound), 6)

    columns: dict[str, list[Any]] = {
        "file": [mark.file for mark in marks],
        "label": [mark.label for mark in marks],
        "start_frame" if in_frames else "start": [written(mark.start) for mark in marks],
        "end_frame" if in_frames else "end": [written(mark.start if mark.end is None else mark.end) for mark in marks],
    }
    optional: dict[str, list[Any]] = {
        "subject": [mark.subject for mark in marks],
        "person": [mark.person for mark in marks],
        "score": [None if mark.score is None else round(mark.score, 4) for mark in marks],
    }
    write_table(path, columns | {name: cells for name, cells in optional.items() if set(cells) - {None}})


def optional_text(table: Table, *keys: str) -> list[str]:
    column = table.find(*keys)
    return [""] * len(table) if column is None else table.text(column)


def _bounds(table: Table) -> tuple[list[float | None], list[float | None], bool]:
    """Each row's start and end, and whether they count frames."""
    for unit, pattern in _UNITS.items():
        start, end = (table.find(*_matching(table, pattern.format(words))) for words in _BOUND.values())
        if start is not None and end is not None:
            return _values(table, start, unit), _values(table, end, unit), unit == "frames"
        if start is not None and (length := table.find("duration", "duration_s")) is not None and unit == "seconds":
            return _values(table, start, unit), _present(table.seconds(start) + table.seconds(length)), False
    # Times that were passed over would turn each row into a label for its whole recording.
    if timed := _matching(table, rf"(.*_)?({'|'.join(_BOUND.values())}|time|frame)(_.*)?"):
        raise KinelexError(
            f"{table.path}: it has a column {timed[0]!r}, but not both of start and end, in seconds, "
            "nor both of start_frame and end_frame. Name them so; for a point event, make them equal."
        )
    return [None] * len(table), [None] * len(table), False


def _matching(table: Table, pattern: str) -> list[str]:
    return [key for key in table.keys if re.fullmatch(pattern, key)]


def _values(table: Table, column: int, unit: str) -> list[float | None]:
    if unit == "seconds":
        return _present(table.seconds(column))
    return _present(table.numbers(column) / (1000 if unit == "ms" else 1))


def _present(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]


def _problem(file: str, label: str, start: float | None, end: float | None, in_frames: bool) -> str | None:
    if not file:
        return "the file is missing. Name it in every row."
    if not label:
        return "the label is missing. For a span without any action, write background."
    if start is None or end is None:
        return None if start == end else "give both a start and an end. For a point event, make them equal."
    if not (math.isfinite(start) and math.isfinite(end)) or end < start:
        return f"{label!r} cannot run from {start:g} to {end:g}. Correct the times."
    if in_frames and (start % 1 or end % 1):
        return f"frames are whole numbers, not {start:g} and {end:g}. Seconds go in columns named start and end."
    return None
