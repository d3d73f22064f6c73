"""Frozen models: what `fit` learnt, with every constant that decides their answers. They need no scikit-learn."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Floats, Labels
from kinelex.core.corpus import as_recordings, occupied, shows_somebody
from kinelex.core.read_options import ReadOptions
from kinelex.core.recording import Recording
from kinelex.preprocess.layout import Layout, note_unseen


class Recognition(NamedTuple):
    """What a model makes of one clip.

    Attributes
    ----------
    label : str, int or None
        The action, or None for movement that was not taught.
    score : float
        The probability of the likeliest taught action; 0 for a clip with nobody in it.
    """

    label: Any
    score: float


@dataclass(frozen=True, eq=False, repr=False)
class Model(ABC):
    """A trained model that names clips. `kinelex.load_model` gives one, and so does a fitted estimator's `model_`.

    Attributes
    ----------
    layout : Layout
        The joints and axes that it works in.
    labels : ndarray of shape (classes,)
        The taught actions, sorted.
    read_options : ReadOptions
        How its training files were read, where they came from files. Later files are read likewise.
    """

    layout: Layout
    labels: Labels
    read_options: ReadOptions = field(default_factory=ReadOptions, kw_only=True)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(labels={self.labels.tolist()})"

    @abstractmethod
    def assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        """For one or more clips that show somebody: (clips, classes) probabilities, and whether each looks taught."""

    def predict_proba(self, clips: Iterable[Recording]) -> Floats:
        """(clips, classes) probabilities, in the order of `labels`, given that each clip is a taught action."""
        clips = occupied(clips)
        probabilities = self.assess(clips)[0] if clips else np.empty((0, len(self.labels)))
        note_unseen(self.layout.unseen(clips))
        return probabilities

    def recognize(self, clip: Recording) -> Recognition:
        """The `Recognition` of one clip, whose label is None for movement that was not taught."""
        return self.recognize_all([clip])[0]

    def recognize_all(self, clips: Iterable[Recording], closest: bool = False, notes: bool = True) -> list[Recognition]:
        """A `Recognition` for each clip. One with nobody in it is unknown, with a score of 0.

        With `closest`, every other clip gets the likeliest label. Without `notes`, unseen joints are not named.
        """
        clips = as_recordings(clips)
        answers = [Recognition(None, 0.0)] * len(clips)
        if shown := [index for index, clip in enumerate(clips) if shows_somebody(clip)]:
            for index, row, familiar in zip(shown, *self.assess([clips[index] for index in shown]), strict=True):
                label = self.labels[row.argmax()].item() if familiar or closest else None
                answers[index] = Recognition(label, float(row.max()))
        note_unseen(self.layout.unseen(clips) if notes else {})
        return answers
