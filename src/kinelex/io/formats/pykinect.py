"""pyKinectAzure's `body_frame.json()` for each frame, in a list or a line each: millimetres, with y down."""

import re
from collections.abc import Iterator
from typing import Any

from kinelex.io.documents import read_json
from kinelex.io.formats.detections import Detections, as_points
from kinelex.io.poses import Poses
from kinelex.io.source import Source

# A frame with nobody in it is "", so the first body may come late.
_FIRST_BODY = re.compile(r'(?:[\s\[\],"]|null)*+\{\s*"id"\s*:\s*\d+\s*,\s*"skeleton"\s*:\s*\{\s*"joints"')
_LEAST_LEVEL = 1  # 0 is out of range, and 1 is predicted
_SENSOR_FPS = 30


def matches(source: Source) -> bool:
    """Whether the first object in it is one of pyKinectAzure's bodies."""
    return _FIRST_BODY.match(source.opening) is not None and '"confidence_level"' in source.opening


def read(source: Source) -> Poses:
    """The bodies of each frame, by their ids."""
    found = Detections("pyKinectAzure")
    with found.checked():
        for number, bodies in enumerate(_frames(read_json(source.path, _compact))):
            found.start_frame(number)
            for body in bodies:
                found.add(as_points(body["skeleton"]["joints"], 4), body["id"])
    return found.poses(3, _LEAST_LEVEL, presets=["azure-kinect"], up="-y", usual_fps=_SENSOR_FPS)


def _compact(fields: dict[str, Any]) -> Any:
    """A joint as its x, y, z and level of confidence, which is a tenth of what the file says about it."""
    if isinstance(position := fields.get("position"), dict):
        return [*map(position.get, "xyz"), fields.get("confidence_level")]
    return fields


def _frames(document: Any) -> Iterator[list[Any]]:
    """The bodies of each frame. In a list of bare bodies, a frame ends where an id comes again."""
    bodies: dict[int, Any] = {}
    for item in document if isinstance(document, list) else [document]:
        bare = isinstance(item, dict)
        if bodies and (not bare or item["id"] in bodies):
            yield list(bodies.values())
            bodies = {}
        if bare:
            bodies[item["id"]] = item
        else:
            yield item or []
    if bodies:
        yield list(bodies.values())
