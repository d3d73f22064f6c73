"""What a label file says, in the same form whatever its format."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kinelex.core.errors import KinelexError, listing
from kinelex.core.event import Event
from kinelex.core.recording import TIME_TOLERANCE

BACKGROUND = "background"
OURS = "kinelex"  # marks the tiers that are written here, which hold nothing but actions and so need no --tier


@dataclass(frozen=True, slots=True)
class Mark:
    """`label` in the recording `file`, from `start` up to `end`: seconds, or frames from 0 if `in_frames`.

    Without a start it covers the whole recording, and with a start but no end it is a point. The label BACKGROUND
    says that a span was looked at, and holds no action but those that other marks name.
    """

    file: str
    label: str
    start: float | None = None
    end: float | None = None
    subject: str | None = None
    person: str | None = None
    score: float | None = None
    in_frames: bool = False
    aliases: tuple[str, ...] = field(default=(), compare=False)  # other names that the recording may go by
    place: str = field(default="", compare=False)  # for messages: the label file, and where in it

    @classmethod
    def of(cls, file: str, event: Event, subject: str | None = None) -> "Mark":
        person = None if event.person is None else str(event.person)
        return cls(file, str(event.label), event.start, event.end, subject, person, event.score)


def is_background(label: str) -> bool:
    return label.strip().casefold() == BACKGROUND


def milliseconds(mark: Mark) -> tuple[int, int]:
    """The bounds rounded down, which keeps the first frame in and the frame at the end out."""
    if mark.start is None or mark.end is None or mark.in_frames:
        raise KinelexError(f"{mark.file}: {mark.label!r} needs a start and an end in seconds to be written this way.")
    start, end = (math.floor((bound + TIME_TOLERANCE) * 1000) for bound in (mark.start, mark.end))
    return start, max(end, start + 1)


def performer_name(mark: Mark) -> str:
    """ELAN and BORIS have one field for who acts. It holds the track if that is known, and else the subject."""
    return mark.subject or "" if mark.person is None else f"person {mark.person}"


def subject_and_person(name: str | None) -> tuple[str | None, str | None]:
    track = re.fullmatch(r"person (.+)", name or "")
    return (None, track[1]) if track else (name or None, None)


def video_beside(recording: Path) -> Path | None:
    """The video with the recording's name, which an annotator will want to see."""
    videos = (recording.with_suffix(suffix) for suffix in (".mp4", ".mov", ".mpg", ".avi", ".mkv"))
    return next(filter(Path.is_file, videos), None)


def check_tiers(path: Path, wanted: Sequence[str], present: Collection[str]) -> None:
    if not set(wanted) & set(present):
        raise KinelexError(f"{path}: there are no labels in {listing(wanted)}. --tier can be: {listing(present, 40)}.")
