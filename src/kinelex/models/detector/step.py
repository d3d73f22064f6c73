"""The whole step of the default detector's stream, from frames to events, as kernels. The export compiles these too."""

import math
from typing import Any

import numpy as np

from kinelex._util.jit import Specialised, kernel
from kinelex._util.structs import Struct
from kinelex.core.arrays import Floats, Ints
from kinelex.core.event import Event
from kinelex.core.skeleton import Skeleton
from kinelex.models.detector.decoder import (
    PhaseDecoder,
    TickEvent,
    action_extent,
    action_under_way,
    decode_tick,
    latest_scores,
)
from kinelex.models.stream import Report, Stream, StreamModel
from kinelex.preprocess.layout import Adapter
from kinelex.preprocess.resampling import CausalResampler, resample_frames, tick_span

EVENT_COLUMNS = ("target", "start", "end", "score", "extent")


class StreamState(Struct):
    """All that one stream keeps. The kernels write their answers to the first rows of `events`, or to `current`."""

    def __init__(self, resampler: CausalResampler, decoder: PhaseDecoder) -> None:
        self.resampler = resampler
        self.decoder = decoder
        most = len(resampler.frames) + decoder.closing_ticks  # a tick settles one at most
        self.events = np.zeros((most, len(EVENT_COLUMNS)))
        self.current = np.zeros((1, len(EVENT_COLUMNS)))  # apart, since another thread may ask during a push
        super().__init__()


@kernel
def feed(state: StreamState, positions: Floats, times: Floats, sources: Ints, axes: Ints) -> tuple[int, int]:
    """Take frames until one settles something. Gives how many frames were taken, and how many events were written.

    No frames at all stand for the end of the input.
    """
    resampler = state.resampler
    decoder = state.decoder
    taken = settled = 0
    while True:
        used, ticks = resample_frames(resampler, positions[taken:], times[taken:], sources, axes)
        ending = not used and decoder.ticks > 0
        for tick in range(decoder.closing_ticks if ending else ticks):
            action = decode_tick(decoder, resampler.frames[:ticks], resampler.seen[:ticks], tick)
            if action.target >= 0:
                _write_event(state.events[settled], resampler, action, action_extent(decoder, action))
                settled += 1
        decoder.ticks = resampler.ticks
        taken += used
        if taken == len(times) or (used and settled):
            return taken, settled


@kernel
def write_current(state: StreamState) -> int:
    """Write the action under way, if there is one. Gives how many events that makes."""
    action = action_under_way(state.decoder)
    if action.target < 0:
        return 0
    _write_event(state.current[0], state.resampler, action, np.nan)
    return 1


@kernel
def _write_event(row: Floats, resampler: CausalResampler, action: TickEvent, extent: float) -> None:
    start, end = tick_span(resampler, float(action.first), float(action.stop))
    for column, value in enumerate((float(action.target), start, end, action.score, extent)):
        row[column] = value


class DetectorStream(Stream):
    """Each of its members is one call of a kernel."""

    def __init__(self, model: StreamModel, skeleton: Skeleton, up: str | None, person: Any, state: StreamState) -> None:
        super().__init__(model, skeleton, up, person, state.resampler)
        self._state = state
        self._feeding = Specialised(feed, state, *self._end[:2], *self._end[2])

    @property
    def current(self) -> Event | None:
        return self._events(self._state.current)[0] if write_current(self._state) else None

    def _scores(self) -> Floats:
        return latest_scores(self._state.decoder)

    def _feed(self, positions: Floats, times: Floats, adapter: Adapter) -> list[Report]:
        reports = []
        while True:
            taken, settled = self._feeding.call(self._state, positions, times, adapter.sources, adapter.axes)
            if settled:
                time = float(times[taken - 1]) if taken else math.nan
                reports += [Report(event, time) for event in self._events(self._state.events[:settled])]
            if taken == len(times):
                return reports
            positions = positions[taken:]
            times = times[taken:]

    def _events(self, rows: Floats) -> list[Event]:
        return [
            Event(self._labels[int(target)], start, end, score, self.person, None if math.isnan(extent) else extent)
            for target, start, end, score, extent in rows.tolist()
        ]
