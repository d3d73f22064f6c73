"""A row per pose and a column per coordinate: Kinelex's own CSV, and most tables saved from MediaPipe or YOLO."""

import re
from collections.abc import Sequence
from functools import lru_cache

from kinelex.core.errors import KinelexError, listing, note
from kinelex.io.formats.groups import side_by_side
from kinelex.io.inference.numbering import name_joints
from kinelex.io.poses import Poses, check_shape
from kinelex.io.source import Source
from kinelex.io.tables import Head, Table, columns

_OWNED = re.compile(r"(?:person|p|body|player|subject|skeleton|hand)_?(\d+)_(.+)")
_UNITS = {"m", "cm", "mm", "px", "pixel", "pixels"}
_CORNERS = {"1", "2"}


def matches(source: Source) -> bool:
    return _header(source.head) is not None


def read(source: Source) -> Poses:
    if (found := _header(source.head)) is None:
        raise KinelexError("it has no header with columns such as nose_x and nose_y.")
    header, names = found
    fields = joint_fields(names)
    below = [cell for row in source.head.rows[header + 1 : header + 2] for cell in row]
    if 2 * sum(cell.strip("[]()").lower() in _UNITS for cell in below) > len(below):
        header += 1
    table = Table(source.head, header, names, [at for joint in fields.values() for at in joint.values()])
    poses = Poses(columns.positions_in(table, fields))
    own = all(names[joint["x"]].removeprefix("'") == f"{name}_x" for name, joint in fields.items())
    owned = [each for joint in fields if (each := _OWNED.fullmatch(joint))]
    if len(owned) == len(fields) != source.joints and len({each[2] for each in owned}) < len(fields):
        poses = _split(poses, table, [each[1] for each in owned], [each[2] for each in owned])
    else:
        name_joints(poses, list(fields), standardise=not own)
        columns.locate(poses, table, columns.stamps_in(table))
    if any({"visibility", "presence", "likelihood"} & joint.keys() for joint in fields.values()):
        poses.usual_up = "-y"
    return poses


def _split(whole: Poses, table: Table, owners: list[str], joints: list[str]) -> Poses:
    """Several people in each row, as in person1_nose_x and person2_nose_x."""
    poses, joints = side_by_side(whole.positions, owners, joints)
    name_joints(poses, joints, standardise=True)
    numbers, poses.times, poses.time_unit = columns.stamps_in(table)
    if numbers is not None:
        poses.numbers = numbers
    poses.up = columns.stated_up(table)
    poses.ids_may_swap = True
    columns.give_camera(poses, table)
    return poses


def joint_fields(names: Sequence[str]) -> columns.Fields:
    """The joints that have at least an x and a y."""
    whole = _whole_joints(tuple(names))
    if len(whole) > 2 and set(filter(str.isdecimal, whole)) == _CORNERS:
        note("Left out x1, y1, x2 and y2, which were taken for the corners of a box.")
        whole = {joint: found for joint, found in whole.items() if joint not in _CORNERS}
    return _in_one_space(whole)


@lru_cache(maxsize=16)
def _whole_joints(names: tuple[str, ...]) -> columns.Fields:
    fields: columns.Fields = {}
    for at, name in enumerate(names):
        if found := columns.coordinate(name.removeprefix("'")):
            joint, field = found
            if field in fields.setdefault(joint, {}) and joint and field in "xyz":
                raise KinelexError(
                    f"two columns give the {field} of {joint}: {names[fields[joint][field]]} and {name}."
                )
            fields[joint][field] = at
    whole = {joint: found for joint, found in fields.items() if joint and {"x", "y"} <= found.keys()}
    halves = [names[at] for joint in fields.keys() - whole.keys() for axis, at in fields[joint].items() if axis in "xy"]
    if whole and (halves := sorted(name for name in halves if re.search(r"[\W_][xyXY]$", name))):
        raise KinelexError(f"a joint needs both an x and a y column, but these stand alone: {listing(halves)}.")
    check_shape(0, len(whole), 3)
    return whole


def _in_one_space(fields: columns.Fields) -> columns.Fields:
    """Some tables give each joint twice: in the image and in the world, or in 3D and in 2D."""
    kept = {joint: found for joint, found in fields.items() if "world" not in joint} or fields
    kept = {joint: found for joint, found in kept.items() if "z" in found} or kept
    if others := [joint for joint in fields if joint not in kept]:
        note(f"Left out the joints that lack a z or are in world coordinates, unlike the others: {listing(others, 4)}.")
    return kept


def _header(head: Head) -> tuple[int, list[str]] | None:
    """The row that names the columns, and those names. A row of bare axes takes its joints from the row above."""
    for at, row in enumerate(head.rows):
        if "y" not in "".join(row).lower():
            continue
        bare_axes, has_joints = _axes_in(tuple(row))
        if bare_axes:
            return at, _with_joints(row, head.rows[at - 1] if at else [])
        if has_joints:
            return at, row
    return None


@lru_cache(maxsize=64)
def _axes_in(row: tuple[str, ...]) -> tuple[bool, bool]:
    """Whether a row has a bare x several times, and whether it has both an x and a y of some joint."""
    found = [columns.coordinate(cell) for cell in row]
    with_x, with_y = ({each[0] for each in found if each and each[0] and each[1] == axis} for axis in "xy")
    return found.count(("", "x")) > 1, bool(with_x & with_y)


def _with_joints(axes: list[str], above: list[str]) -> list[str]:
    names = []
    joint = ""
    count = 0
    for axis, cell in zip(axes, above + [""] * len(axes), strict=False):
        found = columns.coordinate(axis)
        if found == ("", "x"):
            joint = cell if len(above) > 2 and cell else str(count)
            count += 1
        names.append(f"{joint}_{found[1]}" if found and not found[0] else axis or cell)
    return names
