"""The trained detector, and its running state."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.core.recording import Recording
from kinelex.descriptors.group import GroupFeatures
from kinelex.descriptors.posture import PostureFeatures
from kinelex.models.detector.constants import PHASES, SearchConstants, SwingConstants, VerdictConstants
from kinelex.models.detector.network import MinGRU
from kinelex.models.detector.swing import SwingFollower
from kinelex.models.detector.viterbi import UNDER_WAY, PhaseViterbi, Prices
from kinelex.models.form.decoder import MeasuringDecoder
from kinelex.models.form.model import Comparison, Form
from kinelex.models.recognizer.model import RecognizerModel
from kinelex.models.stream import (
    GESTURE,
    STATE,
    Detection,
    Lookahead,
    Only,
    Sensitivity,
    StreamModel,
    expected,
    thresholds,
)
from kinelex.preprocess.postures import Normalisation, OnlineNormalizer, Postures
from kinelex.preprocess.resampling import Tracklet

Features = PostureFeatures | GroupFeatures

_FORBIDDEN = -1000.0  # nats a tick
_BLOCK = 4096  # ticks


@dataclass(frozen=True, eq=False, repr=False)
class DetectorModel(StreamModel):
    """Names each tick's phase with a network, strings phases into candidates, and has the recogniser check those."""

    recognizer: RecognizerModel
    normalisation: Normalisation
    features: Features
    network: MinGRU
    lag: int  # ticks that the network sees beyond the one that it names
    shares: Floats  # (states,): how common each was in training
    states: Bools  # (classes,): which last any time
    exhaustive: bool  # whether there is a label at every moment, and so no background
    checked: Bools  # (classes,): which the recogniser must find familiar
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

    @property
    def kinds(self) -> dict[Any, str]:
        return {
            label: STATE if lasts else GESTURE for label, lasts in zip(self.labels.tolist(), self.states, strict=True)
        }

    def tick_probabilities(self, tracklet: Tracklet) -> Floats:
        """The network's, of the tick that it speaks of."""
        postures = OnlineNormalizer(self.layout, self.normalisation, self.rate)(tracklet.frames, tracklet.seen)
        blocks = [postures.take(slice(first, first + _BLOCK)) for first in range(0, len(tracklet.frames), _BLOCK)]
        before = self.features.start()
        hidden = self.network.start()
        rows = []
        for block in [*blocks, postures.standing(self.lag)]:
            odds = self.network.forward(self.features.of(block, before), hidden)
            classes = odds[:, 1:].reshape(len(odds), -1, PHASES).sum(axis=2)
            rows.append(classes / classes.sum(axis=1, keepdims=True) if self.exhaustive else classes)
        return np.concatenate(rows)[self.lag :].clip(0, 1)

    def compare(self, clip: Recording, label: Any) -> Comparison:
        """How the one repetition in a clip was done, beside the teachers' repetitions of `label`."""
        return self.form.compare(clip, label, self)

    def prices(self, thresholds: Floats) -> Prices:
        """A class that must pass a lower threshold is also cheaper to start."""
        search = self.search
        gains = -search.rarity * np.log(self.shares)
        by_class = gains[1:].reshape(-1, PHASES)
        by_class[:, 0] += search.early
        by_class[:, -1] -= search.late
        by_class[self.states] = (
            -search.rarity * np.log(self.shares[1:].reshape(-1, PHASES).sum(axis=1))[self.states, None]
        )
        tempo = self.rate / 10
        entry = np.where(self.states, search.state_entry, search.entry) * (0.5 + thresholds) * tempo
        leaving = self.states * search.state_exit * tempo
        if self.exhaustive:  # nothing is rejected, so a label's sensitivity can only take time from the others
            gains[0] = _FORBIDDEN
            by_class += search.leaning * np.log(2 * (1 - thresholds) + 1e-30)[:, None]
            entry[:] = search.change * tempo
            leaving[:] = 0
        reversal = self.swinging * search.reversal * tempo
        haste = np.where(self.swinging, search.swing_haste, search.haste) * ~self.states
        durations = self.durations.copy()
        durations[self.states | self.swinging, 1] = np.inf  # these take as long as they like
        return Prices(gains, self.states, entry, leaving, reversal, haste, durations)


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
        self._search = PhaseViterbi(
            model.prices(self._thresholds), model.search, wait, round(model.search.patience * model.rate)
        )
        # Two rings, by tick.
        self._frames = np.zeros((model.search.memory, len(model.layout.skeleton), model.layout.dims), np.float32)
        self._probabilities = np.zeros((model.search.memory, len(model.shares)), np.float32)
        self._ticks = self._reported = 0
        self._confirmed: Detection | None = None  # the state under way, once it is sure to become an event
        self._doubted = 0  # the tick up to which one was last found wanting

    def advance(self, frames: Floats, seen: Bools) -> list[Detection]:
        self._postures = self._normalizer(frames, seen)
        self._ticks += len(frames)
        return self._decode(frames, *self._observe(self._postures))

    def finish(self) -> list[Detection]:
        # The network speaks of a tick only `lag` ticks later, so the person stands still for that long; then all rests.
        still = self._postures.standing(self._model.lag)
        last = self._frames[[(self._ticks - 1) % len(self._frames)]]
        detections = self._decode(last.repeat(self._model.lag, axis=0), *self._observe(still))
        self._search.wind_up()
        rest = np.eye(1, len(self._model.shares), dtype=np.float32).repeat(4 * PHASES, axis=0)
        return detections + self._decode(last.repeat(len(rest), axis=0), rest, np.zeros(len(rest)))

    def current(self) -> Detection | None:
        if self._confirmed:
            return self._confirmed._replace(stop=self._ticks) if self._expected[self._confirmed.target] else None
        target, start, end = self._search.under_way()
        if target < 0 or self._model.states[target]:
            return None
        beliefs = self._beliefs(start, end)
        target = int((beliefs * ~self._model.states).argmax())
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
            if end == UNDER_WAY:
                self._consider(target, start)
            elif target >= 0:
                detections += self._settle(target, start, end)
            if taken == len(frames):
                return detections
            frames, probabilities, steps = frames[taken:], probabilities[taken:], steps[taken:]

    def _consider(self, target: int, start: int) -> None:
        """A state is judged while it lasts, so that whoever listens can act on its start."""
        first, stop = self._bounds(max(start, self._doubted), self._search.tick)
        self._confirmed = self._accepted(target, first, stop, max(start, self._doubted), self._search.tick)
        if self._confirmed:
            self._search.confirm()
        else:
            self._doubted = self._search.tick - round(self._model.verdict.evidence * self._model.rate)

    def _settle(self, target: int, start: int, end: int) -> list[Detection]:
        """What a candidate turns out to be: one action, or nothing."""
        first, stop = self._bounds(start, end)
        if found := self._confirmed:
            score = max(found.score, float(self._beliefs(start, end)[target]))
            found = found._replace(stop=max(stop, found.first + 1), score=score, settled=self._search.tick - 1)
        elif self._model.exhaustive or not self._model.states[target]:
            found = self._accepted(target, first, stop, start, end)
        self._confirmed = None
        self._search.settle(end, accepted=found is not None)
        if found is None:
            return []
        self._reported = int(found.stop)
        return [found] if self._expected[found.target] else []

    def _accepted(self, target: int, first: int, stop: int, start: int, end: int) -> Detection | None:
        if first >= stop:
            return None
        found = self._judged(target, first, stop, self._beliefs(start, end))
        threshold = self._thresholds[found.target]
        return found if found.score > threshold or (self._model.exhaustive and threshold < 1) else None

    def _judged(self, target: int, first: int, stop: int, beliefs: Floats) -> Detection:
        model = self._model
        score = float(beliefs[target])
        # Of a very long gesture the start is forgotten, and only the network can vouch for it.
        if model.checked[target] and first >= self._oldest:
            clip = model.layout.recording(self._typical(first, stop, target), model.rate)
            (probabilities,), (familiarity,) = model.recognizer.judge([clip])
            priors = np.where(self._expected, 1, 1 / model.verdict.expected) * (beliefs + model.verdict.doubt)
            named = int((probabilities * priors).argmax())
            if model.states[named] != model.states[target]:  # its bounds were found for the other kind
                return Detection(target, first, stop, 0.0)
            target = named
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
        if self._model.states[target]:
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
        first = self._reported if self._model.exhaustive else max(start - self._model.lag, self._reported)
        return first, min(end - self._model.lag, self._ticks)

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
