"""From the repetitions that the page shows for a take to the fewest changes in the label table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.io.labels import BACKGROUND, Mark, is_background
from kinelex.io.labels.editing import LabelEditor, RemovedRow
from kinelex.io.labels.editing.verbatim import VerbatimRow
from kinelex.project.folders import subject_in
from kinelex.project.intervals import FileClock

Key = TypeVar("Key")
Removals = dict[Mark, RemovedRow]

_END_SLACK = 0.01  # seconds by which a label may outlast its take


def revise(
    editor: LabelEditor,
    rows: Sequence[VerbatimRow],
    events: Sequence[Event],
    track: Recording,
    clock: FileClock,
    removals: Removals,
) -> None:
    """Make the actions among one track's rows say what `events` say.

    Parameters
    ----------
    editor : LabelEditor
    rows : sequence of VerbatimRow
        All of the track's, of which there is at least one.
    events : sequence of Event
    track : Recording
    clock : FileClock
        That of the track's file.
    removals : dict of RemovedRow
        The rows that earlier revisions of the track removed. Undoing puts them back, with the user's own cells.
    """
    shown = {row: clock.event(editor.marks[row], track) for row in rows}
    actions = {row: event for row, event in shown.items() if not is_background(event.label)}
    first = editor.marks[rows[0]]
    kept, added = _paired(actions, events)
    for row, event in kept.items():
        _change(editor, row, actions[row], event, track, clock)

    for event in added:
        _check_inside(event, track)
        if mark := next((mark for mark in removals if _same(clock.event(mark, track), event, clock)), None):
            editor.put_back(mark, removals.pop(mark))
        elif len(rows) == 1 and not actions and _same(replace(shown[rows[0]], label=event.label), event, clock):
            editor.relabel(rows[0], event.label)
        else:
            editor.add(
                Mark(first.file, event.label, event.start, event.end, first.subject, first.person), clock.frame_at
            )

    gone = [row for row in actions if row not in kept]
    if len(gone) == len(rows) and not added:  # without any row, the take would be out of the project
        editor.relabel(gone.pop(), BACKGROUND)
    for row in gone:
        mark = editor.marks[row]
        removals[mark] = editor.remove(row)


def first_marks(file: str, events: Sequence[Event], track: Recording, others: Sequence[Mark]) -> list[Mark]:
    """The rows for a recording that has none. Like the `others`, they name the subject that its path gives."""
    subject = subject_in(Path(file)) if any(mark.subject for mark in others) else None
    if not events:
        return [Mark(file, BACKGROUND, subject=subject)]
    start, end = track.span
    if len(events) == 1 and events[0].start <= start and events[0].end >= end:
        return [Mark(file, events[0].label, subject=subject)]
    for event in events:
        _check_inside(event, track)
    return [Mark(file, event.label, event.start, event.end, subject) for event in events]


def _paired(old: dict[Key, Event], new: Sequence[Event]) -> tuple[dict[Key, Event], list[Event]]:
    """What each old event has become, and the events that are new. The most alike are paired first."""
    unclaimed: dict[tuple[object, ...], list[Key]] = {}
    for key, event in old.items():
        unclaimed.setdefault(_fields(event), []).append(key)
    kept = {}
    edited = []
    for event in new:
        if keys := unclaimed.get(_fields(event)):
            kept[keys.pop(0)] = event
        else:
            edited.append(event)
    pairs = [(key, event) for key in old if key not in kept for event in edited]
    for key, event in sorted(pairs, key=lambda pair: _likeness(old[pair[0]], pair[1]), reverse=True):
        _, overlap, same_label = _likeness(old[key], event)
        if key not in kept and event in edited and (overlap > 0 or same_label):
            kept[key] = event
            edited.remove(event)
    return kept, edited


def _fields(event: Event) -> tuple[object, ...]:
    return event.label, event.start, event.end


def _likeness(old: Event, new: Event) -> tuple[bool, float, bool]:
    """Of the two halves of a repetition that was split, the first keeps its row."""
    shared = min(old.end, new.end) - max(old.start, new.start)
    spanned = max(old.end, new.end) - min(old.start, new.start)
    return old.start == new.start, shared / spanned, old.label == new.label


def _same(old: Event, new: Event, clock: FileClock) -> bool:
    """Within a frame, since the page keeps bounds that the table may have rounded."""
    return old.label == new.label and max(abs(old.start - new.start), abs(old.end - new.end)) < 1 / clock.fps


def _change(editor: LabelEditor, row: VerbatimRow, old: Event, new: Event, track: Recording, clock: FileClock) -> None:
    editor.relabel(row, new.label)
    if (new.start, new.end) == (old.start, old.end):
        return
    _check_inside(new, track)
    has_bounds = editor.marks[row].end is not None  # a point, or a label for the whole recording, needs both
    start = None if has_bounds and new.start == old.start else new.start
    end = None if has_bounds and new.end == old.end else new.end
    editor.retime(row, start, end, clock.frame_at)


def _check_inside(event: Event, track: Recording) -> None:
    if event.start < 0 or event.end > track.span[1] + _END_SLACK or not len(track.between(event.start, event.end)):
        raise KinelexError(f"{event.label!r} from {event.start:g} to {event.end:g} s is not inside the take.")
