"""A take under way. It is on disk frame by frame, and finishing it is the same as recovering it after a crash."""

import os
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from kinelex.core.errors import KinelexError, keeping_notes
from kinelex.core.event import Event
from kinelex.core.recording import Recording, side_of
from kinelex.io import ReadOptions
from kinelex.live import messages
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.performer import NOBODY, performance
from kinelex.live.studio.stage import Stage
from kinelex.models.stream import GESTURE, STATE
from kinelex.preprocess.layout import ABSENCE
from kinelex.preprocess.repetitions import split_repetitions

JOURNAL = ".take.jsonl"
_SHORTEST_BREAK = 1 / 30  # seconds between the frames of two connections


class TakePlan(NamedTuple):
    """What a take is to become.

    Attributes
    ----------
    file : str
        The name that it will have.
    label : str or None
        Its action, or None for background.
    kind : {"gesture", "state"}
        A take of a state is one stretch of it, and one of a gesture is split into repetitions.
    together : bool
        Whether it keeps a group of bodies, rather than the main one.
    """

    file: str
    label: str | None
    kind: str = GESTURE
    together: bool = False


class TakeJournal:
    """The lines that a tracker would send: a hello, which also has the take's plan, and then frames.

    A tracker may reconnect, with another clock and other ids. Times are written on one clock, and each frame has the
    number of its connection.

    Parameters
    ----------
    path : Path
        A file that does not exist yet.
    plan : TakePlan
    """

    def __init__(self, path: Path, plan: TakePlan) -> None:
        self._file = path.open("xb", buffering=0)
        self._plan = plan
        self._first: Intake | None = None
        self._stage: Stage | None = None  # that of the latest frame
        self._time = 0.0
        self._offset = 0.0  # from the tracker's clock to the journal's
        self._connection = 0

    def add(self, frame: Frame, stage: Stage) -> None:
        """Write a frame of this stage. One whose joints or axes are not the take's raises KinelexError."""
        intake = stage.intake
        if not intake.dims:  # nobody has been seen yet, so the axes are not settled
            return
        if not self._first:
            self._first = intake
            self._write({**self._plan._asdict(), "skeleton": messages.described(intake.skeleton), "up": intake.up})
        if self._stage and stage is not self._stage:
            if _form(intake) != _form(self._first):
                raise KinelexError("The tracker came back with other joints or axes, so the take ended there.")
            self._resume(frame, self._stage, stage)
        self._stage = stage
        self._time = frame.time + self._offset
        person = side_of(frame.person, intake.skeleton, intake.mirrored) or frame.person
        fields = {"time": self._time, "positions": messages.listed(frame.pose), "person": person}
        self._write({**fields, "connection": self._connection})

    def sync(self) -> None:
        """Force what was written to disk."""
        os.fsync(self._file.fileno())

    def close(self) -> None:
        """Leave the file for `finish`."""
        self._file.close()

    def _resume(self, frame: Frame, before: Stage, after: Stage) -> None:
        """Unless the tracker's clock has gone on, the time that it was away is all that tells where it resumes."""
        self._connection += after.session is not before.session
        away = max(after.began_at - before.heard_at, _SHORTEST_BREAK)
        if not 0 <= frame.time + self._offset - self._time <= away + ABSENCE:
            self._offset = self._time + away - frame.time

    def _write(self, message: messages.Message) -> None:
        self._file.write(messages.encode(message).encode() + b"\n")


def finish(folder: Folder) -> str | None:
    """Turn the folder's journal, if it has one, into a take with its repetitions marked, and give the take's name."""
    path = folder.path(JOURNAL)
    if not path.exists():
        return None
    lines = []
    with suppress(KinelexError):  # the last line may be cut short
        for line in path.read_bytes().splitlines():
            lines.append(messages.decode(line))
    try:
        if not lines:
            raise KinelexError(NOBODY)
        header = lines[0]
        plan = TakePlan(**{field: header[field] for field in TakePlan._fields if field in header})
        intake = Intake(messages.parse_hello(header, ReadOptions()))
        connections = groupby(lines[1:], lambda line: line.get("connection"))
        take = performance([[intake.frame(line) for line in part] for _, part in connections], intake, plan.together)
    except KinelexError as error:
        path.replace(folder.path(f"{JOURNAL}.unusable"))
        raise KinelexError(f"The take was not saved. {error}") from None
    take.name = plan.file
    with keeping_notes() as notes:
        events = _examples(take, plan)
    folder.add(plan.file, take, events, notes)
    path.unlink()
    return plan.file


def _examples(take: Recording, plan: TakePlan) -> list[Event]:
    if not plan.label:
        return []
    return [Event(plan.label, *take.span)] if plan.kind == STATE else split_repetitions(take, plan.label)


def _form(intake: Intake) -> tuple[object, ...]:
    return intake.skeleton.joints, intake.dims, intake.up
