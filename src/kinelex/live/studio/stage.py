"""What the studio sees of the one tracker that it follows."""

import time
from collections import deque
from typing import Any

import numpy as np

from kinelex.core.errors import listing
from kinelex.live import messages
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame, Message, PersonId
from kinelex.live.session import Session

_LOST = 0.7  # seconds after which a joint or a person is out of view
_PAUSED = 1.0  # a tracker has paused
_GONE = 2.0  # and it has stopped
_KEPT_FRAMES = 4_000


class Stage:
    """The recent frames of one client, for as long as it keeps its skeleton.

    Parameters
    ----------
    session : Session
    intake : Intake
        The session's, until its next hello.

    Attributes
    ----------
    recent : deque of Frame
    began_at, heard_at : float
        When its first and its latest frame came, by `time.monotonic`.
    """

    def __init__(self, session: Session, intake: Intake) -> None:
        self.session = session
        self.intake = intake
        self.recent: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self.began_at = self.heard_at = time.monotonic()

    @property
    def live(self) -> bool:
        """Whether the tracker still counts as there."""
        return time.monotonic() - self.heard_at < _GONE

    @property
    def flowing(self) -> bool:
        """Whether frames that a take can use are coming right now."""
        return bool(self.intake.dims) and time.monotonic() - self.heard_at < _PAUSED

    def add(self, frame: Frame) -> None:
        """Keep a frame that has just come."""
        self.recent.append(frame)
        self.heard_at = time.monotonic()

    def view(self, model: Any) -> Message:
        """Everybody's pose and provisional label, the highest score of each label, and what is out of view."""
        now = self.recent[-1].time
        frames = []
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
            return messages.action("event", event, name) if event else None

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
        needed = (model.layout.skeleton if model else skeleton).joints
        if not (lost := [joint.replace("_", " ") for joint in needed if not seen[list(skeleton.sources(joint))].all()]):
            return None
        remedy = "The model needs them." if model else "Step back if they matter."
        return f"Out of view: {listing(lost, 4)}. {remedy}"
