"""Endless training streams: the pieces in random order, each performed a little differently.

Shuffling leaves nothing to learn from the order of actions, and makes streams even of trimmed clips.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.skeleton import Skeleton
from kinelex.models.detector_manners import draw_manners, perform
from kinelex.models.detector_pieces import BACKGROUND, Pieces

PHASES = 4  # equal parts of an action

_TEMPO, _UNEVEN = 0.3, 0.15  # standard deviations of the log speed: of a piece, and of its parts
_PAUSES = 0.15  # the share of pieces that stop for a while in the middle
_RESTS = 0.5  # of trimmed clips that get a rest before, and after
_IDLERS, _IDLERS_AMONG_POSES = 0.05, 0.4  # of pieces that are replaced by somebody standing still
_VANISHINGS = 0.2  # of standstills in which the tracker sees nobody
_FOLLOW, _CHAIN = 0.85, 0.3  # how often a piece is followed as recorded: by or from background, and between actions

# The stages of a piece. It stands still at rest, in the pause, and when it settles.
_REST, _LEAD, _RISE, _PAUSE, _FALL, _TAIL, _SETTLE = range(7)


class Take(NamedTuple):
    """A made-up stream."""

    postures: Floats
    states: Ints  # for each tick, 0 for background or 1 + target * PHASES + phase
    spans: Ints  # (actions, 2): first tick and stop
    pieces: Ints  # which piece each action came from

    def compare(self, stretches: Ints) -> tuple[Ints, Floats]:
        """For each (first, stop): the nearest action, and their intersection over union."""
        nearest = np.searchsorted((self.spans[:-1, 1] + self.spans[1:, 0]) / 2, stretches.mean(axis=1))
        spans = self.spans[nearest]
        shared = (np.minimum(stretches[:, 1], spans[:, 1]) - np.maximum(stretches[:, 0], spans[:, 0])).clip(0)
        return nearest, shared / (np.ptp(stretches, axis=1) + np.ptp(spans, axis=1) - shared)


class Rehearsal:
    """Makes up streams from `pieces`. `mirrored` says which classes may be performed on the other side."""

    def __init__(self, pieces: Pieces, mirrored: Bools, skeleton: Skeleton, random: np.random.Generator) -> None:
        self.pieces, self.skeleton, self.rate, self.random = pieces, skeleton, pieces.rate, random
        self.mirrored = np.r_[mirrored, mirrored.all()][pieces.targets]
        self.held = np.r_[pieces.held, False][pieces.targets]
        self.lottery = _chances(pieces).cumsum()[:-1]
        actions, (first, start, end, stop) = pieces.targets != BACKGROUND, pieces.bounds.T
        continued = pieces.visits[:-1] == pieces.visits[1:]
        # A clip that starts or ends with its action shows no resting, so its edges stand in for that.
        self.bare_start = np.r_[True, ~continued] & (start - first < 1) & actions & ~self.held
        self.bare_end = np.r_[~continued, True] & (stop - end < 1) & actions & ~self.held
        self.following = np.r_[continued * np.where(actions[:-1] & actions[1:], _CHAIN, _FOLLOW), 0]

    def take(self, ticks: int) -> Take:
        """A new stream of this length."""
        order, runs, sources, durations, idle = self._script(ticks)
        starts = np.cumsum(durations).reshape(durations.shape) - durations
        clock = np.arange(ticks)
        stage = np.searchsorted(starts.ravel(), clock, "right") - 1
        slot, part = np.divmod(stage, durations.shape[1])
        pace = (np.diff(sources, axis=1) / durations).ravel()[stage]
        at = sources[slot, part] + pace * (clock - starts.ravel()[stage])

        targets = np.where(idle, BACKGROUND, self.pieces.targets[order])
        start, end = sources[slot, _RISE], sources[slot, _TAIL]
        phase = ((at - start) / np.maximum(end - start, 1e-9) * PHASES).clip(0, PHASES - 1).astype(np.int64)
        acting = (targets[slot] != BACKGROUND) & (part >= _RISE) & (part <= _FALL)
        spans = np.ceil(starts[:, [_RISE, _TAIL]]).astype(np.int64)
        whole = (targets != BACKGROUND) & (spans[:, 1] <= ticks) & (spans[:, 1] > spans[:, 0])

        random, recorded = self.random, self.pieces.postures
        vanished = (pace == 0) & (random.random(durations.size) < _VANISHINGS)[stage]
        flipped = (np.bincount(runs, ~self.mirrored[order]) == 0) & (random.random(runs[-1] + 1) < 0.5)
        # An idler must not stand in a taught pose, and may stand in any other.
        contorted = np.bincount(runs, idle & (self.held[order] | (random.random(len(order)) < 0.5))) > 0
        manners = draw_manners(self.skeleton, recorded.shape[2], self.rate, flipped, contorted, random)
        postures = perform(recorded, at, pace, runs[slot], vanished, *manners)
        return Take(postures, acting * (1 + targets[slot] * PHASES + phase), spans[whole], order[whole])

    def _slots(self, ticks: int) -> Iterator[tuple[int, bool, bool]]:
        """For somewhat more than `ticks`: a piece, whether it follows the last as recorded, and whether it idles."""
        random, lengths = self.random, np.ptp(self.pieces.bounds, axis=1).clip(1)
        left, piece, idle = 1.3 * ticks + 100, 0, True
        while left > 0:
            follows = not idle and random.random() < self.following[piece]
            piece = piece + 1 if follows else int(self.lottery.searchsorted(random.random()))
            idle = not follows and random.random() < (_IDLERS_AMONG_POSES if self.held[piece] else _IDLERS)
            left -= lengths[piece]
            yield piece, follows, idle

    def _script(self, ticks: int) -> tuple[Ints, Ints, Floats, Floats, Bools]:
        """For each slot: its piece, its run of slots in one manner, its stages' sources and ticks, and if it idles."""
        order, follows, idle = map(np.array, zip(*self._slots(ticks), strict=True))
        random, count, (first, start, end, stop) = self.random, len(order), self.pieces.bounds[order].T
        middle = start + (end - start) * random.uniform(0.2, 0.8, count)
        sources = np.column_stack([first, first, start, middle, middle, end, stop, stop])
        sources[idle] = first[idle, None]
        tempo = random.normal(0, _TEMPO, (count, 1)) + random.normal(0, _UNEVEN, (count, _SETTLE + 1))
        durations = np.diff(sources, axis=1) * np.exp(tempo) + 1e-6
        waits = random.lognormal(np.log(0.8 * self.rate), 0.7, (3, count))
        durations[:, _REST] += waits[0] * self.bare_start[order] * (random.random(count) < _RESTS)
        durations[:, _PAUSE] += waits[1] * (self.held[order] | (random.random(count) < _PAUSES))
        durations[:, _SETTLE] += waits[2] * (self.bare_end[order] * (random.random(count) < _RESTS) + 4 * idle)
        durations[-1, _SETTLE] += ticks  # in case the script fell short
        return order, np.cumsum(~follows) - 1, sources, durations, idle


def _chances(pieces: Pieces) -> Floats:
    """How often to draw each piece: each class by the root of its count, and background no more than all actions."""
    counts = np.bincount(pieces.targets + 1)
    shares = np.sqrt(counts)
    shares[0] = min(shares[0], shares[1:].sum())
    return np.asarray((shares / shares.sum())[pieces.targets + 1] / counts[pieces.targets + 1])
