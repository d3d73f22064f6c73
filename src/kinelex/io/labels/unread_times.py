"""A row without times labels its whole recording, so a table is refused where its times may have been passed over."""

import re
from collections.abc import Sequence
from itertools import combinations

from kinelex.core.errors import KinelexError, listing
from kinelex.io.inference.names import snake_case
from kinelex.io.labels.columns import LabelColumns
from kinelex.io.tables import Table

_BOUND_NAME = re.compile(r"(^|_)(start|begin|onset|end|stop|offset)(_|$)|^(t|time|timestamp|frame)(_m?s)?$")
# These words have other meanings too, so they count only in pairs: trial_on and trial_off, first_frame and last_frame.
_PAIRED_NAME = re.compile(r"_(first|last|on|off|in|out|from|to)$|^(first|last|from|to)_(frame|time|row|sample|index)")
_TIME_NAME = re.compile(r"(^|_)(time|timestamp|frame|secs?|seconds|ms)(_|$)")
# The numbers that people keep about a whole recording.
_OTHER_FACT = re.compile(
    r"(^|_)(id|fold|split|trial|take|session|day|date|year|camera|view|reps?|repetitions?|count|n|num|total|age|height"
    r"|width|weight|mass|score|confidence|rating|fps|rate|duration|length|size|unnamed)(_|$)|^(|index|no|nr)$"
)
_NUMBER = r"\d[\d.,:]*( ?(s|secs?|ms))?"
_TIME_VALUE = re.compile(rf"[\[(]?{_NUMBER}(\s*([-\u2013;]|to|\s)\s*{_NUMBER})?[\])]?")
_LARGEST_CODE = 10  # whole numbers up to this are more often grades or groups than times
_LONGEST_CELL = 60
_REMEDY = "Name the times start and end (in seconds), or start_frame and end_frame; for a point event, make them equal."


def check_no_times_unread(table: Table, columns: LabelColumns, untimed: Sequence[int]) -> None:
    """Refuse the table if its `untimed` rows may be meant for less than their whole recordings."""
    if not untimed:
        return
    unread = {}
    for column in sorted(set(range(len(table.names))) - columns.used):
        cells = table.text(column)
        values = [cells[row][:_LONGEST_CELL] for row in untimed]
        if any(re.search(r"\d", value) for value in values):
            unread[table.names[column]] = values

    named = [name for name in unread if _BOUND_NAME.search(snake_case(name))]
    if len(paired := [name for name in unread if _PAIRED_NAME.search(snake_case(name))]) > 1:
        named = paired
    if named:
        raise KinelexError(
            f"{table.path}: it has {listing(map(repr, named))}, but no start and end in one unit. {_REMEDY}"
        )
    if columns.bounds:
        return  # to leave them empty is the way to say that a label is for the whole recording
    if suspects := _like_times(unread):
        raise KinelexError(
            f"{table.path}: it has no start and end, but what may be times under {listing(map(repr, suspects))}. "
            f"{_REMEDY} If each label is for a whole recording, add empty columns start and end."
        )
    _check_one_row_each(table, columns)


def _like_times(unread: dict[str, list[str]]) -> list[str]:
    """The columns of fractions, clock times or ranges, and pairs of whole numbers that could be bounds."""
    whole_numbers = {}
    suspects = []
    for name, values in unread.items():
        filled = [value for value in values if re.search(r"\d", value)]
        if _OTHER_FACT.search(snake_case(name)):
            continue
        if _TIME_NAME.search(snake_case(name)):
            suspects.append(name)
        elif all(map(str.isdecimal, filled)):
            whole_numbers[name] = {row: int(value) for row, value in enumerate(values) if value.isdecimal()}
        elif all(map(_TIME_VALUE.fullmatch, filled)):
            suspects.append(name)
    pairs = (pair for pair in combinations(whole_numbers, 2) if _could_be_bounds(*map(whole_numbers.__getitem__, pair)))
    return list(dict.fromkeys([*suspects, *next(pairs, ())]))


def _could_be_bounds(first: dict[int, int], second: dict[int, int]) -> bool:
    """Whether two columns, by row, could be a start and an end, or a start and a length."""
    ordered = all(first[row] < second[row] for row in first.keys() & second.keys())
    return ordered or max(*first.values(), *second.values()) > _LARGEST_CODE


def _check_one_row_each(table: Table, columns: LabelColumns) -> None:
    """Rows that differ, and are about one person in one file, must be about different times."""
    if columns.file is None:
        return
    identifying = [column for column in (columns.file, columns.subject, columns.person) if column is not None]
    rows = list(zip(*map(table.text, range(len(table.names))), strict=True))
    firsts: dict[tuple[str, ...], int] = {}
    for row, cells in enumerate(rows):
        first = firsts.setdefault(tuple(cells[column] for column in identifying), row)
        if cells[columns.file] and cells != rows[first]:
            raise table.error(
                row,
                f"{cells[columns.file]} has a label in line {table.line(first)} too, but no column says when each "
                f"holds. {_REMEDY}",
            )
