"""Decoding an endless stream in constant memory: by token passing (Young et al., 1989), or in windows."""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.hmm.network import ParallelHMM, step, window_states

# The best path to each state carries a token: when it entered its present model, the log-likelihood that it has
# gained there over the background, and when its last finished action stopped. A finished action is such a token and
# its model, filed under the frame at which it stopped. Frame numbers are exact in float64.
_FIRST, _GAIN, _LINK, _MODEL = range(4)
_FRAME, _SETTLED, _BEST = range(3)  # places in the clock: the next frame, the end of the last report, the best state


class Passage(NamedTuple):
    """A stay in one action's model, from frame `first` up to `stop`."""

    model: int
    first: int
    stop: int
    gain: float  # the mean log-likelihood a frame, over the background's
    decided: int  # the frame that settled it


class OnlineViterbi:
    """Reports an action once the best path has been out of it for `lag` frames. A report is never taken back.

    A change of the best path can still bring an action to light for `patience` frames more.
    """

    def __init__(self, network: ParallelHMM, lag: int, patience: int) -> None:
        self.network = network
        self.lag = lag
        self.ahead = network.trellis.start.copy()
        self.tokens = np.zeros((len(self.ahead), 3))
        self.finished = np.zeros((lag + patience, 4))
        self.clock = np.array([0, 0, len(self.ahead) - 1])

    def advance(self, symbols: Ints) -> list[Passage]:
        found = _decode(self.network, symbols, self.lag, self.ahead, self.tokens, self.finished, self.clock)
        return [_passage(row) for row in found] if len(found) else []

    def finish(self) -> list[Passage]:
        """What is left on the best path that ends in the background or at the end of an action."""
        found = np.empty((len(self.finished), 5))
        now = int(self.clock[_FRAME])
        # The junction at the end of the input is the background's way in, and the background needs no more frames.
        background = np.flatnonzero(self.network.trellis.owners == self.network.trellis.owners[-1])
        link = self.tokens[background[self.ahead[background].argmax()], _LINK]
        count = 0
        while _settle(self.finished, self.clock, int(link), now, found[count]):
            count += 1
        return [_passage(row) for row in found[:count]]

    def current(self) -> Passage | None:
        """The action that the best path is in, or else the one that it has left and that awaits the lag."""
        now, settled, state = self.clock.tolist()
        owners = self.network.trellis.owners
        first, gain, link = self.tokens[state].tolist()
        if owners[state] < owners[-1] and max(first, settled) < now and _is_new(first, now, settled):
            return Passage(int(owners[state]), int(max(first, settled)), now, gain / (now - first), now)
        row = np.empty(5)
        return _passage(row) if _settle(self.finished, self.clock.copy(), int(link), now, row) else None


class SlidingWindow:
    """The paper's decoder: each window of `width` symbols labels its centre, and a run of one action is a passage."""

    def __init__(self, network: ParallelHMM, width: int) -> None:
        self.network = network
        self.width = int(width)
        self.waiting: Ints | None = None  # the symbols that coming windows still hold
        self.background = self.model = int(network.trellis.owners[-1])
        self.first = self.stop = 0  # of the run under way
        self.gain = 0.0

    def advance(self, symbols: Ints) -> list[Passage]:
        before = symbols[:1].repeat(self.width // 2) if self.waiting is None else self.waiting
        symbols = np.concatenate([before, symbols])
        states = window_states(self.network, symbols, self.width)
        self.waiting = symbols[len(states) :]
        gains = self.network.gains[symbols[self.width // 2 :][: len(states)], states]
        ended = []
        for model, gain in zip(self.network.trellis.owners[states].tolist(), gains.tolist(), strict=True):
            if model != self.model:
                ended.append(self.current())
                self.model = model
                self.first = self.stop
                self.gain = 0.0
            self.stop += 1
            self.gain += gain
        return list(filter(None, ended))

    def finish(self) -> list[Passage]:
        """The last symbol repeats, to fill the last windows."""
        if self.waiting is None:
            return []
        return list(filter(None, [*self.advance(self.waiting[-1:].repeat((self.width - 1) // 2)), self.current()]))

    def current(self) -> Passage | None:
        if self.model == self.background:
            return None
        decided = self.stop + (self.width - 1) // 2
        return Passage(self.model, self.first, self.stop, self.gain / (self.stop - self.first), decided)


def _passage(row: Floats) -> Passage:
    model, first, stop, gain, decided = row.tolist()
    return Passage(int(model), int(first), int(stop), gain, int(decided))


@kernel
def _decode(
    network: ParallelHMM,
    symbols: Ints,
    lag: int,
    ahead: Floats,
    tokens: Floats,
    finished: Floats,
    clock: Ints,
) -> Floats:
    owners = network.trellis.owners
    states = len(ahead)
    scores = np.empty(states)
    sources = np.empty(states, np.int64)
    before = np.empty((states, 3))
    found = np.empty((len(symbols), 5))
    count = 0
    for symbol in symbols:
        leaver = step(network, symbol, ahead, scores, sources)
        clock[_FRAME] += 1
        now = clock[_FRAME]
        for state in range(states):
            for field in range(3):
                before[state, field] = tokens[state, field] + (network.gains[symbol, state] if field == _GAIN else 0.0)
        record = finished[now % len(finished)]
        for field in range(3):
            record[field] = before[leaver, field]
        record[_MODEL] = owners[leaver]
        link = now if owners[leaver] < owners[-1] else before[leaver, _LINK]
        for state in range(states):
            for field in range(3):
                tokens[state, field] = before[sources[state], field]
            if sources[state] < 0:
                tokens[state, _FIRST] = now
                tokens[state, _GAIN] = 0.0
                tokens[state, _LINK] = link
        clock[_BEST] = ahead.argmax()
        count += _settle(finished, clock, int(tokens[clock[_BEST], _LINK]), now - lag, found[count])
    return found[:count]


@kernel
def _settle(finished: Floats, clock: Ints, link: int, latest: int, row: Floats) -> bool:
    """Follow a path's links back to its earliest unreported action that stopped by frame `latest`, and write it."""
    stop = 0
    while link > max(clock[_SETTLED], clock[_FRAME] - len(finished)):
        if link <= latest and _is_new(finished[link % len(finished), _FIRST], link, clock[_SETTLED]):
            stop = link
        link = int(finished[link % len(finished), _LINK])
    if stop:
        record = finished[stop % len(finished)]
        row[0] = record[_MODEL]
        row[1] = max(record[_FIRST], clock[_SETTLED])
        row[2] = stop
        row[3] = record[_GAIN] / (stop - record[_FIRST])
        row[4] = clock[_FRAME] - 1
        clock[_SETTLED] = stop
    return stop > 0


@kernel
def _is_new(first: float, stop: int, settled: int) -> bool:
    """An action that reaches well back into the last one reported is a second opinion of it, not another."""
    return settled - first <= min((stop - first) / 4, 3)
