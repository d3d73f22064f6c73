"""The messages on the wire, as JSON objects. Nothing that comes from a client is trusted before it has been here."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import jiter
import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.limits import MAX_PEOPLE
from kinelex.core.skeleton import Skeleton
from kinelex.io import ReadOptions
from kinelex.live.points import PointReader
from kinelex.preprocess.resampling import LATEST_TIME

MAX_MESSAGE_BYTES = 256 * 1024  # room for the most joints that a skeleton may have
MAX_NAME_LENGTH = 100
_SKELETON_FIELDS = "joints", "bones", "mirror", "heading"
_ENCODER = json.JSONEncoder(allow_nan=False)

Message = dict[str, Any]
PersonId = str | int | None


class Frame(NamedTuple):
    """One body at one moment.

    Attributes
    ----------
    time : float
        Seconds, on the tracker's clock.
    pose : ndarray of shape (joints, 2 or 3)
        With NaN for a joint not seen.
    person : str, int or None
        The tracker's name for the body.
    """

    time: float
    pose: Floats
    person: PersonId

    @property
    def shows_somebody(self) -> bool:
        """Whether any joint is seen."""
        return bool(np.count_nonzero(np.isfinite(self.pose)))


def decode(data: bytes) -> Message:
    """The JSON object in one line or WebSocket message."""
    if len(data) > MAX_MESSAGE_BYTES:
        raise KinelexError(f"A message has at most {MAX_MESSAGE_BYTES // 1024} KB. Send one frame in each.")
    try:
        message = jiter.from_json(data, cache_mode="keys")  # reads numbers several times as fast as `json`
    except ValueError as error:
        raise KinelexError(f"This is not JSON ({error}).") from error
    if not isinstance(message, dict):
        raise KinelexError('A message is a JSON object, such as {"time": 1.25, "positions": [[x, y, z], ...]}.')
    return message


def encode(message: Message) -> str:
    """A message as one line of JSON."""
    return _ENCODER.encode(message)


def error(text: str) -> Message:
    """The `error` message with this text."""
    return {"type": "error", "message": text}


def action(kind: str, event: Event, person: PersonId) -> Message:
    """The `start` or `cancel` message for one person's action, or what its `event` message shares with those."""
    bounds = {"start": event.start, "end": event.end}
    return {"type": kind, "label": event.label, **bounds, "score": event.score, "person": person}


def event(event: Event, person: PersonId, count: int) -> Message:
    """The `event` message for the `count`th time that this person does this action."""
    return {**action("event", event, person), "extent": event.extent, "count": count}


def scores(by_label: Mapping[Any, float], time: float, person: PersonId) -> Message:
    """The `scores` message: how much one person's latest movement looks like each label."""
    rounded = {label: round(score, 4) for label, score in by_label.items()}
    return {"type": "scores", "time": time, "scores": rounded, "person": person}


def listed(pose: Floats) -> list[list[float] | None]:
    """A pose as the `positions` of a frame."""
    return [joint if math.isfinite(sum(joint)) else None for joint in pose.tolist()]


def described(skeleton: Skeleton) -> Message:
    """A skeleton as a hello gives it, and as a skeleton file holds it."""
    return {name: getattr(skeleton, name) for name in _SKELETON_FIELDS}


def bodies_in(message: Message, joints: int) -> list[Message] | None:
    """A frame that holds a whole scene, as a frame for each of its bodies. None for the frame of a single body."""
    bodies = message.get("positions")
    if not isinstance(bodies, list) or not _lists_bodies(bodies, joints):
        return None
    if len(bodies) > MAX_PEOPLE:
        raise KinelexError(f"A frame has at most {MAX_PEOPLE} bodies.")
    people = [None] * len(bodies) if message.get("person") is None else message["person"]
    if not isinstance(people, list) or len(people) != len(bodies):
        raise KinelexError(f'This frame lists {len(bodies)} bodies, so its "person" is a list of as many ids.')
    nobody = {"time": message.get("time"), "positions": [None] * joints}
    frames = [
        {**nobody, "person": person} | ({} if body is None else {"positions": body})
        for body, person in zip(bodies, people, strict=True)
    ]
    return frames or [nobody]


def _lists_bodies(positions: list[Any], joints: int) -> bool:
    """Whether its items are bodies, rather than joints. Either may be null."""
    for item in positions:
        if item is None:
            continue
        if not isinstance(item, list):
            return False
        for value in item:
            if value is not None:
                return isinstance(value, (list, tuple, dict))
    return joints != len(positions) <= MAX_PEOPLE and all(item is None or len(item) == joints for item in positions)


def parse_frame(message: Message, dims: int, points: PointReader | None = None) -> Frame:
    """A checked frame. `dims` is for a frame in which no joint is seen, and which so cannot tell."""
    time: Any = message.get("time")
    if type(time) not in (float, int) or not abs(time) < LATEST_TIME:
        raise KinelexError(f'A frame needs its "time" in seconds, not {time!r:.40}.')
    pose = (points or PointReader()).pose(message.get("positions"), dims)
    person = message.get("person")
    return Frame(float(time), pose, None if person is None else _person(person))


def parse_hello(message: Message, defaults: ReadOptions) -> ReadOptions:
    """What a hello says of its tracker, and `defaults` for the rest."""
    given = {name: message[name] for name in ("skeleton", "up", "image_size", "mirrored") if name in message}
    if "skeleton" in given:
        given["skeleton"] = _skeleton(given["skeleton"]) or defaults.skeleton
    for flag in ("mirrored", "scores"):
        if message.get(flag) not in (True, False, None):
            raise KinelexError(f'"{flag}" is true or false, not {message[flag]!r:.40}.')
    try:
        return replace(defaults, **given)
    except OverflowError as error:
        raise KinelexError("The image size is too large.") from error


def _person(person: object) -> PersonId:
    if isinstance(person, float) and person.is_integer():  # some OSC programs have no other kind of number
        person = int(person)
    if isinstance(person, int) and abs(person) < 2**63:
        return person
    if isinstance(person, str) and len(person) <= MAX_NAME_LENGTH:
        return person
    raise KinelexError(f'"person" is a whole number, or text of at most {MAX_NAME_LENGTH} characters.')


def _skeleton(given: object) -> Skeleton | None:
    """Text is only ever a preset's name: a client cannot make the server open a file."""
    try:
        match given:
            case None:
                return None
            case str():
                return Skeleton.named(given[:MAX_NAME_LENGTH])
            case list():
                return Skeleton(given)
            case dict() if isinstance(given.get("joints"), list):
                return Skeleton(**{name: given[name] for name in _SKELETON_FIELDS if name in given})
    except TypeError:
        pass
    raise KinelexError('"skeleton" is the name of a preset, or {"joints": [name, ...], "bones": [[name, name], ...]}.')
