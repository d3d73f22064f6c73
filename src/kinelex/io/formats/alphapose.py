"""alphapose-results.json, and COCO keypoints in general: a list of poses, each naming its image."""

from typing import Any

from kinelex.io.documents import arrays_for, read_json
from kinelex.io.formats.detections import Detections, as_points, number_in
from kinelex.io.poses import Poses
from kinelex.io.source import Source

_PRESETS = "coco-17 halpe-26 halpe-136 wholebody-133 mpii-16 coco-18 mediapipe-hand".split()
_LEAST_SCORE = 0.1


def matches(source: Source) -> bool:
    return source.has_keys("image_id", "keypoints") and (source.opening[0] == "[" or source.has_keys("annotations"))


def read(source: Source) -> Poses:
    found = Detections("AlphaPose")
    with found.checked():
        document = read_json(source.path, arrays_for("keypoints"))
        for entry in document["annotations"] if isinstance(document, dict) else document:
            found.start_frame(number_in(entry["image_id"]))
            found.add(as_points(entry["keypoints"], 3), _id(entry))
    return found.poses(2, _LEAST_SCORE, presets=_PRESETS, up="-y", ids_may_swap=True)


def _id(entry: Any) -> object:
    """`idx` is a number when AlphaPose tracks people, and a list around 0 when it does not."""
    given = entry.get("track_id", entry.get("idx"))
    return given if isinstance(given, int | float) else None
