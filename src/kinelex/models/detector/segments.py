"""Training recordings as postures, cut into segments that each hold one action or none."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import Corpus
from kinelex.models.detector.constants import BACKGROUND, FEWEST_TICKS, LONGEST_BACKGROUND, MARGIN, SWINGING
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import learn_proportions
from kinelex.preprocess.postures import Normalisation, OnlineNormalizer, Postures
from kinelex.preprocess.resampling import labelled_tracklets

_Segment = tuple[list[float], int]  # its row of `bounds`, and its target


@dataclass(frozen=True, eq=False)
class Segments:
    classes: int
    rate: float  # ticks a second
    normalisation: Normalisation
    postures: Postures  # of all the recordings, end to end
    bounds: Floats  # (segments, 4): the first tick, the action's start and end, and the stop
    targets: Ints  # the class, or BACKGROUND
    tracklets: Ints  # the segments of one tracklet follow on from each other

    @classmethod
    def of(cls, corpus: Corpus, labels: Labels, layout: Layout) -> Self:
        rate = _tick_rate(corpus)
        sample = map(layout.conform, corpus.recordings[:: 1 + len(corpus) // 100])
        normalisation = Normalisation(learn_proportions(sample, layout.skeleton.links))
        parts = []
        rows = []
        offset = 0
        for number, (_, tracklet, spans, targets) in enumerate(labelled_tracklets(corpus, labels, layout, rate)):
            ticks = len(tracklet.frames)
            segments = _cut(spans.clip(0, ticks), targets, ticks, rate)
            rows += [(np.add(offset, bounds), target, number) for bounds, target in segments]
            postures = OnlineNormalizer(layout, normalisation, rate)(tracklet.frames, tracklet.seen)
            parts += [postures, postures.take([-1])]  # so that a segment's stop can be read too
            offset += ticks + 1
        return cls(len(labels), rate, normalisation, Postures.joined(parts), *map(np.array, zip(*rows, strict=True)))

    @cached_property
    def held(self) -> Bools:
        """Which classes are a pose that is held throughout, so that their first and last frames are no resting pose."""
        actions = np.flatnonzero(self.targets != BACKGROUND)
        edges = np.nan_to_num(self.postures.joints[self.bounds[actions, 0].astype(int)])
        held = np.zeros(self.classes, bool)
        for target in np.unique(self.targets[actions]):
            own = self.targets[actions] == target
            spread = np.median([self._spread(segment) for segment in actions[own][:20]])
            others = edges if own.all() else edges[~own]
            apart = np.linalg.norm(np.median(edges[own], axis=0) - np.median(others, axis=0), axis=1).max()
            held[target] = spread < np.clip(apart / 6, 0.06, 0.25)
        return held

    @cached_property
    def swinging(self) -> Bools:
        """Which classes go out and come back the same way, as a squat does and a circle does not."""
        swinging = np.zeros(self.classes, bool)
        for target in np.flatnonzero(~self.held):
            own = np.flatnonzero(self.targets == target)
            shares = [self._swing_share(segment) for segment in own[:: 1 + len(own) // 50]]
            swinging[target] = len(own) and np.median(shares) > SWINGING
        return swinging

    @property
    def poses(self) -> Bools:
        """Which segments are of a class that is `held`."""
        return np.append(self.held, False)[self.targets]

    @property
    def lengths(self) -> Floats:
        """The ticks of each segment's action. A pose counts as held for a second at least."""
        return np.asarray(np.maximum(self.bounds[:, 2] - self.bounds[:, 1], np.where(self.poses, self.rate, 1)))

    def log_durations(self) -> Floats:
        """(classes, 2): the mean of each action's log length in ticks, and the spread to expect of new people."""
        logs = np.log(self.lengths)
        counts = np.bincount(self.targets + 1, minlength=self.classes + 1).clip(1)
        mean, square = (np.bincount(self.targets + 1, each, len(counts)) / counts for each in (logs, logs**2))
        return np.column_stack([mean, np.sqrt(square - mean**2 + 0.1)])[1:]

    def _spread(self, segment: int) -> float:
        """The standard deviation of the joint that moves most during an action, travel included."""
        start, end = self.bounds[segment, 1:3].astype(int)
        postures = self.postures.take(slice(start, end + 1))
        return float(np.sqrt((np.nan_to_num(postures.joints) + postures.travel()).var(axis=0).sum(axis=1).max()))

    def _swing_share(self, segment: int) -> float:
        """The share of an action's path that leads out in its first half and back in its second, in one direction."""
        start, end = self.bounds[segment, 1:3]
        poses = np.nan_to_num(self.postures.joints[int(start) : int(np.ceil(end)) + 1])
        poses = gaussian_filter1d(poses.reshape(len(poses), -1), max(1, len(poses) / 16), axis=0, mode="nearest")
        # In the plane of its two main directions, since the jitter in all the others would lengthen the path.
        left, sizes, _ = np.linalg.svd(poses - poses.mean(axis=0), full_matrices=False)
        path = left[:, :2] * sizes[:2]
        progress = np.linspace(0, 1, len(path))
        outwards = -np.cos(2 * np.pi * progress) @ path
        steps = np.diff(path, axis=0)
        along = steps @ outwards * np.sign(1 - progress[1:] - progress[:-1])
        return float(along.sum() / (np.linalg.norm(outwards) * np.linalg.norm(steps, axis=1).sum() + 1e-12))


def _tick_rate(corpus: Corpus) -> float:
    """Ten ticks a second, or up to thirty if the briefest action needs them."""
    durations = defaultdict(list)
    for event in (event for events in corpus.events for event in events):
        durations[event.label].append(event.duration)
    briefest = min(np.median(each) for each in durations.values())
    return next((rate for rate in (10.0, 15.0) if briefest * rate >= FEWEST_TICKS), 30.0)


def _cut(spans: Floats, targets: Ints, ticks: int, rate: float) -> Iterator[_Segment]:
    midway = np.r_[0, (spans[:-1, 1] + spans[1:, 0]) / 2, ticks]
    done = 0.0
    for (start, end), target, before, after in zip(spans, targets, midway, midway[1:], strict=False):
        # Neighbours that overlap a little are parted midway; an action inside another keeps at least its middle.
        first = min(max(before, start - MARGIN * rate), 0.75 * start + 0.25 * end)
        stop = max(min(after, end + MARGIN * rate), 0.25 * start + 0.75 * end)
        yield from _background(done, first, rate)
        yield [first, max(start, first), min(end, stop), stop], target
        done = max(done, stop, end)
    yield from _background(done, ticks, rate)


def _background(first: float, stop: float, rate: float) -> Iterator[_Segment]:
    count = max(0, int(np.ceil((stop - first) / (LONGEST_BACKGROUND * rate))))
    return (([start, start, end, end], BACKGROUND) for start, end in pairwise(np.linspace(first, stop, count + 1)))
