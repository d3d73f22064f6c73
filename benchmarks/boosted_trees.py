"""The usual way to label the frames of animals' behaviour, as in SimBA and MARS: boosted trees on windowed features.

It is offline, since its windows are centred.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.ensemble import HistGradientBoostingClassifier

from kinelex import Event
from kinelex.core.corpus import frames_within

WINDOWS = (0.5, 3.0)  # seconds
SMOOTHING = 0.5  # seconds
TRAINING_FRAMES = 40_000  # about
BACKGROUND = -1  # in place of a class


class BoostedTrees:
    def fit(self, corpus):
        self.labels = sorted({event.label for events in corpus.events for event in events})
        self.joints = np.any([recording.seen.any(axis=0) for recording in corpus.recordings], axis=0)
        parts = corpus.labelled()
        targets = np.concatenate(list(map(self._targets, parts.recordings, parts.events)))
        drawn = _balanced(targets)
        rows = []
        first = 0
        for part in parts.recordings:
            rows.append(features(part, self.joints)[drawn[(drawn >= first) & (drawn < first + len(part))] - first])
            first += len(part)
        table = np.concatenate(rows)
        self.columns = np.isfinite(table).any(axis=0)  # two points may never be seen together
        self.trees = HistGradientBoostingClassifier(random_state=0).fit(table[:, self.columns], targets[drawn])
        return self

    def detect(self, recording):
        """An Event for each run of frames with one likeliest label."""
        probabilities = self.trees.predict_proba(features(recording, self.joints)[:, self.columns])
        smooth = uniform_filter1d(probabilities, _frames(SMOOTHING, recording), axis=0)
        answers = self.trees.classes_[smooth.argmax(axis=1)]
        firsts = np.flatnonzero(np.diff(answers, prepend=BACKGROUND - 1))
        edges = [*recording.seconds[firsts].tolist(), recording.span[1]]
        runs = zip(answers[firsts], edges, edges[1:], strict=False)
        return [Event(self.labels[target], start, end) for target, start, end in runs if target != BACKGROUND]

    def _targets(self, recording, events):
        targets = np.full(len(recording), BACKGROUND)
        for target, label in enumerate(self.labels):
            spans = [(event.start, event.end) for event in events if event.label == label]
            targets[frames_within(recording, spans)] = target
        return targets


def _balanced(targets):
    """Equally many frames of each class, in order. Weights would make scikit-learn far slower to bin."""
    random = np.random.default_rng(0)
    classes = [np.flatnonzero(targets == target) for target in np.unique(targets)]
    each = min(TRAINING_FRAMES, len(targets)) // len(classes)
    return np.sort(np.concatenate([np.resize(random.permutation(frames), each) for frames in classes]))


def features(recording, joints):
    """(frames, features): measures of each frame, and their mean and deviation in each window. NaN where unseen."""
    measures = _measures(recording, joints)
    seen = np.isfinite(measures)
    filled = np.where(seen, measures, 0)
    columns = [measures]
    for seconds in WINDOWS:
        size = _frames(seconds, recording)
        share = uniform_filter1d(seen.astype(np.float32), size, axis=0)
        share[share < 0.5 / size] = np.nan
        mean = uniform_filter1d(filled, size, axis=0) / share
        square = uniform_filter1d(filled**2, size, axis=0) / share
        columns += [mean, np.sqrt(np.maximum(square - mean**2, 0))]
    return np.hstack(columns)


def _measures(recording, joints):
    """The distance of every pair of points and the speed of each, and in 3D its height and vertical speed."""
    points = recording.positions[:, joints]
    one, other = np.triu_indices(points.shape[1], 1)
    steps = np.diff(points, axis=0, prepend=points[:1]) * np.float32(recording.fps)
    columns = [np.linalg.norm(points[:, one] - points[:, other], axis=2), np.linalg.norm(steps, axis=2)]
    if recording.dims == 3 and recording.up:
        axis = "xyz".index(recording.up[-1])
        columns += [points[:, :, axis], steps[:, :, axis]]
    return np.hstack(columns)


def _frames(seconds, recording):
    return max(1, round(seconds * recording.fps))
