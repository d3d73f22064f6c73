"""Events with how each was done, and how tables and label files show that."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import Recording

if TYPE_CHECKING:
    from kinelex.models.detector.model import DetectorModel


@dataclass(frozen=True, slots=True)
class DetailedEvent(Event):
    """An Event with the rest of its `Comparison`, as plain data.

    Attributes
    ----------
    likeness : float or None
        None if nobody is seen in the event.
    angles : dict
        For each joint, the most unlike first, the fields of its `Angle` and `off`.
    """

    likeness: float | None = None
    angles: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def most_unlike(self) -> str | None:
        """In words, the angle that lies farthest outside the teachers' range, if any does by a degree."""
        for joint, angle in self.angles.items():
            for extreme in ("least", "most"):
                low, high = angle[f"teachers_{extreme}"]
                if max(low - angle[extreme], angle[extreme] - high) >= max(angle["off"], 1):
                    return f"{joint} {extreme} {angle[extreme]:.0f} deg (teachers {low:.0f} to {high:.0f})"
        return None

    @property
    def summary(self) -> dict[str, float | str | None]:
        """The columns that it adds to a printed table."""
        return {"extent": _rounded(self.extent), "likeness": _rounded(self.likeness), "most_unlike": self.most_unlike}

    @property
    def remarks(self) -> dict[str, float | str | None]:
        """What a label file says of it. The angles share a cell: a column for each would look like a recording."""
        ranges = [f"{joint} {angle['least']:.0f} to {angle['most']:.0f}" for joint, angle in self.angles.items()]
        return {**self.summary, "angles": ", ".join(ranges) or None}


def detailed(event: Event, track: Recording, model: "DetectorModel") -> DetailedEvent:
    """Compare an event's frames with the teachers'.

    Parameters
    ----------
    event : Event
        One that `model` found in `track`. It keeps its own extent.
    track : Recording
    model : DetectorModel

    Returns
    -------
    DetailedEvent
    """
    known = asdict(event)
    try:
        comparison = model.compare(track.between(event.start, event.end), event.label)
    except KinelexError:  # it lies in a gap of the recording
        return DetailedEvent(**known)
    angles = {joint: {**angle._asdict(), "off": angle.off} for joint, angle in comparison.angles.items()}
    return DetailedEvent(**known, likeness=comparison.likeness, angles=angles)


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
