"""DeepLabCut's tables, as HDF5 or as the CSV that Lightning Pose also writes.

A column has a name in several levels: scorer, perhaps individuals, bodyparts and coords.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.read_options import AUTO
from kinelex.io import hdf5
from kinelex.io.formats.detections import number_in
from kinelex.io.formats.groups import side_by_side
from kinelex.io.hdf5.pandas_frame import frames_among, read_frame
from kinelex.io.inference.missing import hide_unsure
from kinelex.io.inference.names import tidy_names
from kinelex.io.poses import Poses, check_shape
from kinelex.io.source import Source
from kinelex.io.tables import Head, Table, key
from kinelex.io.tables.columns import frame_numbers

Points = dict[tuple[str, str], dict[str, int]]  # for each individual and body part, the column of each of its coords

_NOBODY = "single"  # the individual that owns landmarks of the scene
_LEAST_LIKELIHOOD = 0.6  # DeepLabCut's own default `pcutoff`


def matches(source: Source) -> bool:
    """Whether it is HDF5 from pandas, or a table with a row of body parts."""
    if hdf5.is_hdf5(source.path):
        return bool(frames_among(hdf5.names_in(source.path)))
    return _row(source.head, "bodyparts") is not None


def read(source: Source) -> Poses:
    """The body parts of each individual, without those of a low likelihood."""
    return _read_hdf5(source.path) if hdf5.is_hdf5(source.path) else _read_csv(source.head)


def _read_hdf5(path: Path) -> Poses:
    with hdf5.checked("DeepLabCut"):
        frame = read_frame(path)
        owners = [column[-3] if len(column) > 3 else "" for column in frame.columns]
        parts = [column[-2] for column in frame.columns]
        coords = [column[-1] for column in frame.columns]
        poses = _poses(_points(owners, parts, coords), lambda columns: frame.values.take(columns, axis=1))
        if frame.index is not None:
            named = frame.index.dtype.kind == "S"  # by their images
            numbers = [number_in(hdf5.text_of(name)) for name in frame.index] if named else frame.index
            poses.numbers = np.array(numbers, np.float64)
    return poses


def _read_csv(head: Head) -> Poses:
    parts = _row(head, "bodyparts")
    coords = _row(head, "coords")
    if parts is None or coords is None or len(head.rows[parts]) != len(head.rows[coords]):
        raise KinelexError("its header needs rows of bodyparts and of coords, of the same length.")
    individuals = _row(head, "individuals")
    owners = ([] if individuals is None else head.rows[individuals]) + [""] * len(head.rows[coords])
    points = _points(owners, head.rows[parts], head.rows[coords])

    names = [f"{part} {field}" for part, field in zip(head.rows[parts], head.rows[coords], strict=True)]
    table = Table(head, coords, ["frame", *names[1:]], [at for found in points.values() for at in found.values()])
    poses = _poses(points, table.matrix)
    if all(head.rows[coords][1:3]):  # in a table of labelled images, three columns name the image
        poses.numbers = frame_numbers(table, 0)
    return poses


def _points(owners: Sequence[str], parts: Sequence[str], coords: Sequence[str]) -> Points:
    points: Points = {}
    for column, (owner, part, field) in enumerate(zip(owners, parts, map(key, coords), strict=False)):
        if field in ("x", "y", "z", "likelihood"):
            points.setdefault((owner, part), {})[field] = column
    check_shape(0, len(points), 3)
    if not points or not all({"x", "y"} <= found.keys() for found in points.values()):
        raise KinelexError("each body part needs an x and a y among its coords.")
    return points


def _poses(points: Points, matrix: Callable[[list[int]], Floats]) -> Poses:
    """`matrix` gives (rows, columns) of the table."""
    axes = "xyz" if all("z" in found for found in points.values()) else "xy"
    coordinates = matrix([found[axis] for found in points.values() for axis in axes])
    positions = coordinates.reshape(len(coordinates), len(points), len(axes))
    if rated := [at for at, found in enumerate(points.values()) if "likelihood" in found]:
        likelihood = np.full(positions.shape[:2], np.nan, np.float32)
        likelihood[:, rated] = matrix([found["likelihood"] for found in points.values() if "likelihood" in found])
        hide_unsure(positions, likelihood, _LEAST_LIKELIHOOD)

    animals = ["" if owner == _NOBODY else owner for owner, _ in points]
    poses, joints = side_by_side(positions, animals, [part for _, part in points])
    poses.names = tidy_names(joints)
    poses.up = "-y" if axes == "xy" else AUTO
    poses.often_from_above = True
    return poses


def _row(head: Head, name: str) -> int | None:
    return next((at for at, row in enumerate(head.rows[:12]) if key(row[0]) == name), None)
