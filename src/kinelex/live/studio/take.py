"""A take under way. It is on disk frame by frame, and finishing it is the same as recovering it after a crash."""

import os
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.io import ReadOptions
from kinelex.live import messages
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame, PersonId
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.stage import Stage
from kinelex.preprocess.layout import ABSENCE
from kinelex.preprocess.repetitions import split_repetitions

JOURNAL = ".take.jsonl"
LONGEST_TAKE = 600  # seconds
_FEW_STEPS = 10  # a passer-by may be glimpsed this often, seconds apart
_COMPARABLE = 0.7  # of the most that anybody is seen, counting the size of the body in each frame
_SHORTEST_BREAK = 1 / 30  # seconds between the frames of two connections
_NOBODY = "Nobody was seen in it. Stand where the skeleton shows, and record again."


class TakeJournal:
    """The lines that a tracker would send: a hello, which also names the take, and then frames.

    A tracker may reconnect, with another clock and other ids. Times are written on one clock, and each frame has the
    number of its connection.

    Parameters
    ----------
    path : Path
        A file that does not exist yet.
    file : str
        The name that the take will have.
    label : str or None
        Its action, or None for background.
    """

    def __init__(self, path: Path, file: str, label: str | None) -> None:
        self._file = path.open("xb", buffering=0)
        self._names = {"file": file, "label": label}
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
            self._write({**self._names, "skeleton": messages.described(intake.skeleton), "up": intake.up})
        if self._stage and stage is not self._stage:
            if _form(intake) != _form(self._first):
                raise KinelexError("The tracker came back with other joints or axes, so the take ended there.")
            self._resume(frame, self._stage, stage)
        self._stage = stage
        self._time = frame.time + self._offset
        fields = {"time": self._time, "positions": messages.listed(frame.pose), "person": frame.person}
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
            raise KinelexError(_NOBODY)
        header = lines[0]
        intake = Intake(messages.parse_hello(header, ReadOptions()))
        connections = groupby(lines[1:], lambda line: line.get("connection"))
        take = main_performer([[intake.frame(line) for line in part] for _, part in connections], intake)
    except KinelexError as error:
        path.replace(folder.path(f"{JOURNAL}.unusable"))
        raise KinelexError(f"The take was not saved. {error}") from None
    folder.add(header["file"], take, split_repetitions(take, header["label"]) if header["label"] else [])
    path.unlink()
    return str(header["file"])


def main_performer(connections: list[list[Frame]], intake: Intake) -> Recording:
    """Of those who are near and there throughout, the one who moves most, on a clock that starts at 0.

    Parameters
    ----------
    connections : list of list of Frame
        The frames of each connection in turn. Ids last only for one, so the performer is chosen in the longest, and
        in the others is whoever stands nearest to that place.
    intake : Intake
        It has their joints and axes.

    Returns
    -------
    Recording
    """
    scenes = [tracks for frames in connections if (tracks := _tracks(frames, intake))]
    if not scenes:
        raise KinelexError(_NOBODY)
    longest = max(scenes, key=lambda tracks: max(map(len, tracks)))
    main = _most_active(longest)
    parts = [main if tracks is longest else _nearest(tracks, main) for tracks in scenes]
    return _recording([frame for part in parts for frame in part], intake)


def _form(intake: Intake) -> tuple[object, ...]:
    return intake.skeleton.joints, intake.dims, intake.up


def _tracks(frames: list[Frame], intake: Intake) -> list[list[Frame]]:
    """The frames of each person who is seen, and who is there for more than a moment."""
    people: dict[PersonId, list[Frame]] = {}
    for frame in frames:
        if frame.pose.shape[1] == intake.dims:
            people.setdefault(frame.person, []).append(frame)
    lasting = [track for track in people.values() if track[-1].time != track[0].time]
    return [track for track in lasting if np.isfinite(_poses(track)).any()]


def _poses(track: list[Frame]) -> Floats:
    return np.array([frame.pose for frame in track])


def _most_active(tracks: list[list[Frame]]) -> list[Frame]:
    presence = [np.nansum(np.fmax.reduce(poses, 1) - np.fmin.reduce(poses, 1)) for poses in map(_poses, tracks)]
    candidates = [track for track, seen in zip(tracks, presence, strict=True) if seen >= _COMPARABLE * max(presence)]
    return max(candidates, key=lambda track: float(np.nansum(np.abs(np.diff(_poses(track), axis=0)))))


def _nearest(tracks: list[list[Frame]], other: list[Frame]) -> list[Frame]:
    place = np.nanmean(_poses(other), axis=(0, 1))
    return min(tracks, key=lambda track: float(np.linalg.norm(np.nanmean(_poses(track), axis=(0, 1)) - place)))


def _recording(track: list[Frame], intake: Intake) -> Recording:
    """Frames a little out of order are dropped. Where the tracker's clock leaps, the take's goes on by a usual step."""
    steps = np.diff([frame.time for frame in track])
    if (usual := np.median(steps)) > ABSENCE and len(steps) > _FEW_STEPS:
        raise KinelexError(f"Its frames are {usual:.3g} s apart. Have the tracker send times in seconds.")
    back = np.pad(steps < -ABSENCE, 1)
    astray = (steps > ABSENCE) & (back[:-2] | back[2:])  # the other side of a single stray time
    steps[back[1:-1] | astray | (steps > LONGEST_TAKE)] = usual
    times = np.r_[0, steps.cumsum()].round(6)
    kept = np.diff(np.maximum.accumulate(times), prepend=-1) > 0
    return Recording(_poses(track)[kept], intake.skeleton, times=times[kept], up=intake.up, name="The take")
