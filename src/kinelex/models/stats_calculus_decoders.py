"""The running state of a StatsCalculusDetector: from ticks to symbols, and from symbols to findings."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.descriptors.signals import no_bearings
from kinelex.hmm.network import Network, window_states
from kinelex.hmm.online import OnlineViterbi, Passage
from kinelex.models.stream import Finding

if TYPE_CHECKING:
    from kinelex.models.stats_calculus_detector import StatsCalculusDetector

# Seconds over which a stream averages the body's centroid, size and facing, having no clip to average over.
MEMORY = 2.0

_LONGEST_CHECKED = 450  # ticks; the signals of a longer action are not kept, so it is taken on trust


class SymbolDecoder(ABC):
    """Turns ticks into symbols, which come the descriptor's margin late. A subclass reads the symbols.

    A tick in which nobody is seen, or whose pose is outside the range of every action, gets the network's blank.
    """

    def __init__(self, detector: "StatsCalculusDetector", network: Network) -> None:
        self.detector, self.network = detector, network
        self.margin, self.memory = detector.descriptor_.margin, MEMORY * detector.rate_
        self.bearings = no_bearings()
        self.tail: Floats | None = None  # the signals that coming symbols still depend on
        self.present = np.empty(0, np.bool_)  # for the ticks that have no symbol yet
        self.latest = len(detector.centres_)

    def advance(self, frames: Floats, seen: Bools) -> list[Finding]:
        signals = self.detector.descriptor_.signals(frames, self.bearings, self.memory)
        self.present = np.concatenate([self.present, seen.any(axis=1)])
        return self._take(signals)

    def finish(self) -> list[Finding]:
        return [] if self.tail is None else self._take(self.tail[-1:].repeat(self.margin, axis=0)) + self._finish()

    def scores(self) -> Floats:
        firsts = np.flatnonzero(np.diff(self.network.trellis.owners, prepend=-1))
        return np.array([_score(gain) for gain in np.maximum.reduceat(self.network.gains[self.latest], firsts)[:-1]])

    def _take(self, signals: Floats) -> list[Finding]:
        signals = np.concatenate([signals[:1].repeat(self.margin, axis=0) if self.tail is None else self.tail, signals])
        self.tail = signals[-2 * self.margin :]
        symbols = self.detector._symbols(signals)
        if not len(symbols):
            return []
        usable = self.present[: len(symbols)] & self.detector.ranges_.admit_frames(signals, self.margin)
        symbols = np.where(usable, symbols, len(self.detector.centres_))
        self.present, self.latest = self.present[len(symbols) :], symbols[-1]
        return self._read(symbols)

    def _finding(self, passage: Passage) -> Finding:
        return Finding(passage.model, passage.first, passage.stop, _score(passage.gain), passage.decided + self.margin)

    @abstractmethod
    def _read(self, symbols: Ints) -> list[Finding]: ...

    @abstractmethod
    def _finish(self) -> list[Finding]: ...

    @abstractmethod
    def current(self) -> Finding | None: ...


class LaggedDecoder(SymbolDecoder):
    """Viterbi over the whole stream, with decisions a bounded time late. Unfamiliar movement is not reported."""

    def __init__(self, detector: "StatsCalculusDetector", network: Network) -> None:
        super().__init__(detector, network)
        self.viterbi = OnlineViterbi(network, round(detector.lag * detector.rate_))
        self.history: list[Floats] = []  # the signals of the latest ticks
        self.forgotten = 0  # how many ticks came before those

    def _take(self, signals: Floats) -> list[Finding]:
        self.history.extend(signals)
        findings = super()._take(signals)
        if (surplus := len(self.history) - _LONGEST_CHECKED - 2 * self.margin) > 0:
            del self.history[:surplus]
            self.forgotten += surplus
        return findings

    def current(self) -> Finding | None:
        passage = self.viterbi.current()
        return None if passage is None else self._finding(passage)

    def _read(self, symbols: Ints) -> list[Finding]:
        return [self._finding(passage) for passage in self.viterbi.advance(symbols) if self._familiar(passage)]

    def _finish(self) -> list[Finding]:
        return [self._finding(passage) for passage in self.viterbi.finish() if self._familiar(passage)]

    def _familiar(self, passage: Passage) -> bool:
        if passage.decided - passage.first >= _LONGEST_CHECKED:
            return True
        first, stop = max(passage.first - self.margin - self.forgotten, 0), passage.stop + self.margin - self.forgotten
        return self.detector.ranges_.admit(np.array(self.history[first:stop]), passage.model)


class WindowDecoder(SymbolDecoder):
    """The paper's sliding window labels each frame, and a run of one label is an event."""

    def __init__(self, detector: "StatsCalculusDetector", network: Network) -> None:
        super().__init__(detector, network)
        self.width = int(detector.window or 1)
        self.waiting: Ints | None = None  # the symbols that coming windows still hold
        self.background = self.model = len(detector.classes_)
        self.first, self.stop, self.gain = 0, 0, 0.0  # of the run under way

    def current(self) -> Finding | None:
        if self.model == self.background:
            return None
        gain, decided = self.gain / (self.stop - self.first), self.stop + (self.width - 1) // 2
        return self._finding(Passage(self.model, self.first, self.stop, gain, decided))

    def _read(self, symbols: Ints) -> list[Finding]:
        before = symbols[:1].repeat(self.width // 2) if self.waiting is None else self.waiting
        symbols, findings = np.concatenate([before, symbols]), []
        states = window_states(self.network, symbols, self.width)
        self.waiting = symbols[len(states) :]
        gains = self.network.gains[symbols[self.width // 2 :][: len(states)], states]
        for model, gain in zip(self.network.trellis.owners[states].tolist(), gains.tolist(), strict=True):
            if model != self.model:
                findings.append(self.current())
                self.model, self.first, self.gain = model, self.stop, 0.0
            self.stop, self.gain = self.stop + 1, self.gain + gain
        return [finding for finding in findings if finding]

    def _finish(self) -> list[Finding]:
        findings = [*self._read(np.full((self.width - 1) // 2, self.latest)), self.current()]
        return [finding for finding in findings if finding]


def _score(gain: float) -> float:
    """The chance that a frame with this gain is of the action rather than the background, at even odds before."""
    return 1 / (1 + math.exp(-gain))
