"""The shapes in which people save one pose as JSON."""

from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, listing
from kinelex.io.formats.points import lay_out
from kinelex.io.inference.flat import dims_of, nobody
from kinelex.io.inference.missing import hide_unsure
from kinelex.io.poses import Poses
from kinelex.io.tables.columns import LEAST_CONFIDENCE

_LABELS = ("id", "index", "idx", "landmark", "landmark_id", "landmark_index", "joint", "name", "part")
_NUMBER = (int, float)
_FEWEST_POINTS = 2
_FLAT_WIDTHS = {33 * 4: 4} | {joints * width: width for joints in (17, 21, 33) for width in (2, 3)}


class PointList(NamedTuple):
    values: Floats  # (points, fields)
    fields: tuple[str, ...] | None  # x, y, perhaps z, and perhaps a measure of confidence; None for bare numbers
    labels: tuple[str, ...] | None  # None when only the order tells the joints apart


def point_list(node: Any, flat: bool = False) -> PointList | None:
    """A list of points, points under their names, or lists of x and of y. A point is an object or a list.

    With `flat`, also the numbers of a common skeleton in one list.
    """
    if isinstance(node, PointList):
        return node
    if isinstance(node, dict) and isinstance(node.get("x"), list) and isinstance(node.get("y"), list):
        fields = fields_of(node)
        return PointList(np.array([node[field] for field in fields], np.float32).T, fields, None)
    if isinstance(node, dict):
        named = {name: item for name, item in node.items() if is_point(item) and "box" not in name}
        return _points(list(named.values()), tuple(named)) if len(named) > max(1, len(node) // 4) else None
    if isinstance(node, list) and len(node) >= _FEWEST_POINTS and is_point(next(filter(None, node), None)):
        return _points(node, None)
    if isinstance(node, list) and len(node) in _FLAT_WIDTHS and all(isinstance(each, _NUMBER) for each in node):
        return PointList(np.array(node, np.float32).reshape(-1, _FLAT_WIDTHS[len(node)]), None, None) if flat else None
    return None


def is_point(item: Any) -> bool:
    if isinstance(item, dict):
        return not isinstance(item.get("x", item.get("X", [])), list | dict) and ("y" in item or "Y" in item)
    return isinstance(item, list) and 2 <= len(item) <= 4 and all(isinstance(each, _NUMBER) for each in item)


def joined(parts: list[tuple[str | None, PointList]]) -> PointList:
    """A body (side None) and its hands as one list, numbered in groups as MediaPipe Holistic's tables are."""
    body = next(points for side, points in parts if side is None)
    values = np.full((sum(len(points.values) for _, points in parts), body.values.shape[1]), np.nan, np.float32)
    labels: list[str] = []
    for side, points in parts:
        width = min(points.values.shape[1], values.shape[1] if side is None else 3)  # hands have no true visibility
        values[len(labels) : len(labels) + len(points.values), :width] = points.values[:, :width]
        labels += [f"{side}_hand_{label}" if side else label for label in _labels(points)]
    return PointList(values, body.fields, tuple(labels))


def poses_of_lists(lists: Sequence[PointList]) -> Poses:
    """The positions and joints of many poses, which need not all list the same joints."""
    if not lists:
        return nobody(0)
    if len({(each.fields, each.values.shape[1]) for each in lists}) > 1:
        raise KinelexError("its points differ in their coordinates. Save one kind of landmark in a file.")
    values = np.concatenate([each.values for each in lists])
    fields = lists[0].fields
    if fields is None:
        dims = dims_of(values[:, None])
        least = LEAST_CONFIDENCE["confidence"]
    else:
        dims = 2 + ("z" in fields)
        least = LEAST_CONFIDENCE.get(fields[-1], 0)
    if dims == 3 and np.isnan(values[:, 2]).all():
        values = np.delete(values, 2, axis=1)
        dims = 2
    points = values[:, :dims].copy()

    places: dict[str, int] = {}
    spelled = [_labels(each) for each in lists]
    joints = {
        labels: np.array([places.setdefault(label, len(places)) for label in labels])
        for labels in dict.fromkeys(spelled)
    }
    if len(sizes := {len(each.values) for each in lists if each.labels is None}) > 1:
        raise KinelexError(f"its lists of points differ in length ({listing(sorted(sizes))}). Give each point an id.")
    labels = list(places)
    if any(map(str.isdecimal, labels)) and any("_hand_" in label for label in labels):
        labels = [f"pose_{label}" if label.isdecimal() else label for label in labels]
    poses = Poses(points, usual_up="-y" if fields and "visibility" in fields else None)
    owners = np.repeat(np.arange(len(lists)), [len(each.values) for each in lists])
    joint_of_point = np.concatenate([joints[each] for each in spelled])
    if values.shape[1] > dims:
        hide_unsure(points, values[:, dims], least, joint_of_point)
    lay_out(poses, points, owners, joint_of_point, labels)
    return poses


def _labels(points: PointList) -> tuple[str, ...]:
    return points.labels or _counted(len(points.values))


@lru_cache(maxsize=256)
def _shared(labels: tuple[str, ...]) -> tuple[str, ...]:
    """One copy for all frames."""
    return labels


@lru_cache(maxsize=16)
def _counted(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def _points(items: list[Any], labels: tuple[str, ...] | None) -> PointList:
    first = next(filter(None, items))
    if isinstance(first, list):
        return PointList(np.array([item or [None] * len(first) for item in items], np.float32), None, labels)
    fields = fields_of(first)
    if labels is None and (label := next((key for key in _LABELS if key in first), None)):
        items = list(filter(None, items))
        labels = _shared(tuple(str(item[label]) for item in items))
    take = itemgetter(*fields)
    nothing = (None,) * len(fields)
    values = np.array([take(item) if item else nothing for item in items], np.float32)
    return PointList(values, tuple(field.lower() for field in fields), labels)


def fields_of(point: dict[str, Any]) -> tuple[str, ...]:
    """Its keys for x and y, and for z and a confidence if it has them."""
    keys = {key.lower(): key for key in point}
    measure = next((name for name in LEAST_CONFIDENCE if name in keys), None)
    return tuple(keys[name] for name in ("x", "y", "z", measure) if name in keys)
