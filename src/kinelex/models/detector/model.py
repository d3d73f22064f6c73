"""The trained detector, and its running state."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.core.recording import Recording
from kinelex.descriptors.posture import PostureFeatures
from kinelex.models.detector.constants import PHASES, SearchConstants, SwingConstants, VerdictConstants
from kinelex.models.detector.network import MinGRU
from kinelex.models.detector.swing import SwingFollower
from kinelex.models.detector.viterbi import PhaseViterbi, Prices
from kinelex.models.form.decoder import MeasuringDecoder
from kinelex.models.form.model import Comparison, Form
from kinelex.models.recognizer.model import RecognizerModel
from kinelex.models.stream import Detection, Lookahead, Only, Sensitivity, StreamModel, expected, thresholds
from kinelex.preprocess.postures import Normalisation, OnlineNormalizer, Postures


@dataclass(frozen=True, eq=False, repr=False)
class DetectorModel(StreamModel):
    """Names each tick's phase with a network, strings phases into candidates, and has the recogniser check those."""

    recognizer: RecognizerModel
    normalisation: Normalisation
    features: PostureFeatures
    network: MinGRU
    lag: int  # ticks that the network sees beyond the one that it names
    shares: Floats  # (states,): how common each was in training
    held: Bools  # (classes,): which are held poses
    swinging: Bools  # (classes,): which go out and come back
    durations: Floats  # (classes, 2): the mean and spread of each action's log length in ticks
    form: Form
    familiar: float  # the recogniser's familiarity at which a candidate is as likely as not
    sensitivity: Sensitivity
    lookahead: Lookahead
    only: Only
    swing: SwingConstants = field(default_factory=SwingConstants)
    search: SearchConstants = field(default_factory=SearchConstants)
    verdict: VerdictConstants = field(default_factory=VerdictConstants)

    tunable = ("sensitivity", "lookahead", "only")

    def new_decoder(self) -> MeasuringDecoder:
        return MeasuringDecoder(PhaseDecoder(self), self.form, self.layout)

    def compare(self, clip: Recording, label: Any) -> Comparison:
        """How the one repetition in a clip was done, beside the teachers' repetitions of `label`."""
        return self.form.compare(clip, label, self)

    def prices(self, thresholds: Floats) -> Prices:
        """A class that must pass a lower threshold is also cheaper to start."""
        search = self.search
        gains = -search.rarity * np.log(self.shares)
        gains[1::PHASES] += search.early
        gains[PHASES::PHASES] -= search.late
        entry = np.where(self.held, search.pose_entry, search.entry) * (0.5 + thresholds) * self.rate / 10
        reversal = self.swinging * search.reversal * self.rate / 10
        haste = np.where(self.swinging, search.swing_haste, search.haste)
        durations = self.durations.copy()
        durations[self.held | self.swinging, 1] = np.inf  # these take as long as they like
        return Prices(gains, entry, reversal, haste, durations)


