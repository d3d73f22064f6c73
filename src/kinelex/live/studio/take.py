"""A take under way. It is on disk frame by frame, and finishing it is the same as recovering it after a crash."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.io import ReadOptions
from kinelex.live import messages
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame, PersonId
from kinelex.live.studio.folder import Folder
from kinelex.preprocess.repetitions import split_repetitions
from kinelex.preprocess.ticks import ABSENCE

JOURNAL = ".take.jsonl"
LONGEST_TAKE = 600  # seconds
_FEW_STEPS = 10  # a passer-by may be glimpsed this often, seconds apart
_COMPARABLE = 0.7  # of the most that anybody is seen, counting the size of the body in each frame


class Journal:
    """The lines that a tracker would send: a hello, which also names the take, and then frames."""

    def __init__(self, path: Path, file: str, label: str | None, intake: Intake) -> None:
        self.intake = intake
        self._file = path.open("xb", buffering=0)
        self._write({"file": file, "label": label, "skeleton": messages.described(intake.skeleton), "up": intake.up})

    def add(self, frame: Frame) -> None:
        self._write({"time": frame.time, "positions": messages.listed(frame.pose), "person": frame.person})

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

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
        header = lines[0] if lines else {}
        intake = Intake(messages.parse_hello(header, ReadOptions()))
        take = main_performer([intake.frame(line) for line in lines[1:]], intake)
    except KinelexError as error:
        path.replace(folder.path(f"{JOURNAL}.unusable"))
        raise KinelexError(f"The take was not saved. {error}") from None
    folder.add(header["file"], take, split_repetitions(take, header["label"]) if header["label"] else [])
    path.unlink()
    return str(header["file"])


def main_performer(frames: list[Frame], intake: Intake) -> Recording:
    """Of those who are near and there throughout, the one who moves most, on a clock that starts at 0."""
    people: dict[PersonId, list[Frame]] = {}
    for frame in frames:
        if frame.pose.shape[1] == intake.dims:
            people.setdefault(frame.person, []).append(frame)
    takes = [_recording(track, intake) for track in people.values() if len(track) > 1]
    if not (takes := [take for take in takes if len(take) > 1 and take.seen.any()]):
        raise KinelexError("Nobody was seen in it. Stand where the skeleton shows, and record again.")
    presence = [np.nansum(np.fmax.reduce(take.positions, 1) - np.fmin.reduce(take.positions, 1)) for take in takes]
    candidates = [take for take, seen in zip(takes, presence, strict=True) if seen >= _COMPARABLE * max(presence)]
    return max(candidates, key=lambda take: float(np.nansum(np.abs(np.diff(take.positions, axis=0)))))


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
    poses = np.array([frame.pose for frame in track])
    return Recording(poses[kept], intake.skeleton, times=times[kept], up=intake.up, name="The take")
