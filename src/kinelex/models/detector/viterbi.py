"""Online Viterbi search over the network's states: background, or an action's phases in order.

A phase may last any time, so slow, paused and held actions are one event each, and a repetition must pass through
every phase again. An action that swings must also move out in its first half and back in its second, which is what
parts repetitions that the network sees as one. A state is a single phase, the last of its class. Prices are in nats.
"""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.structs import Struct
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.models.detector.constants import PHASES, SearchConstants

_NEVER = -1e9
_NOT_DUE = 2**31 - 1
UNDER_WAY = -1  # in place of the end of a state

_Candidate = tuple[int, int, int]  # its class (or -1 for none), start and end


class Prices(NamedTuple):
    gains: Floats  # (states,): in every tick
    # The rest are for each class.
    lasting: Bools  # whether it is a state
    entry: Floats  # to start it
    leaving: Floats  # and to end it
    reversal: Floats  # for each amplitude that the body moves against the phase; 0 unless it swings
    haste: Floats
    durations: Floats  # the mean and spread of its log length


class PhaseViterbi(Struct):
    """Offers an action once the best path has left it for `wait` ticks.

    It also offers a state that has been under way for `patience` ticks, and again as often, until it is confirmed.
    """

    def __init__(self, prices: Prices, constants: SearchConstants, wait: int, patience: int) -> None:
        self.prices = prices
        self.constants = constants
        self.wait = wait
        self.patience = max(patience, wait + 1)

        # Of the best path to each state.
        states = len(prices.gains)
        self.scores = np.zeros(states)
        self.starts = np.zeros(states, np.int64)  # when it began its present action
        self.entered = np.zeros(states, np.int64)  # and its present phase
        self.expected = np.zeros(states)  # the log length that it expects of the action
        self.returned = np.zeros(states)  # how many amplitudes the body has come back in the action's second half

        self.history = np.zeros((constants.memory, 3), np.int64)  # a ring, by tick: the best path's last action
        self.tick = 0  # how many have been taken
        self.best = 0  # state
        self.done = 0  # the end of the last action that was offered
        self.asked = 0  # when a state under way was last offered
        self.winding_up = False
        super().__init__()


@kernel
def restart(search: PhaseViterbi) -> None:
    search.tick = search.done = search.asked = 0
    search.winding_up = False
    search.history.fill(0)
    search.starts.fill(0)
    _keep_only(search, 0)


