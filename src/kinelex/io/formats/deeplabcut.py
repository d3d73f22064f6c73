"""DeepLabCut's CSV, which Lightning Pose also writes: rows of scorer, perhaps individuals, bodyparts and coords."""

from kinelex.core.errors import KinelexError
from kinelex.core.read_options import AUTO
from kinelex.io.formats.groups import side_by_side
from kinelex.io.inference.names import tidy_names
from kinelex.io.poses import Poses, check_shape
from kinelex.io.source import Source
from kinelex.io.tables import Head, Table, key
from kinelex.io.tables.columns import Fields, frame_numbers, positions_in

_NOBODY = "single"  # the individual that owns landmarks of the scene


def matches(source: Source) -> bool:
    return _row(source.head, "bodyparts") is not None


def read(source: Source) -> Poses:
    head = source.head
    parts, coords, individuals = (_row(head, name) for name in ("bodyparts", "coords", "individuals"))
    if parts is None or coords is None or len(head.rows[parts]) != len(head.rows[coords]):
        raise KinelexError("its header needs rows of bodyparts and of coords, of the same length.")
    width = len(head.rows[coords])
    owners = [""] * width if individuals is None else head.rows[individuals] + [""] * width
    points: dict[tuple[str, str], dict[str, int]] = {}
    for column in range(1, width):
        if (field := key(head.rows[coords][column])) in ("x", "y", "z", "likelihood"):
            points.setdefault((owners[column], head.rows[parts][column]), {})[field] = column
    check_shape(0, len(points), 3)
    if not points or not all({"x", "y"} <= found.keys() for found in points.values()):
        raise KinelexError(f"{source.path}, line {head.lines[coords]}: each body part needs an x and a y.")

    names = [f"{part} {field}" for part, field in zip(head.rows[parts], head.rows[coords], strict=True)]
    fields: Fields = {" ".join(point).strip(): found for point, found in points.items()}
    table = Table(head, coords, ["frame", *names[1:]], [at for found in points.values() for at in found.values()])
    animals = ["" if owner == _NOBODY else owner for owner, _ in points]
    poses, joints = side_by_side(positions_in(table, fields), animals, [part for _, part in points])
    poses.names = tidy_names(joints)
    if not any(head.rows[coords][column] == "" for column in range(1, min(width, 3))):  # not a table of labelled images
        poses.numbers = frame_numbers(table, 0)
    poses.up = "-y" if poses.positions.shape[2] == 2 else AUTO
    poses.often_from_above = True
    return poses


def _row(head: Head, name: str) -> int | None:
    return next((at for at, row in enumerate(head.rows[:12]) if key(row[0]) == name), None)
