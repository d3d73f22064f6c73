"""Scoring detected events against labelled ones."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.core.corpus import THROUGHOUT, Corpus, Span, actions_in, frames_within, labelled_parts
from kinelex.core.event import Event
from kinelex.core.recording import Recording

if TYPE_CHECKING:
    from kinelex.models.estimators import ActionDetector
    from kinelex.models.stream import StreamModel

# The overlaps at which events are matched.
LOOSE = 0.2
STRICT = 0.5


class Tally(NamedTuple):
    """How many things were found rightly, found at all, and there to find. A share of nothing is NaN."""

    hits: int = 0
    found: int = 0
    true: int = 0

    @classmethod
    def pooled(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(*map(sum, zip(*tallies, strict=True)))

    @property
    def precision(self) -> float:
        return self.hits / self.found if self.found else math.nan

    @property
    def recall(self) -> float:
        return self.hits / self.true if self.true else math.nan

    @property
    def f1(self) -> float:
        return 2 * self.hits / (self.found + self.true) if self.found + self.true else math.nan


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
    true = [Event(label, time, time + 2 * within) for label, time in truth]
    own = [Event(label, time, time + 2 * within) for label, time in found]
    # Two spans of length 2w, shifted by w, have an intersection over union of a third.
    return Tally(len(match(true, own, 1 / 3)), len(found), len(truth))


class _Piece(NamedTuple):
    """What lies of a detected event in one stretch of labelled time."""

    event: Event
    source: int  # index of the whole event
    is_most: bool  # of that event


@dataclass(frozen=True)
class Outcome:
    """What happened in one recording, and what a detector found in it.

    Attributes
    ----------
    recording : Recording
        From its first labelled frame to its last.
    truth, detected : sequence of Event
    reported : sequence of float
        When each detected event came out of the stream, in seconds, where known.
    labelled : sequence of (start, end)
        The stretches that are scored, in order. By default, all of the recording.
    """

    recording: Recording
    truth: Sequence[Event]
    detected: Sequence[Event]
    reported: Sequence[float] = ()
    labelled: Sequence[Span] = (THROUGHOUT,)

    @cached_property
    def found(self) -> list[Event]:
        """The detected events that are scored, cut to the labelled stretches.

        A piece counts if it is at least half of its event or of its stretch, or if it coincides with a labelled
        action at the strict overlap. So an event that only reaches in from ignored time is no false alarm.
        """
        return [piece.event for piece in self._pieces]

    @property
    def seconds(self) -> float:
        """How long the labelled stretches last together."""
        first, last = self.recording.span
        return sum(min(end, last) - max(start, first) for start, end in self.labelled)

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
        if by_label:
            return Tally.pooled(self.frames_by_label.values())
        return self._frame_tally(self.truth, self.detected)

    @cached_property
    def frames_by_label(self) -> dict[Any, Tally]:
        """For each label, the labelled frames in which it was found rightly, was found, and was there to find."""
        truth = _by_label(self.truth)
        detected = _by_label(self.detected)
        tallies = {label: self._frame_tally(truth[label], detected[label]) for label in [*(truth | detected)]}
        return {label: tally for label, tally in tallies.items() if any(tally)}

    def delays(self) -> list[float]:
        """For each event found rightly and mostly in labelled time, the seconds from its labelled end to its report."""
        pairs = [(self.truth[true], self._pieces[own]) for true, own in self.matches] if self.reported else []
        return [self.reported[piece.source] - true.end for true, piece in pairs if piece.is_most]

    def miscount(self) -> int:
        """The largest difference, over the labels, between the number of events found and the true number."""
        difference = Counter(event.label for event in self.found)
        difference.subtract(event.label for event in self.truth)
        return max(map(abs, difference.values()), default=0)

    @cached_property
    def _pieces(self) -> list[_Piece]:
        starts = [start for start, _ in self.labelled]
        ends = [end for _, end in self.labelled]
        pieces = []
        for source, event in enumerate(self.detected):
            for start, end in self.labelled[bisect_right(ends, event.start) : bisect_left(starts, event.end)]:
                piece = replace(event, start=max(event.start, start), end=min(event.end, end))
                is_most = 2 * piece.duration >= event.duration
                if is_most or 2 * piece.duration >= end - start or self._coincides(piece):
                    pieces.append(_Piece(piece, source, is_most))
        return pieces

    def _coincides(self, event: Event) -> bool:
        """Whether it has about the bounds of a labelled action, whatever their labels."""
        first = bisect_left(self.truth, event.start - event.duration, key=lambda true: true.start)
        stop = bisect_left(self.truth, event.end, key=lambda true: true.start)
        return bool((overlaps(self.truth[first:stop], [event]) >= STRICT).any())

    @cached_property
    def _scored_frames(self) -> Bools:
        return frames_within(self.recording, self.labelled)

    def _frame_tally(self, truth: Sequence[Event], detected: Sequence[Event]) -> Tally:
        true = self._frames_of(truth)
        found = self._frames_of(detected)
        return Tally(int((true & found).sum()), int(found.sum()), int(true.sum()))

    def _frames_of(self, events: Sequence[Event]) -> Bools:
        return frames_within(self.recording, ((event.start, event.end) for event in events)) & self._scored_frames


@dataclass(frozen=True)
class StreamScores:
    """Scores pooled over recordings.

    Attributes
    ----------
    outcomes : sequence of Outcome
        One for each recording.
    """

    outcomes: Sequence[Outcome]

    @classmethod
    def of(
        cls, corpus: Corpus, detected: Sequence[Sequence[Event]], reported: Sequence[Sequence[float]] | None = None
    ) -> "StreamScores":
        """Score what was found in whole recordings, where they are labelled.

        Parameters
        ----------
        corpus : Corpus
        detected : list of list of Event
            For each recording.
        reported : list of list of float, optional
            When each of those came out of its stream.

        Returns
        -------
        StreamScores
            With an outcome for each recording.
        """
        outcomes = []
        for index, (recording, annotation) in enumerate(corpus.examples):
            parts = [part for part, _ in labelled_parts(recording, annotation)]
            spans = [THROUGHOUT if part is recording else part.span for part in parts]
            scored = recording.between(spans[0][0], spans[-1][1]) if spans else recording.part(0, 0)
            scored = recording if len(scored) == len(recording) else scored
            truth = actions_in(recording, annotation)
            outcomes.append(Outcome(scored, truth, detected[index], reported[index] if reported else (), spans))
        return cls(outcomes)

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

    def frames_by_label(self) -> dict[Any, Tally]:
        """For each label, the labelled frames in which it was found rightly, was found, and was there to find."""
        tallies = defaultdict(list)
        for outcome in self.outcomes:
            for label, tally in outcome.frames_by_label.items():
                tallies[label].append(tally)
        return {label: Tally.pooled(tallies[label]) for label in sorted(tallies, key=str)}

    def seconds_by_label(self) -> dict[Any, tuple[float, float]]:
        """For each label, how long it truly lasts and how long it was found, in the labelled frames."""
        seconds = {label: np.zeros(2) for label in self.frames_by_label()}
        for outcome in self.outcomes:
            for label, tally in outcome.frames_by_label.items():
                seconds[label] += np.array([tally.true, tally.found]) / (outcome.recording.fps or 1)
        return {label: (float(true), float(found)) for label, (true, found) in seconds.items()}

    @property
    def macro_f1(self) -> float:
        """The mean of the frame-wise F1 over the labels that truly occur, so that a rare one weighs as much as any."""
        scores = [tally.f1 for tally in self.frames_by_label().values() if tally.true]
        return float(np.mean(scores)) if scores else math.nan

    @property
    def minutes(self) -> float:
        """How long the labelled time lasts."""
        return sum(outcome.seconds for outcome in self.outcomes) / 60

    @property
    def false_alarms_per_minute(self) -> float:
        """Events that match nothing even at the loose overlap, per minute of labelled time."""
        tally = self.events(LOOSE)
        return (tally.found - tally.hits) / self.minutes if tally.found else 0.0

    def delay(self, percentile: float = 50) -> float:
        """Seconds from the labelled end to the report, over the events found rightly. NaN if there are none."""
        delays = [delay for outcome in self.outcomes for delay in outcome.delays()]
        return float(np.percentile(delays, percentile)) if delays else math.nan

    def counted_within(self, tolerance: int = 1) -> float:
        """The share of recordings in which every label's count is this close to the truth."""
        return float(np.mean([outcome.miscount() <= tolerance for outcome in self.outcomes if outcome.labelled]))

    def summary(self) -> dict[str, float]:
        """The main figures by name."""
        figures: dict[str, float] = {}
        for overlap in (STRICT, LOOSE):
            tally = self.events(overlap)
            figures |= {f"{name}@{overlap}": getattr(tally, name) for name in ("precision", "recall", "f1")}
        return figures | {
            "frame_f1": self.frames().f1,
            "macro_f1": self.macro_f1,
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
        With an outcome for each recording.
    """
    reports = [detector.reports(recording) for recording in corpus.recordings]
    detected = [[report.event for report in own] for own in reports]
    return StreamScores.of(corpus, detected, [[report.time for report in own] for own in reports])


def _by_label(events: Sequence[Event]) -> defaultdict[Any, list[Event]]:
    grouped = defaultdict(list)
    for event in events:
        grouped[event.label].append(event)
    return grouped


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
