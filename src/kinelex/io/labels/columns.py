"""What the columns of a label table hold, judging by their names."""

import re
from dataclasses import dataclass
from typing import Literal, Self

from kinelex.core.arrays import Floats
from kinelex.io.tables import Table

Unit = Literal["seconds", "milliseconds", "minutes", "frames"]

_LABEL_WORDS = "label labels action class gesture activity behavior behaviour annotation".split()
LABEL = [word + ending for ending in ("", "_name", "_label", "name", "label") for word in _LABEL_WORDS]
FILE = "file filename file_name path file_path filepath recording video video_name videoname video_id videoid".split()
_SUBJECT = "subject subject_id subjectid participant participant_id performer person_id".split()
_PERSON = "person track_id trackid".split()
_FILE_NAME = re.compile(r".\.(csv|tsv|json|txt|h5|slp|np[yz]|c3d|bvh|trc|mp4|m4v|mov|avi|mkv|webm)$", re.IGNORECASE)

# These match a name without its spaces and punctuation, so that "Start (ms)", start_ms and startMs are one.
_START = "start|begin|onset|from|in|t0"
_END = "end|stop|offset|finish|to|out|t1"
_DURATION = "duration|dur|length"
_TIME = "(t|time|timestamp)?"
_UNITS: dict[Unit, str] = {
    "seconds": "{0}(s|secs?|seconds?|(hh)?mmss(ms|f+)?|ssmsec)?|sec(ond)?s?{0}",
    "milliseconds": "{0}(ms|msecs?|millis|milliseconds?)|ms{0}",
    "minutes": "{0}(mins?|minutes?)",
    "frames": "{0}frames?(no|nr|num|number|id|idx|index)?|frames?{0}",
}
_PER_SECOND: dict[Unit, float] = {"seconds": 1, "milliseconds": 1000, "minutes": 1 / 60}


@dataclass(frozen=True)
class BoundColumns:
    """Two columns that say when each label holds.

    Attributes
    ----------
    start, end : int
        Indices into the table's columns.
    unit : {"seconds", "milliseconds", "minutes", "frames"}
        The unit of both.
    is_duration : bool
        Whether `end` holds each label's length instead of its end.
    """

    start: int
    end: int
    unit: Unit
    is_duration: bool = False

    @property
    def in_frames(self) -> bool:
        return self.unit == "frames"

    @property
    def scale(self) -> float:
        """A cell holds this times a Mark's bound, which is in seconds or in frames."""
        return _PER_SECOND.get(self.unit, 1)

    def read(self, table: Table) -> tuple[Floats, Floats]:
        """Each row's start and end, in seconds or else in frames. NaN where a cell is empty."""
        if self.unit in ("milliseconds", "frames") and table.head.separator == ";":
            _refuse_thousands(table, [self.start, self.end])
        values = table.seconds if self.unit == "seconds" else table.numbers
        starts = values(self.start)
        ends = starts + values(self.end) if self.is_duration else values(self.end)
        return starts / self.scale, ends / self.scale


@dataclass(frozen=True)
class LabelColumns:
    """Where a label table keeps what, as indices into its columns.

    Attributes
    ----------
    label : int
    file, subject, person : int or None
        None where the table has no such column.
    bounds : tuple of BoundColumns
        One for each unit that the table has, with frames last. A row is read from the first that it fills, and
        whatever changes a row's times should change all that it fills.
    """

    label: int
    file: int | None
    subject: int | None
    person: int | None
    bounds: tuple[BoundColumns, ...]

    @classmethod
    def of(cls, table: Table) -> Self:
        """Find the columns by their names. Only that of the label is required."""
        bounds = (_bound_columns(table, unit) for unit in _UNITS)
        return cls(
            label=table.require(*LABEL),
            file=_file_column(table),
            subject=table.find(*_SUBJECT),
            person=table.find(*_PERSON),
            bounds=tuple(filter(None, bounds)),
        )

    @property
    def used(self) -> set[int]:
        """The columns that are read. All others are the user's own."""
        bounds = {column for pair in self.bounds for column in (pair.start, pair.end)}
        return bounds | {column for column in (self.label, self.file, self.subject, self.person) if column is not None}


def _file_column(table: Table) -> int | None:
    """By its name, else by its cells. To pass it over would give one recording the labels of all."""
    if (column := table.find(*FILE)) is not None or not len(table):
        return column
    return next((column for column in range(len(table.names)) if all(map(_FILE_NAME.search, table.text(column)))), None)


def _refuse_thousands(table: Table, columns: list[int]) -> None:
    """Where semicolons part the cells, 1.200 is as likely to be a thousand and more."""
    for column in columns:
        for row, cell in enumerate(table.text(column)):
            if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
                raise table.error(row, f"{cell!r} may have a decimal point or mark thousands. Write it without one.")


def _bound_columns(table: Table, unit: Unit) -> BoundColumns | None:
    if (start := _column(table, _START, unit)) is None:
        return None
    if (end := _column(table, _END, unit)) is not None:
        return BoundColumns(start, end, unit)
    if (duration := _column(table, _DURATION, unit)) is not None:
        return BoundColumns(start, duration, unit, is_duration=True)
    return None


def _column(table: Table, words: str, unit: Unit) -> int | None:
    """The column that is named by the earliest of the words, and by the unit."""
    for word in words.split("|"):
        pattern = re.compile(_UNITS[unit].format(f"{_TIME}{word}{_TIME}(in)?"))
        if names := [name for name in table.keys if pattern.fullmatch(name.replace("_", ""))]:
            return table.find(*names)
    return None
