"""aeon's MiniRocket as a classifier of clips. Its scripts are timed, so they must not pay for loading Kinelex."""

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

FRAMES = 32


def as_series(positions):
    """(frames, joints, dims) to (channels, 32): resampled linearly, and centred on the first joint's mean position."""
    if np.isnan(positions).any():
        from kinelex.preprocess.gaps import fill_gaps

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
