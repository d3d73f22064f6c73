"""The trained detector, and its running state."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.core.recording import Recording
from kinelex.descriptors.posture import PostureFeatures
from kinelex.models.detector.constants import PHASES, SearchConstants, VerdictConstants
from kinelex.models.detector.network import MinGRU
from kinelex.models.detector.viterbi import PhaseViterbi, Prices
from kinelex.models.form.decoder import MeasuringDecoder
from kinelex.models.form.model import Comparison, Form
from kinelex.models.recognizer.model import RecognizerModel
from kinelex.models.stream import Detection, Lookahead, Sensitivity, StreamModel, thresholds
from kinelex.preprocess.postures import Normalisation, OnlineNormalizer, Postures
from kinelex.preprocess.repetitions import split_repetitions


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
    durations: Floats  # (classes, 2): the mean and spread of each action's log length in ticks
    form: Form
    familiar: float  # the recogniser's familiarity at which a candidate is as likely as not
    sensitivity: Sensitivity
    lookahead: Lookahead
    search: SearchConstants = field(default_factory=SearchConstants)
    verdict: VerdictConstants = field(default_factory=VerdictConstants)

    tunable = ("sensitivity", "lookahead")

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
        durations = np.where(self.held[:, None], self.durations + np.array([0, np.inf]), self.durations)
        return gains, entry, durations


class PhaseDecoder:
    """The search counts the ticks at which the network speaks, which are `lag` later than those that it speaks of."""

    def __init__(self, model: DetectorModel) -> None:
        self._model = model
        self._thresholds = thresholds(model.sensitivity, model.labels)
        self._normalizer = OnlineNormalizer(model.layout, model.normalisation, model.rate)
        self._last_features = model.features.start()
        self._hidden = model.network.start()
        wait = max(0, round(model.lookahead * model.rate) - model.lag - 1)
        self._search = PhaseViterbi(model.prices(self._thresholds), model.search, wait)
        # Two rings, by tick.
        self._frames = np.zeros((model.search.memory, len(model.layout.skeleton), model.layout.dims), np.float32)
        self._probabilities = np.zeros((model.search.memory, len(model.shares)), np.float32)
        self._ticks = self._reported = 0

    def advance(self, frames: Floats, seen: Bools) -> list[Detection]:
        self._postures = self._normalizer(frames, seen)
        self._ticks += len(frames)
        return self._decode(frames, self._observe(self._postures))

    def finish(self) -> list[Detection]:
        # The network speaks of a tick only `lag` ticks later, so the person stands still for that long; then all rests.
        still = self._postures.take([-1] * self._model.lag)
        still.velocity[:] = 0
        rest = np.eye(1, len(self._model.shares), dtype=np.float32).repeat(4 * PHASES, axis=0)
        probabilities = np.vstack([self._observe(still), rest])
        self._search.wait = 0
        return self._decode(self._frames[[(self._ticks - 1) % len(self._frames)] * len(probabilities)], probabilities)

    def current(self) -> Detection | None:
        target, start, end = self._search.under_way()
        if target < 0:
            return None
        beliefs = self._beliefs(start, end)
        target = int(beliefs.argmax())
        first, stop = self._bounds(start, end)
        stop = self._ticks if end == self._search.tick else stop
        shown = first < stop and beliefs[target] > max(self._model.verdict.shown, 2 * self._thresholds[target] - 1)
        return Detection(target, first, stop, float(beliefs[target])) if shown else None

    def scores(self) -> Floats:
        return self._beliefs(self._search.tick - 1, self._search.tick)

    def _observe(self, postures: Postures) -> Floats:
        return self._model.network.forward(self._model.features.of(postures, self._last_features), self._hidden)

    def _decode(self, frames: Floats, probabilities: Floats) -> list[Detection]:
        detections = []
        while True:
            before = self._search.tick
            place = before % len(self._frames)
            target, start, end = self._search.advance(probabilities[: len(self._frames) - place])
            taken = self._search.tick - before
            self._frames[place : place + taken] = frames[:taken]
            self._probabilities[place : place + taken] = probabilities[:taken]
            if target >= 0:
                accepted = self._verdict(target, start, end)
                self._search.settle(end, accepted=bool(accepted))
                detections += accepted
            if taken == len(frames):
                return detections
            frames, probabilities = frames[taken:], probabilities[taken:]

    def _verdict(self, target: int, start: int, end: int) -> list[Detection]:
        """What a candidate turns out to be: nothing, one action, or repetitions of one."""
        first, stop = self._bounds(start, end)
        if first >= stop:
            return []
        beliefs = self._beliefs(start, end)
        whole = self._judged(target, first, stop, beliefs)
        parts = [self._judged(target, a, b, beliefs) for a, b in self._repetitions(target, first, stop)]
        typical = float(np.median([part.score * (part.target == target) for part in parts])) if parts else 0
        if typical > max(self._thresholds[target], whole.score - self._model.verdict.part_handicap):
            detections = [part._replace(target=target, score=typical) for part in parts]
        else:
            detections = [whole] if whole.score > self._thresholds[whole.target] else []
        self._reported = stop if detections else self._reported
        return detections

    def _repetitions(self, target: int, first: int, stop: int) -> list[tuple[int, int]]:
        """Repetitions that never return to rest look like one long action to the network. Find them by their rhythm."""
        model = self._model
        usual, spread = np.exp(model.durations[target])
        longest = usual * max(model.verdict.repeated, spread**2)  # two deviations, for an action of no set length
        if stop - first < longest or model.held[target] or first < self._oldest:
            return []
        take = model.layout.recording(self._recall(self._frames, first, stop), fps=model.rate)
        spans = model.rate * np.array([(event.start, event.end) for event in split_repetitions(take, "")])
        if len(spans) < 2 or np.median(np.diff(spans)) < model.verdict.whole * usual:
            return []
        cuts = first + ((spans[:-1, 1] + spans[1:, 0]) / 2).round().astype(int)
        return list(pairwise([first, *cuts.tolist(), stop]))

    def _judged(self, target: int, first: int, stop: int, beliefs: Floats) -> Detection:
        model = self._model
        score = float(beliefs[target])
        # Of a very long action the start is forgotten, and only the network can vouch for it, unless it is a pose.
        if first >= self._oldest or model.held[target]:
            clip = model.layout.recording(self._typical(first, stop, target), model.rate)
            (probabilities,), (familiarity,) = model.recognizer.judge([clip])
            target = int((probabilities * (beliefs + model.verdict.doubt)).argmax())
            odds = model.verdict.by_familiarity * (familiarity - model.familiar)
            odds += model.verdict.by_belief * (beliefs[target] - model.verdict.usual_belief)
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
