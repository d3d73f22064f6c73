"""JSON of frames that hold lists of points, in the many layouts that people save from MediaPipe, YOLO and others."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice
from typing import Any, NamedTuple

import jiter
import numpy as np

from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.limits import MAX_NESTING
from kinelex.io.documents import read_json
from kinelex.io.formats.detections import Frames, number_in
from kinelex.io.formats.pointlists import PointList, is_point, joined, point_list, poses_of_lists
from kinelex.io.inference.clock import is_frame_number, is_time, unit_in
from kinelex.io.inference.frames import place_rows
from kinelex.io.inference.names import snake_case
from kinelex.io.inference.numbering import add_unseen_hands
from kinelex.io.poses import CAMERA_KEYS, Poses
from kinelex.io.source import Source
from kinelex.io.tables.columns import is_person

_FRAMES_JUDGED = 50
_NUMBER = r"\s*-?\d[\d.eE+-]{0,30}\s*"
_SIGNS = re.compile(
    rf'"[xX]"\s*:|\[{_NUMBER}(,{_NUMBER}){{1,3}}\]\s*,\s*["\[]|(?i:landmarks|keypoints|positions)"\s*:\s*[\[{{n]'
)
_POINT = re.compile(rf'"[xX]"\s*:{_NUMBER},|(?i:landmarks|keypoints|positions)"\s*:[\s\[]*\[{_NUMBER},')
_NUMBERED = re.compile(r"\D{0,200}\d+(\.\w+)?")
_SIDE = re.compile(r"(?:^|_)(left|right)(?:_?hand|$)")
_LEFT_OR_RIGHT = re.compile(r"\b(left|right)\b", re.IGNORECASE)
_SECONDARY = re.compile(r"world|face|box|orientation|rotation|connections")


class _Found(NamedTuple):
    path: str  # the keys that lead to it
    person: object
    points: PointList


def matches(source: Source) -> bool:
    return _SIGNS.search(source.opening) is not None or _starts_with_nobody(source)


def read(source: Source) -> Poses:
    frames = Frames[PointList]("a pose tracker")
    time_key = ""
    numbered = False
    keys: set[str] = set()
    ignored: set[str] = set()
    with frames.checked():
        document = read_json(source.path, _compact)
        for at, (name, frame) in enumerate(_frames(document)):
            facts = _facts(frame)
            keys.update(frame if isinstance(frame, dict) else ())
            time_key = facts.get("time", time_key)
            number = frame[facts["frame"]] if "frame" in facts else name or at
            numbered = numbered or "frame" in facts or name is not None
            frames.start_frame(number_in(number), frame[time_key] if "time" in facts else None)
            for person, points in _people(list(_search(frame, "", None, 0)), ignored):
                frames.add(points, person)
        poses = frames.located(poses_of_lists(frames.items))
    if any(_SIDE.search(snake_case(key[:100])) for key in keys):
        add_unseen_hands(poses)
    poses.time_unit = unit_in(snake_case(time_key))
    if poses.times is not None and not numbered:
        poses.numbers = None
        if np.array_equal(poses.frames, np.arange(len(poses.times))):  # type: ignore[arg-type]
            poses.frames = None  # a record for each pose, so only the times tell which share a frame
            place_rows(poses, None, poses.times)
    if ignored:
        note(f"Left out the points under {listing(sorted(ignored))}.")
    if not frames.items and _POINT.search(source.opening):
        raise KinelexError('its points are in no known layout. Save each frame as {"landmarks": [[x, y], ...]}.')
    poses.state_camera(*(_stated(document, names) for names in CAMERA_KEYS.values()))
    poses.ids_may_swap = True
    return poses


def _starts_with_nobody(source: Source) -> bool:
    """Whether the first frames have only empty lists where the poses would be, or only a number and a time."""
    try:
        start = jiter.from_json(source.opening.encode(), partial_mode=True)
    except ValueError:
        return False
    frames = [frame for _, frame in islice(_frames(start), _FRAMES_JUDGED)]
    is_one_object = frames == [start] and not _facts(start)  # as a file of settings is
    return not is_one_object and all(map(_is_empty, frames))


def _is_empty(frame: Any) -> bool:
    if not isinstance(frame, dict):
        return frame is None or frame == []
    lists = [item for item in frame.values() if not isinstance(item, int | float | str)]
    return not any(lists) and (bool(lists) or len(_facts(frame)) == len(frame))


def _compact(fields: dict[str, Any]) -> dict[str, Any]:
    if is_point(fields.get("position")) and not any(map(point_list, fields.values())):
        place = fields.pop("position")  # as in {"part": "nose", "position": {"x": 1, "y": 2}}
        fields |= place if isinstance(place, dict) else dict(zip("xyz", place, strict=False))
    if "x" not in fields:
        for key, item in fields.items():
            if isinstance(item, list) and item and "frame" not in _facts(item[0]) and "time" not in _facts(item[0]):
                fields[key] = point_list(item, flat=key.lower().endswith(("landmarks", "points"))) or item
    return fields


def _frames(document: Any) -> Iterator[tuple[str | None, Any]]:
    """Each frame, with its key if it has one. They are a list, or an object with numbered keys, at any depth."""
    while isinstance(document, dict) and not (_facts(document).get("frame") or point_list(document)):
        if document and all(map(_NUMBERED.fullmatch, document)):
            yield from document.items()
            return
        nested = [item for item in document.values() if isinstance(item, list | dict) and not is_point(item)]
        if not nested or any(isinstance(item, PointList) for item in document.values()):
            break
        document = max(nested, key=len)
    if not isinstance(document, list) or (document and is_point(document[0]) and not _facts(document[0])):
        yield None, document
    elif document and is_point(document[0]):  # a record for each point, with its frame
        keys = list(_facts(document[0]).values())
        for values, points in groupby(document, lambda point: [point[key] for key in keys]):
            yield None, {**dict(zip(keys, values, strict=True)), "points": list(points)}
    else:
        yield from ((None, frame) for frame in document)


def _facts(node: Any) -> dict[str, str]:
    """The keys under which an object gives its "frame", its "time" and its "person"."""
    if not isinstance(node, dict):
        return {}
    return {role: key for key, item in node.items() if isinstance(item, int | float | str) and (role := _role(key))}


@lru_cache(maxsize=1024)
def _role(key: str) -> str | None:
    name = snake_case(key[:100])
    return "frame" if is_frame_number(name) else "time" if is_time(name) else "person" if is_person(name) else None


def _search(node: Any, path: str, person: object, depth: int) -> Iterator[_Found]:
    if depth > MAX_NESTING:
        raise ValueError(f"it is nested more than {MAX_NESTING} deep")
    if isinstance(node, dict) and node.get("label") in ("Left", "Right"):
        person = node["label"]
    elif owner := _facts(node).get("person"):
        person = node[owner]
    if points := point_list(node):
        yield _Found(path, person, points)
    elif isinstance(node, dict):
        sides = _handedness(node)
        for key, item in node.items():
            if isinstance(item, list | dict | PointList):
                found = list(_search(item, f"{path}_{snake_case(key)}".strip("_"), person, depth + 1))
                if len(found) == len(sides):
                    found = [each._replace(person=side) for each, side in zip(found, sides, strict=True)]
                yield from found
    elif isinstance(node, list):
        for item in node:
            yield from _search(item, path, person, depth + 1)


def _handedness(node: dict[str, Any]) -> list[str]:
    """Left or Right for each hand, where MediaPipe lists them beside the hands' points."""
    listed = (item for key, item in node.items() if isinstance(item, list) and "handedness" in key.lower())
    words = (_LEFT_OR_RIGHT.search(str(hand)) for hand in next(listed, ()))
    return [word[1].title() for word in words if word]


def _people(found: list[_Found], ignored: set[str]) -> list[tuple[object, PointList]]:
    """One frame's poses. A body with its two hands is one pose, and hands without a body are a pose each."""
    if main := [each for each in found if not _SECONDARY.search(each.path)]:
        ignored.update(each.path for each in found if _SECONDARY.search(each.path))
        found = main
    sides = [side[1] if (side := _SIDE.search(each.path)) else None for each in found]
    if sides.count(None) == 1 and any(sides):
        return [(None, joined([(side, each.points) for side, each in zip(sides, found, strict=True)]))]
    return [(side or each.person, each.points) for side, each in zip(sides, found, strict=True)]


def _stated(document: Any, keys: set[str]) -> float | None:
    """A number at the top of the document, or in an object there such as "metadata"."""
    if not isinstance(document, dict):
        return None
    for fields in (document, *(item for item in document.values() if isinstance(item, dict))):
        for key, item in fields.items():
            if isinstance(item, int | float) and snake_case(key[:100]) in keys:
                return item
    return None
