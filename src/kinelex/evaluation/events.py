"""Scoring detected events against labelled ones."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.corpus import THROUGHOUT, Corpus, actions_in, labelled_parts
from kinelex.core.event import Event
from kinelex.core.recording import TIME_TOLERANCE, Recording

if TYPE_CHECKING:
    from kinelex.models.estimators import ActionDetector
    from kinelex.models.stream import StreamModel

# The overlaps at which events are matched.
LOOSE = 0.2
STRICT = 0.5


class Tally(NamedTuple):
    """How many things were found rightly, found at all, and there to find."""

    hits: int = 0
    found: int = 0
    true: int = 0

    @classmethod
    def pooled(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(*map(sum, zip(*tallies, strict=True)))

    @property
    def precision(self) -> float:
        return self.hits / self.found if self.found else float(not self.true)

    @property
    def recall(self) -> float:
        return self.hits / self.true if self.true else 1.0

    @property
    def f1(self) -> float:
        return 2 * self.hits / (self.found + self.true) if self.found + self.true else 1.0


def overlaps(truth: Sequence[Event], found: Sequence[Event]) -> Floats:
    """(truth, found): the intersection over union of each pair, whatever their labels."""
    a, b = (np.array([(event.start, event.end) for event in events]).reshape(-1, 2) for events in (truth, found))
    shared = np.minimum.outer(a[:, 1], b[:, 1]) - np.maximum.outer(a[:, 0], b[:, 0])
    spanned = np.maximum.outer(a[:, 1], b[:, 1]) - np.minimum.outer(a[:, 0], b[:, 0])
    return np.asarray(shared.clip(0) / spanned)


def match(truth: Sequence[Event], found: Sequence[Event], overlap: float = STRICT) -> list[tuple[int, int]]:
    """Index pairs (true, found) with one label and at least this intersection over union.

    Each event is in one pair at most. There are as many pairs as can be, and among such matchings the closest.
    """
    from scipy.optimize import linear_sum_assignment

    pairs = []
    for true, own in _clusters(truth, found):
        closeness = overlaps([truth[i] for i in true], [found[i] for i in own])
        allowed = closeness >= overlap - 1e-9
        rows, columns = linear_sum_assignment(allowed * (len(true) + closeness), maximize=True)
        pairs += [(true[row], own[column]) for row, column in zip(rows, columns, strict=True) if allowed[row, column]]
    return sorted(pairs)


def match_points(truth: Sequence[tuple[Any, float]], found: Sequence[tuple[Any, float]], within: float) -> Tally:
    """Action points, as (label, seconds), matched one to one."""
    true, own = ([Event(label, time, time + 2 * within) for label, time in points] for points in (truth, found))
    # Two spans of length 2w, shifted by w, have an intersection over union of a third.
    return Tally(len(match(true, own, 1 / 3)), len(found), len(truth))


@dataclass(frozen=True)
class Outcome:
    """What happened in one recording, and what a detector found in it.

    Attributes
    ----------
    recording : Recording
        The part that is scored.
    truth, found : sequence of Event
    reported : sequence of float
        When each found event came out of the stream, in seconds, where known.
    """

    recording: Recording
    truth: Sequence[Event]
    found: Sequence[Event]
    reported: Sequence[float] = ()

    @cached_property
    def matches(self) -> list[tuple[int, int]]:
        """`match` at the strict overlap."""
        return match(self.truth, self.found)

    def events(self, overlap: float = STRICT) -> Tally:
        """Events matched one to one by label, at this intersection over union."""
        pairs = self.matches if overlap == STRICT else match(self.truth, self.found, overlap)
        return Tally(len(pairs), len(self.found), len(self.truth))

    def frames(self, *, by_label: bool = True) -> Tally:
        """Frames inside an action: with the right label, or with any if not `by_label`."""
        labels = list(dict.fromkeys(event.label for event in (*self.truth, *self.found)))
        marks = np.zeros((2, len(self.recording)), np.int64)
        for row, events in zip(marks, (self.truth, self.found), strict=True):
            for event in events:
                first, stop = np.searchsorted(
                    self.recording.seconds, np.array([event.start, event.end]) - TIME_TOLERANCE
                )
                row[first:stop] = 1 + by_label * labels.index(event.label)
        true, found = marks
        return Tally(int(((true == found) & (true > 0)).sum()), int((found > 0).sum()), int((true > 0).sum()))

    def delays(self) -> list[float]:
        """For each event found rightly, the seconds from its labelled end to its report."""
        return [self.reported[own] - self.truth[true].end for true, own in self.matches] if self.reported else []

    def miscount(self) -> int:
        """The largest difference, over the labels, between the number of events found and the true number."""
        difference = Counter(event.label for event in self.found)
        difference.subtract(event.label for event in self.truth)
        return max(map(abs, difference.values()), default=0)


@dataclass(frozen=True)
class StreamScores:
    """Scores pooled over recordings.

    Attributes
    ----------
    outcomes : sequence of Outcome
        One for each recording.
    """

    outcomes: Sequence[Outcome]

    def events(self, overlap: float = STRICT) -> Tally:
        """Events matched one to one by label, at this intersection over union."""
        return Tally.pooled(outcome.events(overlap) for outcome in self.outcomes)

    def frames(self, *, by_label: bool = True) -> Tally:
        """Frames inside an action: with the right label, or with any if not `by_label`."""
        return Tally.pooled(outcome.frames(by_label=by_label) for outcome in self.outcomes)

    def by_label(self) -> dict[Any, Tally]:
        """`events` for each label."""
        hits = Counter(outcome.truth[true].label for outcome in self.outcomes for true, _ in outcome.matches)
        found = Counter(event.label for outcome in self.outcomes for event in outcome.found)
        true = Counter(event.label for outcome in self.outcomes for event in outcome.truth)
        return {label: Tally(hits[label], found[label], true[label]) for label in sorted(true | found, key=str)}

    @property
    def minutes(self) -> float:
        """How long the scored recordings last together."""
        return sum(end - start for start, end in (outcome.recording.span for outcome in self.outcomes)) / 60

    @property
    def false_alarms_per_minute(self) -> float:
        """Events that match nothing even at the loose overlap, per minute of recording."""
        tally = self.events(LOOSE)
        return (tally.found - tally.hits) / self.minutes if tally.found else 0.0

    def delay(self, percentile: float = 50) -> float:
        """Seconds from the labelled end to the report, over the events found rightly. NaN if there are none."""
        delays = [delay for outcome in self.outcomes for delay in outcome.delays()]
        return float(np.percentile(delays, percentile)) if delays else math.nan

    def counted_within(self, tolerance: int = 1) -> float:
        """The share of recordings in which every label's count is this close to the truth."""
        return float(np.mean([outcome.miscount() <= tolerance for outcome in self.outcomes]))

    def summary(self) -> dict[str, float]:
        """The main figures by name."""
        figures: dict[str, float] = {}
        for overlap in (STRICT, LOOSE):
            tally = self.events(overlap)
            figures |= {f"{name}@{overlap}": getattr(tally, name) for name in ("precision", "recall", "f1")}
        return figures | {
            "frame_f1": self.frames().f1,
            "median_delay": self.delay(50),
            "p95_delay": self.delay(95),
            "false_alarms_per_minute": self.false_alarms_per_minute,
            "counts_within_one": self.counted_within(1),
        }


