"""A trained WindowDetector, and its running state."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from kinelex._util.settings import Between
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.corpus import shows_somebody
from kinelex.core.recording import Recording
from kinelex.models.base import Model
from kinelex.models.decoding import DecodingModel, Detection
from kinelex.models.stream import Lookahead, Sensitivity, thresholds
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.postures import Normalisation, OnlineNormalizer, Postures

Stride = Annotated[float, Between(0.01, 60)]


@dataclass(frozen=True, eq=False, repr=False)
class ForeignModel(Model):
    """A fitted estimator that is not Kinelex's own, such as a Pipeline. It is not saved."""

    estimator: Any

    def assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        familiar = np.ones(len(clips), np.bool_)
        if hasattr(self.estimator, "recognize_all"):  # only a subclass of ours can call a clip unknown
            familiar[:] = [answer.label is not None for answer in self.estimator.recognize_all(clips)]
        return self.estimator.predict_proba(clips), familiar


@dataclass(frozen=True, eq=False, repr=False)
class WindowModel(DecodingModel):
    """Asks `classifier` about the latest windows, every `stride` seconds."""

    normalisation: Normalisation
    classifier: Model  # of windows: its labels index ours, and the one after the last is background
    lengths: Ints  # of the windows, in ticks, shortest first
    durations: Floats  # (classes,): the usual ticks of each action
    least_spreads: Floats  # (classes,): a window whose `spread` is less is too still to be that action
    threshold: float  # the score that a window must pass at the usual sensitivity
    stride: Stride
    sensitivity: Sensitivity
    lookahead: Lookahead
    still: float = 0.08  # the most `spread` of a pose that is held
    fresh: float = 0.75  # the share of a window that must come after the last event

    tunable = ("stride", "sensitivity", "lookahead")

    def new_decoder(self) -> "WindowDecoder":
        return WindowDecoder(self)


def as_clips(postures: Postures, spans: Ints | list[tuple[int, int]], layout: Layout, rate: float) -> list[Recording]:
    """The windows between each first tick and stop, with their travel put back."""
    windows = (postures.take(slice(first, stop)) for first, stop in spans)
    return [layout.recording(window.joints + window.travel(), rate) for window in windows]


def window_scores(classifier: Model, windows: list[Recording], classes: int) -> Floats:
    """(windows, classes) probabilities; all 0 for a window that is empty, or likelier to be background."""
    scores = np.zeros((len(windows), classes + 1))
    if shown := [index for index, window in enumerate(windows) if shows_somebody(window)]:
        scores[np.ix_(np.array(shown), classifier.labels)] = classifier.assess([windows[index] for index in shown])[0]
    return np.asarray(scores[:, :-1] * (scores[:, :-1].max(axis=1) > scores[:, -1])[:, None])


def spreads(windows: list[Recording]) -> Floats:
    """For each, the standard deviation of the coordinate that moves most, in mean bones."""
    return np.array([np.nan_to_num(window.positions).std(axis=0).max() for window in windows], np.float64)


class WindowDecoder:
    """Successive windows that agree make one event, which is reported when none has agreed for the lookahead."""

    def __init__(self, model: WindowModel) -> None:
        self._model = model
        self._normalizer = OnlineNormalizer(model.layout, model.normalisation, model.rate)
        self._thresholds = thresholds(model.sensitivity, model.labels, model.threshold)
        self._stride = max(1, round(model.stride * model.rate))
        self._latest = np.zeros(len(model.labels))
        self._open: Detection | None = None  # `settled` holds the tick of its last window
        self._ticks = 0
        self._reported = 0.0

    def advance(self, frames: Floats, seen: Bools) -> list[Detection]:
        postures = self._normalizer(frames, seen)
        longest = int(self._model.lengths[-1])
        if not self._ticks:  # before the start, the person stood still
            self._recent = postures.take([0] * longest)
        self._recent = Postures.joined([self._recent.take(slice(-longest, None)), postures])
        stops = [stop for stop in range(self._ticks + 1, self._ticks + len(frames) + 1) if stop % self._stride == 0]
        self._ticks += len(frames)
        return self._slide(stops)

    def finish(self) -> list[Detection]:
        return self._slide([self._ticks] if self._ticks % self._stride else []) + self._close(self._ticks)

    def current(self) -> Detection | None:
        return self._open

    def scores(self) -> Floats:
        return self._latest

    def _slide(self, stops: list[int]) -> list[Detection]:
        """Step through the windows that end at `stops`."""
        model = self._model
        ends = [len(self._recent.joints) - (self._ticks - stop) for stop in stops]
        spans = [(end - length, end) for end in ends for length in model.lengths]
        windows = as_clips(self._recent, spans, model.layout, model.rate)
        shape = (len(stops), len(model.lengths))
        scores = window_scores(model.classifier, windows, len(model.labels)).reshape(*shape, len(model.labels))
        detections = []
        for stop, table, spread in zip(stops, scores, spreads(windows).reshape(shape), strict=True):
            self._latest = table.max(axis=0)
            passing = table * self._allowed(stop, spread) * (table > self._thresholds)
            if passing.any():
                size, target = np.unravel_index(passing.argmax(), passing.shape)
                window = Detection(int(target), stop - int(model.lengths[size]), stop, float(passing.max()), stop)
                detections += self._extend(window, still=spread[size] < model.still)
            if self._open and stop - self._open.settled >= max(model.lookahead * model.rate, 1):
                detections += self._close(stop)
        return detections

    def _allowed(self, stop: int, spread: Floats) -> Bools:
        """(lengths, classes): whether the window moves enough for the class, and is mostly after the last event."""
        lively = spread[:, None] >= self._model.least_spreads
        if self._open:  # it may be a pose, and still held
            lively[:, self._open.target] |= spread < self._model.still
        return lively & (stop - self._model.fresh * self._model.lengths >= (self._reported or -np.inf))[:, None]

    def _extend(self, window: Detection, still: bool) -> list[Detection]:
        """An event is its best window, stretched by agreeing ones to the usual length, or while a pose is held."""
        length = window.stop - window.first
        closed = self._close(window.settled) if self._open and window.first > self._open.stop - length / 4 else []
        window = window._replace(first=max(window.first, self._reported))
        event = self._open
        if event is None or (event.target != window.target and window.score > event.score):
            self._open = window
        elif event.target == window.target:
            usual = self._model.durations[event.target]
            if window.score > event.score and window.first < event.first + usual / 2:
                event = window._replace(first=max(event.first, min(window.first, window.stop - usual)))
            stop = window.stop if still else min(window.stop - length / 2, event.first + usual)
            self._open = event._replace(stop=max(event.stop, stop), settled=window.settled)
        return closed

    def _close(self, stop: int) -> list[Detection]:
        if (event := self._open) is None:
            return []
        self._open = None
        self._reported = event.stop
        return [event._replace(settled=stop - 1)]
