"""What the columns of a table of joints mean, judging by their names."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kinelex.core.arrays import Floats, Ints
from kinelex.core.clock import restarts
from kinelex.core.read_options import AUTO
from kinelex.io.inference.axes import SPELLED
from kinelex.io.inference.clock import is_frame_number, is_time, unit_in
from kinelex.io.inference.frames import place_rows
from kinelex.io.inference.missing import hide_unsure
from kinelex.io.inference.names import snake_case
from kinelex.io.poses import CAMERA_KEYS, Poses, RowLabels
from kinelex.io.tables import Table, cells, key

Fields = dict[str, dict[str, int]]  # for each joint, the column of its x, y, z and measures of confidence

# The least value of each measure at which a joint counts as seen. Kinect's state is 0 for untracked, 1 for inferred.
LEAST_CONFIDENCE = {
    **dict.fromkeys(["visibility", "vis", "v", "presence"], 0.3),
    **dict.fromkeys(["confidence", "conf", "c", "score", "probability", "prob", "p"], 0.1),
    **dict.fromkeys(["tracking_state", "state", "confidence_level"], 0.5),
    "visible": 0.5,
    "likelihood": 0.6,
}
_UNTRACKED = "(?i)^(not|un|none)"
_FIELD = "|".join(["x", "y", "z", *LEAST_CONFIDENCE])
_UNIT = r"(?:_(?:px|pixels?|mm|cm|m|norm|normalized|coord|coordinate|pos|position))?"
_PATTERNS = [
    re.compile(rf"(?P<field>{_FIELD}){_UNIT}(?P<joint>)"),
    re.compile(rf"(?P<joint>.+?)(?:_pos|_position)?(?:_|(?<=\d))(?P<field>{_FIELD}){_UNIT}"),
    re.compile(rf"(?P<field>{_FIELD})(?:_|(?=\d))(?P<joint>.+)"),
    re.compile(rf"(?P<joint>.+?)_(?P<field>{_FIELD})_?(?P<number>\d+)"),
    re.compile(r"(?P<joint>.+)(?P<field>[xyz])"),
]
_NOT_A_JOINT = re.compile(r"(^|_)(b?box|orientation|rotation|rot|quat|quaternion|velocity)(_|\d|$)|^(min|max)$")
_PERSON = re.compile(
    r"(person|body|track|tracking|individual|animal|player|skeleton|instance)_?(id|idx|index|no|number)?"
)
_VIDEO = re.compile(r"(video|clip|file|sequence|seq|take|trial|sample|recording)_?(id|name|path|no|number)?")
_CLASS = re.compile(
    r"(class|label|category|action|gesture|activity|behaviou?r|exercise|pose|sign|target)(_?(name|label|id))?"
)
_SUBJECT = re.compile(r"(subject|participant|performer|user)(_?(id|name|no))?")
_HAND = re.compile(r"hand(edness)?_?(id|idx|index|no|num|number|label|type|side)?|side")


@lru_cache(maxsize=4096)
def coordinate(name: str) -> tuple[str, str] | None:
    """The joint and the field in a name such as nose_x, NoseX, x_nose, x0 or "Nose X (px)". A bare x has no joint."""
    found = next(filter(None, (pattern.fullmatch(snake_case(name[:200])) for pattern in _PATTERNS)), None)
    if not found or _NOT_A_JOINT.search(found["joint"]):
        return None
    number = found.groupdict().get("number")
    return found["joint"] + (f"_{number}" if number else ""), found["field"]


def positions_in(table: Table, fields: Fields, joints: Ints | None = None) -> Floats:
    """(rows, joints, dims), with NaN for joints that are empty or unsure.

    In a table with one point in each row, `joints` tells which joint it is.
    """
    flat = any("z" not in found for found in fields.values())
    axes = "xy" if flat else "xyz"
    positions = table.matrix([found[axis] for found in fields.values() for axis in axes])
    positions = positions.reshape(len(table), len(fields), len(axes))
    if not flat and np.isnan(positions[:, 0, 2]).all() and np.isnan(positions[..., 2]).all():
        positions = positions if np.isnan(positions).all() else positions[..., :2].copy()  # z was left empty
    measures = set().union(*fields.values())
    for measure, least in (each for each in LEAST_CONFIDENCE.items() if each[0] in measures):
        rated = {at: found[measure] for at, found in enumerate(fields.values()) if measure in found}
        if "state" in measure and any(table.first(column).isalpha() for column in rated.values()):
            for at, column in rated.items():
                positions[table.strings(column).str.contains(_UNTRACKED).to_numpy(), at] = np.nan
            continue
        confidence = table.matrix(list(rated.values()))
        if len(rated) == len(fields):
            hide_unsure(positions, confidence if joints is None else confidence[:, 0], least, joints)
        else:
            some = np.take(positions, list(rated), axis=1)
            hide_unsure(some, confidence, least)
            positions[:, list(rated)] = some
    return positions


def column_where(table: Table, test: Callable[[str], object]) -> int | None:
    """The first column whose name, in snake case, passes the test."""
    return next(iter(_passing(tuple(table.names), test)), None)


@lru_cache(maxsize=256)
def _passing(names: tuple[str, ...], test: Callable[[str], object]) -> list[int]:
    """The files of a project have one header, which is worth judging only once."""
    return [at for at, name in enumerate(names) if test(snake_case(name))]


@lru_cache(maxsize=4096)
def is_person(key: str) -> bool:
    return bool(_PERSON.fullmatch(key) or _HAND.fullmatch(key))


def person_column(table: Table) -> int | None:
    """Words such as Left and Right say more about a hand than its place in the frame's list does."""
    columns = _passing(tuple(table.names), is_person)
    worded = [at for at in columns if table.first(at).isalpha()]
    return next(iter(worded + columns), None)


