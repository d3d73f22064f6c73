"""Kinect v2 tables without a header: perhaps a time, then 25 joints as `x y z state` or as `index x y z`."""

from kinelex.core.errors import KinelexError
from kinelex.io.formats.bare_table import first_row_of_numbers, give_clock, numbered_table
from kinelex.io.inference.joints import preset
from kinelex.io.inference.missing import hide_unsure
from kinelex.io.poses import Poses
from kinelex.io.source import Source

_JOINTS = 25
_INFERRED = 1  # the state of a joint that is hidden but estimated; 0 is not tracked


def matches(source: Source) -> bool:
    return _layout(source) is not None


def read(source: Source) -> Poses:
    if (layout := _layout(source)) is None:
        raise KinelexError("its rows should hold 25 joints, each as x, y, z and state, or as index, x, y and z.")
    lead, indexed = layout
    columns = range(lead, lead + 4 * _JOINTS)
    table = numbered_table(source.head, columns)
    positions = table.matrix([at for at in columns if (at - lead) % 4 != (0 if indexed else 3)]).reshape(-1, _JOINTS, 3)
    if not indexed:
        hide_unsure(positions, table.matrix(columns[3::4]), _INFERRED)
    poses = Poses(positions, preset("kinect-v2"), usual_fps=30, device_clock=True)
    give_clock(poses, table, range(lead))
    return poses


def _layout(source: Source) -> tuple[int, bool] | None:
    """How many columns come before the joints, and whether each joint starts with its index."""
    if (first := first_row_of_numbers(source.head)) is None:
        return None
    rows = source.head.rows[first:]
    row = max(rows, key=lambda row: len(set(row)))  # the first rows may be all zeros
    if not 0 <= (lead := len(row) - 4 * _JOINTS) <= 3:
        return None
    whole = [cell.replace(",", ".").partition(".") for cell in row[lead:]]
    values = ["" if fraction.strip("0") else integer for integer, _, fraction in whole]
    if values[::4] in ([str(joint + start) for joint in range(_JOINTS)] for start in (0, 1)):
        return lead, True
    return (lead, False) if set(values[3::4]) <= {"0", "1", "2"} and set(values) != {"0"} else None
