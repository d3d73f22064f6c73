"""The default detector."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from kinelex._util.threads import one_blas_thread
from kinelex.core.arrays import Floats, Ints
from kinelex.core.corpus import Corpus
from kinelex.descriptors.posture import PostureFeatures
from kinelex.models.action_detector import ActionDetector, sensitivities
from kinelex.models.detector_chain import Chain
from kinelex.models.detector_decoder import PhaseDecoder
from kinelex.models.detector_network import PhaseNetwork
from kinelex.models.detector_pieces import Pieces
from kinelex.models.detector_rehearsal import PHASES, Rehearsal
from kinelex.models.recognizer import Recognizer
from kinelex.models.sides import Mirror

_LAG = 0.2  # seconds that the network sees beyond the tick that it names
_LANES, _TICKS, _BATCHES = 16, 32, 25  # streams side by side, ticks in a batch, and batches made at a time
_SAMPLE = 30_000  # ticks from which the features' scales and the states' shares are learnt
_ENTRY, _POSE_ENTRY = 5.0, 20.0  # nats to start an action; a held pose has no phases to keep it in one piece
_RARITY = 0.45  # how far a state's rarity in training is made up for
_PROMPTNESS = (0.5, 0, 0, -1.5)  # nats for each tick in a phase, so that starts and ends show early
_STRICT = 1.1  # a learnt threshold counts by half above this: examples that alike say little about new performances


class Detector(ActionDetector):
    """Finds taught actions in recordings and streams. It learns from labelled recordings, trimmed clips, or both.

    `sensitivity`, from 0 (never fire) to 1, is one number or a dict by label. `lookahead` is how many seconds of what
    follows an action are seen before it is reported, and is never less than 0.3. Both can be changed after `fit`.
    `mirror` says which actions are the same on the other side, as for `Recognizer`.
    """

    recognizer_: Recognizer

    def __init__(
        self,
        sensitivity: float | Mapping[Any, float] = 0.5,
        lookahead: float = 0.3,
        mirror: Mirror = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.sensitivity = sensitivity
        self.lookahead = lookahead
        self.mirror = mirror
        self.random_state = random_state

    def _new_recognizer(self) -> Recognizer:
        return Recognizer(mirror=self.mirror, random_state=self.random_state)

    @one_blas_thread()  # so that the same data gives the same model, however busy the other threads are
    def _learn(self, corpus: Corpus) -> None:
        sensitivities(self.sensitivity, self.classes_)
        random, skeleton, classes = np.random.default_rng(self.random_state), self.layout_.skeleton, len(self.classes_)
        pieces = Pieces.of(corpus, self.classes_, self.layout_)
        self.rate_, self.proportions_, self.lag_ = pieces.rate, pieces.proportions, round(_LAG * pieces.rate)
        self.held_, self.durations_ = pieces.held, pieces.log_durations()
        learnt = self.recognizer_.confidence_.threshold
        self.threshold_ = min(learnt, (learnt + _STRICT) / 2)

        rehearsal = Rehearsal(pieces, self.recognizer_.mirrored_, skeleton, random)
        take = rehearsal.take(_SAMPLE)
        self.descriptor_ = PostureFeatures.learn(take.postures[: _SAMPLE // 3], skeleton)
        self.shares_ = (np.bincount(take.states, minlength=1 + classes * PHASES) / _SAMPLE).clip(0.01 / classes)
        self.network_ = PhaseNetwork.untrained(len(self.descriptor_.mean), len(self.shares_), random)
        steps = int(np.clip(110 * len(pieces) ** 0.32, 250, 3000))
        self.network_.train(self._batches(rehearsal), steps, random)

    def _batches(self, rehearsal: Rehearsal) -> Iterator[tuple[Floats, Ints]]:
        while True:
            take = rehearsal.take(_LANES * _BATCHES * _TICKS)
            features = self.descriptor_.of(take.postures).reshape(_LANES, _BATCHES, _TICKS, -1)
            states = np.roll(take.states, self.lag_).reshape(_LANES, _BATCHES, _TICKS)
            yield from zip(features.transpose(1, 2, 0, 3), states.transpose(1, 2, 0), strict=True)

    def _new_decoder(self) -> PhaseDecoder:
        self._check_number("lookahead", 0, 10)
        sensitivity = sensitivities(self.sensitivity, self.classes_)
        gains = -_RARITY * np.log(self.shares_)
        gains[1:] += np.tile(_PROMPTNESS, len(self.classes_))
        entry = np.where(self.held_, _POSE_ENTRY, _ENTRY) * (1.5 - sensitivity) * self.rate_ / 10
        durations = np.where(self.held_[:, None], self.durations_ + np.array([0, np.inf]), self.durations_)
        wait = max(0, round(self.lookahead * self.rate_) - self.lag_ - 1)
        return PhaseDecoder(self, Chain(gains, entry, durations, wait), 1 - sensitivity)
