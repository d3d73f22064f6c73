"""OpenPose's --write_json: a folder with a file for each frame, or those merged into one list or object."""

from pathlib import Path
from typing import Any

from kinelex.core.errors import note
from kinelex.io.documents import read_json
from kinelex.io.formats.detections import Detections, as_points, number_in, read_frames
from kinelex.io.poses import Poses
from kinelex.io.source import Source

# Other programs write this format too, with their own skeletons.
_PRESETS = "body-25 body-25b coco-18 mpi-15 coco-17 halpe-26 halpe-136 wholebody-133 mediapipe-pose".split()
_EXTRAS = ("hand_left_keypoints_2d", "hand_right_keypoints_2d", "face_keypoints_2d")
_LEAST_CONFIDENCE = 0.1


def matches(source: Source) -> bool:
    merged = source.has_keys("people") and '"pose_keypoints' in source.opening
    merged = merged or (source.has_keys("bodies", "joints") and '"AlphaPose' in source.opening)
    return merged or source.any_file(".json", lambda file: file.has_keys("people") and _is_one_frame(file))


def read(source: Source) -> Poses:
    found = Detections("OpenPose")
    kinds: set[str] = set()

    def add_people(document: Any) -> None:
        if "bodies" in document:  # AlphaPose's --format cmu
            document = {"people": [{"pose_keypoints_2d": body["joints"]} for body in document["bodies"]]}
        for person in document["people"]:
            kinds.update(key for key in ("pose_keypoints_3d", *_EXTRAS) if any(person.get(key) or ()))
            if solid := person.get("pose_keypoints_3d"):
                found.add(as_points(solid, 4), _id(person))
            elif flat := person["pose_keypoints_2d" if "pose_keypoints_2d" in person else "pose_keypoints"]:
                found.add(as_points(flat, 3), _id(person))

    def add_file(path: Path, _: int) -> None:
        document = read_json(path)
        if source.is_folder or (isinstance(document, dict) and document.keys() & {"people", "bodies"}):
            add_people(document)
            return
        for name, frame in document.items() if isinstance(document, dict) else enumerate(document):
            found.start_frame(number_in(name))
            add_people(frame)

    read_frames(source, ".json", found, add_file)
    if kinds.intersection(_EXTRAS):
        note("OpenPose's hand and face points were left out; only the body is read.")
    dims = 3 if "pose_keypoints_3d" in kinds else 2
    return found.poses(dims, _LEAST_CONFIDENCE, presets=_PRESETS, up="-y", ids_may_swap=True)


def _is_one_frame(file: Source) -> bool:
    opening = file.opening
    return opening.count('"people"') == 1 and ('"pose_keypoints' in opening or len(opening) < 200)


def _id(person: Any) -> object:
    given = person.get("person_id", -1)
    given = given[0] if isinstance(given, list) else given
    return None if given == -1 else given