class PhaseDecoder:
    """The search counts the ticks at which the network speaks, which are `lag` later than those that it speaks of."""

    def __init__(self, model: DetectorModel) -> None:
        self._model = model
        self._thresholds = thresholds(model.sensitivity, model.labels)
        self._expected = expected(model.only, model.labels)
        self._normalizer = OnlineNormalizer(model.layout, model.normalisation, model.rate)
        self._last_features = model.features.start()
        self._hidden = model.network.start()
        coordinates = len(model.layout.skeleton) * model.layout.dims
        self._swing = SwingFollower(model.swing, coordinates, model.rate, model.lag)
        wait = max(0, round(model.lookahead * model.rate) - model.lag - 1)
        self._search = PhaseViterbi(model.prices(self._thresholds), model.search, wait)
        # Two rings, by tick.
        self._frames = np.zeros((model.search.memory, len(model.layout.skeleton), model.layout.dims), np.float32)
        self._probabilities = np.zeros((model.search.memory, len(model.shares)), np.float32)
        self._ticks = self._reported = 0

    def advance(self, frames: Floats, seen: Bools) -> list[Detection]:
        self._postures = self._normalizer(frames, seen)
        self._ticks += len(frames)
        return self._decode(frames, *self._observe(self._postures))

    def finish(self) -> list[Detection]:
        # The network speaks of a tick only `lag` ticks later, so the person stands still for that long; then all rests.
        still = self._postures.take([-1] * self._model.lag)
        still.velocity[:] = 0
        last = self._frames[[(self._ticks - 1) % len(self._frames)]]
        self._search.wait = 0
        detections = self._decode(last.repeat(self._model.lag, axis=0), *self._observe(still))
        self._search.close_swing()
        rest = np.eye(1, len(self._model.shares), dtype=np.float32).repeat(4 * PHASES, axis=0)
        return detections + self._decode(last.repeat(len(rest), axis=0), rest, np.zeros(len(rest)))

    def current(self) -> Detection | None:
        target, start, end = self._search.under_way()
        if target < 0:
            return None
        beliefs = self._beliefs(start, end)
        target = int(beliefs.argmax())
        first, stop = self._bounds(start, end)
        stop = self._ticks if end == self._search.tick else stop
        shown = first < stop and beliefs[target] > max(self._model.verdict.shown, 2 * self._thresholds[target] - 1)
        return Detection(target, first, stop, float(beliefs[target])) if shown and self._expected[target] else None

    def scores(self) -> Floats:
        return self._beliefs(self._search.tick - 1, self._search.tick)

    def _observe(self, postures: Postures) -> tuple[Floats, Floats]:
        """The states' probabilities, and the steps of the swing."""
        probabilities = self._model.network.forward(
            self._model.features.of(postures, self._last_features), self._hidden
        )
        if self._model.only is not None:
            self._favour_expected(probabilities)
        return probabilities, self._swing.steps(postures.joints, probabilities)

    def _favour_expected(self, probabilities: Floats) -> None:
        """Move probability between the classes, and leave that of the background as it is."""
        verdict = self._model.verdict
        phases = probabilities[:, 1:].reshape(len(probabilities), -1, PHASES)
        favoured = verdict.expected * phases + verdict.borrowed * phases.sum(axis=1, keepdims=True)
        favoured = np.where(self._expected[:, None], favoured, phases).reshape(len(phases), -1)
        scale = probabilities[:, 1:].sum(axis=1) / (favoured.sum(axis=1) + 1e-30)
        probabilities[:, 1:] = favoured * scale[:, None]

    def _decode(self, frames: Floats, probabilities: Floats, steps: Floats) -> list[Detection]:
        detections = []
        while True:
            before = self._search.tick
            place = before % len(self._frames)
            target, start, end = self._search.advance(probabilities[: len(self._frames) - place], steps)
            taken = self._search.tick - before
            self._frames[place : place + taken] = frames[:taken]
            self._probabilities[place : place + taken] = probabilities[:taken]
            if target >= 0:
                detections += self._settle(target, start, end)
            if taken == len(frames):
                return detections
            frames, probabilities, steps = frames[taken:], probabilities[taken:], steps[taken:]

    def _settle(self, target: int, start: int, end: int) -> list[Detection]:
        """What a candidate turns out to be: one action, or nothing."""
        first, stop = self._bounds(start, end)
        found = self._judged(target, first, stop, self._beliefs(start, end)) if first < stop else None
        if found is None or found.score <= self._thresholds[found.target]:
            self._search.settle(end, accepted=False)
            return []
        self._search.settle(end, accepted=True)
        self._reported = stop
        return [found] if self._expected[found.target] else []

    def _judged(self, target: int, first: int, stop: int, beliefs: Floats) -> Detection:
        model = self._model
        score = float(beliefs[target])
        # Of a very long action the start is forgotten, and only the network can vouch for it, unless it is a pose.
        if first >= self._oldest or model.held[target]:
            clip = model.layout.recording(self._typical(first, stop, target), model.rate)
            (probabilities,), (familiarity,) = model.recognizer.judge([clip])
            priors = np.where(self._expected, 1, 1 / model.verdict.expected) * (beliefs + model.verdict.doubt)
            target = int((probabilities * priors).argmax())
            odds = model.verdict.by_familiarity * (familiarity - model.familiar)
            odds += model.verdict.by_belief * (beliefs[target] - model.verdict.usual_belief)
            odds += model.verdict.by_expectation * (model.only is not None)
            score = float(0.5 + 0.5 * np.tanh(odds / 2))
        return Detection(target, first, stop, score, self._search.tick - 1)

    def _typical(self, first: int, stop: int, target: int) -> Floats:
        """An action's frames as its examples would show them: a pose's middle, or a movement without long holds."""
        edge = int(stop - first > 2 * PHASES)  # the outermost ticks often belong to what came before or after
        frames = self._recall(self._frames, first + edge, stop - edge)
        usual = np.exp(self._model.durations[target, 0])
        if self._model.held[target]:
            margin = max(len(frames) // 4, int(len(frames) - usual) // 2)
            return frames[margin : len(frames) - margin]
        spare = len(frames) - int(self._model.verdict.long * usual) - 3
        if spare <= 0:
            return frames
        speeds = np.r_[np.inf, np.nansum(np.abs(frames[2:] - frames[:-2]), axis=(1, 2)), np.inf]
        stillest = np.argsort(speeds, kind="stable")[:spare]
        return np.delete(frames, stillest[speeds[stillest] < self._model.verdict.still * speeds[1:-1].max()], axis=0)

    def _bounds(self, start: int, end: int) -> tuple[int, int]:
        """The ticks that the search's `start` and `end` speak of."""
        return max(start - self._model.lag, self._reported), min(end - self._model.lag, self._ticks)

    def _beliefs(self, start: int, end: int) -> Floats:
        """Each class's mean probability. Later ticks have seen more of the action, and count for more."""
        recent = self._recall(self._probabilities, start, end)[:, 1:]
        weights = np.arange(1, len(recent) + 1, dtype=np.float32)
        return np.asarray((weights @ recent).reshape(-1, PHASES).sum(axis=1) / weights.sum()).clip(0, 1)

    @property
    def _oldest(self) -> int:
        """The first tick that the rings still hold."""
        return self._search.tick - len(self._frames)

    def _recall(self, ring: Floats, first: int, stop: int) -> Floats:
        """What the ring still holds of these ticks, and at least one."""
        return ring.take(np.arange(min(max(first, self._oldest), stop - 1), stop), axis=0, mode="wrap")
