"""An action at a time."""

import math
from dataclasses import dataclass
from numbers import Real

from kinelex.core.errors import KinelexError

BACKGROUND = "background"
IGNORE = "ignore"


@dataclass(frozen=True, slots=True)
class Event:
    """An action from `start` up to but not including `end`.

    Attributes
    ----------
    label : str
        In an annotation, two labels are no action. "background" says that its span was looked at, and holds only the
        actions that other Events name. "ignore" says that nobody labelled its span, which then teaches nothing and is
        not scored, but for the actions that other Events name.
    start, end : float
        Seconds on the clock of its recording or stream.
    score : float
        How sure the detector is, from 0 to 1.
    person : str, int or None
        The track in which it was found.
    extent : float or None
        How far the movement went, where the teachers' usual is 1. None for a state, when the joints that make the
        movement are not seen, for an event longer than a stream remembers, and from a model that cannot tell.
    """

    label: str
    start: float
    end: float
    score: float = 1.0
    person: str | int | None = None
    extent: float | None = None

    def __post_init__(self) -> None:
        numbers = all(isinstance(bound, Real) and math.isfinite(bound) for bound in (self.start, self.end))
        if not numbers or self.end <= self.start:
            raise KinelexError(
                f"The event {self.label!r} runs from {self.start!r} to {self.end!r}. "
                "Give both in seconds, with the end after the start."
            )

    @property
    def duration(self) -> float:
        """`end` less `start`."""
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class FrameEvent(Event):
    """An Event in a recording whose frame rate is unknown: `start` and `end` are indices into its `positions`."""


def is_background(label: object) -> bool:
    """Whether a label is "background", in any letter case."""
    return isinstance(label, str) and label.strip().casefold() == BACKGROUND


def is_ignored(label: object) -> bool:
    """Whether a label is "ignore", in any letter case."""
    return isinstance(label, str) and label.strip().casefold() == IGNORE


def is_action(label: object) -> bool:
    """Whether a label names something to learn, as all but "background" and "ignore" do."""
    return not (is_background(label) or is_ignored(label))
