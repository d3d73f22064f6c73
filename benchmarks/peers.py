"""aeon's MiniRocket, as a classifier of clips and over sliding windows."""

from itertools import compress

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

from kinelex import Event
from kinelex.evaluation.events import overlaps
from kinelex.preprocess.gaps import fill_gaps

FRAMES = 32


def as_series(positions):
    """(frames, joints, dims) to (channels, 32): resampled linearly, and centred on the first joint's mean position."""
    if np.isnan(positions).any():
        positions = np.nan_to_num(fill_gaps(positions, np.arange(len(positions), dtype=float), np.inf))
    at = np.linspace(0, len(positions) - 1, FRAMES)
    before = at.astype(int)
    share = (at % 1).astype(np.float32)[:, None, None]
    resampled = (1 - share) * positions[before] + share * positions[np.minimum(before + 1, len(positions) - 1)]
    return (resampled - resampled[:, 0].mean(axis=0)).reshape(FRAMES, -1).T


def as_panel(clips):
    return np.array([as_series(clip.positions) for clip in clips])


class MiniRocket:
    """`MiniRocketClassifier(n_jobs=2)` with its defaults. Preparing the clips is part of its time."""

    def fit(self, clips, labels):
        self.classifier = MiniRocketClassifier(n_jobs=2).fit(as_panel(clips), np.asarray(labels))
        return self

    def predict(self, clips):
        return self.classifier.predict(as_panel(clips))


class SlidingMiniRocket:
    """MiniRocket's features and ridge regression with a background class, on windows of three lengths, offline."""

    def fit(self, corpus):
        durations = [event.duration for events in corpus.events for event in events]
        self.lengths = np.percentile(durations, [15, 50, 85])
        clips = corpus.clips()
        background = []
        for recording, events in zip(corpus.recordings, corpus.events, strict=True):
            windows = self._windows(recording)
            apart = overlaps(events, windows).max(axis=0, initial=0) < 0.3
            background += [(recording, window) for window in compress(windows, apart)]
        chosen = np.random.default_rng(0).permutation(len(background))[: len(clips)]
        others = [recording.between(window.start, window.end) for recording, window in (background[i] for i in chosen)]
        self.classes = np.unique(clips.labels)
        targets = np.r_[np.searchsorted(self.classes, clips.labels), [len(self.classes)] * len(others)]
        self.pipeline = MiniRocket().fit(clips.recordings + others, targets).classifier.pipeline_
        return self

    def detect(self, recording):
        """The windows that beat the background, the best first, less those that overlap a better one."""
        windows = self._windows(recording)
        kept = []
        if not windows:
            return []
        scores = self.pipeline.decision_function(as_panel([recording.between(w.start, w.end) for w in windows]))
        for index in np.argsort(-scores.max(axis=1)):
            window = windows[index]
            target = scores[index].argmax()
            shared = (min(window.end, other.end) - max(window.start, other.start) for other in kept)
            if (
                target < len(self.classes)
                and scores[index, target] > 0
                and max(shared, default=0) < window.duration / 4
            ):
                kept.append(Event(self.classes[target].item(), window.start, window.end))
        return sorted(kept, key=lambda event: event.start)

    def _windows(self, recording):
        first, last = recording.span
        spans = [(at, at + length) for length in self.lengths for at in np.arange(first, last - length, length / 6)]
        return [Event("", *span) for span in spans if len(recording.between(*span))]
