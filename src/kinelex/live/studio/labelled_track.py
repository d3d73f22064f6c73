"""A recording as the page reviews it: the bodies that its labels are about, with those labels."""

from dataclasses import dataclass

from kinelex.core.event import Event, is_background
from kinelex.core.group import Lineup
from kinelex.core.recording import Recording
from kinelex.io.labels import Mark
from kinelex.project import Reader
from kinelex.project.intervals import FileClock
from kinelex.project.matching import marks_by_track, names_a_body
from kinelex.project.merging import merged


@dataclass(frozen=True)
class LabelledTrack:
    """The group of a recording, or its labelled person, or else its main one.

    Attributes
    ----------
    recording : Recording
    marks : list of Mark
    clock : FileClock
    version : str
        Of the labels of the whole file.
    notes : list of str
        What was assumed or left out in reading the file, or in splitting a take into repetitions.
    """

    recording: Recording
    marks: list[Mark]
    clock: FileClock
    version: str
    notes: list[str]

    @property
    def events(self) -> list[Event]:
        """All but background, in order."""
        events = [self.clock.event(mark, self.recording) for mark in self.marks if not is_background(mark.label)]
        return sorted(events, key=lambda event: event.start)

    @property
    def background(self) -> list[Event]:
        """The spans that are known to hold no other actions."""
        return [self.clock.event(mark, self.recording) for mark in self.marks if is_background(mark.label)]


def labelled_bodies(everybody: list[Recording], marks: list[Mark], reader: Reader) -> tuple[Recording, list[Mark]]:
    """The body or group that training would take from one file, and its marks."""
    chosen = reader.chosen(everybody)
    if reader.together:  # a take of two hands may show only one
        group = Lineup(chosen)
        return _with_marks(group.join(max(group.headcount().members, 2)), marks)
    if grouping := reader.grouping([chosen], names_a_body(marks, everybody)):
        return _with_marks(grouping.join(chosen), marks)
    main = everybody.index(chosen[0])
    index, own = min(marks_by_track(marks, everybody, [main]).items(), default=(main, []))
    return everybody[index], own


def _with_marks(group: Recording, marks: list[Mark]) -> tuple[Recording, list[Mark]]:
    return group, merged(marks, group) if marks else []
