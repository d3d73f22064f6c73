"""A row per pose and a cell per joint, as "(x, y, z)": what pandas writes for a table of tuples or lists."""

import re

import numpy as np
import polars as pl

from kinelex.core.errors import KinelexError
from kinelex.io.inference.flat import poses_of
from kinelex.io.inference.names import distinct, snake_case
from kinelex.io.inference.numbering import name_joints
from kinelex.io.poses import Poses, empty_poses
from kinelex.io.source import Source
from kinelex.io.tables import Head, Table
from kinelex.io.tables.cells import NO_VALUE, is_number
from kinelex.io.tables.columns import locate, stamps_in

_TUPLE = r"^[\[(][^,]+(,[^,]+){1,3}[\])]$"


def matches(source: Source) -> bool:
    return _first_pose(source.head) is not None


def read(source: Source) -> Poses:
    head = source.head
    if (found := _first_pose(head)) is None:
        raise KinelexError('it has no header above cells such as "(0.5, 0.2)".')
    header, row = found
    table = Table(head, header)
    columns = [at for at, cell in enumerate(row[: len(table.names)]) if re.match(_TUPLE, cell)]
    columns = [at for at in columns if "box" not in table.keys[at]] or columns
    width = row[columns[0]].count(",") + 1
    points = empty_poses(len(table), len(columns), width)
    for joint, column in enumerate(columns):
        texts = table.strings(column)
        parts = texts.str.strip_chars("[]()").str.splitn(",", width).struct.unnest()
        numbers = parts.select(pl.all().str.strip_chars().cast(pl.Float32, strict=False))
        points[:, joint] = numbers.to_numpy()
        blank = texts.str.to_lowercase().str.replace_all(r"[\[\](), ]|none|nan", "").is_in(NO_VALUE).to_numpy()
        if (wrong := np.isnan(points[:, joint]).any(axis=1) & ~blank).any():
            raise table.error(int(wrong.argmax()), f"{table.names[column]} should hold {width} numbers in brackets.")
    poses = Poses(poses_of(points).positions)
    name_joints(poses, distinct([snake_case(table.names[at]) for at in columns]), standardise=True)
    return locate(poses, table, stamps_in(table))


def _first_pose(head: Head) -> tuple[int, list[str]] | None:
    """The header's row, and the first row of tuples."""
    for at, row in enumerate(head.rows):
        if sum(cell.endswith((")", "]")) and bool(re.match(_TUPLE, cell)) for cell in row) > 1:
            headers = (up for up in range(at) if len(head.rows[up]) >= len(row) and not is_number(head.rows[up][-1]))
            return next(((header, row) for header in headers), None)
    return None
