"""Training recordings as postures, cut into segments: each one gesture, or a piece of a state or of background."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import Corpus
from kinelex.models.detector.constants import (
    AMPLE,
    BACKGROUND,
    FEWEST_STATE_TICKS,
    FEWEST_TICKS,
    LONGEST_ABSENCE,
    LONGEST_PIECE,
    MARGIN,
    PATIENT_ABSENCE,
    RIGID,
    SHORTEST_POSE,
    SWINGING,
)
from kinelex.models.detector.kinds import KindChoices, Kinds
from kinelex.preprocess.layout import ABSENCE, Layout
from kinelex.preprocess.postures import Normalisation, OnlineNormalizer, Postures
from kinelex.preprocess.resampling import labelled_tracklets

_Segment = tuple[list[float], int]  # its row of `bounds`, and its target


@dataclass(frozen=True, eq=False)
class Segments:
    layout: Layout
    kinds: Kinds
    rate: float  # ticks a second
    normalisation: Normalisation
    postures: Postures  # of all the recordings, end to end
    bounds: Floats  # (segments, 4): the first tick, the action's start and end, and the stop
    targets: Ints  # the class, or BACKGROUND
    tracklets: Ints  # the segments of one tracklet follow on from each other

    @classmethod
    def of(cls, corpus: Corpus, labels: Labels, layout: Layout, choices: KindChoices = "auto") -> Self:
        normalisation = Normalisation.learn(corpus.recordings, layout)
        kinds = Kinds.learn(corpus, labels, layout, normalisation, choices)
        rate = _tick_rate(corpus, labels, kinds.states)
        patient = kinds.exhaustive or (layout.skeleton.bodies > 1 and bool(kinds.states.any()))
        layout = replace(layout, absence=_absence(corpus, labels[kinds.states].tolist(), patient))
        parts = []
        rows = []
        offset = 0
        for number, (_, tracklet, spans, targets) in enumerate(labelled_tracklets(corpus, labels, layout, rate)):
            ticks = len(tracklet.frames)
            for bounds, target in _cut(spans.clip(0, ticks), targets, ticks, rate):
                lasting = target == BACKGROUND or kinds.states[target]
                pieces = _pieces(bounds, rate) if lasting else [bounds]
                rows += [(np.add(offset, piece), target, number) for piece in pieces]
            postures = OnlineNormalizer(layout, normalisation, rate)(tracklet.frames, tracklet.seen)
            parts += [postures, postures.take([-1])]  # so that a segment's stop can be read too
            offset += ticks + 1
        return cls(layout, kinds, rate, normalisation, Postures.joined(parts), *map(np.array, zip(*rows, strict=True)))

    def with_untaught(self, movements: list[Postures]) -> Self:
        """With these made-up movements as more background."""
        parts = [part for each in movements for part in (each, each.take([-1]))]
        lengths = np.array([len(each.joints) for each in movements], np.int64)
        stops = len(self.postures.joints) + np.cumsum(lengths + 1) - 1
        firsts = stops - lengths
        return replace(
            self,
            postures=Postures.joined([self.postures, *parts]),
            bounds=np.vstack([self.bounds, np.column_stack([firsts, firsts, stops, stops])]),
            targets=np.r_[self.targets, np.full(len(movements), BACKGROUND)],
            tracklets=np.r_[self.tracklets, -1 - np.arange(len(movements))],
        )

    @property
    def made_up(self) -> Bools:
        """Which segments were never recorded."""
        return self.tracklets < 0

    @property
    def scarcity(self) -> float:
        """From 1 without any recorded background, to 0 with plenty or with no need of it."""
        seconds = self.lengths[(self.targets == BACKGROUND) & ~self.made_up].sum() / self.rate
        return 0.0 if self.kinds.exhaustive else float(max(0, 1 - seconds / AMPLE))

    @property
    def classes(self) -> int:
        return len(self.kinds.states)

    @cached_property
    def swinging(self) -> Bools:
        """Which classes go out and come back the same way, as a squat does and a circle does not."""
        swinging = np.zeros(self.classes, bool)
        # Exhaustive labels part a movement wherever another begins, which need not be where it turns round.
        for target in np.flatnonzero(~self.kinds.states & (not self.kinds.exhaustive)):
            own = np.flatnonzero(self.targets == target)
            shares = [self._swing_share(segment) for segment in own[:: 1 + len(own) // 50]]
            swinging[target] = len(own) and np.median(shares) > SWINGING
        return swinging

    @property
    def lasting(self) -> Bools:
        """Which segments are of a state."""
        return np.append(self.kinds.states, False)[self.targets]

    @property
    def poses(self) -> Bools:
        """Which are of a state that is one pose throughout."""
        return np.append(self.kinds.held, False)[self.targets]

    @property
    def lengths(self) -> Floats:
        """The ticks of each segment's action. A pose can be held, however brief its example."""
        least = np.where(self.poses, SHORTEST_POSE * self.rate, 1)
        return np.asarray(np.maximum(self.bounds[:, 2] - self.bounds[:, 1], least))

    def log_durations(self) -> Floats:
        """(classes, 2): the mean of each action's log length in ticks, and the spread to expect of new people."""
        logs = np.log(self.lengths)
        counts = np.bincount(self.targets + 1, minlength=self.classes + 1).clip(1)
        mean, square = (np.bincount(self.targets + 1, each, len(counts)) / counts for each in (logs, logs**2))
        return np.column_stack([mean, np.sqrt(square - mean**2 + 0.1)])[1:]

    def _swing_share(self, segment: int) -> float:
        """The share of an action's path that leads out in its first half and back in its second, in one direction."""
        start, end = self.bounds[segment, 1:3]
        postures = self.postures.take(slice(int(start), int(np.ceil(end)) + 1))
        poses = np.nan_to_num(postures.joints)
        poses = gaussian_filter1d(poses.reshape(len(poses), -1), max(1, len(poses) / 16), axis=0, mode="nearest")
        if np.ptp(poses, axis=0).max() < RIGID * np.ptp(postures.travel(), axis=0).max():
            return 0.0
        # In the plane of its two main directions, since the jitter in all the others would lengthen the path.
        left, sizes, _ = np.linalg.svd(poses - poses.mean(axis=0), full_matrices=False)
        path = left[:, :2] * sizes[:2]
        progress = np.linspace(0, 1, len(path))
        outwards = -np.cos(2 * np.pi * progress) @ path
        steps = np.diff(path, axis=0)
        along = steps @ outwards * np.sign(1 - progress[1:] - progress[:-1])
        return float(along.sum() / (np.linalg.norm(outwards) * np.linalg.norm(steps, axis=1).sum() + 1e-12))


