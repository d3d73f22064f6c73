"""Recordings together with what happens in them, and the rule for the time that nobody labelled."""

import math
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from kinelex.core.arrays import Bools, Ints, Labels
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.event import BACKGROUND, Event, FrameEvent, is_background
from kinelex.core.recording import TIME_TOLERANCE, Recording

Annotation = str | Sequence[Event]
Example = tuple[Recording, Annotation]
Span = tuple[float, float]

THROUGHOUT: Span = (-math.inf, math.inf)


class Corpus:
    """Recordings with their labels.

    Only the labelled span of a recording teaches background and is scored: from the start of its first Event to the
    end of its last. An Event labelled "background" widens that span, and is no action.

    Parameters
    ----------
    recordings : iterable of Recording
    annotations : iterable
        For each recording: one label (all of it is that action), a list of Events, or [] (all of it is background).

    Attributes
    ----------
    recordings : list of Recording
    annotations : list
        As given, with Events in order of their start. `events` has the actions alone.
    """

    def __init__(self, recordings: Iterable[Recording], annotations: Iterable[Annotation]) -> None:
        self.recordings = as_recordings(recordings)
        if isinstance(annotations, str) or not isinstance(annotations, Iterable):
            raise KinelexError(f"Give a list of labels, one for each recording, not {annotations!r:.80}.")
        self.annotations = [_checked(annotation) for annotation in annotations]
        if len(self.recordings) != len(self.annotations):
            raise KinelexError(f"There are {len(self)} recordings but {len(self.annotations)} annotations.")
        for recording, annotation in self.examples:
            _check_unit(recording, annotation)

    @classmethod
    def of(cls, examples: Iterable[Example]) -> "Corpus":
        """From (recording, annotation) pairs."""
        pairs = list(examples)
        return cls([recording for recording, _ in pairs], [annotation for _, annotation in pairs])

    def __len__(self) -> int:
        return len(self.recordings)

    def __repr__(self) -> str:
        return f"Corpus({len(self)} recordings)"

    @property
    def examples(self) -> list[Example]:
        """The (recording, annotation) pairs."""
        return list(zip(self.recordings, self.annotations, strict=True))

    @property
    def trimmed(self) -> bool:
        """Whether every recording is one whole action."""
        return not any(isinstance(annotation, list) for annotation in self.annotations)

    @property
    def labels(self) -> Labels:
        """The label of each recording of a trimmed corpus."""
        if not self.trimmed:
            raise KinelexError("These recordings hold several actions each. Cut them with clips() first.")
        return np.array(self.annotations)

    @property
    def subjects(self) -> Labels:
        """Who performed each recording, or None."""
        return np.array([recording.subject for recording in self.recordings])

    @property
    def events(self) -> list[list[Event]]:
        """Each recording's actions. One that is a single action throughout has one Event."""
        return [actions_in(*example) for example in self.examples]

    def take(self, which: Bools | Ints | Sequence[bool] | Sequence[int]) -> "Corpus":
        """The recordings that a mask or a list of indices picks."""
        indices = np.arange(len(self))[which] if len(which) else np.arange(0)
        return Corpus([self.recordings[i] for i in indices], [self.annotations[i] for i in indices])

    def clips(self) -> "Corpus":
        """One trimmed recording for each labelled action. A clip keeps the name of the recording it was cut from."""
        clips: list[Example] = []
        for recording, annotation in self.examples:
            if not isinstance(annotation, str | int):
                clips += [(_clip(recording, event), event.label) for event in actions_in(recording, annotation)]
            elif not is_background(annotation):
                clips.append((recording, annotation))
        return Corpus.of(clips)

    def labelled(self) -> "Corpus":
        """Without the time that nobody labelled. What is left outside the actions is background."""
        return Corpus.of(part for example in self.examples for part in labelled_parts(*example))

    def in_view(self) -> list[Bools]:
        """For each recording, whether somebody is seen in each of its actions."""
        return [
            np.array([shows_somebody(cut(recording, event)) for event in events], np.bool_)
            for recording, events in zip(self.recordings, self.events, strict=True)
        ]

    def without_unseen(self) -> "Corpus":
        """Without the Events in which nobody is seen, which a note names. Their time becomes background."""
        kept: list[Example] = []
        for (recording, annotation), events, in_view in zip(self.examples, self.events, self.in_view(), strict=True):
            if isinstance(annotation, list) and not in_view.all():
                places = listing(f"{event.label!r} at {event.start:g} s" for event in compress(events, ~in_view))
                note(f"{recording.title}: left out {places}, where nobody is seen.")
                annotation = annotate(recording, list(compress(events, in_view)), labelled_span(recording, annotation))
            kept.append((recording, annotation))
        return Corpus.of(kept)

    def labelled_throughout(self) -> "Corpus":
        """The same recordings, with all the time outside their actions marked as background."""
        return Corpus.of(
            (recording, annotation)
            if isinstance(annotation, str | int)
            else (recording, annotate(recording, actions_in(recording, annotation), THROUGHOUT))
            for recording, annotation in self.examples
        )


def actions_in(recording: Recording, annotation: Annotation) -> list[Event]:
    """An annotation as Events, without background."""
    if not isinstance(annotation, str | int):
        return [event for event in annotation if not is_background(event.label)]
    return [] if is_background(annotation) else [_event(recording, annotation, _whole(recording))]


def labels_of(annotation: Annotation) -> list[str]:
    """The label of each action in an annotation."""
    labels = [annotation] if isinstance(annotation, str | int) else [event.label for event in annotation]
    return [label for label in labels if not is_background(label)]


