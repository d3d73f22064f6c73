"""aeon's MiniRocket, over sliding windows."""

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

from benchmarks.minirocket import as_series
from kinelex import Event
from kinelex.core.corpus import holdout_groups
from kinelex.core.recording import TIME_TOLERANCE
from kinelex.evaluation.events import Outcome, StreamScores, overlaps

BACKGROUND_OVERLAP = 0.3  # a window that has less intersection over union with every event is background
THRESHOLDS = np.linspace(-1, 1, 41)  # ridge regression aims at 1 for the right class and -1 for the others
MOST_JUDGED = 30  # recordings, on which a threshold is chosen


class SlidingMiniRocket:
    """MiniRocket's features and ridge regression with a background class, on windows of three lengths, offline.

    A window needs a score above `threshold`, which `learn_threshold` gives. That is kept out of the time of `fit`.
    """

    def __init__(self, threshold=0.0):
        self.threshold = threshold

    def fit(self, corpus):
        durations = [event.duration for events in corpus.events for event in events]
        self.lengths = np.percentile(durations, [15, 50, 85])
        clips = corpus.clips()
        background = []
        for recording, events in zip(corpus.recordings, corpus.events, strict=True):
            spans, frames = self._windows(recording)
            apart = _most_overlap(spans, events) < BACKGROUND_OVERLAP
            background += [recording.positions[first:stop] for first, stop in frames[apart]]
        chosen = np.random.default_rng(0).permutation(len(background))[: len(clips)]
        examples = [clip.positions for clip in clips.recordings] + [background[index] for index in chosen]
        self.classes = np.unique(clips.labels)
        targets = np.r_[np.searchsorted(self.classes, clips.labels), [len(self.classes)] * len(chosen)]
        panel = np.array([as_series(positions) for positions in examples])
        self.pipeline = MiniRocketClassifier(n_jobs=2, random_state=0).fit(panel, targets).pipeline_
        return self

    def detect(self, recording):
        """The windows that beat the background and the threshold, best first, less those that overlap a better one."""
        spans, frames = self._windows(recording)
        if not len(spans):
            return []
        panel = np.array([as_series(recording.positions[first:stop]) for first, stop in frames])
        scores = self.pipeline.decision_function(panel)
        targets = scores.argmax(axis=1)
        best = scores.max(axis=1)
        starts, ends = spans.T
        free = (targets < len(self.classes)) & (best > self.threshold)
        kept = []
        for index in np.argsort(-best):
            if free[index]:
                label = self.classes[targets[index]].item()
                kept.append(Event(label, float(starts[index]), float(ends[index]), score=float(best[index])))
                shared = np.minimum(ends, ends[index]) - np.maximum(starts, starts[index])
                free &= shared < (ends - starts) / 4
        return sorted(kept, key=lambda event: event.start)

    def _windows(self, recording):
        """(windows, 2) of start and end in seconds, and the same as a first frame and a stop. None is empty."""
        first, last = recording.span
        spans = [np.arange(first, last - length, length / 6)[:, None] + [0, length] for length in self.lengths]
        spans = np.concatenate(spans)
        frames = np.searchsorted(recording.seconds, spans - TIME_TOLERANCE)
        filled = frames[:, 1] > frames[:, 0]
        return spans[filled], frames[filled]


def learn_threshold(corpus):
    """The threshold with the best event F1 on a third of these training people, when the others teach."""
    held = holdout_groups(corpus.recordings) % 3 == 0
    peer = SlidingMiniRocket(-np.inf).fit(corpus.take(~held))
    judged = corpus.take(np.flatnonzero(held)[:: 1 + held.sum() // MOST_JUDGED])
    # A window is only ever suppressed by a better one, so a threshold just drops the weakest of these.
    candidates = [peer.detect(recording) for recording in judged.recordings]

    def f1(threshold):
        found = [[event for event in events if event.score > threshold] for events in candidates]
        return event_f1(judged, found)

    return float(max(THRESHOLDS, key=f1))


def event_f1(corpus, found):
    return StreamScores(list(map(Outcome, corpus.recordings, corpus.events, found))).events().f1


def _most_overlap(spans, events):
    return overlaps(events, [Event("", *span) for span in spans.tolist()]).max(axis=0, initial=0)
