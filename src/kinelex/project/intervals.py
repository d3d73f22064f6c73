"""From the marks of one track to its annotation."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.core.corpus import Example, cut, labelled_frames, labelled_span, shows_somebody
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.event import BACKGROUND, Event, FrameEvent, is_action
from kinelex.core.recording import Recording
from kinelex.io.labels import Mark
from kinelex.project.problems import Problems

POINT_SECONDS = 1.0
_OVERRUN_SECONDS = 0.5  # a video often runs a little longer than its tracking
ROUNDING_SECONDS = 0.0011  # ELAN and BORIS keep milliseconds


def annotated(
    track: Recording, marks: Sequence[Mark], everyone: Sequence[Recording], problems: Problems
) -> Example | None:
    """A track with what `marks` say of it, or None if they label none of its frames.

    `everyone` are the tracks of its file, which share their frame numbers.
    """
    marks = list(dict.fromkeys(marks))
    whole = [mark for mark in marks if mark.start is None and is_action(mark.label)]
    if whole and len(marks) > 1:
        other = next(mark for mark in marks if mark is not whole[0])
        raise KinelexError(
            f"{whole[0].place}: {whole[0].label!r} covers all of {track.title}, which has another label "
            f"({other.place}). Give each a start and an end."
        )
    if whole:
        if not shows_somebody(track):
            raise KinelexError(f"{track.title}: nobody is seen in it. Remove it, or record it again.")
        return track, whole[0].label
    to_event = _in_frames if track.times is None else FileClock(everyone).event
    events = []
    for mark in marks:
        with problems.caught():
            if event := to_event(mark, track):
                events.append(event)
            else:
                note(f"{mark.place}: left out {mark.label!r}, since nobody is seen in those frames of {track.title}.")
    if not events:
        return None
    if points := [mark for mark in marks if mark.start is not None and mark.end is None]:
        note(f"{track.title}: took {len(points)} point events as the {POINT_SECONDS:g} s around each.")
    span = labelled_span(track, events)
    if track.times is not None and not len(track.between(*span)) and len(everyone) > 1:
        return None
    events = _without_unseen(track, events)
    if any(is_action(event.label) for event in events):
        return track, events
    labelled = labelled_frames(track, events)
    if labelled.all():
        return track, []
    return (track, events) if labelled.any() else None


def _without_unseen(track: Recording, events: Sequence[Event]) -> list[Event]:
    """The same Events, with background in place of each action in which nobody is seen."""
    actions = sorted((event for event in events if is_action(event.label)), key=lambda event: event.start)
    if empty := {event: None for event in actions if not shows_somebody(cut(track, event))}:
        places = listing(f"{event.label!r} at {_moment(event)}" for event in empty)
        note(f"{track.title}: left out {places}, where nobody is seen.")
        actions = [event for event in actions if event not in empty]
    if overlaps := [_moment(later) for earlier, later in pairwise(actions) if later.start < earlier.end]:
        note(f"{track.title}: labels overlap at {listing(overlaps, 5)}. Each is kept whole as an example.")
    return [replace(event, label=BACKGROUND) if event in empty else event for event in events]


def _moment(event: Event) -> str:
    return f"frame {event.start:g}" if isinstance(event, FrameEvent) else f"{event.start:g} s"


def _in_frames(mark: Mark, track: Recording) -> Event | None:
    """With no frame rate nothing can be detected, but clips can still be cut. None if the file lacks these frames."""
    if mark.start is None:
        return FrameEvent(mark.label, 0, max(len(track), 1))
    if not mark.in_frames or mark.end is None:
        raise KinelexError(f"{track.title}: its labels need seconds, but its frame rate is unknown. Give --fps.")
    numbers = np.arange(len(track)) if track.numbers is None else track.numbers
    count = int(numbers[-1]) + 1 if len(numbers) else 0
    if not 0 <= mark.start < min(mark.end, count) or mark.end > count + 1:
        raise KinelexError(_outside(mark, track, f"has {count} frames"))
    first, stop = np.searchsorted(numbers, [mark.start, mark.end]).tolist()
    return FrameEvent(mark.label, first, stop) if first < stop else None


class FileClock:
    """The times of a file's frames, and of the end of the last. Frames are numbered as in its video."""

    def __init__(self, everyone: Sequence[Recording]) -> None:
        times, rows = np.unique(np.concatenate([track.seconds for track in everyone]), return_index=True)
        self.times: Floats = np.r_[times, max(track.span[1] for track in everyone)]
        self.fps = everyone[0].fps or 1.0
        numbers = [track.numbers for track in everyone if track.numbers is not None]
        if numbers and (np.diff(stated := np.concatenate(numbers)[rows]) > 0).all():
            self._numbers = stated
        elif np.abs(times * self.fps - np.round(times * self.fps)).max(initial=0) < 0.05:
            self._numbers = np.round(times * self.fps)  # a steady clock numbers the frames that are left out too
        else:
            self._numbers = np.round(self.times[0] * self.fps) + np.arange(len(times))

    def event(self, mark: Mark, track: Recording) -> Event:
        """A mark in seconds, with its bounds on the frames that they were rounded from."""
        last = float(self.times[-1])
        if mark.start is None:
            return Event(mark.label, 0, last + ROUNDING_SECONDS)
        start = self._seconds(mark.start, mark.in_frames)
        end = start if mark.end is None else self._seconds(mark.end, mark.in_frames)
        if mark.end is not None and mark.end <= mark.start:
            raise KinelexError(
                f"{mark.place}: {mark.label!r} ends at {mark.end:g}, before it starts at {mark.start:g}."
            )
        if start < 0 or start >= last or end > last + _OVERRUN_SECONDS:
            extent = f"has {self.frame_at(last)} frames" if mark.in_frames else f"lasts {last:g} s"
            raise KinelexError(_outside(mark, track, extent))
        if end > last + 1 / self.fps:
            note(f"{mark.place}: {mark.label!r} ends {end - last:.2f} s after {track.title} does, and was cut there.")
        if mark.end is None:
            end = start + POINT_SECONDS / 2
            start = max(start - POINT_SECONDS / 2, 0)
        if end <= start:
            raise KinelexError(f"{mark.place}: {mark.label!r} is shorter than a frame of {track.title}. Lengthen it.")
        return Event(mark.label, start, min(end, last))

    def frame_at(self, seconds: float) -> int:
        """The number of the first frame from this time on."""
        return int(np.ceil(_along(seconds - ROUNDING_SECONDS, self.times[:-1], self._numbers, self.fps)))

    def numbers_of(self, track: Recording) -> Ints:
        """The number of each of a track's frames."""
        numbers = np.interp(track.seconds, self.times[:-1], self._numbers) if len(track) else np.empty(0)
        return numbers.round().astype(np.int64)

    def _seconds(self, bound: float, in_frames: bool) -> float:
        seconds = (
            max(_along(bound, self._numbers, self.times[:-1], 1 / self.fps), min(bound, 0)) if in_frames else bound
        )
        nearest = self.times[min(int(np.searchsorted(self.times, seconds - ROUNDING_SECONDS)), len(self.times) - 1)]
        return float(nearest if abs(nearest - seconds) <= ROUNDING_SECONDS else seconds)


def _along(place: float, places: Floats, values: Floats, slope: float) -> float:
    """The value at a place: between those that are known, and beyond them at this slope."""
    if not len(places):
        return place * slope
    within = min(max(place, places[0]), places[-1])
    return float(np.interp(within, places, values) + (place - within) * slope)


def _outside(mark: Mark, track: Recording, extent: str) -> str:
    bounds = f"{mark.start:g}" + ("" if mark.end is None else f" to {mark.end:g}")
    return (
        f"{mark.place}: {mark.label!r} at {f'frames {bounds}' if mark.in_frames else f'{bounds} s'} is outside "
        f"{track.title}, which {extent}. Check the times, their unit and the frame rate."
    )
