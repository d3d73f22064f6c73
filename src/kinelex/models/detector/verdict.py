"""Naming and scoring a candidate, by the network's beliefs and the recogniser's look at its frames."""

import math
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.models.detector.constants import VerdictConstants
from kinelex.models.recognizer.model import RecognizerModel
from kinelex.preprocess.layout import Layout


class Judge(NamedTuple):
    """The fields are those of a `DetectorModel`, with `only` as the `expected` classes or None."""

    recognizer: RecognizerModel
    layout: Layout
    rate: float
    states: Bools
    durations: Floats
    familiar: Floats
    expected: Bools | None
    constants: VerdictConstants

    def verdict(self, frames: Floats, target: int, beliefs: Floats) -> tuple[int, float]:
        """The class and the score of the ticks that the search took for `target`."""
        constants = self.constants
        clip = self.layout.recording(self._typical(frames, target), self.rate)
        (probabilities,), (familiarity,) = self.recognizer.judge([clip])
        priors = beliefs + constants.doubt
        if self.expected is not None:
            priors = np.where(self.expected, priors, priors / constants.expected)
        named = int((probabilities * priors).argmax())
        if self.states[named] != self.states[target]:  # its bounds were found for the other kind
            return target, 0.0
        odds = constants.by_familiarity * (familiarity - self.familiar[named])
        odds += constants.by_belief * (beliefs[named] - constants.usual_belief)
        odds += constants.by_expectation * (self.expected is not None)
        return named, float(0.5 + 0.5 * np.tanh(odds / 2))

    def unchecked(self, belief: float) -> float:
        """The score of what only the network can vouch for."""
        return float(belief / (belief + (1 - belief) * math.exp(self.constants.wariness)))

    def _typical(self, frames: Floats, target: int) -> Floats:
        """An action's frames as its examples would show them: a pose's middle, or a movement without long holds."""
        usual = np.exp(self.durations[target, 0])
        if self.states[target]:
            margin = max(len(frames) // 4, int(len(frames) - usual) // 2)
            return frames[margin : len(frames) - margin]
        spare = len(frames) - int(self.constants.long * usual) - 3
        if spare <= 0:
            return frames
        speeds = np.r_[np.inf, np.nansum(np.abs(frames[2:] - frames[:-2]), axis=(1, 2)), np.inf]
        stillest = np.argsort(speeds, kind="stable")[:spare]
        return np.delete(frames, stillest[speeds[stillest] < self.constants.still * speeds[1:-1].max()], axis=0)
