"""A row per joint: frame or time, perhaps a person or hand, the joint's number or name, then x, y and perhaps z."""

import re

import numpy as np
import polars as pl

from kinelex.core.arrays import Bools, Ints
from kinelex.core.errors import KinelexError, note
from kinelex.io.formats.points import lay_out, places_in_runs, restarts
from kinelex.io.poses import Poses
from kinelex.io.source import Source
from kinelex.io.tables import Head, Table, columns

_JOINT = r"(landmarks?|lm|joint|key_?points?|kp|point|marker|body_?part|node)_?"
_JOINT_COLUMNS = [
    re.compile(pattern)
    for pattern in (_JOINT + "(id|idx|index|no|num|number)?", _JOINT + "(name|type)", "id|idx|index|name")
]
_PART = re.compile(r"type|part|(landmark|lm)_?(type|group|set)|group")
_HAND_JOINTS = 21


def matches(source: Source) -> bool:
    return _header(source.head) is not None


def read(source: Source) -> Poses:
    if (header := _header(source.head)) is None:
        raise KinelexError("it has no header with the columns x and y.")
    fields: dict[str, int] = {}
    for at, name in enumerate(titles := source.head.rows[header]):
        if (found := _bare_field(name)) and fields.setdefault(found[1], at) != at:
            note(f"The column {name} was left out, as {titles[fields[found[1]]]} gives the same.")
    table = Table(source.head, header, floats=fields.values())
    points = columns.positions_in(table, {"the table": fields}, zeros_are_missing=False)[:, 0]
    poses = Poses(points, up=columns.stated_up(table), ids_may_swap=True)
    if fields.keys() & {"visibility", "presence"}:
        poses.usual_up = "-y"

    numbers, times = columns.row_clock(table)
    named = _joint_column(table)
    if numbers is None and times is None and named is not None:  # a frame ends when its first joint comes again
        joints, _ = _codes(table.strings(named))
        numbers = np.cumsum(joints == 0).astype(np.float64) - 1
    frames = columns.group_rows(poses, numbers, times)
    person = columns.person_column(table)
    people, ids = (None, []) if person is None else _codes(table.strings(person))
    groups = frames if people is None else frames * len(ids) + people
    names = None if named is None else _joint_names(table, named)
    # Some scripts mark a frame in which nobody was found with one empty row.
    nameless = _alone(groups) if names is None else names.str.contains("^$|_$").to_numpy()
    kept = ~(nameless & np.isnan(points[:, 0]))
    rows = np.flatnonzero(kept)
    if len(rows) < len(kept):
        groups, points = groups[rows], points[rows]
    joints, labels = _joints_by_order(table, rows, groups) if names is None else _codes(names.filter(kept))

    owners = restarts(groups, joints)
    lay_out(poses, points, owners, joints, labels)
    a_row = np.zeros(len(poses.positions), np.int64)
    a_row[owners] = rows
    poses.frames = frames[a_row]
    if people is not None:
        poses.ids = np.array(ids, str)[people[a_row]]
    columns.give_camera(poses, table)
    return poses


def _alone(groups: Ints) -> Bools:
    return np.asarray((places_in_runs(groups) == 0) & (places_in_runs(groups[::-1])[::-1] == 0))


def _header(head: Head) -> int | None:
    for at, row in enumerate(head.rows):
        if len(row) < 40:
            bare = [(cell, found[1]) for cell in row if (found := _bare_field(cell))]
            xs, ys = ([cell for cell, field in bare if field == axis] for axis in "xy")
            wide = sum(1 for cell in row if (found := columns.coordinate(cell)) and found[1] == "x") > 3
            if 0 < len(xs) == len(set(xs)) == len(ys) and not wide:  # x_norm may have x_px beside it
                return at
    return None


def _bare_field(name: str) -> tuple[str, str] | None:
    found = columns.coordinate(name)
    return found if found and found[0] in ("", "pos", "position", "landmark") else None


def _joint_column(table: Table) -> int | None:
    found = (columns.column_where(table, pattern.fullmatch) for pattern in _JOINT_COLUMNS)
    return next((column for column in found if column is not None), None)


def _joint_names(table: Table, column: int) -> pl.Series:
    """Tables from MediaPipe Holistic number the joints within each part: pose, face, left_hand and right_hand."""
    part = columns.column_where(table, _PART.fullmatch)
    if part is None or part == column or table.strings(part).n_unique() < 2:
        return table.strings(column)
    return table.strings(part) + "_" + table.strings(column)


def _joints_by_order(table: Table, rows: Ints, groups: Ints) -> tuple[Ints, list[str]]:
    """Without a column for the joint, the rows of each pose come in the skeleton's order."""
    places = places_in_runs(groups)
    lengths = places[np.r_[places[1:] == 0, True][: len(places)]] + 1
    usual = int(np.bincount(lengths).argmax()) if len(lengths) else 1
    size = _HAND_JOINTS if usual == 2 * _HAND_JOINTS else usual
    if (lengths % size).any():
        odd = int((lengths % size > 0).argmax())
        raise table.error(
            int(rows[lengths[:odd].sum()]),
            f"this pose has {lengths[odd]} rows, not {size}. Complete it, or add a column that names each joint.",
        )
    if size == 1 and len(rows):
        raise KinelexError("it has one point a frame, and no column such as joint or landmark that names it.")
    return places % size, [str(number) for number in range(size if len(rows) else 0)]


def _codes(texts: pl.Series) -> tuple[Ints, list[str]]:
    """Each text's place among the distinct ones, and those, in order of appearance."""
    distinct = texts.unique(maintain_order=True)
    return texts.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64), distinct.to_list()
