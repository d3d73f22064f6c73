"""Training recordings as postures, cut into pieces that each hold one action or none."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import Corpus
from kinelex.descriptors.posture import Follower, learn_proportions
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.ticks import visits

BACKGROUND = -1
_FEWEST_TICKS = 10  # in an action, for its phases to be told apart
_MARGIN = 1.5  # seconds on each side of an action that stay with it
_LONGEST_BACKGROUND = 4.0  # seconds in one piece


class _Piece(NamedTuple):
    first: float
    start: float
    end: float
    stop: float
    target: int


@dataclass(frozen=True, eq=False)
class Pieces:
    classes: int
    rate: float  # ticks a second
    proportions: Floats  # of the bones
    postures: Floats  # of all the recordings, end to end
    bounds: Floats  # (pieces, 4): the first tick, the action's start and end, and the stop
    targets: Ints  # the class, or BACKGROUND
    visits: Ints  # pieces of one visit follow on from each other

    @classmethod
    def of(cls, corpus: Corpus, classes: Labels, layout: Layout) -> Self:
        rate, sample = _tick_rate(corpus), corpus.recordings[:: 1 + len(corpus) // 100]
        proportions = learn_proportions([layout.conform(recording) for recording in sample], layout.skeleton)
        numbers = {label: number for number, label in enumerate(classes.tolist())}
        postures: list[Floats] = []
        rows, offset = [], 0
        for recording, events in zip(corpus.recordings, corpus.events, strict=True):
            targets = np.array([numbers[event.label] for event in events], np.int64)
            seconds = np.array([(event.start, event.end) for event in events]).reshape(-1, 2)
            for visit in visits(recording, layout, rate):
                ticks = len(visit.frames)
                spans = ((seconds - visit.origin) * rate).clip(0, ticks)
                inside = np.flatnonzero(spans[:, 1] > spans[:, 0])
                for *bounds, target in _cut(spans[inside], targets[inside], ticks, rate):
                    rows.append((*(offset + bound for bound in bounds), target, len(postures)))
                posture = Follower(layout, proportions, rate)(visit.frames, visit.seen)
                postures.append(np.concatenate([posture, posture[-1:]]))  # so that a piece's stop can be read too
                offset += ticks + 1
        table = np.array(rows)
        return cls(
            len(classes), rate, proportions, np.concatenate(postures), table[:, :4], *table[:, 4:].astype(np.int64).T
        )

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def held(self) -> Bools:
        """Which classes are a pose that is held throughout, so that their first and last frames are no resting pose."""
        actions = np.flatnonzero(self.targets != BACKGROUND)
        edges = np.nan_to_num(self.postures[self.bounds[actions, 0].astype(int), :-2])
        held = np.zeros(self.classes, bool)
        for target in np.unique(self.targets[actions]):
            own = self.targets[actions] == target
            spread = np.median([self._spread(piece) for piece in actions[own][:20]])
            others = edges if own.all() else edges[~own]
            apart = np.linalg.norm(np.median(edges[own], axis=0) - np.median(others, axis=0), axis=1).max()
            held[target] = spread < np.clip(apart / 6, 0.06, 0.25)
        return held

    @property
    def lengths(self) -> Floats:
        """The ticks of each piece's action. A pose counts as held for a second at least."""
        least = np.where(np.r_[self.held, False][self.targets], self.rate, 1)
        return np.asarray(np.maximum(self.bounds[:, 2] - self.bounds[:, 1], least))

    def log_durations(self) -> Floats:
        """(classes, 2): the mean of each action's log length in ticks, and the spread to expect of new people."""
        logs, counts = np.log(self.lengths), np.bincount(self.targets + 1, minlength=self.classes + 1).clip(1)
        mean, square = (np.bincount(self.targets + 1, each, len(counts)) / counts for each in (logs, logs**2))
        return np.column_stack([mean, np.sqrt(square - mean**2 + 0.1)])[1:]

    def _spread(self, piece: int) -> float:
        """The standard deviation of the joint that moves most during an action, travel included."""
        start, end = self.bounds[piece, 1:3].astype(int)
        postures = np.nan_to_num(self.postures[start : end + 1])
        positions = postures[:, :-2] + postures[:, -2:-1].cumsum(axis=0)
        return float(np.sqrt(positions.var(axis=0).sum(axis=1).max()))


def _tick_rate(corpus: Corpus) -> float:
    """Ten ticks a second, or up to thirty if the briefest action needs them."""
    durations: dict[Any, list[float]] = {}
    for event in (event for events in corpus.events for event in events):
        durations.setdefault(event.label, []).append(event.duration)
    briefest = min(np.median(each) for each in durations.values())
    return next((rate for rate in (10.0, 15.0) if briefest * rate >= _FEWEST_TICKS), 30.0)


def _cut(spans: Floats, targets: Ints, ticks: int, rate: float) -> Iterator[_Piece]:
    midway = np.r_[0, (spans[:-1, 1] + spans[1:, 0]) / 2, ticks]
    done = 0.0
    for (start, end), target, before, after in zip(spans, targets, midway, midway[1:], strict=False):
        # Neighbours that overlap a little are parted midway; an action inside another keeps at least its middle.
        first = min(max(before, start - _MARGIN * rate), 0.75 * start + 0.25 * end)
        stop = max(min(after, end + _MARGIN * rate), 0.25 * start + 0.75 * end)
        yield from _background(done, first, rate)
        yield _Piece(first, max(start, first), min(end, stop), stop, target)
        done = max(done, stop, end)
    yield from _background(done, ticks, rate)


def _background(first: float, stop: float, rate: float) -> Iterator[_Piece]:
    count = max(0, int(np.ceil((stop - first) / (_LONGEST_BACKGROUND * rate))))
    for start, end in pairwise(np.linspace(first, stop, count + 1)):
        yield _Piece(start, start, end, end, BACKGROUND)