def _tick_rate(corpus: Corpus, labels: Labels, states: Bools) -> float:
    """Ten ticks a second, or up to thirty if the briefest action needs them."""
    durations = defaultdict(list)
    for event in (event for events in corpus.events for event in events):
        durations[event.label].append(event.duration)
    usual = np.array([np.median(durations[label]) for label in labels.tolist()])
    needed = np.where(states, FEWEST_STATE_TICKS, FEWEST_TICKS)
    return next((rate for rate in (10.0, 15.0) if (usual * rate >= needed).all()), 30.0)


def _absence(corpus: Corpus, states: list[Any], patient: bool) -> float:
    """The seconds without anybody that end a tracklet: twice the most for which a labelled state went on unseen."""
    longest = 0.0
    for recording, events in zip(corpus.recordings, corpus.events, strict=True):
        for bout in (recording.between(event.start, event.end) for event in events if event.label in states):
            longest = np.diff(bout.seconds[bout.seen.any(axis=1)]).max(initial=longest)
    return float(np.clip(2 * longest, PATIENT_ABSENCE if patient else ABSENCE, LONGEST_ABSENCE))


def _cut(spans: Floats, targets: Ints, ticks: int, rate: float) -> Iterator[_Segment]:
    midway = np.r_[0, (spans[:-1, 1] + spans[1:, 0]) / 2, ticks]
    done = 0.0
    for (start, end), target, before, after in zip(spans, targets, midway, midway[1:], strict=False):
        # Neighbours that overlap a little are parted midway; an action inside another keeps at least its middle.
        first = min(max(before, start - MARGIN * rate), 0.75 * start + 0.25 * end)
        stop = max(min(after, end + MARGIN * rate), 0.25 * start + 0.75 * end)
        yield from _background(done, first)
        yield [first, max(start, first), min(end, stop), stop], target
        done = max(done, stop, end)
    yield from _background(done, ticks)


def _background(first: float, stop: float) -> list[_Segment]:
    return [([first, first, stop, stop], BACKGROUND)] if first < stop else []


def _pieces(bounds: list[float], rate: float) -> list[list[float]]:
    """What lasts any time, in pieces of a few seconds. The margins stay with the outermost."""
    first, start, end, stop = bounds
    count = max(1, int(np.ceil((end - start) / (LONGEST_PIECE * rate))))
    pieces = [[since, since, until, until] for since, until in pairwise(np.linspace(start, end, count + 1))]
    pieces[0][0] = first
    pieces[-1][-1] = stop
    return pieces
