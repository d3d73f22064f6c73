"""What a label file says, in the same form whatever its format."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kinelex.core.errors import KinelexError, listing
from kinelex.core.event import Event, FrameEvent
from kinelex.core.recording import TIME_TOLERANCE

OURS = "kinelex"  # marks the tiers that are written here, which hold nothing but actions and so need no --tier


@dataclass(frozen=True, slots=True)
class Mark:
    """One label of a label file.

    Attributes
    ----------
    file : str
        The recording, as the label file calls it.
    label : str
        "background" says that a span was looked at, and holds no action but those that other marks name.
        "ignore" says that nobody labelled a span.
    start, end : float or None
        Seconds, with the end exclusive. Without a start it covers the whole recording, and with a start but no end
        it is a point.
    subject : str or None
        Who performed.
    person : str or None
        Which track of the recording it is about.
    score : float or None
        How sure a detector was.
    in_frames : bool
        Whether `start` and `end` count frames from 0 instead.
    aliases : tuple of str
        Other names that the recording may go by.
    place : str
        For messages: the label file, and where in it.
    video_folder : str
        Where the annotator's program found the video, which tells recordings of one name apart.
    remarks : mapping
        How it was done, by name. They are written in every format, and never read back.
    source : str
        The label file that it was read from.
    """

    file: str
    label: str
    start: float | None = None
    end: float | None = None
    subject: str | None = None
    person: str | None = None
    score: float | None = None
    in_frames: bool = False
    aliases: tuple[str, ...] = field(default=(), compare=False)
    place: str = field(default="", compare=False)
    video_folder: str = field(default="", compare=False)
    remarks: Mapping[str, float | str | None] = field(default_factory=dict, compare=False)
    source: str = field(default="", compare=False)

    @classmethod
    def of(cls, file: str, event: Event, subject: str | None = None) -> "Mark":
        """The mark for an Event in the recording `file`."""
        person = None if event.person is None else str(event.person)
        in_frames = isinstance(event, FrameEvent)
        return cls(file, str(event.label), event.start, event.end, subject, person, event.score, in_frames)


def milliseconds(mark: Mark) -> tuple[int, int]:
    """The bounds rounded down, which keeps the first frame in and the frame at the end out."""
    if mark.start is None or mark.end is None or mark.in_frames:
        raise KinelexError(f"{mark.file}: {mark.label!r} needs a start and an end in seconds to be written this way.")
    start, end = (math.floor((bound + TIME_TOLERANCE) * 1000) for bound in (mark.start, mark.end))
    return start, max(end, start + 1)


def comment(mark: Mark) -> str:
    """The remarks as one text, for ELAN and BORIS."""
    return "; ".join(f"{name}: {value}" for name, value in mark.remarks.items() if value is not None)


def performer_name(mark: Mark) -> str:
    """ELAN and BORIS have one field for who acts. It holds the track if that is known, and else the subject."""
    return mark.subject or "" if mark.person is None else f"person {mark.person}"


def subject_and_person(name: str | None) -> tuple[str | None, str | None]:
    """The inverse of `performer_name`."""
    track = re.fullmatch(r"person (.+)", name or "")
    return (None, track[1]) if track else (name or None, None)


def check_tiers(path: Path, wanted: Sequence[str], present: Collection[str]) -> None:
    if not set(wanted) & set(present):
        raise KinelexError(f"{path}: there are no labels in {listing(wanted)}. --tier can be: {listing(present, 40)}.")
