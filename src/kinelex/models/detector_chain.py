"""Online Viterbi search over the network's states: background, or an action's phases in order.

A phase may last any time, so slow, paused and held actions are one event each, and a repetition must pass through
every phase again. Any action may follow any other at the same price. Prices are in nats.
"""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.models.detector_rehearsal import PHASES

RING = 512  # ticks that are remembered

_FLOOR = 1e-3  # added to probabilities, so that no one tick can veto a path
_HASTE = 2.0  # for each squared log of how much briefer than usual a phase is
_UNUSUAL, _MOST_UNUSUAL = 1.0, 6.0  # for each squared standard score of an action's log duration, and at most
_SLACK = 2  # ticks by which an action may start before the last one ended
_NEVER = -1e9

# Places in a Chain's counters.
_TICK, _DONE, _BEST = range(3)


class Chain:
    """Offers an action once the best path has left it for `wait` ticks.

    `gains` are added to each state's log probability. By class, `entry` is the price of starting an action, and
    `durations` the mean and spread of its log length in ticks.
    """

    def __init__(self, gains: Floats, entry: Floats, durations: Floats, wait: int) -> None:
        self.wait = wait
        self._scores = np.r_[0, np.full(len(gains) - 1, _NEVER)]
        self._starts = np.zeros(len(gains), np.int64)  # when each state's best path began its present action
        self._history = np.zeros((RING, 3), np.int64)  # by tick: the last (class, start, end) on the best path to rest
        self._counters = np.zeros(3, np.int64)
        state = self._scores, self._starts, np.zeros_like(self._starts), self._history, self._counters
        self._arguments = (gains, entry, durations, *state)

    @property
    def tick(self) -> int:
        """How many ticks have been taken."""
        return int(self._counters[_TICK])

    def advance(self, probabilities: Floats) -> tuple[int, int, int, int]:
        """Take ticks until an action is due. Gives how many were taken, and its class (or -1), start and end."""
        return _search(probabilities, *self._arguments, self.wait)

    def settle(self, end: int, accepted: bool) -> None:
        """Offer nothing up to `end` again. If the action was accepted, drop the paths that are still in it."""
        self._counters[_DONE] = end
        if accepted:
            self._scores[self._starts < end - _SLACK] = _NEVER

    def under_way(self) -> tuple[int, int, int]:
        """The class (or -1), start and end of the best path's present action, or else of one that is not yet due."""
        best, tick = int(self._counters[_BEST]), self.tick
        if best:
            return (best - 1) // PHASES, int(self._starts[best]), tick
        target, start, end = self._history[(tick - 1) % RING].tolist()
        return (target if end > self._counters[_DONE] else -1), start, end


@kernel
def _haste(ticks: int, usual: float) -> float:
    """The price of leaving a phase after `ticks`, in an action whose log length is usually `usual`."""
    briefer = max(0.0, usual - np.log(max(ticks, 1) * PHASES))
    return float(_HASTE * briefer * briefer)


@kernel
def _search(
    probabilities: Floats,
    gains: Floats,
    entry: Floats,
    durations: Floats,
    scores: Floats,
    starts: Ints,
    entered: Ints,
    history: Ints,
    counters: Ints,
    wait: int,
) -> tuple[int, int, int, int]:
    for index in range(len(probabilities)):
        tick, row = counters[_TICK], probabilities[index]

        # The best way to be between actions: to have been so already, or to leave an action's last phase.
        record, free = history[tick % RING], scores[0]
        for field in range(3):
            record[field] = history[(tick + RING - 1) % RING, field]
        for target in range(len(entry)):
            last, usual = (target + 1) * PHASES, durations[target, 0]
            if scores[last] > free:
                unusual = (np.log(tick - starts[last]) - usual) / durations[target, 1]
                price = min(_UNUSUAL * unusual * unusual, _MOST_UNUSUAL) + _haste(tick - entered[last], usual)
                if scores[last] - price > free:
                    free, record[0], record[1], record[2] = scores[last] - price, target, starts[last], tick

        scores[0], starts[0], best = free + np.log(row[0] + _FLOOR) + gains[0], tick, 0
        for target in range(len(entry)):
            first, whole, likeliest = 1 + target * PHASES, 0.0, 1e-30
            for state in range(first, first + PHASES):
                whole, likeliest = whole + row[state], max(likeliest, row[state])
            for state in range(first + PHASES - 1, first - 1, -1):
                score, start = (scores[state - 1], starts[state - 1]) if state > first else (free - entry[target], tick)
                if state > first and score > scores[state]:
                    score -= _haste(tick - entered[state - 1], durations[target, 0])
                if score > scores[state]:
                    scores[state], starts[state], entered[state] = score, start, tick
                # The likeliest phase gets its class's whole probability, or phases that look alike would split it.
                scores[state] += np.log(row[state] * whole / likeliest + _FLOOR) + gains[state]
                best = state if scores[state] > scores[best] else best
        highest = scores[best]
        for state in range(len(scores)):
            scores[state] -= highest
        counters[_TICK], counters[_BEST] = tick + 1, best

        # Back along the best path, to the oldest action that has not been offered.
        target, start, end = -1, starts[best], 0
        while tick - start < RING and history[start % RING, 2] > counters[_DONE]:
            record = history[start % RING]
            target, start, end = record[0], record[1], record[2]
        if target >= 0 and tick - end >= wait:
            return index + 1, target, start, end
    return len(probabilities), -1, 0, 0
