"""alphapose-results.json, and COCO keypoints in general: a list of poses, each naming its image."""

from typing import Any

from kinelex.core.skeleton import Skeleton
from kinelex.io.documents import arrays_for, read_json
from kinelex.io.formats.detections import Detections, as_points, number_in
from kinelex.io.inference.joints import by_names
from kinelex.io.inference.names import standard_names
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
        poses = found.poses(2, _LEAST_SCORE, presets=_PRESETS, up="-y", ids_may_swap=True)
        if isinstance(document, dict) and document["annotations"]:
            _name_joints(poses, document)
    return poses


def _name_joints(poses: Poses, document: dict[str, Any]) -> None:
    """COCO's annotations list the joints and bones of each category, which may be an animal."""
    used = document["annotations"][0].get("category_id")
    category: dict[str, Any] = next((each for each in document.get("categories", ()) if each.get("id") == used), {})
    names = standard_names([str(name) for name in category.get("keypoints", ())])
    if len(names) != poses.positions.shape[1]:
        return
    poses.names = names
    poses.presets = ()
    recognised, _ = by_names(tuple(names))
    pairs = category.get("skeleton", ())
    if pairs and not recognised.name:
        first = min(1, *map(min, pairs))  # COCO counts from 1, but not all of its followers do
        bones = [(names[parent - first], names[child - first]) for parent, child in pairs]
        poses.skeleton = Skeleton(names, bones, mirror=recognised.mirror, heading=recognised.heading)


def _id(entry: Any) -> object:
    """`idx` is a number when AlphaPose tracks people, and a list around 0 when it does not."""
    given = entry.get("track_id", entry.get("idx"))
    return given if isinstance(given, int | float) else None
