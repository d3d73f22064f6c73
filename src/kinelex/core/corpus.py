"""Recordings together with what happens in them."""

from collections.abc import Iterable, Sequence

import numpy as np

from kinelex.core.arrays import Bools, Ints, Labels
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import Recording

Annotation = str | Sequence[Event]


class Corpus:
    """Recordings, each annotated with one label (it is that action), a list of Events, or [] (it is background)."""

    def __init__(self, recordings: Iterable[Recording], annotations: Iterable[Annotation]) -> None:
        self.recordings = as_recordings(recordings)
        if isinstance(annotations, str) or not isinstance(annotations, Iterable):
            raise KinelexError(f"Give a list of labels, one for each recording, not {annotations!r:.80}.")
        self.annotations = [_checked(annotation) for annotation in annotations]
        if len(self.recordings) != len(self.annotations):
            raise KinelexError(f"There are {len(self)} recordings but {len(self.annotations)} annotations.")

    def __len__(self) -> int:
        return len(self.recordings)

    def __repr__(self) -> str:
        return f"Corpus({len(self)} recordings)"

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
        return np.array([recording.subject for recording in self.recordings])

    @property
    def events(self) -> list[list[Event]]:
        """Each recording's Events. One that is a single action throughout has one Event."""
        return [
            annotation if isinstance(annotation, list) else [Event(annotation, *recording.span)]
            for recording, annotation in zip(self.recordings, self.annotations, strict=True)
        ]

    def take(self, which: Bools | Ints | Sequence[bool] | Sequence[int]) -> "Corpus":
        """The recordings that a mask or a list of indices picks."""
        indices = np.arange(len(self))[which] if len(which) else np.arange(0)
        return Corpus([self.recordings[i] for i in indices], [self.annotations[i] for i in indices])

    def clips(self) -> "Corpus":
        """One trimmed recording for each labelled action. A clip keeps the name of the recording it was cut from."""
        clips, labels = [], []
        for recording, annotation in zip(self.recordings, self.annotations, strict=True):
            if isinstance(annotation, list):
                clips += [_cut(recording, event) for event in annotation]
                labels += [event.label for event in annotation]
            else:
                clips.append(recording)
                labels.append(annotation)
        return Corpus(clips, labels)


def as_recordings(recordings: Iterable[Recording]) -> list[Recording]:
    if isinstance(recordings, Recording):
        raise KinelexError("Expected a list of Recordings. Put a single one in a list: [clip].")
    items = list(recordings)
    for index, item in enumerate(items):
        if not isinstance(item, Recording):
            hint = "kx.read gives one per person, the main one first" if isinstance(item, list) else "see kx.Recording"
            raise KinelexError(f"Item {index} is of type {type(item).__name__}, not a Recording ({hint}).")
    return items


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


def _cut(recording: Recording, event: Event) -> Recording:
    clip = recording.between(event.start, event.end)
    if not len(clip):
        start, end = recording.span
        raise KinelexError(
            f"{recording.title}: there is no frame in {event.label!r} ({event.start:g} to {event.end:g} s). "
            f"The recording runs from {start:g} to {end:g} s; check the label's times and their unit."
        )
    return clip