def labelled_span(recording: Recording, annotation: Annotation) -> Span:
    """From the first Event's start to the last one's end, or else all of the recording."""
    if isinstance(annotation, str | int) or not annotation:
        return _whole(recording)
    return min(event.start for event in annotation), max(event.end for event in annotation)


def labelled_parts(recording: Recording, annotation: Annotation) -> list[Example]:
    """The stretches of a recording that teach and are scored. Asked of one of them, it gives that one."""
    if isinstance(annotation, str | int):
        return [(recording, [] if is_background(annotation) else annotation)]
    if recording.times is None:  # it can give only clips
        return [(recording, annotation)]
    actions = actions_in(recording, annotation)
    first, last = recording.span
    for event in actions:
        if event.end <= first or event.start >= last:
            raise _no_frame(recording, event)
    part = recording.between(*labelled_span(recording, annotation))
    if len(part) == len(recording):
        return [(recording, annotation)]
    return [(part, annotate(part, actions, THROUGHOUT))]


def annotate(recording: Recording, actions: Sequence[Event], span: Span) -> list[Event]:
    """The annotation for `actions` within a labelled `span`. It has a background Event only where that adds frames."""
    if _frames_in(recording, span) == _frames_in(recording, labelled_span(recording, actions)):
        return list(actions)
    first, last = _whole(recording)
    clipped = max(span[0], first), min(span[1], last)
    return [*actions, _event(recording, BACKGROUND, clipped if clipped[0] < clipped[1] else span)]


def cut(recording: Recording, event: Event) -> Recording:
    """The frames of an Event, which may be none."""
    if isinstance(event, FrameEvent):
        return recording.part(int(event.start), int(event.end))
    return recording.between(event.start, event.end)


def as_recordings(recordings: Iterable[Recording]) -> list[Recording]:
    """A list of them, or an error that says what was given instead."""
    if isinstance(recordings, Recording):
        raise KinelexError("Expected a list of Recordings. Put a single one in a list: [clip].")
    items = list(recordings)
    for index, item in enumerate(items):
        if not isinstance(item, Recording):
            hint = "kx.read gives one per person, the main one first" if isinstance(item, list) else "see kx.Recording"
            raise KinelexError(f"Item {index} is of type {type(item).__name__}, not a Recording ({hint}).")
    return items


def shows_somebody(clip: Recording) -> bool:
    """Whether any joint is seen in any frame. The first value usually tells."""
    return len(clip) > 0 and (not np.isnan(clip.positions[0, 0, 0]) or bool(clip.seen.any()))


def occupied(clips: Iterable[Recording]) -> list[Recording]:
    """The clips as a list, or an error that names those with nobody in them."""
    clips = as_recordings(clips)
    if empty := [clip.name or f"clip {index}" for index, clip in enumerate(clips) if not shows_somebody(clip)]:
        raise KinelexError(f"Nobody is seen in {listing(empty)}. A clip needs at least 1 frame with a joint in it.")
    return clips


def holdout_groups(recordings: Sequence[Recording]) -> Ints:
    """Number the recordings by what must be held out together: by subject, else by file, else singly.

    A grouping that leaves only one group holds nothing out, so the next is tried.
    """
    by_file = [("file", recording.name or index) for index, recording in enumerate(recordings)]
    by_subject = [
        file if recording.subject is None else ("subject", recording.subject)
        for recording, file in zip(recordings, by_file, strict=True)
    ]
    for keys in (by_subject, by_file):
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        if len(numbers) > 1:
            return np.array([numbers[key] for key in keys])
    return np.arange(len(recordings))


def _checked(annotation: object) -> str | list[Event]:
    if isinstance(annotation, np.generic):
        annotation = annotation.item()
    if isinstance(annotation, str | int):
        return annotation  # type: ignore[return-value]  # whole numbers serve as labels too
    if isinstance(annotation, list | tuple) and all(isinstance(event, Event) for event in annotation):
        return sorted(annotation, key=lambda event: event.start)
    raise KinelexError(f"An annotation is one label or a list of Events, not {annotation!r:.80}.")


def _check_unit(recording: Recording, annotation: Annotation) -> None:
    events = annotation if isinstance(annotation, list) else []
    if recording.times is not None and any(isinstance(event, FrameEvent) for event in events):
        raise KinelexError(f"{recording.title}: it has a frame rate, but labels in frames. Load both with that rate.")


def _whole(recording: Recording) -> Span:
    return (0, len(recording)) if recording.times is None else recording.span


def _event(recording: Recording, label: str, span: Span) -> Event:
    return FrameEvent(label, *span) if recording.times is None else Event(label, *span)


def _frames_in(recording: Recording, span: Span) -> list[int]:
    """The first frame in a span, and the first after it."""
    return list(np.searchsorted(recording.clock, np.array(span) - TIME_TOLERANCE))


def _clip(recording: Recording, event: Event) -> Recording:
    if not len(clip := cut(recording, event)):
        raise _no_frame(recording, event)
    return clip


def _no_frame(recording: Recording, event: Event) -> KinelexError:
    start, end = _whole(recording)
    unit = "frames" if recording.times is None else "s"
    return KinelexError(
        f"{recording.title}: there is no frame in {event.label!r} ({event.start:g} to {event.end:g} {unit}). "
        f"The recording runs from {start:g} to {end:g} {unit}; check the label's times and their unit."
    )
