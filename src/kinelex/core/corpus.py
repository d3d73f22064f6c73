"""Recordings together with what happens in them, and the rule for the time that nobody labelled."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from kinelex.core.arrays import Bools, Ints, Labels
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.event import BACKGROUND, IGNORE, Event, FrameEvent, is_action, is_background, is_ignored
from kinelex.core.recording import TIME_TOLERANCE, Recording

Annotation = str | Sequence[Event]
Example = tuple[Recording, Annotation]
Span = tuple[float, float]

THROUGHOUT: Span = (-math.inf, math.inf)


class Corpus:
    """Recordings with their labels.

    Only the labelled time of a recording teaches background and is scored: from the start of its first Event to the
    end of its last. An Event labelled "background" widens that span, and one labelled "ignore" takes time out of it.
    Where those two overlap, the shorter one holds. Neither is an action, and an action is labelled wherever it lies.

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
            elif is_action(annotation):
                clips.append((recording, annotation))
        return Corpus.of(clips)

    def labelled(self) -> "Corpus":
        """Without the time that nobody labelled, so in parts where that lies within. The rest is background."""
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
                annotation = with_actions(recording, annotation, list(compress(events, in_view)))
            kept.append((recording, annotation))
        return Corpus.of(kept)

    def labelled_throughout(self) -> "Corpus":
        """The same recordings, with all the time that has no label marked as background."""
        return Corpus.of(
            (recording, annotate(recording, annotation, THROUGHOUT) if isinstance(annotation, list) else annotation)
            for recording, annotation in self.examples
        )

    def partly_labelled(self) -> "Corpus":
        """The same recordings, with all the time that has no label marked as "ignore", as `--partial` does.

        Use it when only some of the bouts were labelled. Background is then taught only where an Event says so, and
        by the recordings that are background throughout.
        """
        examples = self.examples
        for index, (recording, annotation) in enumerate(examples):
            if annotation and isinstance(annotation, list):
                unmarked = ~_marked_frames(recording, annotation, np.zeros(len(recording), np.bool_))
                examples[index] = recording, [*annotation, *_ignoring(recording, unmarked)]
        return Corpus.of(examples)


def actions_in(recording: Recording, annotation: Annotation) -> list[Event]:
    """An annotation as Events, without background and ignored time."""
    if not isinstance(annotation, str | int):
        return [event for event in annotation if is_action(event.label)]
    return [_event(recording, annotation, _whole(recording))] if is_action(annotation) else []


def labels_of(annotation: Annotation) -> list[str]:
    """The label of each action in an annotation."""
    labels = [annotation] if isinstance(annotation, str | int) else [event.label for event in annotation]
    return [label for label in labels if is_action(label)]


def labelled_span(recording: Recording, annotation: Annotation) -> Span:
    """From the first start to the last end of the actions and background, or without any, all of the recording."""
    events = [] if isinstance(annotation, str | int) else [each for each in annotation if not is_ignored(each.label)]
    if not events:
        return _whole(recording)
    return min(event.start for event in events), max(event.end for event in events)


def labelled_frames(recording: Recording, annotation: Annotation) -> Bools:
    """(frames,): which of them teach and are scored. This is the one rule for unlabelled time."""
    if isinstance(annotation, str | int):
        return np.full(len(recording), not is_ignored(annotation))
    return _marked_frames(recording, annotation, frames_within(recording, [labelled_span(recording, annotation)]))


def labelled_parts(recording: Recording, annotation: Annotation) -> list[Example]:
    """The stretches of `labelled_frames`, each with its actions. Asked of one of them, it gives that one."""
    if is_ignored(annotation):
        return []
    if isinstance(annotation, str | int):
        return [(recording, [] if is_background(annotation) else annotation)]
    if recording.times is None:  # it can give only clips
        return [(recording, annotation)]
    actions = actions_in(recording, annotation)
    first, last = recording.span
    for event in actions:
        if event.end <= first or event.start >= last:
            raise _no_frame(recording, event)
    labelled = labelled_frames(recording, annotation)
    if labelled.all():
        return [(recording, annotation)]
    runs = _runs(labelled)
    firsts = [first for first, _ in runs]
    shares: list[list[Event]] = [[] for _ in runs]
    for event in actions:
        if not runs:
            raise _no_frame(recording, event)
        frame = _frames_in(recording, (event.start, event.end)).start
        shares[max(bisect_right(firsts, frame) - 1, 0)].append(event)
    parts = [recording.part(*run) for run in runs]
    return [(part, annotate(part, share, THROUGHOUT)) for part, share in zip(parts, shares, strict=True)]


def annotate(recording: Recording, events: Sequence[Event], span: Span) -> list[Event]:
    """The annotation for `events` within a labelled `span`. It has a background Event only where that adds frames."""
    if _frames_in(recording, span) == _frames_in(recording, labelled_span(recording, events)):
        return list(events)
    first, last = _whole(recording)
    clipped = max(span[0], first), min(span[1], last)
    return [*events, _event(recording, BACKGROUND, clipped if clipped[0] < clipped[1] else span)]


def with_actions(
    recording: Recording, annotation: Annotation, actions: Sequence[Event], within: Span = THROUGHOUT
) -> list[Event]:
    """An annotation of the same labelled time, or of what lies `within` a span, that has only these actions."""
    start, end = labelled_span(recording, annotation)
    span = max(start, within[0]), min(end, within[1])
    ignored = frames_within(recording, [span]) & ~labelled_frames(recording, annotation)
    return [*annotate(recording, actions, span), *_ignoring(recording, ignored)]


def frames_within(recording: Recording, spans: Iterable[Span]) -> Bools:
    """(frames,): which of them lie in any of the spans."""
    inside = np.zeros(len(recording), np.bool_)
    for span in spans:
        inside[_frames_in(recording, span)] = True
    return inside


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
    return len(clip) > 0 and (not math.isnan(clip.positions[0, 0, 0]) or bool(clip.seen.any()))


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


def _frames_in(recording: Recording, span: Span) -> slice:
    return slice(*np.searchsorted(recording.clock, np.array(span) - TIME_TOLERANCE).tolist())


def _marked_frames(recording: Recording, events: Sequence[Event], unmarked: Bools) -> Bools:
    """Which frames the Events say are labelled. Where they say nothing, the answer is that of `unmarked`."""
    labelled = unmarked.copy()
    for event in sorted(events, key=lambda each: (is_action(each.label), -each.duration, is_ignored(each.label))):
        labelled[_frames_in(recording, (event.start, event.end))] = not is_ignored(event.label)
    return labelled


def _runs(frames: Bools) -> list[list[int]]:
    """The first frame and the stop of each run of True."""
    return list(np.flatnonzero(np.diff(frames, prepend=False, append=False)).reshape(-1, 2).tolist())


def _ignoring(recording: Recording, frames: Bools) -> list[Event]:
    """Events that have just these frames ignored."""
    edges = np.append(recording.clock, _whole(recording)[1])
    edges[-1] = max(edges[-1], edges[0] + 2 * TIME_TOLERANCE)  # a lone frame may have no length
    return [_event(recording, IGNORE, (float(edges[first]), float(edges[stop]))) for first, stop in _runs(frames)]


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
