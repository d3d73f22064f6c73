"""What the studio sees of the one tracker that it follows."""

import time
from collections import deque
from itertools import count

from kinelex.core.recording import Recording
from kinelex.live import messages
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame, Message, PersonId
from kinelex.live.session import Session
from kinelex.live.studio.tracking_faults import out_of_view, too_slow
from kinelex.models.stream import StreamModel
from kinelex.plot.scene import drawn_up
from kinelex.preprocess.layout import ABSENCE

_LOST = 0.7  # seconds after which a joint or a person is out of view
_PAUSED = 1.0  # a tracker has paused
_GONE = 2.0  # and it has stopped
_KEPT_FRAMES = 4_000
_CLOCKS = count()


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
        Since its clock last went back.
    clock : int
        A number for that clock, which no other has.
    began_at, heard_at : float
        When its first and its latest frame came, by `time.monotonic`.
    """

    def __init__(self, session: Session, intake: Intake) -> None:
        self.session = session
        self.intake = intake
        self.recent: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self.clock = next(_CLOCKS)
        self.began_at = self.heard_at = time.monotonic()
        self._drawn_up: str | None = None  # of a view from above, once somebody has been seen

    @property
    def live(self) -> bool:
        """Whether the tracker still counts as there."""
        return time.monotonic() - self.heard_at < _GONE

    @property
    def flowing(self) -> bool:
        """Whether frames that a take can use are coming right now."""
        return bool(self.intake.dims) and time.monotonic() - self.heard_at < _PAUSED

    def described(self) -> Message:
        """What the page needs to name the tracker and to draw its poses."""
        skeleton = self.intake.skeleton
        return {
            "name": skeleton.name or f"{len(skeleton)} joints",
            "bones": skeleton.bone_indices,
            "up": self.intake.up or self._drawn_up,
        }

    def add(self, frame: Frame) -> None:
        """Keep a frame that has just come."""
        if self.recent and frame.time < self.recent[-1].time - ABSENCE:
            self.recent.clear()
            self.clock = next(_CLOCKS)
        if not (self.intake.up or self._drawn_up) and frame.shows_somebody:
            self._drawn_up = drawn_up([Recording(frame.pose[None], self.intake.skeleton, up=None)])
        self.recent.append(frame)
        self.heard_at = time.monotonic()

    def view(self, model: StreamModel | None) -> Message:
        """Everybody's pose and provisional label, the highest score of each label, and any warning."""
        now = self.recent[-1].time
        frames = []
        for frame in reversed(self.recent):
            if abs(now - frame.time) > _LOST:
                break
            frames.append(frame)
        seen = [frame for frame in reversed(frames) if frame.shows_somebody]
        poses = {frame.person: frame.pose for frame in seen}
        people = self.session.people
        followed = {name: None if model and model.layout.source.bodies > 1 else name for name in poses}
        streams = {name: people[whose].stream for name, whose in followed.items() if whose in people}
        scores = [stream.scores for stream in streams.values()]

        def current(name: PersonId) -> Message | None:
            event = streams[name].current if name in streams else None
            return messages.action("event", event, name) if event else None

        return {
            "time": now,
            "clock": self.clock,
            "people": [
                {"person": name, "pose": messages.listed(poses[name]), "current": current(name)} for name in poses
            ],
            "scores": {label: max(own[label] for own in scores) for label in scores[0]} if scores else {},
            "warning": too_slow(self.recent) or out_of_view(seen, self.intake.skeleton, model),
        }
