"""Ways to divide a corpus into recordings that train and recordings that test. Each gives a list of Splits."""

import math
import warnings
from collections import Counter
from collections.abc import Collection
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Ints
from kinelex.core.corpus import Annotation, Corpus, holdout_groups, labels_of
from kinelex.core.errors import KinelexError, listing


class Split(NamedTuple):
    """Indices into a corpus.

    Attributes
    ----------
    train, test : ndarray of int
    """

    train: Ints
    test: Ints

    @classmethod
    def of(cls, trains: Bools) -> "Split":
        """The recordings that the mask picks train, and all others test."""
        return cls(np.flatnonzero(trains), np.flatnonzero(~trains))

    def of_parts(self, sources: Ints) -> "Split":
        """The split of parts, such as clips, that puts each on the side of the recording that `sources` gives."""
        return Split(*(np.flatnonzero(np.isin(sources, side)) for side in self))


def given_subjects(corpus: Corpus, training: Collection[Any]) -> list[Split]:
    """These subjects train, and the others test.

    Parameters
    ----------
    corpus : Corpus
        Each recording needs a subject.
    training : collection
        The subjects who train.

    Returns
    -------
    list of Split
        Just one.
    """
    split = Split.of(np.array([recording.subject in training for recording in corpus.recordings]))
    if not (len(split.train) and len(split.test)):
        raise KinelexError(
            f"Subjects {listing(training) or '(none)'} should train and the others test, but the data holds only "
            f"subjects {listing(_subjects(corpus))}. Check that its files are all there."
        )
    return [split]


def odd_subjects(corpus: Corpus) -> list[Split]:
    """Subjects with odd numbers train, and those with even numbers test.

    Parameters
    ----------
    corpus : Corpus
        Each recording needs a whole number as its subject.

    Returns
    -------
    list of Split
        Just one.
    """
    return given_subjects(corpus, [subject for subject in _subjects(corpus) if subject % 2])


def leave_one_subject_out(corpus: Corpus) -> list[Split]:
    """Each subject in turn tests, and all others train.

    Parameters
    ----------
    corpus : Corpus
        Each recording needs a subject.

    Returns
    -------
    list of Split
    """
    subjects = _subjects(corpus)
    return [given_subjects(corpus, set(subjects) - {subject})[0] for subject in subjects]


def all_half_splits(corpus: Corpus) -> list[Split]:
    """Every choice of half the subjects to train: 252 for ten. The order is shuffled, so the first few are a sample.

    Parameters
    ----------
    corpus : Corpus
        Each recording needs a subject.

    Returns
    -------
    list of Split
    """
    subjects = _subjects(corpus)
    halves = list(combinations(subjects, len(subjects) // 2))
    return [given_subjects(corpus, halves[index])[0] for index in np.random.default_rng(0).permutation(len(halves))]


def random_half_splits(corpus: Corpus, count: int, seed: int = 0) -> list[Split]:
    """A random half of the subjects train, and the others test.

    Parameters
    ----------
    corpus : Corpus
        Each recording needs a subject.
    count : int
        How many splits to draw.
    seed : int

    Returns
    -------
    list of Split
    """
    subjects = _subjects(corpus)
    random = np.random.default_rng(seed)
    return [given_subjects(corpus, random.permutation(subjects)[: len(subjects) // 2])[0] for _ in range(count)]


def few_examples(corpus: Corpus, splits: list[Split], examples: float, draws: int = 5, seed: int = 0) -> list[Split]:
    """Of each split's training clips, draw `examples` for each class (or all that it has), `draws` times.

    Parameters
    ----------
    corpus : Corpus
        Trimmed clips.
    splits : list of Split
        Their test sides are kept.
    examples : int or float
        A number, or below 1 a share of each class, which is rounded up.
    draws, seed : int

    Returns
    -------
    list of Split
        `draws` for each split.
    """
    labels = corpus.labels
    random = np.random.default_rng(seed)

    def some_of(members: Ints) -> Ints:
        count = math.ceil(examples * len(members)) if examples < 1 else int(examples)
        return random.permutation(members)[:count]

    def draw(train: Ints) -> Ints:
        classes = [train[labels[train] == label] for label in np.unique(labels[train])]
        return np.sort(np.concatenate([some_of(members) for members in classes]))

    return [Split(draw(split.train), split.test) for split in splits for _ in range(draws)]


def grouped_folds(corpus: Corpus, folds: int = 5, groups: Ints | None = None) -> list[Split]:
    """Up to `folds` splits that test each recording once, keep each group whole and spread each class evenly.

    Parameters
    ----------
    corpus : Corpus
    folds : int
    groups : ndarray of shape (recordings,), optional
        By default the subjects, else the files that clips were cut from.

    Returns
    -------
    list of Split
    """
    from sklearn.model_selection import StratifiedGroupKFold

    groups = holdout_groups(corpus.recordings) if groups is None else groups
    strata = np.unique([_main_label(annotation) for annotation in corpus.annotations], return_inverse=True)[1]
    folds = min(folds, len(np.unique(groups)))
    if folds < 2:
        raise KinelexError("Testing on what training has not seen needs at least 2 recordings and 2 folds.")
    if np.bincount(strata).max() < folds:
        strata = np.zeros_like(strata)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        found = StratifiedGroupKFold(folds).split(strata, strata, groups)
        return [Split(train, test) for train, test in found if len(train) and len(test)]


def joined(train: Corpus, test: Corpus) -> tuple[Corpus, list[Split]]:
    """One corpus and its split, for sides that were made separately, such as clips to train and streams to test.

    Parameters
    ----------
    train, test : Corpus

    Returns
    -------
    corpus : Corpus
    splits : list of Split
        Just one.
    """
    corpus = Corpus(train.recordings + test.recordings, train.annotations + test.annotations)
    return corpus, [Split.of(np.arange(len(corpus)) < len(train))]


def _subjects(corpus: Corpus) -> list[Any]:
    if unknown := [recording.title for recording in corpus.recordings if recording.subject is None]:
        raise KinelexError(f"A split by subject needs to know who performed {listing(unknown, 3)}. Set their subject.")
    subjects = {recording.subject for recording in corpus.recordings}
    return sorted(subjects, key=lambda subject: (isinstance(subject, str), subject))


def _main_label(annotation: Annotation) -> str:
    labels = labels_of(annotation)
    return str(Counter(labels).most_common(1)[0][0]) if labels else ""
