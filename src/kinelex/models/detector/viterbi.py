"""Online Viterbi search over the network's states: background, or an action's phases in order.

A phase may last any time, so slow, paused and held actions are one event each, and a repetition must pass through
every phase again. An action that swings must also move out in its first half and back in its second, which is what
parts repetitions that the network sees as one. A state is a single phase, the last of its class. Prices are in nats.
"""

from typing import Any, NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.models.detector.constants import PHASES, SearchConstants

_NEVER = -1e9
_NOT_DUE = 2**31 - 1
UNDER_WAY = -1  # in place of the end of a state

_Action = tuple[int, int, int]  # its class (or -1 for none), start and end


class Prices(NamedTuple):
    gains: Floats  # (states,): in every tick
    # The rest are for each class.
    lasting: Bools  # whether it is a state
    entry: Floats  # to start it
    leaving: Floats  # and to end it
    reversal: Floats  # for each amplitude that the body moves against the phase; 0 unless it swings
    haste: Floats
    durations: Floats  # the mean and spread of its log length


class _Paths(NamedTuple):
    """Of the best path to each state. All but the last are (states,)."""

    scores: Floats
    starts: Ints  # when it began its present action
    entered: Ints  # and its present phase
    expected: Floats  # the log length that it expects of the action
    returned: Floats  # how many amplitudes the body has come back in the action's second half
    history: Ints  # a ring, by tick: the last (class, start, end) on the best path to background


class PhaseViterbi:
    """Offers an action once the best path has left it for `wait` ticks.

    It also offers a state that has been under way for `patience` ticks, and again as often, until it is confirmed.
    """

    def __init__(self, prices: Prices, constants: SearchConstants, wait: int, patience: int) -> None:
        self.memory = constants.memory
        self._wait = wait
        self._patience = max(patience, wait + 1)
        self._asked = 0  # when a state under way was last offered
        self._gains = prices.gains
        self.tick = 0  # how many have been taken
        self._constants = constants
        self._reversal = prices.reversal
        states = len(prices.gains)
        self._paths = _Paths(
            scores=np.r_[0, np.full(states - 1, _NEVER)],
            starts=np.zeros(states, np.int64),
            entered=np.zeros(states, np.int64),
            expected=np.zeros(states),
            returned=np.zeros(states),
            history=np.zeros((constants.memory, 3), np.int64),
        )
        self._arguments = (tuple(self._paths), tuple(prices), tuple(constants))
        self._best = self._done = 0  # the best state, and the end of the last action that was offered

    def advance(self, probabilities: Floats, steps: Floats) -> _Action:
        """Take ticks until an action is due, or else all of them. Gives its class (or -1), start and end."""
        timing = (self.tick, self._done, self._wait, self._asked, self._patience)
        self.tick, self._best, due = _search(probabilities, steps, *self._arguments, timing)
        if due[2] == UNDER_WAY:
            self._asked = self.tick
        return due

    def confirm(self) -> None:
        """Drop all paths but the best, so that the state under way is sure to be the next action that is offered."""
        self._paths.scores[:] = _NEVER
        self._paths.scores[self._best] = 0
        self._asked = _NOT_DUE

    def settle(self, end: int, accepted: bool) -> None:
        """Offer nothing up to `end` again. If the action was accepted, drop the paths that are still in it."""
        self._done = end
        self._asked = 0
        if accepted:
            self._paths.scores[self._paths.starts < end - self._constants.slack] = _NEVER

    def wind_up(self) -> None:
        """Only rest will follow, so all that was under way is offered without delay."""
        self._close_swing()
        self._wait = 0
        self._asked = _NOT_DUE
        self._gains[0] = max(self._gains[0], 0)

    def _close_swing(self) -> None:
        """A swing under way is a repetition if it is well on its way back, or else none."""
        scores, starts, entered, expected, returned, history = self._paths
        best = self._best
        target = (best - 1) // PHASES
        if not (best and self._reversal[target]):
            return
        if returned[best] >= self._constants.least_return:
            state = (target + 1) * PHASES
            for values in (starts, entered, expected, returned):
                values[state] = values[best]
        else:
            state = 0
            history[(self.tick - 1) % len(history)] = history[starts[best] % len(history)]
        scores[:] = _NEVER
        scores[state] = 0
        self._best = state

    def under_way(self) -> _Action:
        """The class (or -1), start and end of the best path's present action, or else of one that is not yet due."""
        if self._best:
            return (self._best - 1) // PHASES, int(self._paths.starts[self._best]), self.tick
        target, start, end = self._paths.history[(self.tick - 1) % len(self._paths.history)].tolist()
        return (target if end > self._done else -1), start, end


