"""Streams of the detectors whose decoder is a Python object: the paper's HMMs, and sliding windows."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.core.event import Event
from kinelex.core.recording import TIME_TOLERANCE
from kinelex.core.skeleton import Skeleton
from kinelex.models.stream import Report, Stream, StreamModel
from kinelex.preprocess.layout import Adapter
from kinelex.preprocess.resampling import CausalResampler, Tracklet, resample_frames, tick_span


class Detection(NamedTuple):
    """An action in a decoder's terms. Ticks count from the first that the decoder was given."""

    target: int  # index into the model's `labels`
    first: float
    stop: float  # exclusive
    score: float
    settled: int = 0  # the tick on whose arrival `advance` decided it


class Decoder(Protocol):
    """A detector's running state over one tracklet. How the ticks are split into blocks must not change its answers."""

    def advance(self, frames: Floats, seen: Bools) -> list[Detection]:
        """Take the next one or more ticks, shaped as in `Tracklet`. The arrays are reused afterwards."""

    def finish(self) -> list[Detection]:
        """Settle what is left, since no tick will follow."""

    def current(self) -> Detection | None:
        """The action that seems to be under way."""

    def scores(self) -> Floats:
        """For each class, from 0 to 1, how much the latest movement looks like it."""


@dataclass(frozen=True, eq=False, repr=False)
class DecodingModel(StreamModel):
    """A `StreamModel` that needs only to supply a `Decoder`."""

    @abstractmethod
    def new_decoder(self) -> Decoder:
        """The state for one tracklet, before its first tick."""

    def new_stream(self, skeleton: Skeleton, up: str | None, person: Any) -> Stream:
        return DecodingStream(self, skeleton, up, person)

    def tick_probabilities(self, tracklet: Tracklet) -> Floats:
        """A decoder's `scores` after each tick."""
        decoder = self.new_decoder()
        rows = []
        for frame, seen in zip(tracklet.frames, tracklet.seen, strict=True):
            decoder.advance(frame[None], seen[None])
            rows.append(decoder.scores())
        return np.array(rows)


class DecodingStream(Stream):
    """Hands the ticks to a decoder in blocks, and gets a new one for each tracklet."""

    def __init__(self, model: DecodingModel, skeleton: Skeleton, up: str | None, person: Any) -> None:
        super().__init__(model, skeleton, up, person, CausalResampler(model.layout, model.rate))
        self._new_decoder = model.new_decoder
        self._decoder = model.new_decoder()
        self._begun = False

    @property
    def current(self) -> Event | None:
        detection = self._decoder.current()
        return None if detection is None else self._event(detection)

    def _scores(self) -> Floats:
        return self._decoder.scores()

    def _feed(self, positions: Floats, times: Floats, adapter: Adapter) -> list[Report]:
        resampler = self._resampler
        reports = []
        while True:
            used, ticks = resample_frames(resampler, positions, times, *adapter)
            if not used:
                reports += [Report(event, float(times[0]) if len(times) else math.nan) for event in self._finish()]
            elif ticks:
                self._begun = True
                for detection in self._decoder.advance(resampler.frames[:ticks], resampler.seen[:ticks]):
                    due = resampler.origin + detection.settled / resampler.rate - TIME_TOLERANCE
                    reports.append(Report(self._event(detection), float(times[times[: used - 1].searchsorted(due)])))
            if used == len(times):
                return reports
            positions = positions[used:]
            times = times[used:]

    def _finish(self) -> list[Event]:
        if not self._begun:
            return []
        events = [self._event(detection) for detection in self._decoder.finish()]
        self._decoder = self._new_decoder()
        self._begun = False
        return events

    def _event(self, detection: Detection) -> Event:
        start, end = tick_span(self._resampler, float(detection.first), float(detection.stop))
        return Event(self._labels[detection.target], start, end, float(detection.score), self.person)
