"""Frames in, events out: the one stream that serves every detector, live or on a whole recording."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from kinelex.core.arrays import Bools, Floats
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import TIME_TOLERANCE
from kinelex.core.skeleton import Skeleton
from kinelex.preprocess.layout import Adapter, Layout
from kinelex.preprocess.ticks import ABSENCE, Ticker

_NEW_CLOCK = 1.0  # seconds for which times far in the past must keep advancing before they are believed


class Finding(NamedTuple):
    """An action in a decoder's terms. Ticks count from the first that the decoder was given."""

    target: int  # index into the detector's `classes_`
    first: float
    stop: float  # exclusive
    score: float
    settled: int = 0  # the tick on whose arrival `advance` decided it


class Decoder(Protocol):
    """A detector's running state over one visit. How the ticks are split into blocks must not change its answers."""

    def advance(self, frames: Floats, seen: Bools) -> list[Finding]:
        """Take the next one or more ticks, shaped as in `Visit`. The arrays are reused afterwards."""

    def finish(self) -> list[Finding]:
        """Settle what is left, since no tick will follow."""

    def current(self) -> Finding | None:
        """The action that seems to be under way."""

    def scores(self) -> Floats:
        """For each class, from 0 to 1, how much the latest movement looks like it."""


class Report(NamedTuple):
    """An event, and the time of the frame that settled it."""

    event: Event
    time: float


class Stream:
    """One person's frames, as they arrive. Get one from `detector.stream()`.

    Times are seconds from any origin. A frame whose time is negative, repeated or backward is dropped and counted in
    `dropped`. When nobody has been seen for two seconds, what was under way is settled and the stream starts afresh.
    """

    def __init__(
        self,
        new_decoder: Callable[[], Decoder],
        labels: Sequence[Any],
        layout: Layout,
        rate: float,
        skeleton: Skeleton,
        up: str | None,
        person: str | int | None,
    ) -> None:
        layout.adapter(skeleton, 3, up)  # refuse now what could never fit
        self.skeleton, self.up, self.person = skeleton, up, person
        self.dropped = 0
        self._new_decoder, self._labels, self._layout = new_decoder, labels, layout
        self._decoder = new_decoder()
        self._ticker = Ticker(layout, rate)
        self._adapters: dict[tuple[int, ...], Adapter] = {}
        self._latest = -math.inf
        self._behind_since = math.inf
        self._time = np.empty(1)

    @property
    def current(self) -> Event | None:
        """The action under way, with its provisional label and score."""
        finding = self._decoder.current()
        return None if finding is None else self._event(finding)

    @property
    def scores(self) -> dict[Any, float]:
        """For each label, from 0 to 1, how much the latest movement looks like it."""
        return dict(zip(self._labels, self._decoder.scores().tolist(), strict=True))

    def push(self, frame: ArrayLike, time: float) -> list[Event]:
        """Take one (joints, 2 or 3) frame, with NaN for a joint not seen, and return the events that it settles."""
        try:
            positions, time = np.array(frame, np.float32, order="C"), float(time)
        except (TypeError, ValueError, OverflowError) as error:
            raise KinelexError(f"A frame is a regular array of numbers, and its time a number ({error}).") from error
        adapter = self._adapters.get(positions.shape) or self._adapter(positions.shape)
        settled = []
        if not (time > self._latest and 0 <= time < math.inf):
            if not self._clock_was_reset(time):
                self.dropped += 1
                return []
            settled = self.flush()
        self._latest = self._time[0] = time
        self._behind_since = math.inf
        reports = self._feed(positions[None], self._time, adapter)
        return settled + [report.event for report in reports] if reports else settled

    def flush(self) -> list[Event]:
        """Settle what is under way, as at the end of the input. The stream can then start again, on any clock."""
        self._latest = -math.inf
        return self._end_visit()

    def _run(self, positions: Floats, times: Floats) -> list[Report]:
        """Push all the frames of a valid recording, and flush."""
        reports = self._feed(positions, times, self._adapter(positions.shape[1:]))
        return reports + [Report(event, float(times[-1])) for event in self.flush()]

    def _feed(self, positions: Floats, times: Floats, adapter: Adapter) -> list[Report]:
        ticker, reports = self._ticker, []
        while len(times):
            used, ticks = ticker.take(positions, times, *adapter)
            if not used:
                reports += [Report(event, float(times[0])) for event in self._end_visit()]
            elif ticks:
                for finding in self._decoder.advance(ticker.frames[:ticks], ticker.seen[:ticks]):
                    due = ticker.origin + finding.settled / ticker.rate - TIME_TOLERANCE
                    reports.append(Report(self._event(finding), float(times[np.searchsorted(times[: used - 1], due)])))
            if used == len(times):
                break
            positions, times = positions[used:], times[used:]
        return reports

    def _end_visit(self) -> list[Event]:
        if math.isnan(self._ticker.origin):
            return []
        events = [self._event(finding, self._ticker.end) for finding in self._decoder.finish()]
        self._decoder = self._new_decoder()
        self._ticker.reset()
        return events

    def _event(self, finding: Finding, limit: float = math.inf) -> Event:
        origin, rate = self._ticker.origin, self._ticker.rate
        start, end = origin + float(finding.first) / rate, origin + float(finding.stop) / rate
        end = limit if start < limit < end else end
        return Event(self._labels[finding.target], start, end, float(finding.score), self.person)

    def _adapter(self, shape: tuple[int, ...]) -> Adapter:
        if shape not in ((len(self.skeleton), 2), (len(self.skeleton), 3)):
            raise KinelexError(
                f"A frame must have the shape ({len(self.skeleton)} joints, 2 or 3), not {shape}. "
                "If it comes from another tracker, name its skeleton when opening the stream."
            )
        self._adapters[shape] = self._layout.adapter(self.skeleton, shape[1], self.up)
        return self._adapters[shape]

    def _clock_was_reset(self, time: float) -> bool:
        """A sender that restarts, or one stray time far ahead, must not silence the stream for good."""
        if not 0 <= time < self._latest - ABSENCE:
            return False
        self._behind_since = min(self._behind_since, time)
        return time - self._behind_since >= _NEW_CLOCK
