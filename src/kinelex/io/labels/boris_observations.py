"""From BORIS's observations to marks, whether a project or an export holds them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from kinelex.core.errors import KinelexError, note
from kinelex.io.labels.mark import OURS, Mark, check_tiers, subject_and_person

NO_SUBJECT = "No focal subject"


class CodedEvent(NamedTuple):
    """One row of an observation, on the observation's clock."""

    behaviour: str
    start: float
    stop: float  # equal to the start, unless the row is a whole state
    toggles: bool  # it is the start or the stop of a state, which the next row of its kind tells apart
    subject: str
    category: str
    modifiers: str
    place: str

    @property
    def tiers(self) -> set[str]:
        return {self.subject or NO_SUBJECT, self.category} - {""}


class Video(NamedTuple):
    """A video of the first player. Its `path` is empty where the observation has none."""

    begins: float  # on the observation's clock
    path: str = ""


@dataclass(frozen=True)
class Observation:
    name: str
    videos: list[Video]  # in order of time
    events: list[CodedEvent]


def one_after_another(paths: Sequence[str], lengths: Sequence[float], offset: float) -> list[Video]:
    """Times count from the offset, on through the videos. `lengths` are those of all but the last."""
    return list(map(Video, accumulate(lengths, initial=offset), paths or [""]))


def marks_of_observations(observations: Sequence[Observation], path: Path, tiers: Sequence[str]) -> list[Mark]:
    """As in BORIS's own analyses, an observation with a state that never stops is left out."""
    present = {tier for observation in observations for event in observation.events for tier in event.tiers}
    if OURS in present and present.isdisjoint(tiers):
        tiers = ()
    if tiers:
        check_tiers(path, tiers, sorted(present))
    marks: list[Mark] = []
    unpaired: list[str] = []
    for observation in observations:
        chosen = [event for event in observation.events if not tiers or event.tiers.intersection(tiers)]
        _check_times(chosen, observation.videos)
        whole, open_ended = _paired(chosen)
        unpaired += [f"{event.place}: {event.behaviour!r} starts but never stops" for event in open_ended]
        if not open_ended:
            marks += [mark for event in whole for mark in _marks(event, observation)]
    if unpaired and not marks:
        raise KinelexError("\n".join(f"{problem}. Fix unpaired events in BORIS." for problem in unpaired))
    for problem in unpaired:
        note(f"{problem}, so that observation is left out. Fix unpaired events in BORIS.")
    return sorted(marks, key=lambda mark: (mark.file, mark.start))


def _check_times(events: Sequence[CodedEvent], videos: Sequence[Video]) -> None:
    offsets = sum(video.begins for video in videos)
    if untimed := [event for event in events if not math.isfinite(event.start + offsets)]:
        raise KinelexError(f"{untimed[0].place}: the event's time, or the observation's time offset, is not a number.")


def _paired(events: Sequence[CodedEvent]) -> tuple[list[CodedEvent], list[CodedEvent]]:
    """Each start of a state joined with its stop; and the starts that have none."""
    whole = []
    under_way: dict[tuple[str, str, str], CodedEvent] = {}
    for event in sorted(events, key=lambda event: event.start):
        state = event.subject, event.behaviour, event.modifiers
        if not event.toggles:
            whole.append(event)
        elif state in under_way:
            whole.append(under_way.pop(state)._replace(stop=event.start))
        else:
            under_way[state] = event
    return whole, list(under_way.values())


def _marks(event: CodedEvent, observation: Observation) -> Iterator[Mark]:
    """A mark for each video that the event lies in. A recording is named like its video, else like the observation."""
    begins = [video.begins for video in observation.videos]
    first = max(0, bisect_right(begins, event.start) - 1)
    last = max(first, bisect_left(begins, event.stop) - 1)
    subject, person = subject_and_person(None if event.subject == NO_SUBJECT else event.subject)
    for index in range(first, last + 1):
        video = observation.videos[index]
        start = event.start if index == first else video.begins
        stop = event.stop if index == last else begins[index + 1]
        end = round(stop - video.begins, 6) if stop > start else None
        mark = Mark(
            observation.name, event.behaviour, round(start - video.begins, 6), end, subject, person, place=event.place
        )
        if video.path:
            path = PureWindowsPath(video.path)
            aliases = (observation.name,) if len(begins) == 1 else ()
            mark = replace(mark, file=path.name, aliases=aliases, video_folder=path.parent.as_posix())
        yield mark
