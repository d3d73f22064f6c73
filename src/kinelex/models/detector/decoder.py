"""The default detector's running state over one tracklet."""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats
from kinelex.models.detector.constants import PHASES
from kinelex.models.detector.observer import Observer
from kinelex.models.detector.verdict import Judge
from kinelex.models.detector.viterbi import UNDER_WAY, PhaseViterbi
from kinelex.models.stream import Detection


class Admission(NamedTuple):
    """What becomes an event. The arrays are (classes,)."""

    thresholds: Floats
    reported: Bools
    checked: Bools  # whether the judge is asked, and not the network alone
    exhaustive: bool


class PhaseDecoder:
    """Has the search's candidates judged.

    The search's `start` and `end` count the ticks at which the network speaks. A detection's `first` and `stop` count
    those that it speaks of, which are `lag` earlier.
    """

    def __init__(self, observer: Observer, search: PhaseViterbi, judge: Judge, admission: Admission) -> None:
        self._observer = observer
        self._search = search
        self._judge = judge
        self._admission = admission
        # Two rings, by tick.
        self._frames = np.zeros((search.memory, len(judge.layout.skeleton), judge.layout.dims), np.float32)
        self._probabilities = np.zeros((search.memory, 1 + len(judge.states) * PHASES), np.float32)
        self._ticks = self._reported = 0
        self._unseen = 0  # how many of the latest ticks show nobody
        self._confirmed: Detection | None = None  # the state under way, once it is sure to become an event
        self._doubted = 0  # a state is judged only on what came after this, since it was found wanting before

    def advance(self, frames: Floats, seen: Bools) -> list[Detection]:
        self._ticks += len(frames)
        self._unseen = 0 if seen[-1, 0] else _unseen_since(seen, self._unseen)
        return self._decode(frames, *self._observer.advance(frames, seen))

    def finish(self) -> list[Detection]:
        last = self._frames[[(self._ticks - 1) % len(self._frames)]]
        detections = self._decode(last.repeat(self._observer.lag, axis=0), *self._observer.finish())
        self._search.wind_up()
        rest = np.eye(1, self._probabilities.shape[1], dtype=np.float32).repeat(4 * PHASES, axis=0)
        detections += self._decode(last.repeat(len(rest), axis=0), rest, np.zeros(len(rest)))
        return [self._in_sight(detection) for detection in detections]

    def current(self) -> Detection | None:
        thresholds, reported, *_ = self._admission
        if self._confirmed:
            return self._confirmed._replace(stop=self._ticks) if reported[self._confirmed.target] else None
        target, start, end = self._search.under_way()
        if target < 0 or self._judge.states[target]:
            return None
        beliefs = _beliefs(self._probabilities, start, end, self._search.tick)
        target = int((beliefs * ~self._judge.states).argmax())
        first, stop = self._bounds(start, end)
        stop = self._ticks if end == self._search.tick else stop
        shown = first < stop and beliefs[target] > max(self._judge.constants.shown, 2 * thresholds[target] - 1)
        return Detection(target, first, stop, float(beliefs[target])) if shown and reported[target] else None

    def scores(self) -> Floats:
        now = self._search.tick
        return _beliefs(self._probabilities, now - 1, now, now)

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
        self._confirmed = self._admitted(target, max(start, self._doubted), self._search.tick)
        if self._confirmed:
            self._search.confirm()
        else:
            self._doubted = self._search.tick - round(self._judge.constants.evidence * self._judge.rate)

    def _settle(self, target: int, start: int, end: int) -> list[Detection]:
        """What a candidate turns out to be: one action, or nothing."""
        now = self._search.tick
        if found := self._confirmed:
            stop = max(self._bounds(start, end)[1], found.first + 1)
            belief = 0.0 if self._admission.checked[target] else _beliefs(self._probabilities, start, end, now)[target]
            found = Detection(found.target, found.first, stop, max(found.score, self._judge.unchecked(belief)), now - 1)
        elif self._admission.exhaustive or not self._judge.states[target]:
            found = self._admitted(target, start, end)
        elif start >= self._reported:  # or else it is another reading of time that has its event already
            found = self._admitted(target, max(start, self._doubted), end)
        self._confirmed = None
        self._search.settle(end, accepted=found is not None)
        if found is None:
            return []
        self._reported = int(found.stop)
        return [found] if self._admission.reported[found.target] else []

    def _admitted(self, target: int, start: int, end: int) -> Detection | None:
        thresholds, _, checked, exhaustive = self._admission
        now = self._search.tick
        first, stop = self._bounds(start, end)
        if first >= stop:
            return None
        beliefs = _beliefs(self._probabilities, start, end, now)
        score = self._judge.unchecked(beliefs[target])
        # Of a very long gesture the start is forgotten, and only the network can vouch for it.
        if checked[target] and first >= now - len(self._frames):
            edge = int(stop - first > 2 * PHASES)  # the outermost ticks often belong to what came before or after
            frames = self._frames.take(np.arange(first + edge, stop - edge), axis=0, mode="wrap")
            target, score = self._judge.verdict(frames, target, beliefs)
        passes = thresholds[target] < 1 if exhaustive else thresholds[target] < score
        return Detection(target, first, stop, score, now - 1) if passes else None

    def _in_sight(self, detection: Detection) -> Detection:
        """A state that was waiting for somebody to come back ends when they were last seen."""
        if self._admission.exhaustive or not self._judge.states[detection.target]:
            return detection
        return detection._replace(stop=max(min(detection.stop, self._ticks - self._unseen), detection.first + 1))

    def _bounds(self, start: int, end: int) -> tuple[int, int]:
        """The `first` and `stop` of a candidate. Where there is always a label, it begins as the last one ended."""
        lag = self._observer.lag
        first = self._reported if self._admission.exhaustive else max(start - lag, self._reported)
        return first, min(end - lag, self._ticks)


def _unseen_since(seen: Bools, before: int) -> int:
    """How many of the latest ticks show nobody, given that count `before` this block."""
    present = np.flatnonzero(seen.any(axis=1))
    return len(seen) - 1 - int(present[-1]) if len(present) else before + len(seen)


@kernel
def _beliefs(ring: Floats, start: int, end: int, now: int) -> Floats:
    """Each class's mean probability in the ticks that the ring holds. Later ones have seen more, and count more."""
    start = min(max(start, now - len(ring)), end - 1)
    beliefs = np.zeros(ring.shape[1] // PHASES)
    for tick in range(start, end):
        row = ring[tick % len(ring)]
        weight = 2 * (tick - start + 1) / ((end - start) * (end - start + 1))
        for output in range(1, len(row)):
            beliefs[(output - 1) // PHASES] += weight * row[output]
    for target in range(len(beliefs)):
        beliefs[target] = min(beliefs[target], 1.0)
    return beliefs
