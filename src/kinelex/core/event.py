"""An action at a time."""

import math
from dataclasses import dataclass
from numbers import Real

from kinelex.core.errors import KinelexError


@dataclass(frozen=True, slots=True)
class Event:
    """`label` from `start` up to but not including `end`, in seconds on the clock of its recording or stream."""

    label: str
    start: float
    end: float
    score: float = 1.0
    person: str | int | None = None

    def __post_init__(self) -> None:
        numbers = all(isinstance(bound, Real) and math.isfinite(bound) for bound in (self.start, self.end))
        if not numbers or self.end <= self.start:
            raise KinelexError(
                f"The event {self.label!r} runs from {self.start!r} to {self.end!r}. "
                "Give both in seconds, with the end after the start."
            )

    @property
    def duration(self) -> float:
        return self.end - self.start
