"""Giving a stream's detections their extent."""

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.models.form.model import Form
from kinelex.models.stream import Decoder, Detection
from kinelex.preprocess.layout import Layout


class MeasuringDecoder:
    """Another decoder, whose settled detections it measures on the ticks that it has kept."""

    def __init__(self, inner: Decoder, form: Form, layout: Layout) -> None:
        self._inner = inner
        self._form = form
        self._memory = form.reaches.memory
        self._frames = np.zeros((2 * self._memory, len(layout.skeleton), layout.dims), np.float32)
        self._seen = np.zeros(self._frames.shape[:2], np.bool_)
        self._measurable = form.reaches.weights.sum(axis=1) > 0
        self._ticks = 0

    def advance(self, frames: Floats, seen: Bools) -> list[Detection]:
        # The rings hold two memories and take one at most at a time, so a block never overwrites what it needs.
        detections: list[Detection] = []
        while len(frames):
            place = self._ticks % len(self._frames)
            taken = min(len(frames), self._memory - place % self._memory)
            self._frames[place : place + taken] = frames[:taken]
            self._seen[place : place + taken] = seen[:taken]
            self._ticks += taken
            detections += map(self._measured, self._inner.advance(frames[:taken], seen[:taken]))
            frames = frames[taken:]
            seen = seen[taken:]
        return detections

    def finish(self) -> list[Detection]:
        return [self._measured(detection._replace(settled=self._ticks)) for detection in self._inner.finish()]

    def current(self) -> Detection | None:
        return self._inner.current()

    def scores(self) -> Floats:
        return self._inner.scores()

    def _measured(self, detection: Detection) -> Detection:
        if not self._measurable[detection.target]:
            return detection
        arrived = min(detection.settled + 1, self._ticks)
        ticks = np.arange(int(detection.first), min(int(detection.stop), arrived))
        if not len(ticks) or ticks[0] < arrived - self._memory:  # its end alone may hold none of the movement
            return detection
        places = ticks % len(self._frames)
        return detection._replace(extent=self._form.extent(self._frames[places], self._seen[places], detection.target))
