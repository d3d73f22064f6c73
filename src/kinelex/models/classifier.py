"""What every model that names trimmed clips has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import ClassifierMixin

from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import Corpus, as_recordings
from kinelex.core.errors import KinelexError, listing
from kinelex.core.recording import Recording
from kinelex.estimator import Estimator
from kinelex.preprocess.layout import Layout


class Recognition(NamedTuple):
    """The action in a clip, or None for unknown movement, and the probability of the likeliest taught action."""

    label: Any
    score: float


class ClipClassifier(ClassifierMixin, Estimator, ABC):  # type: ignore[misc]
    """Checks the input once and keeps the labels; a subclass supplies `_learn` and `_assess`."""

    classes_: Labels
    layout_: Layout

    def fit(self, clips: Iterable[Recording], labels: Iterable[Any]) -> Self:
        corpus = Corpus(clips, labels)
        require_somebody(corpus.recordings)
        self.layout_ = Layout.of(corpus.recordings)
        self.classes_, targets = np.unique(corpus.labels, return_inverse=True)
        self._learn(corpus.recordings, targets)
        return self

    def predict_proba(self, clips: Iterable[Recording]) -> Floats:
        """(clips, classes) probabilities, in the order of `classes_`, given that each clip is a taught action."""
        clips = self._checked(clips)
        return self._assess(clips)[0] if clips else np.empty((0, len(self.classes_)))

    def predict(self, clips: Iterable[Recording]) -> Labels:
        """The likeliest taught action of each clip."""
        best = self.predict_proba(clips).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def recognize(self, clip: Recording) -> Recognition:
        """Like `predict` for one clip, except that the label is None for movement that was not taught."""
        return self.recognize_all([clip])[0]

    def recognize_all(self, clips: Iterable[Recording]) -> list[Recognition]:
        """`recognize` for many clips at once. A clip with nobody in it is unknown, with a score of 0."""
        self._require_fitted()
        clips = as_recordings(clips)
        answers = [Recognition(None, 0.0)] * len(clips)
        if occupied := [index for index, clip in enumerate(clips) if _shows_somebody(clip)]:
            probabilities, familiar = self._assess([clips[index] for index in occupied])
            for index, row, known in zip(occupied, probabilities, familiar, strict=True):
                answers[index] = Recognition(self.classes_[row.argmax()].item() if known else None, float(row.max()))
        return answers

    def _checked(self, clips: Iterable[Recording]) -> list[Recording]:
        self._require_fitted()
        clips = as_recordings(clips)
        require_somebody(clips)
        return clips

    @abstractmethod
    def _learn(self, clips: list[Recording], targets: Ints) -> None:
        """Set the fitted attributes. `targets` index `classes_`, and `layout_` is ready."""

    @abstractmethod
    def _assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        """For one or more clips that show somebody: class probabilities, and whether each looks taught at all."""


def _shows_somebody(clip: Recording) -> bool:
    return len(clip) > 0 and (not np.isnan(clip.positions[0, 0, 0]) or bool(clip.seen.any()))


def require_somebody(clips: list[Recording]) -> None:
    if empty := [clip.name or f"clip {index}" for index, clip in enumerate(clips) if not _shows_somebody(clip)]:
        raise KinelexError(f"Nobody is seen in {listing(empty)}. A clip needs at least 1 frame with a joint in it.")