def stated_up(table: Table) -> str | None:
    if (column := table.find("axes")) is None or not table.first(column):
        return AUTO
    spelled = table.first(column)
    for up, words in SPELLED.items():
        if key(words) == key(spelled):
            return up
    raise table.error(0, f"axes is one of {', '.join(SPELLED.values())}, not {spelled!r}.")


def give_camera(poses: Poses, table: Table) -> None:
    """The frame rate and the image's size, where columns repeat them in every row."""

    def constant(name: str) -> float | None:
        column = next((table.keys.index(each) for each in CAMERA_KEYS[name].intersection(table.keys)), None)
        if column is None or not cells.is_number(table.first(column)):
            return None
        values = table.numbers(column)
        return float(np.nanmax(values)) if np.nanmin(values) == np.nanmax(values) else None

    poses.state_camera(*map(constant, CAMERA_KEYS))


class Stamps(NamedTuple):
    """Each row's frame number and its time, where the table has them."""

    numbers: Floats | None
    times: Floats | None
    time_unit: str | None


def stamps_in(table: Table) -> Stamps:
    frame = column_where(table, is_frame_number)
    time = column_where(table, is_time)
    numbers = None if frame is None else frame_numbers(table, frame)
    video = column_where(table, _VIDEO.fullmatch)
    if numbers is not None and video is not None and _class_column(table) is None:  # labels could name only one
        names = table.strings(video)
        if (again := (names[1:] != names[:-1]).to_numpy() & (np.diff(numbers) < 0)).any():
            raise table.error(int(again.argmax()) + 1, "another video starts here. Give each video a file of its own.")
    if time is None:
        return Stamps(numbers, None, None)
    times, unit = table.stamps(time)
    return Stamps(numbers, times, unit or unit_in(snake_case(table.names[time])))


def locate(poses: Poses, table: Table, stamps: Stamps, rows: Ints | slice = slice(None)) -> Poses:
    """Give the poses their owners, their frames and the clock. `rows` has a row of the table for each pose."""
    numbers = None if stamps.numbers is None else stamps.numbers[rows]
    times = None if stamps.times is None else stamps.times[rows]
    person = person_column(table)
    if person is not None and (numbers is not None or times is not None):
        poses.ids = table.strings(person)[rows].to_numpy().astype(str)
        poses.own_clocks = table.keys[person] == "person" and isinstance(rows, slice) and "" not in poses.ids
        poses.ids_may_swap = not poses.own_clocks
    poses.labels = _row_labels(table, rows, times if numbers is None else numbers)
    place_rows(poses, numbers, times)
    poses.time_unit = stamps.time_unit
    poses.up = stated_up(table)
    give_camera(poses, table)
    return poses


def _class_column(table: Table) -> int | None:
    """Of several, one in words comes first. MediaPipe's own "label" tells the left hand from the right."""
    columns = _passing(tuple(table.names), _CLASS.fullmatch)
    columns = [at for at in columns if not _is_handedness(table, at)]
    return min(columns, key=lambda at: cells.is_number(table.first(at)), default=None)


def _is_handedness(table: Table, column: int) -> bool:
    return table.keys[column] == "label" and table.strings(column).is_in(["Left", "Right", ""]).all()


def _row_labels(table: Table, rows: Ints | slice, stamps: Floats | None) -> RowLabels | None:
    def texts(column: int | None) -> NDArray[np.str_] | None:
        return None if column is None else table.strings(column)[rows].to_numpy().astype(str)

    classes = texts(_class_column(table))
    if classes is None:
        return None
    subjects = texts(column_where(table, _SUBJECT.fullmatch))
    videos = texts(column_where(table, _VIDEO.fullmatch))
    begins = np.zeros(len(classes), bool)
    if stamps is not None:
        begins[restarts(stamps)] = True
    if subjects is not None:
        begins[1:] |= subjects[1:] != subjects[:-1]
    if videos is not None and 2 * np.count_nonzero(changes := videos[1:] != videos[:-1]) < len(videos):
        begins[1:] |= changes  # unless each row names its own picture
    return RowLabels(classes, begins.cumsum(), subjects)


def frame_numbers(table: Table, column: int) -> Floats:
    """Plain numbers, or those in names such as frame_0012.jpg."""
    if re.search(r"[a-z]{3}\D*\d|\d\.[a-z]{3}", table.first(column)[-200:], re.IGNORECASE):
        numbers = table.strings(column).str.extract(r"(\d+)\D*$").cast(pl.Float64, strict=False).to_numpy()
    else:
        numbers = table.numbers(column)
    if not np.isfinite(numbers).all():
        raise table.error(int(np.isfinite(numbers).argmin()), f"{table.names[column]} should be a frame's number.")
    return numbers
