"""What all estimators share: they check the input once, learn a frozen model, and hand every question on to it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from sklearn.base import ClassifierMixin

from kinelex._util.settings import check_settings
from kinelex.core.arrays import Floats, Ints, Labels
from kinelex.core.corpus import Annotation, Corpus, occupied
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event, is_ignored
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.estimator import Estimator
from kinelex.models.base import Model, Recognition
from kinelex.models.stream import AS_TRAINED, Report, Stream, StreamModel
from kinelex.preprocess.layout import Layout

ForClips = TypeVar("ForClips", bound=Model)
ForStreams = TypeVar("ForStreams", bound=StreamModel)


class _TrainingCorpus(Corpus):
    """One that no longer changes, so that the many steps of a fit share its Events and its clips."""

    @cached_property
    def events(self) -> list[list[Event]]:
        return super().events

    def clips(self) -> Corpus:
        return self._clips

    @cached_property
    def _clips(self) -> Corpus:
        return super().clips()


class LabelledEstimator(Estimator[ForClips]):
    """An estimator that is taught with labels."""

    _repairing: ClassVar[bool] = False  # whether it drops glitches; the papers' methods take every frame

    @property
    def _learnt(self) -> ForClips:
        """The model as `fit` left it, which a setting that is wrong since then cannot spoil."""
        return super().model_

    @property
    def classes_(self) -> Labels:
        """The taught labels, sorted."""
        return self._learnt.labels


class ClipClassifier(ClassifierMixin, LabelledEstimator[ForClips], ABC):  # type: ignore[misc]
    """An estimator that names trimmed clips. A subclass is a dataclass of its settings, and supplies `_learn`."""

    def fit(self, clips: Iterable[Recording], labels: Iterable[Any]) -> Self:
        """Learn the actions from examples.

        Parameters
        ----------
        clips : list of Recording
            One performance each, with at least one frame that shows a joint. Give each its `subject` where it is
            known, so that whole people can be held out to set the limits of the unknown.
        labels : list of str or int
            One for each clip. A clip labelled "ignore" teaches nothing.

        Returns
        -------
        self
        """
        check_settings(self)
        corpus = Corpus(clips, labels)
        if any(ignored := [is_ignored(label) for label in corpus.annotations]):
            corpus = corpus.take(np.logical_not(ignored))
            if not len(corpus):
                raise KinelexError('Every clip is labelled "ignore". Give at least one example.')
        layout = Layout.of(occupied(corpus.recordings), self._repairing)
        return self.adopt(self._learn(corpus.recordings, layout, *np.unique(corpus.labels, return_inverse=True)))

    def predict_proba(self, clips: Iterable[Recording]) -> Floats:
        """The probability of each action, given that the clip is one of those taught.

        Parameters
        ----------
        clips : list of Recording

        Returns
        -------
        ndarray of shape (clips, classes)
            In the order of `classes_`. Each row sums to 1.
        """
        return self.model_.predict_proba(clips)

    def predict(self, clips: Iterable[Recording]) -> Labels:
        """The likeliest taught action of each clip. Use `recognize` to allow for unknown movement.

        Parameters
        ----------
        clips : list of Recording

        Returns
        -------
        ndarray of shape (clips,)
        """
        return np.asarray(self.classes_[self.predict_proba(clips).argmax(axis=1)])

    def recognize(self, clip: Recording) -> Recognition:
        """Name the action in one clip, or say that it was not taught.

        Parameters
        ----------
        clip : Recording

        Returns
        -------
        Recognition
            Its `label` is None for unknown movement, and its `score` is the likeliest action's probability.
        """
        return self.model_.recognize(clip)

    def recognize_all(self, clips: Iterable[Recording]) -> list[Recognition]:
        """`recognize` for many clips at once, which is faster.

        Parameters
        ----------
        clips : list of Recording

        Returns
        -------
        list of Recognition
            One for each clip. A clip with nobody in it is unknown, with a score of 0.
        """
        return self.model_.recognize_all(clips)

    @abstractmethod
    def _learn(self, clips: list[Recording], layout: Layout, labels: Labels, targets: Ints) -> ForClips:
        """The frozen model. `targets` index `labels`."""


class ActionDetector(LabelledEstimator[ForStreams], ABC):
    """An estimator that finds actions. A subclass is a dataclass of its settings, and supplies the last two methods."""

    @property
    def model_(self) -> ForStreams:
        """What `fit` learnt, with the present values of the settings that may be changed afterwards."""
        model = self._learnt
        return model.tuned(**{name: getattr(self, name) for name in model.tunable})

    @property
    def recognizer_(self) -> Any:
        """A fitted estimator for clips, trained on the same examples."""
        return self.new_recognizer().adopt(self._learnt.recognizer)

    @property
    def kinds_(self) -> dict[Any, str]:
        """For each label, "gesture" or "state"."""
        return self._learnt.kinds

    def fit(self, recordings: Iterable[Recording], annotations: Iterable[Annotation]) -> Self:
        """Learn the actions from long recordings, trimmed clips, or both.

        Parameters
        ----------
        recordings : list of Recording
            Each needs `fps` or `times`.
        annotations : list
            For each recording: a list of Events, one label if it is a trimmed clip, or [] if it is background.
            In a list, the time from the first Event to the last is labelled, and what lies between the Events teaches
            background. An Event labelled "background" widens that span. The time outside it teaches nothing, and
            nor does that of an Event labelled "ignore".

        Returns
        -------
        self
        """
        check_settings(self)
        corpus = Corpus(recordings, annotations).labelled()
        for recording in corpus.recordings:
            _ = recording.seconds  # refuse one without a rate before any work is done
        layout = Layout.of(corpus.recordings, self._repairing)
        corpus = _TrainingCorpus.of(corpus.without_unseen().examples)
        clips = corpus.clips()
        if not len(clips):
            raise KinelexError("No action is labelled in these recordings. Give at least one example.")
        examples = clips.recordings
        if len({(each.skeleton, each.dims) for each in corpus.recordings}) > 1:  # it may use only what all of them have
            examples = [layout.reduced(clip) for clip in examples]
        return self.adopt(self._learn(corpus, layout, self.new_recognizer().fit(examples, clips.labels)))

    def detect(self, recording: Recording) -> list[Event]:
        """Find the actions in a recording.

        Parameters
        ----------
        recording : Recording
            One person, with `fps` or `times`.

        Returns
        -------
        list of Event
            In order of time: those that a stream would give for the same frames.
        """
        return self.model_.detect(recording)

    def reports(self, recording: Recording) -> list[Report]:
        """`detect`, with the time at which a stream would have reported each event.

        Parameters
        ----------
        recording : Recording

        Returns
        -------
        list of (event, time)
        """
        return self.model_.reports(recording)

    def probabilities(self, recording: Recording) -> Floats:
        """How much each frame looks like each label, before the frames are strung into events.

        Parameters
        ----------
        recording : Recording

        Returns
        -------
        ndarray of shape (frames, classes)
            From 0 to 1, in the order of `classes_`; 0 where nobody is. For `Detector`, what a row lacks of 1 is
            the probability of background.
        """
        return self.model_.probabilities(recording)

    def stream(self, skeleton: Skeleton | None = None, up: str | None = AS_TRAINED, *, person: Any = None) -> Stream:
        """Open a stream for one person's live frames.

        Parameters
        ----------
        skeleton : Skeleton, optional
            The joints of each frame, if they are not those of the training data.
        up : str or None, optional
            The axis that points up, if it is not that of the training data; None is a view from above.
        person : str or int, optional
            Goes into each Event.

        Returns
        -------
        Stream
        """
        return self.model_.stream(skeleton, up, person=person)

    @abstractmethod
    def new_recognizer(self) -> Any:
        """An unfitted estimator for clips, which `fit` trains on the labelled actions."""

    @abstractmethod
    def _learn(self, corpus: Corpus, layout: Layout, recognizer: Any) -> ForStreams:
        """The frozen model, given that estimator fitted. `tracklets` gives a recording as a decoder would get it."""
