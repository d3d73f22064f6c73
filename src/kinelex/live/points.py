"""The forms in which a frame may list its joints. They mean what they do in a JSON file."""

import struct
from collections.abc import Iterable, Sequence
from itertools import starmap
from operator import itemgetter
from typing import Any

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_JOINTS
from kinelex.io.formats.pointlists import fields_of, is_point
from kinelex.io.inference.confidence import confident_pose
from kinelex.io.inference.placeholders import hide_live_placeholders
from kinelex.io.tables.columns import LEAST_CONFIDENCE

_FORMS = (
    '"positions" is a list with a point for each joint: [x, y], [x, y, z], [x, y, z, visibility] or '
    '{"x", "y", "z", "visibility"}, or null for one not seen.'
)
_PACKERS = {width: struct.Struct(f"{width}f").pack for width in (2, 3, 4)}


class PointReader:
    """Reads one tracker's poses. It learns which joints ever get a confidence: MediaPipe's hands always have 0."""

    def __init__(self) -> None:
        self._keys: frozenset[str] | None = None  # of the latest point that was an object
        self._fields: tuple[str, ...] = ()
        self._rated: Bools = np.zeros(0, np.bool_)

    def pose(self, points: Any, dims: int) -> Floats:
        """Read the `positions` of one body.

        Parameters
        ----------
        points : list
            Anything else is refused with a KinelexError.
        dims : int
            For a pose with no joint seen, which cannot tell.

        Returns
        -------
        ndarray of shape (joints, 2 or 3)
            With NaN for a joint not seen.
        """
        if not (isinstance(points, list) and 0 < len(points) <= MAX_JOINTS):
            raise KinelexError(_FORMS)
        first = points[0] or next(filter(None, points), [None] * dims)
        if isinstance(first, dict):
            fields = self._fields_of(first)
            values = _from_objects(points, fields)
            least = LEAST_CONFIDENCE.get(fields[-1].lower())
        elif isinstance(first, (list, tuple)) and len(first) in _PACKERS:
            values = _from_lists(points, len(first))
            least = LEAST_CONFIDENCE["confidence"] if len(first) == 4 else None
        else:
            raise KinelexError(_FORMS)
        pose = values if least is None else self._confident(values, least)
        hide_live_placeholders(pose)
        return pose

    def _fields_of(self, point: dict[str, Any]) -> tuple[str, ...]:
        if point.keys() != self._keys:
            if not is_point(point):
                raise KinelexError(_FORMS)
            self._keys = frozenset(point)
            self._fields = fields_of(point)
        return self._fields

    def _confident(self, values: Floats, least: float) -> Floats:
        if len(self._rated) != len(values):
            self._rated = np.zeros(len(values), np.bool_)
        return confident_pose(values, values.shape[1] - 1, least, self._rated)


def _from_objects(points: list[Any], fields: tuple[str, ...]) -> Floats:
    try:
        return _packed(map(itemgetter(*fields), points), len(fields))
    except (KeyError, TypeError, struct.error, OverflowError):  # some point, or a field of one, is missing
        return _from_lists([_listed(point, fields) for point in points], len(fields))


def _listed(point: Any, fields: tuple[str, ...]) -> list[Any] | None:
    if point is not None and not isinstance(point, dict):
        raise KinelexError(_FORMS)
    return None if point is None else [point.get(field) for field in fields]


def _from_lists(points: list[Any], width: int) -> Floats:
    if None in points:
        unseen = [np.nan] * width
        points = [unseen if point is None else point for point in points]
    try:
        return _packed(points, width)
    except (TypeError, struct.error, OverflowError):
        return _converted(points, width)


def _packed(points: Iterable[Sequence[float]], width: int) -> Floats:
    """Points of nothing but numbers. This is quicker than `np.array`, which first searches them for their shape."""
    numbers = bytearray().join(starmap(_PACKERS[width], points))
    return np.ndarray((len(numbers) // (4 * width), width), np.float32, numbers)


def _converted(points: list[Any], width: int) -> Floats:
    """Points of which a coordinate may be null, or a number in quotes."""
    try:
        with np.errstate(over="ignore"):
            values = np.array(points, np.float32)
    except (TypeError, ValueError, OverflowError) as error:
        raise KinelexError(_FORMS) from error
    if values.shape[1:] != (width,):
        raise KinelexError(_FORMS)
    return values
