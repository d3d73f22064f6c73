"""A Detector's running state: the network names phases, the chain offers actions, and the recogniser checks them."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.descriptors.posture import Follower
from kinelex.models.detector_chain import RING, Chain
from kinelex.models.detector_rehearsal import PHASES
from kinelex.models.stream import Finding
from kinelex.preprocess.repetitions import split_repetitions

if TYPE_CHECKING:
    from kinelex.models.detector import Detector

_DOUBT = 0.2  # added to the network's beliefs when they are weighed with the recogniser's
_FAMILIAR, _BELIEVED, _USUAL_BELIEF = 3.0, 1.5, 0.8  # a score's log odds, by familiarity and by belief
_LONG = 1.5  # times the usual duration, beyond which standing still is cut out
_REPEATED = 3.0  # times the usual duration, beyond which a candidate may be several repetitions
_WHOLE = 0.55  # of the usual duration; briefer cycles, as of a long wave, are parts of one action
_PART_HANDICAP = 0.15  # a repetition that starts away from rest scores this much less
_SHOWN = 0.4  # the least belief in an action under way that is shown


class PhaseDecoder:
    def __init__(self, detector: "Detector", chain: Chain, thresholds: Floats) -> None:
        self._detector, self._chain, self._thresholds, self._lag = detector, chain, thresholds, detector.lag_
        self._follow = Follower(detector.layout_, detector.proportions_, detector.rate_)
        self._describe, self._before = detector.descriptor_.of, detector.descriptor_.start()
        self._respond, self._memory = detector.network_.respond, detector.network_.start()
        self._frames = np.zeros((RING, len(detector.layout_.skeleton), detector.layout_.dims), np.float32)
        self._probabilities = np.zeros((RING, len(detector.shares_)), np.float32)
        self._ticks = self._reported = 0

    def advance(self, frames: Floats, seen: Bools) -> list[Finding]:
        self._postures = self._follow(frames, seen)
        self._ticks += len(frames)
        return self._decode(frames, self._observe(self._postures))

    def finish(self) -> list[Finding]:
        # The network speaks of a tick only `lag` ticks later, so the person stands still for that long; then all rests.
        still = np.repeat(self._postures[-1:], self._lag, axis=0)
        still[:, -2] = 0
        rest = np.zeros((4 * PHASES, self._probabilities.shape[1]), np.float32)
        rest[:, 0] = 1
        probabilities, self._chain.wait = np.vstack([self._observe(still), rest]), 0
        return self._decode(self._frames[[(self._ticks - 1) % RING] * len(probabilities)], probabilities)

    def current(self) -> Finding | None:
        target, start, end = self._chain.under_way()
        if target < 0:
            return None
        beliefs, (first, stop) = self._beliefs(start, end), self._bounds(start, end)
        target, stop = int(beliefs.argmax()), self._ticks if end == self._chain.tick else stop
        shown = first < stop and beliefs[target] > max(_SHOWN, 2 * self._thresholds[target] - 1)
        return Finding(target, first, stop, float(beliefs[target])) if shown else None

    def scores(self) -> Floats:
        return self._beliefs(self._chain.tick - 1, self._chain.tick)

    def _observe(self, postures: Floats) -> Floats:
        return self._respond(self._describe(postures, self._before), self._memory)

    def _decode(self, frames: Floats, probabilities: Floats) -> list[Finding]:
        findings = []
        while len(frames):
            place = self._chain.tick % RING
            taken, target, start, end = self._chain.advance(probabilities[: RING - place])
            self._frames[place : place + taken] = frames[:taken]
            self._probabilities[place : place + taken] = probabilities[:taken]
            if target >= 0:
                accepted = self._verdict(target, start, end)
                self._chain.settle(end, accepted=bool(accepted))
                findings += accepted
            frames, probabilities = frames[taken:], probabilities[taken:]
        return findings

    def _verdict(self, target: int, start: int, end: int) -> list[Finding]:
        """What a candidate turns out to be: nothing, one action, or repetitions of one."""
        first, stop = self._bounds(start, end)
        if first >= stop:
            return []
        beliefs = self._beliefs(start, end)
        whole = self._judged(target, first, stop, beliefs)
        parts = [self._judged(target, a, b, beliefs) for a, b in self._repetitions(target, first, stop)]
        typical = float(np.median([part.score * (part.target == target) for part in parts])) if parts else 0
        if typical > max(self._thresholds[target], whole.score - _PART_HANDICAP):
            findings = [part._replace(target=target, score=typical) for part in parts]
        else:
            findings = [whole] if whole.score > self._thresholds[whole.target] else []
        self._reported = stop if findings else self._reported
        return findings

    def _repetitions(self, target: int, first: int, stop: int) -> list[tuple[int, int]]:
        """Repetitions that never return to rest look like one long action to the network. Find them by their rhythm."""
        detector = self._detector
        usual, spread = np.exp(detector.durations_[target])
        longest = usual * max(_REPEATED, spread**2)  # two standard deviations, for an action of no set length
        if stop - first < longest or detector.held_[target] or first < self._chain.tick - RING:
            return []
        take = detector.layout_.recording(self._recall(self._frames, first, stop), fps=detector.rate_)
        spans = detector.rate_ * np.array([(event.start, event.end) for event in split_repetitions(take, "")])
        if len(spans) < 2 or np.median(np.diff(spans)) < _WHOLE * usual:
            return []
        cuts = first + ((spans[:-1, 1] + spans[1:, 0]) / 2).round().astype(int)
        return list(pairwise([first, *cuts.tolist(), stop]))

    def _judged(self, target: int, first: int, stop: int, beliefs: Floats) -> Finding:
        detector, score = self._detector, float(beliefs[target])
        # Of a very long action the start is forgotten, and only the network can vouch for it, unless it is a pose.
        if first >= self._chain.tick - RING or detector.held_[target]:
            clip = detector.layout_.recording(self._typical(first, stop, target), detector.rate_)
            (probabilities,), (familiarity,) = detector.recognizer_._judge([clip])
            target = int((probabilities * (beliefs + _DOUBT)).argmax())
            odds = _FAMILIAR * (familiarity - detector.threshold_) + _BELIEVED * (beliefs[target] - _USUAL_BELIEF)
            score = float(0.5 + 0.5 * np.tanh(odds / 2))
        return Finding(target, first, stop, score, self._chain.tick - 1)

    def _typical(self, first: int, stop: int, target: int) -> Floats:
        """An action's frames as its examples would show them: a pose's middle, or a movement without long holds."""
        edge = int(stop - first > 2 * PHASES)  # the outermost ticks often belong to what came before or after
        frames = self._recall(self._frames, first + edge, stop - edge)
        usual = np.exp(self._detector.durations_[target, 0])
        if self._detector.held_[target]:
            margin = max(len(frames) // 4, int(len(frames) - usual) // 2)
            return frames[margin : len(frames) - margin]
        spare = len(frames) - int(_LONG * usual) - 3
        if spare <= 0:
            return frames
        speeds = np.r_[np.inf, np.nansum(np.abs(frames[2:] - frames[:-2]), axis=(1, 2)), np.inf]
        stillest = np.argsort(speeds, kind="stable")[:spare]
        return np.delete(frames, stillest[speeds[stillest] < 0.3 * speeds[1:-1].max()], axis=0)

    def _bounds(self, start: int, end: int) -> tuple[int, int]:
        """The ticks that the chain's `start` and `end` speak of."""
        return max(start - self._lag, self._reported), min(end - self._lag, self._ticks)

    def _beliefs(self, start: int, end: int) -> Floats:
        """Each class's mean probability. Later ticks have seen more of the action, and count for more."""
        recent = self._recall(self._probabilities, start, end)[:, 1:]
        weights = np.arange(1, len(recent) + 1, dtype=np.float32)
        return np.asarray((weights @ recent).reshape(-1, PHASES).sum(axis=1) / weights.sum()).clip(0, 1)

    def _recall(self, ring: Floats, first: int, stop: int) -> Floats:
        """What the ring still holds of these ticks, and at least one."""
        first = min(max(first, self._chain.tick - RING), stop - 1)
        return ring.take(np.arange(first, stop), axis=0, mode="wrap")
