"""Any clip classifier, run online over sliding windows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone

from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.descriptors.posture import Follower
from kinelex.models.action_detector import ActionDetector, sensitivities, thresholds
from kinelex.models.classifier import ClipClassifier
from kinelex.models.detector_pieces import BACKGROUND, Pieces
from kinelex.models.detector_rehearsal import Rehearsal
from kinelex.models.stream import Finding

_LENGTHS = (15, 50, 85)  # percentiles of the actions' durations
_SHORTEST = 6  # ticks
_FITS, _MISSES = 0.65, 0.45  # overlaps above which a window is its action, and below which it is background
_PER_CLASS, _MOST_WINDOWS = 80, 1500
_STILL = 0.08  # bone lengths: the most that a joint strays while a pose is held
_ALARM = 12  # misses that one false window is as bad as, since a stream holds far more background than the examples


class WindowDetector(ActionDetector):
    """Asks `classifier` about the latest windows of three lengths, every `stride` seconds.

    A second copy of the classifier is trained on such windows, with one more class for background. Successive windows
    that agree make one event, which is reported when none has agreed for `lookahead` seconds. `sensitivity` is as for
    `Detector`.
    """

    def __init__(
        self,
        classifier: Any = None,
        stride: float = 0.2,
        sensitivity: float | Mapping[Any, float] = 0.5,
        lookahead: float = 0.2,
        random_state: int | None = 0,
    ) -> None:
        self.classifier = classifier
        self.stride = stride
        self.sensitivity = sensitivity
        self.lookahead = lookahead
        self.random_state = random_state

    def _new_recognizer(self) -> ClipClassifier:
        if not hasattr(self.classifier, "predict_proba"):
            raise KinelexError("Give a clip classifier with predict_proba, as in WindowDetector(kx.DAMClassifier()).")
        recognizer: ClipClassifier = clone(self.classifier)
        return recognizer

    def _learn(self, corpus: Corpus) -> None:
        random, classes = np.random.default_rng(self.random_state), len(self.classes_)
        pieces = Pieces.of(corpus, self.classes_, self.layout_)
        self.rate_, self.proportions_ = pieces.rate, pieces.proportions
        rehearsal = Rehearsal(pieces, np.zeros(classes, bool), self.layout_.skeleton, random)
        ticks = pieces.lengths[pieces.targets != BACKGROUND]
        self.lengths_ = np.unique(np.percentile(ticks, _LENGTHS).clip(_SHORTEST).round().astype(np.int64))
        self.durations_ = np.exp(pieces.log_durations()[:, 0])

        each = min(_PER_CLASS, max(10, _MOST_WINDOWS // classes))
        windows, targets = self._examples(rehearsal, each)
        self.classifier_ = self._new_recognizer().fit(windows, targets)
        # A classifier may be blind to the size of a movement, and take fidgeting for an action.
        spreads = np.array([_spread(window) for window in windows])
        least = [np.median(spreads[targets == target] if target in targets else 0) / 3 for target in range(classes)]
        self.least_spreads_ = np.where(pieces.held, 0, least)
        windows, targets = self._examples(rehearsal, each // 2)
        scores = self._scores(windows)
        self.threshold_ = _best_threshold(scores.max(axis=1), scores.argmax(axis=1) == targets, targets < classes)

    def _examples(self, rehearsal: Rehearsal, each: int) -> tuple[list[Recording], Ints]:
        """Up to `each` windows of every class from a made-up stream, and ten times as many of background."""
        random, classes = rehearsal.random, len(self.classes_)
        take = rehearsal.take(int(np.clip(2 * each * classes * self.lengths_[-1], 2000, 200_000)))
        spans, ticks = take.spans, len(take.states)
        # An action far from every length is shown through the window that comes nearest, centred on it.
        nearest = self.lengths_[np.abs(np.log(self.lengths_ / np.diff(spans))).argmin(axis=1)]
        lengths = np.r_[nearest, random.choice(self.lengths_, 4 * len(spans))]
        centres = np.r_[spans.mean(axis=1), random.integers(ticks, size=4 * len(spans))]
        firsts = (centres - lengths / 2).astype(np.int64).clip(0, ticks - lengths)
        windows = np.column_stack([firsts, firsts + lengths])
        actions, overlap = take.compare(windows)
        fits = (overlap > _FITS) | (np.arange(len(windows)) < len(spans))
        inside = (windows[:, 0] >= spans[actions, 0]) & (windows[:, 1] <= spans[actions, 1])
        targets = np.where(fits, rehearsal.pieces.targets[take.pieces[actions]], classes)
        usable = random.permutation(np.flatnonzero(fits | ((overlap < _MISSES) & ~inside)))
        quotas = [each] * classes + [10 * each]
        chosen = np.concatenate([usable[targets[usable] == target][:quota] for target, quota in enumerate(quotas)])
        return [self._clip(take.postures[first:stop]) for first, stop in windows[chosen]], targets[chosen]

    def _clip(self, postures: Floats) -> Recording:
        travel = np.nan_to_num(postures[:, -2:-1]).cumsum(axis=0)
        return self.layout_.recording(postures[:, :-2] + travel, self.rate_)

    def _scores(self, windows: list[Recording]) -> Floats:
        """(windows, classes) probabilities; all 0 for a window that is empty, or likelier to be background."""
        scores = np.zeros((len(windows), len(self.classes_) + 1))
        if shown := [index for index, window in enumerate(windows) if window.seen.any()]:
            scores[np.ix_(np.array(shown), self.classifier_.classes_)] = self.classifier_.predict_proba(
                [windows[i] for i in shown]
            )
        return np.asarray(scores[:, :-1] * (scores[:, :-1].max(axis=1) > scores[:, -1])[:, None])

    def _new_decoder(self) -> "_WindowDecoder":
        self._check_number("stride", 0.01, 60)
        self._check_number("lookahead", 0, 10)
        return _WindowDecoder(self)


def _best_threshold(scores: Floats, right: Bools, acting: Bools) -> float:
    """The one with the best F1 on made-up windows, less a margin for new people."""
    choices = np.unique(scores)
    passing = scores > choices[:, None]
    hits, alarms = (passing & right).sum(axis=1), (passing & ~right).sum(axis=1)
    return float(0.9 * choices[np.argmax(hits / (hits + _ALARM * alarms + acting.sum() + 1))])


def _spread(window: Recording) -> float:
    """The standard deviation of the coordinate that moves most, in bone lengths."""
    return float(np.nan_to_num(window.positions).std(axis=0).max())


class _WindowDecoder:
    def __init__(self, detector: WindowDetector) -> None:
        self._detector = detector
        self._follow = Follower(detector.layout_, detector.proportions_, detector.rate_)
        self._thresholds = thresholds(detector.threshold_, sensitivities(detector.sensitivity, detector.classes_))
        self._stride = max(1, round(detector.stride * detector.rate_))
        self._wait = detector.lookahead * detector.rate_
        self._recent: Floats | None = None  # the postures of the longest window
        self._latest = np.zeros(len(detector.classes_))
        self._open: Finding | None = None  # `settled` holds the tick of its last window
        self._ticks, self._reported = 0, 0.0

    def advance(self, frames: Floats, seen: Bools) -> list[Finding]:
        postures, lengths = self._follow(frames, seen), self._detector.lengths_
        if self._recent is None:  # before the start, the person stood still
            self._recent = np.repeat(postures[:1], lengths[-1], axis=0)
        postures = np.concatenate([self._recent, postures])
        stops = [stop for stop in range(self._ticks + 1, self._ticks + len(frames) + 1) if stop % self._stride == 0]
        self._recent, self._ticks = postures[-lengths[-1] :].copy(), self._ticks + len(frames)
        return self._slide(postures, stops)

    def finish(self) -> list[Finding]:
        assert self._recent is not None
        findings = self._slide(self._recent, [self._ticks] if self._ticks % self._stride else [])
        return findings + self._close(self._ticks)

    def current(self) -> Finding | None:
        return self._open

    def scores(self) -> Floats:
        return self._latest

    def _slide(self, postures: Floats, stops: list[int]) -> list[Finding]:
        """Step through the windows that end at `stops`. `postures` ends with the latest tick."""
        detector, findings = self._detector, []
        ends = [len(postures) - (self._ticks - stop) for stop in stops]
        windows = [detector._clip(postures[end - length : end]) for end in ends for length in detector.lengths_]
        scores = detector._scores(windows).reshape(len(stops), len(detector.lengths_), len(self._latest))
        spreads = np.reshape([_spread(window) for window in windows], (*scores.shape[:2], 1))
        for stop, table, spread in zip(stops, scores, spreads, strict=True):
            self._latest = table.max(axis=0)
            allowed = spread >= detector.least_spreads_
            if self._open:  # it may be a pose, and still held
                allowed[:, self._open.target] |= spread[:, 0] < _STILL
            fresh = stop - 0.75 * detector.lengths_ >= (self._reported or -np.inf)
            passing = table * (table > self._thresholds) * allowed * fresh[:, None]
            size, target = np.unravel_index(passing.argmax(), passing.shape)
            if passing.any():
                window = Finding(int(target), stop - int(detector.lengths_[size]), stop, float(passing.max()), stop)
                findings += self._extend(window, still=spread[size, 0] < _STILL)
            if self._open and stop - self._open.settled >= max(self._wait, 1):
                findings += self._close(stop)
        return findings

    def _extend(self, window: Finding, still: bool) -> list[Finding]:
        """An event is its best window, stretched by agreeing ones to the usual length, or while a pose is held."""
        length, event = window.stop - window.first, self._open
        closed = self._close(window.settled) if event and window.first > event.stop - length / 4 else []
        window, event = window._replace(first=max(window.first, self._reported)), self._open
        if event is None or (event.target != window.target and window.score > event.score):
            self._open = window
        elif event.target == window.target:
            usual, middle = self._detector.durations_[event.target], window.stop - length / 2
            if window.score > event.score and window.first < event.first + usual / 2:
                event = window._replace(first=max(event.first, min(window.first, window.stop - usual)))
            stop = window.stop if still else min(middle, event.first + usual)
            self._open = event._replace(stop=max(event.stop, stop), settled=window.settled)
        return closed

    def _close(self, stop: int) -> list[Finding]:
        finding, self._open = self._open, None
        if finding is None:
            return []
        self._reported = finding.stop
        return [finding._replace(settled=stop - 1)]