@kernel
def _search(
    probabilities: Floats, steps: Floats, arrays: Any, costs: Any, plain: Any, timing: tuple[int, int, int, int, int]
) -> tuple[int, int, _Action]:
    first, done, wait, asked, patience = timing
    paths = _Paths(*arrays)
    prices = Prices(*costs)
    constants = SearchConstants(*plain)
    for tick in range(first, first + len(probabilities)):
        free = _leave_actions(paths, prices, constants, tick)
        best = _extend_paths(paths, probabilities[tick - first], steps[tick - first], free, prices, constants, tick)
        target, start, end = _oldest_not_offered(paths.history, paths.starts[best], done, tick)
        if target >= 0 and tick - end >= wait:
            return tick + 1, best, (target, start, end)
        waited = tick + 1 - max(paths.starts[best], asked)
        if target < 0 and best > 0 and prices.lasting[(best - 1) // PHASES] and waited >= patience:
            return tick + 1, best, ((best - 1) // PHASES, paths.starts[best], UNDER_WAY)
    return tick + 1, best, (-1, 0, 0)


@kernel
def _leave_actions(paths: _Paths, prices: Prices, constants: SearchConstants, tick: int) -> float:
    """The best score for being between actions: to have been so already, or to leave an action's last phase."""
    scores, starts, entered, expected, returned, history = paths
    record = history[tick % len(history)]
    for field in range(3):
        record[field] = history[(tick - 1) % len(history), field]
    free = scores[0]
    for target, (usual, spread) in enumerate(prices.durations):
        last = (target + 1) * PHASES
        if scores[last] > free:
            unusual = (np.log(tick - starts[last]) - usual) / spread
            price = prices.leaving[target] + min(constants.unusual * unusual * unusual, constants.most_unusual)
            price += prices.haste[target] * _haste(tick - entered[last], expected[last])
            # Or else a pause at the turning point could pass for the way back, and the next start.
            price += constants.shortfall * prices.reversal[target] * max(0.0, constants.least_return - returned[last])
            if scores[last] - price > free:
                free = scores[last] - price
                record[0], record[1], record[2] = target, starts[last], tick
    return float(free)


@kernel
def _extend_paths(
    paths: _Paths, row: Floats, step: float, free: float, prices: Prices, constants: SearchConstants, tick: int
) -> int:
    """Let each state stay or be entered, whichever is better, and emit this tick. Gives the best state."""
    scores, starts, entered, expected, returned, history = paths
    gains = prices.gains
    last_target, last_start, last_end = history[tick % len(history)]
    scores[0] = free + np.log(row[0] + constants.floor) + gains[0]
    starts[0] = tick
    best = 0
    for target, entry in enumerate(prices.entry):
        usual = prices.durations[target, 0]
        if prices.reversal[target] and target == last_target and last_end >= max(tick - 1, 1):
            usual = min(usual, np.log(last_end - last_start))  # a set may keep up its own tempo
        first = 1 + target * PHASES
        whole = 0.0
        likeliest = 1e-30
        for state in range(first, first + PHASES):
            whole += row[state]
            likeliest = max(likeliest, row[state])
        last = first + PHASES - 1
        opening = last if prices.lasting[target] else first
        for state in range(last, opening - 1, -1):
            if state > opening:
                _enter_next_phase(paths, state, prices.haste[target], tick)
            elif free - entry > scores[state]:
                scores[state] = free - entry
                starts[state] = entered[state] = tick
                expected[state] = usual
                returned[state] = 0.0
            # The likeliest phase gets its class's whole probability, or phases that look alike would split it.
            share = 1.0 if opening == last else row[state] / likeliest
            scores[state] += np.log(whole * share + constants.floor) + gains[state]
            going_out = state - first < PHASES // 2
            scores[state] -= prices.reversal[target] * max(0.0, -step if going_out else step)
            returned[state] = 0.0 if going_out else max(0.0, returned[state] - step)
            best = state if scores[state] > scores[best] else best
    highest = scores[best]
    for state in range(len(scores)):
        if scores[state] > _NEVER:
            scores[state] -= highest
    return best


@kernel
def _enter_next_phase(paths: _Paths, state: int, haste: float, tick: int) -> None:
    """Let the path of the phase before take over `state`, if it is the better one even after paying for its haste."""
    scores, starts, entered, expected, returned, _ = paths
    before = state - 1
    if scores[before] <= scores[state]:  # the usual case, which needs no logarithm
        return
    offer = scores[before] - haste * _haste(tick - entered[before], expected[before])
    if offer > scores[state]:
        scores[state] = offer
        starts[state] = starts[before]
        entered[state] = tick
        expected[state] = expected[before]
        returned[state] = returned[before]


@kernel
def _oldest_not_offered(history: Ints, start: int, done: int, tick: int) -> _Action:
    """Go back along the path whose present action began at `start`. Gives a class (or -1), its start and its end."""
    target = end = -1
    while tick - start < len(history) and history[start % len(history), 2] > done:
        target, start, end = history[start % len(history)]
    return target, start, end


@kernel
def _haste(ticks: int, usual: float) -> float:
    """The squared log of how much too brief a phase of `ticks` is, for an action whose log length is `usual`."""
    return float(max(0.0, usual - np.log(max(ticks, 1) * PHASES)) ** 2)