def score_detector(detector: "ActionDetector[Any] | StreamModel", corpus: Corpus) -> StreamScores:
    """Run a fitted detector over each whole recording, as a stream would, and score it where that is labelled.

    Parameters
    ----------
    detector : fitted detector
    corpus : Corpus

    Returns
    -------
    StreamScores
        With an outcome for each recording of `corpus.labelled()`. An event belongs where its middle lies.
    """
    outcomes = []
    for recording, annotation in corpus.examples:
        reports = detector.reports(recording)
        for part, labels in labelled_parts(recording, annotation):
            start, end = THROUGHOUT if part is recording else part.span
            own = [report for report in reports if start <= (report.event.start + report.event.end) / 2 < end]
            found = [report.event for report in own]
            outcomes.append(Outcome(part, actions_in(part, labels), found, [report.time for report in own]))
    return StreamScores(outcomes)


def _clusters(truth: Sequence[Event], found: Sequence[Event]) -> list[tuple[list[int], list[int]]]:
    """Indices of true and found events, in groups of one label that touch no other, so that matching stays linear."""
    entries = [(side, index, event) for side, events in enumerate((truth, found)) for index, event in enumerate(events)]
    clusters: list[tuple[list[int], list[int]]] = []
    latest: dict[Any, tuple[float, int]] = {}  # by label: the end and the number of its last cluster
    for side, index, event in sorted(entries, key=lambda entry: entry[2].start):
        end, number = latest.get(event.label, (-math.inf, 0))
        if event.start >= end:
            number = len(clusters)
            clusters.append(([], []))
        clusters[number][side].append(index)
        latest[event.label] = max(end, event.end), number
    return [(true, own) for true, own in clusters if true and own]
