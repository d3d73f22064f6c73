"""A table of numbers without a header: perhaps a label, a frame number and a time, then the joints."""

from collections.abc import Collection, Iterable

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, note
from kinelex.io.inference.clock import FRAMES, likely_unit
from kinelex.io.inference.flat import may_be_classes, nobody, packing_of, poses_of
from kinelex.io.poses import Poses, RowLabels
from kinelex.io.source import Source
from kinelex.io.tables import Head, Table
from kinelex.io.tables.cells import NO_VALUE, is_moment, is_number

_FEWEST_NUMBERS = 8
_ROWS_OF_A_CLASS = 3  # at least, where the rows are shuffled


def matches(source: Source) -> bool:
    first = first_row_of_numbers(source.head, 2 * source.joints if source.joints else _FEWEST_NUMBERS)
    # Below a header of its own, a table of numbers is more likely to hold measurements than joints.
    return first is not None and (first == 0 or len(source.head.rows[first]) >= 30 or bool(source.joints))


def read(source: Source) -> Poses:
    head = source.head
    if (first := first_row_of_numbers(head, 2)) is None:
        raise KinelexError("it has no rows of numbers.")
    row = max(head.rows[first:], key=len)
    numeric = [at for at, cell in enumerate(row) if is_number(cell) or cell.lower() in NO_VALUE]
    if first and _counts(above := head.rows[first - 1]):  # a last column with a name is a label, even of numbers
        numeric = [at for at in numeric if at < 3 or any(map(is_number, above[at : at + 1]))]
    table = numbered_table(head, numeric[3:], first)
    values = table.matrix(numeric)
    if not np.nan_to_num(values[:, 3:]).any():
        return nobody(len(values))
    packing = packing_of(values[:: 1 + len(values) // 1000], source.joints)
    poses = poses_of(values[:, packing.columns].reshape(len(values), packing.joints, packing.width))
    note(f"The columns have no names, and were read as {packing.joints} joints of {packing.width}. See --skeleton.")
    worded = [at for at in range(len(table.names)) if at not in numeric]
    moments = [at for at in worded if is_moment(row[at])]
    unused = give_clock(poses, table, numeric[: packing.lead] + moments)
    poses.labels = _classes(
        table, [at for at in worded if at not in moments] + unused + numeric[packing.columns.stop :]
    )
    return poses


def first_row_of_numbers(head: Head, fewest: int = _FEWEST_NUMBERS) -> int | None:
    """Where the numbers start, below any title, and below a header that only counts the columns."""
    for at, row in enumerate(head.rows):
        if sum(map(is_number, row)) >= max(min(fewest, _FEWEST_NUMBERS), len(row) // 2) and not _counts(row):
            while at and head.widths[at - 1] == head.widths[at] and _is_empty_frame(head.rows[at - 1]):
                at -= 1
            return at
    return None


def numbered_table(head: Head, floats: Collection[int], first: int | None = None) -> Table:
    first = (first_row_of_numbers(head) or 0) if first is None else first
    width = max(map(len, head.rows[first:]))
    return Table(head, first - 1, [f"column {number + 1}" for number in range(width)], floats)


def give_clock(poses: Poses, table: Table, columns: Iterable[int]) -> list[int]:
    """A column that counts up is the frame number, and any other that rises is the time. Gives those left over."""
    unused = []
    for column in columns:
        values, unit = table.stamps(column)
        if len(values) < 2 or np.isnan(values).any() or not (unit or _is_clock(values)):
            unused.append(column)
        elif not unit and likely_unit(values, None) == FRAMES:
            poses.numbers = values
        else:
            poses.times = values
            poses.time_unit = unit
    return unused


def _classes(table: Table, columns: list[int]) -> RowLabels | None:
    """A column that is no joint and no clock holds the class, if its few values come in runs, or are words."""
    for column in columns:
        whole = table.strings(column).str.replace(r"^(\d+)\.0+$", "${1}")
        classes = whole.to_numpy().astype(str)
        in_runs = 2 * np.count_nonzero(classes[1:] != classes[:-1]) < len(classes)
        few_words = not is_number(table.first(column)) and _ROWS_OF_A_CLASS * len(set(classes)) <= len(classes)
        if (in_runs or few_words) and (classes != "").any():
            return RowLabels(classes, np.zeros(len(classes), np.int64))
        note(f"Column {column + 1} of a table without a header is no joint and no clock, and was left out.")
    return None


def _is_clock(values: Floats) -> bool:
    """Whether they rise, though they may be rounded or restart. A class's number is small, and rises now and then."""
    steps = np.diff(values)
    rises = np.count_nonzero(steps < 0) < 0.2 * np.count_nonzero(steps)
    return bool(rises and ((steps > 0).mean() > 0.2 or not may_be_classes(values)))


def _counts(row: list[str]) -> bool:
    """Whether it is a header that numbers the columns, as pandas writes."""
    numbers = list(filter(is_number, row))
    return len(numbers) > 2 and numbers in ([str(start + at) for at in range(len(numbers))] for start in (0, 1))


def _is_empty_frame(row: list[str]) -> bool:
    filled = [cell for cell in row if cell.lower() not in NO_VALUE]
    return len(filled) <= 3 and all(is_number(cell) or is_moment(cell) for cell in filled)
