"""Viterbi decoding of an endless stream in constant memory, by token passing (Young, Russell and Thornton, 1989)."""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.hmm.network import Network, step

# The best path to each state carries a token: when it entered its present model, the log-likelihood that it has
# gained there over the background, and when its last finished action stopped. A finished action is such a token and
# its model, filed under the frame at which it stopped. Frame numbers are exact in float64.
_FIRST, _GAIN, _LINK, _MODEL = range(4)
_FRAME, _SETTLED, _BEST = range(3)  # places in the clock: the next frame, the end of the last report, the best state

_PATIENCE = 64  # frames beyond the lag within which a change of the best path can still bring an action to light


class Passage(NamedTuple):
    """A stay in one action's model, from frame `first` up to `stop`."""

    model: int
    first: int
    stop: int
    gain: float  # the mean log-likelihood a frame, over the background's
    decided: int  # the frame that settled it


class OnlineViterbi:
    """Reports an action once the best path has been out of it for `lag` frames. A report is never taken back."""

    def __init__(self, network: Network, lag: int) -> None:
        self.network, self.lag = network, lag
        self.ahead = network.trellis.start.copy()
        self.tokens = np.zeros((len(self.ahead), 3))
        self.finished = np.zeros((lag + _PATIENCE, 4))
        self.clock = np.array([0, 0, len(self.ahead) - 1])

    def advance(self, symbols: Ints) -> list[Passage]:
        found = _decode(self.network, symbols, self.lag, self.ahead, self.tokens, self.finished, self.clock)
        return [_passage(row) for row in found] if len(found) else []

    def finish(self) -> list[Passage]:
        """What is left on the best path that ends in the background or at the end of an action."""
        found, now = np.empty((len(self.finished), 5)), int(self.clock[_FRAME])
        # The junction at the end of the input is the background's way in, and the background needs no more frames.
        background = np.flatnonzero(self.network.trellis.owners == self.network.trellis.owners[-1])
        link, count = self.tokens[background[self.ahead[background].argmax()], _LINK], 0
        while _settle(self.finished, self.clock, int(link), now, found[count]):
            count += 1
        return [_passage(row) for row in found[:count]]

    def current(self) -> Passage | None:
        """The action that the best path is in, or else the one that it has left and that awaits the lag."""
        now, settled, state = self.clock.tolist()
        owners, (first, gain, link) = self.network.trellis.owners, self.tokens[state].tolist()
        if owners[state] < owners[-1] and max(first, settled) < now and _is_new(first, now, settled):
            return Passage(int(owners[state]), int(max(first, settled)), now, gain / (now - first), now)
        row = np.empty(5)
        return _passage(row) if _settle(self.finished, self.clock.copy(), int(link), now, row) else None


def _passage(row: Floats) -> Passage:
    model, first, stop, gain, decided = row.tolist()
    return Passage(int(model), int(first), int(stop), gain, int(decided))


@kernel
def _decode(
    network: Network,
    symbols: Ints,
    lag: int,
    ahead: Floats,
    tokens: Floats,
    finished: Floats,
    clock: Ints,
) -> Floats:
    owners, states = network.trellis.owners, len(ahead)
    scores, sources, before = np.empty(states), np.empty(states, np.int64), np.empty((states, 3))
    found, count = np.empty((len(symbols), 5)), 0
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
                tokens[state, _FIRST], tokens[state, _GAIN], tokens[state, _LINK] = now, 0.0, link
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
        row[0], row[1], row[2] = record[_MODEL], max(record[_FIRST], clock[_SETTLED]), stop
        row[3], row[4] = record[_GAIN] / (stop - record[_FIRST]), clock[_FRAME] - 1
        clock[_SETTLED] = stop
    return stop > 0


@kernel
def _is_new(first: float, stop: int, settled: int) -> bool:
    """An action that reaches well back into the last one reported is a second opinion of it, not another."""
    return settled - first <= min((stop - first) / 4, 3)
