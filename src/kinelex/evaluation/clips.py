"""How well trimmed clips were named."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import Corpus
from kinelex.models.base import Model


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a model said about labelled clips.

    Attributes
    ----------
    classes : ndarray of shape (classes,)
        Sorted, with any true labels that the model was not taught.
    targets : ndarray of shape (clips,)
        Each clip's true class, as an index into `classes`.
    probabilities : ndarray of shape (clips, classes)
    subjects : list
        Who performed each clip, or None.
    """

    classes: Labels
    targets: Ints
    probabilities: Floats
    subjects: list[Any]

    @classmethod
    def of(cls, model: Any, clips: Corpus) -> "Predictions":
        """Ask a fitted classifier about each clip."""
        return cls.given(model.predict_proba(clips.recordings), taught_by(model), clips)

    @classmethod
    def given(cls, probabilities: Floats, taught: Labels, clips: Corpus) -> "Predictions":
        """From the (clips, taught labels) probabilities that a model gave."""
        classes = np.union1d(taught, clips.labels)
        probabilities = _widened(probabilities, taught, classes)
        subjects = [clip.subject for clip in clips.recordings]
        return cls(classes, np.searchsorted(classes, clips.labels), probabilities, subjects)

    @classmethod
    def pooled(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """The clips of several runs, in order, as if they were of one."""
        classes = np.unique(np.concatenate([part.classes for part in parts]))
        return cls(
            classes,
            np.concatenate([np.searchsorted(classes, part.classes)[part.targets] for part in parts]),
            np.concatenate([_widened(part.probabilities, part.classes, classes) for part in parts]),
            [subject for part in parts for subject in part.subjects],
        )

    @property
    def answers(self) -> Ints:
        """Each clip's likeliest class, as an index into `classes`."""
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def correct(self) -> Bools:
        """(clips,): whether the likeliest class is the true one."""
        return np.asarray(self.answers == self.targets)

    @property
    def accuracy(self) -> float:
        """The share of correct clips, from 0 to 1."""
        return float(self.correct.mean())

    @property
    def accuracy_by_action(self) -> dict[Any, float]:
        """For each action that was tested, the share of its clips that are correct."""
        tested = np.unique(self.targets)
        shares = np.bincount(self.targets, self.correct)[tested] / np.bincount(self.targets)[tested]
        return dict(zip(self.classes[tested].tolist(), shares.tolist(), strict=True))

    @property
    def confusion(self) -> Ints:
        """(true class, predicted class) counts."""
        count = len(self.classes)
        return np.bincount(self.targets * count + self.answers, minlength=count**2).reshape(count, count)

    @property
    def confusion_shares(self) -> Floats:
        """`confusion` as shares of each true class's clips."""
        counts = self.confusion
        return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))

    @property
    def mean_probabilities(self) -> Floats:
        """(true class, class): the mean probability that clips of one class gave to each (the DAM paper's figure 6)."""
        sums = np.zeros((len(self.classes), len(self.classes)))
        np.add.at(sums, self.targets, self.probabilities)
        return np.asarray(sums / np.maximum(self.confusion.sum(axis=1, keepdims=True), 1))

    @property
    def accuracy_by_subject(self) -> dict[Any, float]:
        """The share of each subject's clips that are correct. Empty where no subject is known."""
        hits: dict[Any, list[bool]] = {}
        for subject, correct in zip(self.subjects, self.correct, strict=True):
            if subject is not None:
                hits.setdefault(subject, []).append(correct)
        return {subject: float(np.mean(hits[subject])) for subject in sorted(hits, key=lambda s: (len(str(s)), str(s)))}

    def calibration_error(self, bins: int = 10) -> float:
        """Sum over equal bins b of confidence of (n_b / n) |accuracy_b - confidence_b| (Guo et al., ICML 2017)."""
        confidence = self.probabilities.max(axis=1)
        which = np.minimum((confidence * bins).astype(int), bins - 1)
        return float(np.abs(np.bincount(which, self.correct - confidence)).sum() / len(confidence))


def auroc(taught: ArrayLike, untaught: ArrayLike) -> float:
    """The chance that a taught clip scores higher than an untaught one; a tie counts half.

    Parameters
    ----------
    taught, untaught : array-like of shape (clips,)
        The scores of each kind of clip, such as their familiarity.

    Returns
    -------
    float
        The area under the ROC curve: 1 parts them perfectly, and 0.5 is chance.
    """
    from sklearn.metrics import roc_auc_score

    positive = np.asarray(taught)
    negative = np.asarray(untaught)
    return float(roc_auc_score(np.arange(len(positive) + len(negative)) < len(positive), np.r_[positive, negative]))


def taught_by(model: Any) -> Labels:
    """The labels of a frozen model, or of any fitted scikit-learn classifier."""
    return model.labels if isinstance(model, Model) else np.asarray(model.classes_)


def _widened(probabilities: Floats, classes: Labels, onto: Labels) -> Floats:
    wide = np.zeros((len(probabilities), len(onto)))
    wide[:, np.searchsorted(onto, classes)] = probabilities
    return wide
