"""What every model that finds actions in long recordings has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np

from kinelex.core.arrays import Floats, Labels
from kinelex.core.corpus import Annotation, Corpus
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.estimator import Estimator
from kinelex.models.classifier import ClipClassifier
from kinelex.models.stream import Decoder, Report, Stream
from kinelex.preprocess.layout import Layout

AS_TRAINED = "as trained"


class ActionDetector(Estimator, ABC):
    """Checks the input once and opens streams; a subclass supplies `_new_recognizer`, `_learn` and `_new_decoder`."""

    classes_: Labels
    layout_: Layout
    recognizer_: ClipClassifier
    rate_: float  # ticks a second, to which every input is resampled

    def fit(self, recordings: Iterable[Recording], annotations: Iterable[Annotation]) -> Self:
        """Each annotation is a list of Events, one label for a trimmed clip, or [] for background."""
        corpus = Corpus(recordings, annotations)
        self.layout_ = Layout.of(corpus.recordings)
        corpus = Corpus(corpus.recordings, map(_visible, corpus.recordings, corpus.annotations))
        clips = corpus.clips()
        if not len(clips):
            raise KinelexError("No action is labelled in these recordings. Give at least one example.")
        examples = clips.recordings
        if len({(each.skeleton, each.dims) for each in corpus.recordings}) > 1:  # it may use only what all of them have
            examples = [self._reduced(clip) for clip in examples]
        self.recognizer_ = self._new_recognizer().fit(examples, clips.labels)
        self.classes_ = self.recognizer_.classes_
        self._learn(corpus)
        return self

    def detect(self, recording: Recording) -> list[Event]:
        """The events that a stream would give for these frames."""
        return [report.event for report in self.reports(recording)]

    def reports(self, recording: Recording) -> list[Report]:
        """`detect`, with the time at which a stream would have reported each event."""
        if not isinstance(recording, Recording):
            raise KinelexError(f"Expected one Recording, not a {type(recording).__name__}. kx.read gives a list.")
        times = recording.seconds
        try:
            stream = self.stream(recording.skeleton, recording.up, person=recording.person)
            reports = stream._run(recording.positions, times)
        except KinelexError as error:
            raise KinelexError(f"{recording.title}: {error}") from None
        if not reports and not recording.seen.any():
            note(f"{recording.title}: nobody is seen in it.")
        return reports

    def stream(
        self, skeleton: Skeleton | None = None, up: str | None = AS_TRAINED, *, person: str | int | None = None
    ) -> Stream:
        """A stream for one person. Give `skeleton` and `up` when they differ from those of the training data."""
        self._require_fitted()
        layout = self.layout_
        skeleton, up = skeleton or layout.source, layout.up if up == AS_TRAINED else up
        return Stream(self._new_decoder, self.classes_.tolist(), layout, self.rate_, skeleton, up, person)

    def _reduced(self, clip: Recording) -> Recording:
        reduced = self.layout_.recording(self.layout_.conform(clip), clip.fps, clip.times)
        return reduced.replace(name=clip.name, subject=clip.subject)

    @abstractmethod
    def _new_recognizer(self) -> ClipClassifier:
        """An unfitted model for clips, which `fit` trains on the labelled actions."""

    @abstractmethod
    def _learn(self, corpus: Corpus) -> None:
        """Set `rate_` and the other fitted attributes. `layout_`, `recognizer_` and `classes_` are ready.

        `preprocess.ticks.visits` gives a training recording as a decoder would receive it.
        """

    @abstractmethod
    def _new_decoder(self) -> Decoder:
        """The state for one visit, before its first tick."""


def sensitivities(sensitivity: float | Mapping[Any, float], classes: Labels) -> Floats:
    """One number for each class, from one for all or a dict by label. Labels that a dict leaves out get 0.5."""
    labels = classes.tolist()
    given = sensitivity if isinstance(sensitivity, Mapping) else dict.fromkeys(labels, sensitivity)
    if unknown := [label for label in given if label not in labels]:
        raise KinelexError(f"sensitivity names {listing(map(repr, unknown))}, but the labels are: {listing(labels)}.")
    if wrong := [value for value in given.values() if not (isinstance(value, Real) and 0 <= float(value) <= 1)]:
        raise KinelexError(f"sensitivity must be a number from 0 to 1, or such numbers by label, not {wrong[0]!r}.")
    return np.array([given.get(label, 0.5) for label in labels], np.float64)


def thresholds(learnt: float, sensitivity: Floats) -> Floats:
    """The score that an event must pass: 1 at a sensitivity of 0, the learnt one at 0.5, and 0 at 1."""
    return np.interp(sensitivity, [0, 0.5, 1], [1, learnt, 0])


def _visible(recording: Recording, annotation: str | list[Event]) -> Annotation:
    """The annotation without the events in which the tracker saw nobody."""
    start, end = recording.span
    if not isinstance(annotation, list):
        return annotation
    # An event outside the recording is a mistake in the labels, and is kept for `Corpus.clips` to explain.
    inside = [event for event in annotation if event.start < end and event.end > start]
    if empty := [event for event in inside if not recording.between(event.start, event.end).seen.any()]:
        places = listing(f"{event.label!r} at {event.start:g} s" for event in empty)
        note(f"{recording.title}: left out {places}, where nobody is seen.")
    return [event for event in annotation if event not in empty]
