"""TRC markers, as OpenSim and motion capture systems write them: five rows of header, then a row per frame."""

import re

import numpy as np

from kinelex.core.errors import KinelexError, note
from kinelex.io.formats.groups import markers_by_subject
from kinelex.io.poses import Poses, check_shape
from kinelex.io.source import Source
from kinelex.io.tables import Head, Table, key
from kinelex.io.tables.cells import is_number

_AXIS = re.compile(r"([XYZ])(\d+)")


def matches(source: Source) -> bool:
    return source.suffix == ".trc" or any(key(row[0]).startswith("pathfiletype") for row in source.head.rows if row)


def read(source: Source) -> Poses:
    head = source.head
    at = head.find(lambda keys: {"frame", "time"} <= set(keys))
    if at is None or not (markers := [cell for cell in head.rows[at] if key(cell) not in ("frame", "time", "")]):
        raise KinelexError('it has no row of "Frame#", "Time" and the names of the markers.')
    check_shape(0, len(markers), 3)
    frame, time = (list(map(key, head.rows[at])).index(name) for name in ("frame", "time"))
    floats = [column for column in range(2 + 3 * len(markers)) if column not in (frame, time)]
    if len(floats) != 3 * len(markers):
        raise KinelexError(f"its header should have three columns for each of its {len(markers)} markers.")
    columns = _in_order(len(markers), floats, head.rows[at : at + 2])
    while at + 1 < len(head.rows) and not any(map(is_number, head.rows[at + 1])):  # the row of X1, Y1, Z1
        at += 1
    names = {column: f"{markers[place // 3]} {'XYZ'[place % 3]}" for place, column in enumerate(columns)}
    names |= {frame: "Frame#", time: "Time"}
    table = Table(head, at, [names[column] for column in sorted(names)], floats)
    positions = table.matrix(columns).reshape(len(table), len(markers), 3)
    poses = markers_by_subject(positions, markers)
    poses.usual_up = "y"

    times = table.seconds(time)
    rate = _stated(head, "datarate")
    promised = _stated(head, "numframes")
    if promised and promised != len(table):
        note(f"{source.path}: its header promises {promised:.0f} frames, but it holds {len(table)}.")
    # Times are rounded when written, so the stated rate is better wherever they agree with it.
    regular = rate and len(table) and not (np.abs(times - times[0] - np.arange(len(table)) / rate) > 0.5 / rate).any()
    if rate and regular:
        poses.fps = rate
        poses.numbers = np.round(times[0] * rate) + np.arange(len(table))
        poses.first_number = 0
    else:
        poses.times = times
        poses.usual_fps = rate
    return poses


def _in_order(markers: int, floats: list[int], rows: list[list[str]]) -> list[int]:
    """The columns of x, y and z for each marker in turn, going by the row of X1, Y1, Z1 where that is complete."""
    labels = [found for cell in rows[-1] if (found := _AXIS.fullmatch(cell.upper()))]
    if len(labels) != len(floats):
        return floats
    columns = {(found[2], found[1]): column for found, column in zip(labels, floats, strict=True)}
    owners = {column: number for (number, _), column in columns.items()}
    # A name stands above one of its marker's columns, unless spaces separate the cells.
    numbers = [owners[column] for column, cell in enumerate(rows[0]) if cell and column in owners]
    if len(set(numbers)) != markers:
        numbers = list(dict.fromkeys(number for number, _ in columns))
    ordered = [columns.get((number, axis), -1) for number in numbers for axis in "XYZ"]
    return ordered if sorted(ordered) == floats else floats


def _stated(head: Head, name: str) -> float | None:
    for names, values in zip(head.rows, head.rows[1:], strict=False):
        for found, value in zip(names, values, strict=False):
            if key(found) == name and (number := value.replace(",", ".")).replace(".", "", 1).isdecimal():
                return float(number[:20]) or None
    return None
