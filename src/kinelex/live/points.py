"""The forms in which a frame may list its joints. They mean what they do in a JSON file."""

from typing import Any

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_JOINTS
from kinelex.io.formats.pointlists import fields_of, is_point
from kinelex.io.inference.missing import hide_placeholders, never_filled_in
from kinelex.io.tables.columns import LEAST_CONFIDENCE

_FORMS = (
    '"positions" is a list with a point for each joint: [x, y], [x, y, z], [x, y, z, visibility] or '
    '{"x", "y", "z", "visibility"}, or null for one not seen.'
)


class PointReader:
    """Reads one tracker's poses. It learns which joints ever get a confidence: MediaPipe's hands always have 0."""

    def __init__(self) -> None:
        self._rated: Bools = np.zeros(0, np.bool_)

    def pose(self, points: Any, dims: int) -> Floats:
        """(joints, 2 or 3), with NaN for a joint not seen. `dims` is for a pose that has none, and so cannot tell."""
        if not (isinstance(points, list) and 0 < len(points) <= MAX_JOINTS):
            raise KinelexError(_FORMS)
        first = next(filter(None, points), [None] * dims)
        if isinstance(first, dict) and is_point(first):
            fields = fields_of(first)
            values = _numbers([_listed(point, fields) for point in points], len(fields))
            least = LEAST_CONFIDENCE.get(fields[-1].lower())
        elif isinstance(first, list) and 2 <= len(first) <= 4:
            values = _numbers(points, len(first))
            least = LEAST_CONFIDENCE["confidence"] if len(first) == 4 else None
        else:
            raise KinelexError(_FORMS)
        pose = values if least is None else self._confident(values, least)
        if (pose[:, 0] == 0).any() and not pose.any(axis=1).all():
            hide_placeholders(pose[None])
        return pose

    def _confident(self, values: Floats, least: float) -> Floats:
        pose = values[:, :-1].copy()
        confidence = values[:, -1]
        if len(self._rated) != len(pose):
            self._rated = np.zeros(len(pose), np.bool_)
        self._rated |= confidence > 0
        pose[(confidence < least) & ~never_filled_in(self._rated)] = np.nan
        return pose


def _listed(point: Any, fields: tuple[str, ...]) -> list[Any] | None:
    if point is not None and not isinstance(point, dict):
        raise KinelexError(_FORMS)
    return None if point is None else [point.get(field) for field in fields]


def _numbers(points: list[Any], width: int) -> Floats:
    if None in points:
        points = [[None] * width if point is None else point for point in points]
    try:
        with np.errstate(over="ignore"):
            values = np.array(points, np.float32)
    except (TypeError, ValueError, OverflowError) as error:
        raise KinelexError(_FORMS) from error
    if values.shape[1:] != (width,):
        raise KinelexError(_FORMS)
    return values
