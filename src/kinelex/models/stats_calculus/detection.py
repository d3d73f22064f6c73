"""The trained detector and its running state: from ticks to symbols, and from symbols to detections."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np

from kinelex._util.settings import Between
from kinelex.core.arrays import Bools, Floats
from kinelex.hmm.model import HMM
from kinelex.hmm.network import in_parallel
from kinelex.hmm.online import OnlineViterbi, Passage, SlidingWindow
from kinelex.models.decoding import DecodingModel, Detection
from kinelex.models.stats_calculus.model import Codebook
from kinelex.models.stats_calculus.ranges import Ranges

Lag = Annotated[float, Between(0, 600)]
Penalty = Annotated[float, Between(0, 1000)]
Width = Annotated[int | None, Between(1, 1000)]

_shared_network = lru_cache(maxsize=4)(in_parallel)  # all of a model's streams use one


@dataclass(frozen=True, eq=False, repr=False)
class StatsCalculusStreamModel(DecodingModel):
    """One HMM for each action and one for the background, connected in parallel."""

    codebook: Codebook
    hmms: tuple[HMM, ...]
    background: HMM
    ranges: Ranges
    lag: Lag
    penalty: Penalty
    window: Width
    memory: float = 2.0  # seconds over which the body's centroid, size and facing are averaged, there being no clip
    glitch: float = 10.0  # the factor by which a size must be off, for those means to start afresh
    blank_cost: float = 1.0  # the log-likelihood that an action pays for a frame that tells against all of them
    patience: int = 64  # frames beyond the lag within which a change of the best path can bring an action to light
    longest_checked: int = 450  # frames; the signals of a longer action are not kept, so it is taken on trust

    tunable = ("lag", "penalty", "window")

    def new_decoder(self) -> "SymbolDecoder":
        return SymbolDecoder(self)


class SymbolDecoder:
    """Turns ticks into symbols, which come the descriptor's margin late, and has a search read those.

    A tick in which nobody is seen, or whose pose is outside the range of every action, gets the network's blank.
    """

    def __init__(self, model: StatsCalculusStreamModel) -> None:
        self.model = model
        network = _shared_network(model.hmms, model.background, model.penalty, model.penalty / 3, model.blank_cost)
        viterbi = (round(model.lag * model.rate), model.patience)
        self.search = SlidingWindow(network, model.window) if model.window else OnlineViterbi(network, *viterbi)
        self.margin = model.codebook.descriptor.margin
        self.means = model.codebook.descriptor.start()
        self.latest = self.blank = len(model.codebook.centres)
        self.present = np.empty(0, np.bool_)  # for the ticks that have no symbol yet
        self.tail: Floats | None = None  # the signals that coming symbols still depend on
        self.history: list[Floats] = []  # the signals of the latest ticks
        self.forgotten = 0  # how many ticks came before those

    def advance(self, frames: Floats, seen: Bools) -> list[Detection]:
        memory = self.model.memory * self.model.rate
        self.present = np.concatenate([self.present, seen.any(axis=1)])
        return self._take(self.model.codebook.descriptor.signals(frames, self.means, memory, self.model.glitch))

    def finish(self) -> list[Detection]:
        assert self.tail is not None
        return self._take(self.tail[-1:].repeat(self.margin, axis=0)) + self._familiar(self.search.finish())

    def current(self) -> Detection | None:
        passage = self.search.current()
        return None if passage is None else self._detection(passage)

    def scores(self) -> Floats:
        network = self.search.network
        firsts = np.flatnonzero(np.diff(network.trellis.owners, prepend=-1))
        return np.array([_score(gain) for gain in np.maximum.reduceat(network.gains[self.latest], firsts)[:-1]])

    def _take(self, signals: Floats) -> list[Detection]:
        self.history.extend(signals)
        signals = np.concatenate([signals[:1].repeat(self.margin, axis=0) if self.tail is None else self.tail, signals])
        self.tail = signals[-2 * self.margin :]
        if not len(symbols := self.model.codebook.symbols(signals)):
            return []
        usable = self.present[: len(symbols)] & self.model.ranges.admit_frames(signals, self.margin)
        symbols = np.where(usable, symbols, self.blank)
        self.present = self.present[len(symbols) :]
        self.latest = symbols[-1]
        detections = self._familiar(self.search.advance(symbols))
        surplus = max(len(self.history) - self.model.longest_checked - 2 * self.margin, 0)
        del self.history[:surplus]
        self.forgotten += surplus
        return detections

    def _familiar(self, passages: list[Passage]) -> list[Detection]:
        """Without the movement that is outside its action's ranges. The paper's sliding window drops none."""
        return [self._detection(each) for each in passages if self.model.window or self._admitted(each)]

    def _admitted(self, passage: Passage) -> bool:
        if passage.decided - passage.first >= self.model.longest_checked:
            return True
        first = max(passage.first - self.margin - self.forgotten, 0)
        signals = self.history[first : passage.stop + self.margin - self.forgotten]
        return self.model.ranges.admit(np.array(signals), passage.model)

    def _detection(self, passage: Passage) -> Detection:
        target, first, stop, gain, decided = passage
        return Detection(target, first, stop, _score(gain), decided + self.margin)


def _score(gain: float) -> float:
    """The chance that a frame with this gain is of the action rather than the background, at even odds before."""
    return 1 / (1 + math.exp(-gain))
