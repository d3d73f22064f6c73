"""The events that the studio has seen since its model was trained."""

from collections import Counter, deque
from dataclasses import dataclass
from itertools import count

from kinelex.core.errors import KinelexError
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame, Message
from kinelex.live.studio.stage import Stage

_KEPT_EVENTS = 40
_MARGIN = 1.0  # seconds around a false trigger that are saved with it


@dataclass
class Sighting:
    """An event, with the movement that caused it.

    Attributes
    ----------
    id : int
    event : dict
        Its message.
    frames : list of Frame
    intake : Intake
        It has the frames' joints and axes.
    clock : int
        The stage's, on which the event's times are.
    saved : bool
        Whether they have been saved as background.
    """

    id: int
    event: Message
    frames: list[Frame]
    intake: Intake
    clock: int
    saved: bool = False


class Scoreboard:
    """The latest events, and how many there were.

    Attributes
    ----------
    sightings : deque of Sighting
        Newest first.
    counts : Counter
        By label.
    """

    def __init__(self) -> None:
        self.sightings: deque[Sighting] = deque(maxlen=_KEPT_EVENTS)
        self.counts: Counter[str] = Counter()
        self._ids = count(1)

    def add(self, event: Message, stage: Stage, together: bool) -> None:
        """Count an event. In case it was a false trigger, keep the frames of its person, or of all `together`."""
        same = [each.event for each in self.sightings if each.clock == stage.clock]
        # The action before it may have been a true one, and must not be taught as background.
        ends = [each["end"] for each in same if each["person"] == event["person"] and each["end"] < event["end"]]
        start = max([event["start"] - _MARGIN, *ends])
        end = event["end"] + _MARGIN / 4
        own = (frame for frame in stage.recent if together or frame.person == event["person"])
        frames = [frame for frame in own if start <= frame.time < end]
        self.sightings.appendleft(Sighting(next(self._ids), event, frames, stage.intake, stage.clock))
        self.counts[event["label"]] += 1

    def find(self, number: int) -> Sighting:
        """The sighting with this id."""
        for sighting in self.sightings:
            if sighting.id == number:
                return sighting
        raise KinelexError("That event is too long ago.")

    def listing(self) -> list[Message]:
        """The events as the page shows them."""
        return [{**each.event, "id": each.id, "clock": each.clock, "saved": each.saved} for each in self.sightings]

    def reset(self) -> None:
        """Start from nothing."""
        self.sightings.clear()
        self.counts.clear()