@kernel
def advance(search: PhaseViterbi, probabilities: Floats, step: float) -> _Candidate:
    """Take one tick. Gives the class (or -1), start and end of the action that is now due."""
    tick = search.tick
    best = _extend_paths(search, probabilities, step, _leave_actions(search))
    search.best = best
    search.tick += 1
    target, start, end = _oldest_not_offered(search.history, search.starts[best], search.done, tick)
    if target >= 0 and (search.winding_up or tick - end >= search.wait):
        return target, start, end
    waited = search.tick - max(search.starts[best], search.asked)
    if target < 0 and best > 0 and search.prices.lasting[(best - 1) // PHASES] and waited >= search.patience:
        search.asked = search.tick
        return (best - 1) // PHASES, search.starts[best], UNDER_WAY
    return -1, 0, 0


@kernel
def confirm(search: PhaseViterbi) -> None:
    """Make sure that the state under way is the next action that is offered."""
    _keep_only(search, search.best)
    search.asked = _NOT_DUE


@kernel
def settle(search: PhaseViterbi, end: int, accepted: bool) -> None:
    """Offer nothing up to `end` again. If the action was accepted, drop the paths that are still in it."""
    search.done = end
    search.asked = 0
    for state in range(len(search.scores) if accepted else 0):
        if search.starts[state] < end - search.constants.slack:
            search.scores[state] = _NEVER


@kernel
def wind_up(search: PhaseViterbi) -> None:
    """Only rest will follow, so all that was under way is offered without delay.

    A swing under way is a repetition if it is well on its way back, or else none.
    """
    if search.winding_up:
        return
    search.winding_up = True
    search.asked = _NOT_DUE
    best = search.best
    target = (best - 1) // PHASES
    if not (best and search.prices.reversal[target]):
        return
    if search.returned[best] >= search.constants.least_return:
        last = (target + 1) * PHASES
        _inherit(search, last, best, search.entered[best])
        _keep_only(search, last)
    else:
        _carry_history(search.history, search.tick - 1, search.starts[best])
        _keep_only(search, 0)


@kernel
def under_way(search: PhaseViterbi) -> _Candidate:
    """The class (or -1), start and end of the best path's present action, or else of one that is not yet due."""
    if search.best:
        return (search.best - 1) // PHASES, search.starts[search.best], search.tick
    target, start, end = search.history[(search.tick - 1) % len(search.history)]
    return (target if end > search.done else -1), start, end


@kernel
def _keep_only(search: PhaseViterbi, state: int) -> None:
    search.scores.fill(_NEVER)
    search.scores[state] = 0
    search.best = state


@kernel
def _inherit(search: PhaseViterbi, state: int, before: int, entered: int) -> None:
    """Make the path to `state` the one that went to `before`."""
    search.starts[state] = search.starts[before]
    search.entered[state] = entered
    search.expected[state] = search.expected[before]
    search.returned[state] = search.returned[before]


@kernel
def _carry_history(history: Ints, tick: int, earlier: int) -> None:
    for field in range(3):
        history[tick % len(history), field] = history[earlier % len(history), field]


@kernel
def _leave_actions(search: PhaseViterbi) -> float:
    """The best score for being between actions: to have been so already, or to leave an action's last phase."""
    prices = search.prices
    constants = search.constants
    scores = search.scores
    tick = search.tick
    _carry_history(search.history, tick, tick - 1)
    record = search.history[tick % len(search.history)]
    free = scores[0]
    for target in range(len(prices.entry)):
        last = (target + 1) * PHASES
        if scores[last] > free:
            start = search.starts[last]
            unusual = (np.log(tick - start) - prices.durations[target, 0]) / prices.durations[target, 1]
            price = prices.leaving[target] + min(constants.unusual * unusual * unusual, constants.most_unusual)
            price += prices.haste[target] * _haste(tick - search.entered[last], search.expected[last])
            # Or else a pause at the turning point could pass for the way back, and the next start.
            lacking = max(0.0, constants.least_return - search.returned[last])
            price += constants.shortfall * prices.reversal[target] * lacking
            if scores[last] - price > free:
                free = scores[last] - price
                record[0], record[1], record[2] = target, start, tick
    return float(free)


@kernel
def _extend_paths(search: PhaseViterbi, row: Floats, step: float, free: float) -> int:
    """Let each state stay or be entered, whichever is better, and emit this tick. Gives the best state."""
    prices = search.prices
    floor = search.constants.floor
    scores = search.scores
    returned = search.returned
    tick = search.tick
    last_target, last_start, last_end = search.history[tick % len(search.history)]
    scores[0] = free + np.log(row[0] + floor) + (max(prices.gains[0], 0.0) if search.winding_up else prices.gains[0])
    search.starts[0] = tick
    best = 0
    for target in range(len(prices.entry)):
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
                _enter_next_phase(search, state, prices.haste[target])
            elif free - prices.entry[target] > scores[state]:
                scores[state] = free - prices.entry[target]
                search.starts[state] = search.entered[state] = tick
                search.expected[state] = usual
                returned[state] = 0.0
            # The likeliest phase gets its class's whole probability, or phases that look alike would split it.
            share = 1.0 if opening == last else row[state] / likeliest
            scores[state] += np.log(whole * share + floor) + prices.gains[state]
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
def _enter_next_phase(search: PhaseViterbi, state: int, haste: float) -> None:
    """Let the path of the phase before take over `state`, if it is the better one even after paying for its haste."""
    scores = search.scores
    before = state - 1
    if scores[before] <= scores[state]:  # the usual case, which needs no logarithm
        return
    offer = scores[before] - haste * _haste(search.tick - search.entered[before], search.expected[before])
    if offer > scores[state]:
        scores[state] = offer
        _inherit(search, state, before, search.tick)


@kernel
def _oldest_not_offered(history: Ints, start: int, done: int, tick: int) -> _Candidate:
    """Go back along the path whose present action began at `start`. Gives a class (or -1), its start and its end."""
    target = end = -1
    while tick - start < len(history) and history[start % len(history), 2] > done:
        target, start, end = history[start % len(history)]
    return target, start, end


@kernel
def _haste(ticks: int, usual: float) -> float:
    """The squared log of how much too brief a phase of `ticks` is, for an action whose log length is `usual`."""
    return float(max(0.0, usual - np.log(max(ticks, 1) * PHASES)) ** 2)
