"""Training a clip classifier to be run over sliding windows."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from sklearn.base import clone

from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.corpus import Corpus, shows_somebody
from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.models.base import Model
from kinelex.models.detector.constants import BACKGROUND
from kinelex.models.detector.sampler import StreamSampler
from kinelex.models.detector.segments import Segments
from kinelex.models.estimators import ActionDetector
from kinelex.models.stream import Lookahead, Sensitivity
from kinelex.models.window.model import ForeignModel, Stride, WindowModel, as_clips, spreads, window_scores
from kinelex.preprocess.layout import Layout

_LENGTHS = (15, 50, 85)  # percentiles of the actions' durations
_SHORTEST = 6  # ticks
_FITS = 0.65  # the overlap above which a window is its action
_MISSES = 0.45  # and below which it is background
_PER_CLASS = 80  # windows to train on
_MOST_WINDOWS = 1500  # of all actions together
_ALARM = 12  # misses that one false window is as bad as, since a stream holds far more background than the examples


@dataclass(eq=False, repr=False)
class WindowDetector(ActionDetector[WindowModel]):
    """Run any clip classifier online, over the latest windows of three lengths.

    A copy of the classifier is trained on such windows, with one more class for background. Successive windows that
    agree make one event.

    Parameters
    ----------
    classifier : estimator
        Anything with `fit` and `predict_proba` on clips, a Pipeline included. The detector can be saved only if this
        is one of Kinelex's own classifiers.
    stride : float, default 0.2
        Seconds between two questions to the classifier. It can be changed after `fit`, as can the next two.
    sensitivity : float or dict, default 0.5
        From 0 (never fire) to 1, for all labels or by label. At 0.5, a window must pass a learnt threshold.
    lookahead : float, default 0.2
        An event is reported when no window has agreed with it for this many seconds, up to 10.
    random_state : int or None, default 0
        Seeds the made-up streams from which the windows are cut.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    recognizer_ : estimator
        Another copy of the classifier, trained on the whole examples.
    model_ : StreamModel
        All that was learnt, frozen.
    """

    classifier: Any = None
    stride: Stride = 0.2
    sensitivity: Sensitivity = 0.5
    lookahead: Lookahead = 0.2
    random_state: int | None = 0

    @property
    def recognizer_(self) -> Any:
        """A fitted estimator for clips, trained on the same examples."""
        model = self.model_.recognizer
        return model.estimator if isinstance(model, ForeignModel) else super().recognizer_

    def new_recognizer(self) -> Any:
        """An unfitted estimator for clips, like the one that `fit` trains as `recognizer_`."""
        if not hasattr(self.classifier, "predict_proba"):
            raise KinelexError("Give a clip classifier with predict_proba, as in WindowDetector(kx.DAMClassifier()).")
        return clone(self.classifier)

    def _learn(self, corpus: Corpus, layout: Layout, recognizer: Any) -> WindowModel:
        classes = len(recognizer.classes_)
        segments = Segments.of(corpus, recognizer.classes_, layout)
        random = np.random.default_rng(self.random_state)
        sampler = StreamSampler(segments, np.zeros(classes, bool), random)
        ticks = segments.lengths[segments.targets != BACKGROUND]
        lengths = np.unique(np.percentile(ticks, _LENGTHS).clip(_SHORTEST).round().astype(np.int64))

        each = min(_PER_CLASS, max(10, _MOST_WINDOWS // classes))
        windows, targets = _examples(sampler, lengths, each, layout)
        classifier = _frozen(self.new_recognizer().fit(windows, targets), layout)
        # A classifier may be blind to the size of a movement, and take fidgeting for an action.
        sizes = spreads(windows)
        least = [np.median(sizes[targets == target] if target in targets else 0) / 3 for target in range(classes)]

        windows, targets = _examples(sampler, lengths, each // 2, layout)
        scores = window_scores(classifier, windows, classes)
        threshold = _best_threshold(scores.max(axis=1), scores.argmax(axis=1) == targets, targets < classes)
        return WindowModel(
            segments.layout, recognizer.classes_, _frozen(recognizer, layout), segments.rate, segments.normalisation,
            classifier, lengths, np.exp(segments.log_durations()[:, 0]), np.where(segments.kinds.states, 0, least),
            threshold, self.stride, self.sensitivity, self.lookahead,
        )  # fmt: skip


def _frozen(fitted: Any, layout: Layout) -> Model:
    """A user's subclass is foreign too: its frozen model would leave out whatever it overrides."""
    own = type(fitted).__module__.startswith("kinelex.")
    return fitted.model_ if own else ForeignModel(layout, fitted.classes_, fitted)


def _examples(sampler: StreamSampler, lengths: Ints, each: int, layout: Layout) -> tuple[list[Recording], Ints]:
    """Up to `each` windows of every class from a made-up stream, and ten times as many of background."""
    classes = sampler.segments.classes
    stream = sampler.sample(int(np.clip(2 * each * classes * lengths[-1], 2000, 200_000)))
    windows = _draw_windows(stream.spans, lengths, len(stream.states), sampler.random)
    nearest = np.searchsorted((stream.spans[:-1, 1] + stream.spans[1:, 0]) / 2, windows.mean(axis=1))
    spans = stream.spans[nearest]
    shared = (np.minimum(windows[:, 1], spans[:, 1]) - np.maximum(windows[:, 0], spans[:, 0])).clip(0)
    overlap = shared / (np.ptp(windows, axis=1) + np.ptp(spans, axis=1) - shared)
    fits = (overlap > _FITS) | (np.arange(len(windows)) < len(stream.spans))
    misses = (overlap < _MISSES) & (shared < np.ptp(windows, axis=1))
    targets = np.where(fits, stream.targets[nearest], classes)
    usable = sampler.random.permutation(np.flatnonzero(fits | misses))
    quotas = [each] * classes + [10 * each]
    chosen = np.concatenate([usable[targets[usable] == target][:quota] for target, quota in enumerate(quotas)])
    clips = as_clips(stream.postures, windows[chosen], layout, sampler.segments.rate)
    shown = [shows_somebody(clip) for clip in clips]  # without its root, a posture shows nobody
    return list(compress(clips, shown)), targets[chosen[shown]]


def _draw_windows(spans: Ints, lengths: Ints, ticks: int, random: np.random.Generator) -> Ints:
    """(windows, 2): one centred on each action, of the length that comes nearest, and four times as many anywhere."""
    nearest = lengths[np.abs(np.log(lengths / np.diff(spans))).argmin(axis=1)]
    widths = np.r_[nearest, random.choice(lengths, 4 * len(spans))]
    centres = np.r_[spans.mean(axis=1), random.integers(ticks, size=4 * len(spans))]
    firsts = (centres - widths / 2).astype(np.int64).clip(0, ticks - widths)
    return np.column_stack([firsts, firsts + widths])


def _best_threshold(scores: Floats, right: Bools, acting: Bools) -> float:
    """The one with the best F1 on made-up windows, less a margin for new people."""
    choices = np.unique(scores)
    passing = scores > choices[:, None]
    hits = (passing & right).sum(axis=1)
    alarms = (passing & ~right).sum(axis=1)
    return float(0.9 * choices[np.argmax(hits / (hits + _ALARM * alarms + acting.sum() + 1))])
