"""From a tracklet's ticks to what the search needs of each: the network's probabilities, and the step of a swing."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.descriptors.group import GroupFeatures
from kinelex.descriptors.posture import PostureFeatures
from kinelex.models.detector.constants import PHASES, VerdictConstants
from kinelex.models.detector.network import MinGRU
from kinelex.models.detector.swing import SwingFollower
from kinelex.preprocess.postures import OnlineNormalizer, Postures

Features = PostureFeatures | GroupFeatures


class Observer:
    """Takes blocks of any size. What it gives for a tick speaks of the one `lag` ticks before.

    `swing` is None if no action swings, and `expected` if any may occur. `outlasting` are the classes that go on
    while nobody is seen.
    """

    def __init__(
        self, normalizer: OnlineNormalizer, features: Features, network: MinGRU, lag: int, swing: SwingFollower | None,
        outlasting: Bools, expected: Bools | None, verdict: VerdictConstants,
    ) -> None:  # fmt: skip
        self.lag = lag
        self._normalizer = normalizer
        self._features = features
        self._last_features = features.start()
        self._network = network
        self._hidden = network.start()
        self._swing = swing
        self._outlasting = outlasting if outlasting.any() else None
        self._sight = (np.zeros(network.output_weights.shape[1], np.float32), np.zeros(1, np.int64))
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
        if self._outlasting is not None:
            _outlast(probabilities, postures.seen, self._outlasting, self.lag, *self._sight)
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


@kernel
def _outlast(probabilities: Floats, seen: Bools, outlasting: Bools, lag: int, recent: Floats, blind: Ints) -> None:
    """While nobody is seen, put in the `recent` probabilities of when somebody was, if those were for such a class.

    `blind` holds for how many more ticks the network, which is late, speaks of that time or of the jump after it.
    """
    for tick in range(len(probabilities)):
        row = probabilities[tick]
        blind[0] = max(blind[0] - 1, 0) if seen[tick].any() else 2 * lag + 1
        likeliest = recent.argmax()
        held = likeliest > 0 and outlasting[(likeliest - 1) // PHASES]
        for output in range(len(row)):
            if not blind[0]:
                recent[output] += (row[output] - recent[output]) / (4 * lag)
            elif held:
                row[output] = recent[output] / recent.sum()
