"""A row per joint: frame or time, perhaps a person or hand, the joint's number or name, then x, y and perhaps z."""

import re

import numpy as np
import polars as pl

from kinelex.core.arrays import Bools, Ints
from kinelex.core.errors import KinelexError, note
from kinelex.io.formats.points import lay_out, pose_numbers
from kinelex.io.inference.frames import frames_of, places_in_runs
from kinelex.io.inference.numbering import add_unseen_hands
from kinelex.io.poses import Poses, empty_poses
from kinelex.io.source import Source
from kinelex.io.tables import Head, Table, columns

_JOINT = r"(landmarks?|lm|joint|key_?points?|kp|point|marker|body_?part|node)_?"
_JOINT_COLUMNS = [
    re.compile(pattern)
    for pattern in (_JOINT + "(id|idx|index|no|num|number)?", _JOINT + "(name|type)", "id|idx|index|name")
]
_PART = re.compile(r"type|part|(landmark|lm)_?(type|group|set)|group")
_USUAL_JOINTS = (21, 33)  # several poses may share a time: two hands, or frames whose time was rounded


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
    stamps = columns.stamps_in(table)
    named = _joint_column(table)
    names = None if named is None else _joint_names(table, named)
    joints, labels = (None, []) if names is None else _codes(names)
    points = columns.positions_in(table, {"the table": fields}, joints)[:, 0]
    if stamps.numbers is None and stamps.times is None:
        if joints is None:
            raise KinelexError("it needs a frame or time column, to tell which rows belong together.")
        stamps = stamps._replace(numbers=np.cumsum(joints == 0) - 1.0)  # a frame ends when its first joint comes again
    groups = _groups(table, stamps, joints)

    # Some scripts mark a frame in which nobody was found with one empty row.
    nameless = _alone(groups) if names is None else names.str.contains("^$|_$").to_numpy()
    is_point = ~(nameless & np.isnan(points[:, 0]))
    rows = np.flatnonzero(is_point)
    if names is None:
        joints, labels = _joints_by_order(table, rows, groups[rows])
    elif len(rows) < len(is_point):
        joints, labels = _codes(names.filter(is_point))
    assert joints is not None
    owners = pose_numbers(groups if is_point.all() else groups[rows], joints)
    poses = Poses(points, ids_may_swap=True)
    lay_out(poses, points if is_point.all() else points[rows], owners, joints, labels)
    if any("hand" in label.lower() for label in labels):
        add_unseen_hands(poses)
    if fields.keys() & {"visibility", "presence"}:
        poses.usual_up = "-y"

    a_row: Ints = np.zeros(len(poses.positions), np.int64)
    a_row[owners] = rows
    if not is_point.all():
        a_row = _with_empty_frames(poses, a_row, np.flatnonzero(~is_point), groups)
    return columns.locate(poses, table, stamps, a_row)


def _groups(table: Table, stamps: columns.Stamps, joints: Ints | None) -> Ints:
    """For each row, a number that it shares with the others of its frame and person."""
    clock = stamps.times if stamps.numbers is None else stamps.numbers
    assert clock is not None
    if (person := columns.person_column(table)) is None:
        return frames_of(clock, joints)
    people, ids = _codes(table.strings(person))
    return frames_of(clock, people, joints) * len(ids) + people


def _with_empty_frames(poses: Poses, a_row: Ints, empty_rows: Ints, groups: Ints) -> Ints:
    """Add a pose in which nothing is seen for each empty row, so that its frame is kept."""
    rows = np.r_[a_row, empty_rows]
    order = np.argsort(groups[rows], kind="stable")
    poses.positions = np.concatenate([poses.positions, empty_poses(len(empty_rows), *poses.positions.shape[1:])])[order]
    return np.asarray(rows[order])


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
    size = next((count for count in _USUAL_JOINTS if usual % count == 0), usual)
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
