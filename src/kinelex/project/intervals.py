"""From the marks of one track to the frames and events that teach."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.corpus import Annotation
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.io.labels import Mark, is_background
from kinelex.project.problems import Problems

POINT_SECONDS = 1.0
_OVERRUN_SECONDS = 0.5  # a video often runs a little longer than its tracking
_ROUNDING_SECONDS = 0.0011  # ELAN and BORIS keep milliseconds

Example = tuple[Recording, Annotation]


def examples(
    track: Recording, marks: Sequence[Mark], everyone: Sequence[Recording], problems: Problems
) -> list[Example]:
    """What `marks` make of a track. `everyone` are the tracks of its file, which share their frame numbers."""
    marks = list(dict.fromkeys(marks))
    whole = [mark for mark in marks if mark.start is None and not is_background(mark.label)]
    if whole and len(marks) > 1:
        other = next(mark for mark in marks if mark is not whole[0])
        raise KinelexError(
            f"{whole[0].place}: {whole[0].label!r} covers all of {track.title}, which has another label "
            f"({other.place}). Give each a start and an end."
        )
    if whole:
        if not track.seen.any():
            raise KinelexError(f"{track.title}: nobody is seen in it. Remove it, or record it again.")
        return [(track, whole[0].label)]
    if track.times is None:
        return _clips_by_frame(track, marks, problems)
    clock, events = FileClock(everyone), []
    for mark in marks:
        with problems.caught():
            events.append(clock.event(mark, track))
    if not events:
        return []
    if points := [mark for mark in marks if mark.start is not None and mark.end is None]:
        note(f"{track.title}: took {len(points)} point events as the {POINT_SECONDS:g} s around each.")
    actions = sorted((event for event in events if not is_background(event.label)), key=lambda event: event.start)
    if empty := [event for event in actions if not track.between(event.start, event.end).seen.any()]:
        note(
            f"{track.title}: left out {listing(f'{e.label!r} at {e.start:g} s' for e in empty)}, where nobody is seen."
        )
        actions = [event for event in actions if event not in empty]
    if overlaps := [f"{b.start:g} s" for a, b in pairwise(actions) if b.start < a.end]:
        note(f"{track.title}: labels overlap at {listing(overlaps, 5)}. Each is kept whole as an example.")
    return [(track.between(min(event.start for event in events), max(event.end for event in events)), actions)]


def _clips_by_frame(track: Recording, marks: Sequence[Mark], problems: Problems) -> list[Example]:
    """With no frame rate there are no events, but clips can still be cut."""
    clips: list[Example] = []
    for mark in marks:
        if mark.start is None:
            clips.append((track, []))
        elif not mark.in_frames or mark.end is None:
            raise KinelexError(f"{track.title}: its labels need seconds, but its frame rate is unknown. Give --fps.")
        elif not 0 <= mark.start < mark.end <= len(track) + 1:
            problems.add(_outside(mark, track, f"has {len(track)} frames"))
        elif not is_background(mark.label):
            clips.append((track.replace(positions=track.positions[int(mark.start) : int(mark.end)]), mark.label))
    return clips


class FileClock:
    """The times of a file's frames, and of the end of the last."""

    def __init__(self, everyone: Sequence[Recording]) -> None:
        times = np.unique(np.concatenate([track.seconds for track in everyone]))
        self.times: Floats = np.r_[times, max(track.span[1] for track in everyone)]
        self.fps = everyone[0].fps or 1.0
        # A steady clock numbers the frames that the file leaves out too. An uneven one can only number its rows.
        self.steady = bool(np.abs(times * self.fps - np.round(times * self.fps)).max(initial=0) < 0.05)

    def event(self, mark: Mark, track: Recording) -> Event:
        last = float(self.times[-1])
        if mark.start is None:
            return Event(mark.label, 0, last + _ROUNDING_SECONDS)
        start = self._seconds(mark.start, mark.in_frames)
        end = start if mark.end is None else self._seconds(mark.end, mark.in_frames)
        if mark.end is not None and mark.end <= mark.start:
            raise KinelexError(
                f"{mark.place}: {mark.label!r} ends at {mark.end:g}, before it starts at {mark.start:g}."
            )
        if start < 0 or start >= last or end > last + _OVERRUN_SECONDS:
            extent = f"has {round(last * self.fps)} frames" if mark.in_frames else f"lasts {last:g} s"
            raise KinelexError(_outside(mark, track, extent))
        if end > last + 1 / self.fps:
            note(f"{mark.place}: {mark.label!r} ends {end - last:.2f} s after {track.title} does, and was cut there.")
        if mark.end is None:
            start, end = max(start - POINT_SECONDS / 2, 0), start + POINT_SECONDS / 2
        if end <= start:
            raise KinelexError(f"{mark.place}: {mark.label!r} is shorter than a frame of {track.title}. Lengthen it.")
        return Event(mark.label, start, min(end, last))

    def frame_at(self, seconds: float) -> int:
        """The number of the first frame from this time on."""
        earliest = seconds - _ROUNDING_SECONDS
        return int(np.ceil(earliest * self.fps) if self.steady else np.searchsorted(self.times[:-1], earliest))

    def _seconds(self, bound: float, in_frames: bool) -> float:
        if in_frames and not self.steady and bound >= 0:
            row = min(int(bound), len(self.times) - 1)
            return float(self.times[row] + (bound - row) / self.fps)
        seconds = bound / self.fps if in_frames else bound
        nearest = self.times[min(int(np.searchsorted(self.times, seconds - _ROUNDING_SECONDS)), len(self.times) - 1)]
        return float(nearest if abs(nearest - seconds) <= _ROUNDING_SECONDS else seconds)


def _outside(mark: Mark, track: Recording, extent: str) -> str:
    bounds = f"{mark.start:g}" + ("" if mark.end is None else f" to {mark.end:g}")
    return (
        f"{mark.place}: {mark.label!r} at {f'frames {bounds}' if mark.in_frames else f'{bounds} s'} is outside "
        f"{track.title}, which {extent}. Check the times, their unit and the frame rate."
    )
