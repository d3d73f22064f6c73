"""From a tracklet's ticks to what the search needs of each: the network's probabilities, and the step of a swing."""

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.descriptors.group import GroupFeatures
from kinelex.descriptors.posture import PostureFeatures
from kinelex.models.detector.constants import PHASES, VerdictConstants
from kinelex.models.detector.network import MinGRU
from kinelex.models.detector.swing import SwingFollower
from kinelex.preprocess.postures import OnlineNormalizer, Postures

Features = PostureFeatures | GroupFeatures


class Observer:
    """Takes blocks of any size. What it gives for a tick speaks of the one `lag` ticks before.

    `swing` is None if no action swings, and `expected` if any may occur.
    """

    def __init__(
        self, normalizer: OnlineNormalizer, features: Features, network: MinGRU, lag: int, swing: SwingFollower | None,
        expected: Bools | None, verdict: VerdictConstants,
    ) -> None:  # fmt: skip
        self.lag = lag
        self._normalizer = normalizer
        self._features = features
        self._last_features = features.start()
        self._network = network
        self._hidden = network.start()
        self._swing = swing
        self._expected = expected
        self._verdict = verdict

    def advance(self, frames: Floats, seen: Bools) -> tuple[Floats, Floats]:
        """(ticks, outputs) probabilities, and (ticks,) steps."""
        self._postures = self._normalizer(frames, seen)
        return self._observe(self._postures)

    def finish(self) -> tuple[Floats, Floats]:
        """Those of the last `lag` ticks, for which the body is taken to stand still afterwards."""
        return self._observe(self._postures.standing(self.lag))

    def _observe(self, postures: Postures) -> tuple[Floats, Floats]:
        probabilities = self._network.forward(self._features.of(postures, self._last_features), self._hidden)
        if self._expected is not None:
            self._favour(self._expected, probabilities)
        steps = self._swing.steps(postures.joints, probabilities) if self._swing else np.zeros(len(probabilities))
        return probabilities, steps

    def _favour(self, expected: Bools, probabilities: Floats) -> None:
        """Move probability between the classes, and leave that of the background as it is."""
        phases = probabilities[:, 1:].reshape(len(probabilities), -1, PHASES)
        favoured = self._verdict.expected * phases + self._verdict.borrowed * phases.sum(axis=1, keepdims=True)
        favoured = np.where(expected[:, None], favoured, phases).reshape(len(phases), -1)
        scale = probabilities[:, 1:].sum(axis=1) / (favoured.sum(axis=1) + 1e-30)
        probabilities[:, 1:] = favoured * scale[:, None]
