"""What the studio sees of the one tracker that it follows."""

import time
from collections import Counter, deque
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from kinelex.core.errors import listing
from kinelex.live import messages
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame, Message, PersonId
from kinelex.live.session import Session

_LOST = 0.7  # seconds after which a joint or a person is out of view
_GONE = 2.0  # and a tracker has stopped
_KEPT_FRAMES = 4_000
_KEPT_EVENTS = 40
_MARGIN = 1.0  # seconds around a false trigger that are saved with it


@dataclass
class Sighting:
    """An event, with the movement that caused it."""

    id: int
    event: Message
    frames: list[Frame]
    intake: Intake
    saved: bool = False


class Tally:
    """The latest events, newest first, and how many there were of each label."""

    def __init__(self) -> None:
        self.sightings: deque[Sighting] = deque(maxlen=_KEPT_EVENTS)
        self.counts: Counter[str] = Counter()
        self._ids = count(1)

    def add(self, event: Message, stage: "Stage") -> None:
        same = [each.event for each in self.sightings if each.intake is stage.intake]
        # The action before it may have been a true one, and must not be taught as background.
        ends = [each["end"] for each in same if each["person"] == event["person"] and each["end"] < event["end"]]
        start, end = max([event["start"] - _MARGIN, *ends]), event["end"] + _MARGIN / 4
        frames = [frame for frame in stage.recent if frame.person == event["person"] and start <= frame.time < end]
        self.sightings.appendleft(Sighting(next(self._ids), event, frames, stage.intake))
        self.counts[event["label"]] += 1

    def reset(self) -> None:
        self.sightings.clear()
        self.counts.clear()


class Stage:
    """The recent frames of one client, for as long as it keeps its skeleton."""

    def __init__(self, session: Session, intake: Intake) -> None:
        self.session, self.intake = session, intake
        self.recent: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self._heard_at = time.monotonic()

    @property
    def live(self) -> bool:
        return time.monotonic() - self._heard_at < _GONE

    def add(self, frame: Frame) -> None:
        self.recent.append(frame)
        self._heard_at = time.monotonic()

    def view(self, model: Any) -> Message:
        """Everybody's pose and provisional label, the highest score of each label, and what is out of view."""
        now, frames = self.recent[-1].time, []
        for frame in reversed(self.recent):
            if abs(now - frame.time) > _LOST:
                break
            frames.append(frame)
        seen = [frame for frame in reversed(frames) if np.isfinite(frame.pose).any()]
        poses = {frame.person: frame.pose for frame in seen}
        streams = {name: person.stream for name, person in self.session.people.items() if name in poses}
        scores = [list(stream.scores.values()) for stream in streams.values()]

        def current(name: PersonId) -> Message | None:
            event = streams[name].current if name in streams else None
            return messages.event(event, name) if event else None

        return {
            "time": now,
            "people": [
                {"person": name, "pose": messages.listed(poses[name]), "current": current(name)} for name in poses
            ],
            "scores": np.max(scores, axis=0).tolist() if scores else [],
            "warning": self._out_of_view(seen, model),
        }

    def _out_of_view(self, frames: list[Frame], model: Any) -> str | None:
        if not frames:
            return "Nobody is in view."
        skeleton = self.intake.skeleton
        seen = np.any([np.isfinite(frame.pose[:, 0]) for frame in frames], axis=0)
        needed = (model.layout_.skeleton if model else skeleton).joints
        if not (lost := [joint.replace("_", " ") for joint in needed if not seen[list(skeleton.sources(joint))].all()]):
            return None
        remedy = "The model needs them." if model else "Step back if they matter."
        return f"Out of view: {listing(lost, 4)}. {remedy}"
