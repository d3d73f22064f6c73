"""Bringing the recordings of several bodies onto one clock."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import KinelexError
from kinelex.core.recording import TIME_TOLERANCE, Recording

# In frame periods.
_OWN_FRAME = 0.75  # a frame this far from all of the common clock's is added to it
_NEXT_FRAME = 1.5  # two frames farther apart than this have a gap between them


class Aligned(NamedTuple):
    """One body on a common clock."""

    frames: Ints  # those of the clock in which it is seen
    positions: Floats  # (len(frames), joints, dims)


class CommonClock:
    """The frames of the fastest of some recordings, and those of the others where it has none.

    Attributes
    ----------
    fps : float or None
    stamps : array of shape (frames,)
        Seconds, or the video's frame numbers when the rate is unknown.
    """

    def __init__(self, recordings: Sequence[Recording]) -> None:
        untimed = [each for each in recordings if each.times is None]
        if 0 < len(untimed) < len(recordings):
            raise KinelexError(
                f"{untimed[0].title}: its frame rate is unknown, so it shares no clock with the others. Give fps."
            )
        self._timed = not untimed
        self._recordings = sorted(recordings, key=_precedence)
        self.fps = self._recordings[0].fps
        self.stamps = stamps_of(self._recordings[0])
        for recording in self._recordings[1:]:
            own = stamps_of(recording)
            if len(self.stamps):
                own = own[np.abs(self.stamps[nearest(self.stamps, own)] - own) > _OWN_FRAME / (self.fps or 1)]
            if len(own):
                self.stamps = np.union1d(self.stamps, own)

    @property
    def times(self) -> Floats | None:
        """Seconds; None when the rate is unknown."""
        return self.stamps if self._timed else None

    @property
    def numbers(self) -> Floats | None:
        """Which frames of the video these are, if the recordings say so and agree."""
        numbered = [each for each in self._recordings if each.numbers is not None and len(each)]
        if not numbered:
            return None
        if not self._timed:
            return self.stamps
        numbers = np.full(len(self.stamps), np.nan)
        for recording in numbered:
            frames = nearest(self.stamps, recording.seconds)
            if (np.abs(numbers[frames] - recording.numbers) > 0).any():
                return None
            numbers[frames] = recording.numbers
        return None if np.isnan(numbers).any() else numbers

    def align(self, recording: Recording) -> Aligned:
        """A body at this clock's frames: on a straight line between two of its own, and never across a gap."""
        if not len(recording):
            return Aligned(np.empty(0, np.int64), recording.positions)
        own = stamps_of(recording)
        period = 1 / (recording.fps or self.fps or 1)
        frames = np.arange(*self.stamps.searchsorted([own[0] - period, own[-1] + period]))
        wanted = self.stamps[frames]
        closest = nearest(own, wanted)
        away = np.abs(own[closest] - wanted)
        positions = recording.positions[closest]
        positions[away > period / 2 + TIME_TOLERANCE] = np.nan

        between = np.flatnonzero((away > TIME_TOLERANCE) & (wanted > own[0]) & (wanted < own[-1]))
        after = own.searchsorted(wanted[between])
        step = own[after] - own[after - 1]
        share = np.where(step <= _NEXT_FRAME * period, (wanted[between] - own[after - 1]) / step, np.nan)
        earlier = recording.positions[after - 1]
        blended = earlier + share[:, None, None] * (recording.positions[after] - earlier)
        positions[between] = np.where(np.isnan(blended), positions[between], blended)

        seen = ~np.isnan(positions[:, :, 0]).all(axis=1)
        return Aligned(frames[seen], positions[seen])


def stamps_of(recording: Recording) -> Floats:
    """What places each frame beside those of another body: its time, or else its number in the video."""
    numbers = recording.numbers
    if recording.times is None and numbers is not None and (np.diff(numbers) > 0).all():
        return numbers
    return recording.clock


def nearest(stamps: Floats, wanted: Floats) -> Ints:
    """The index of the stamp that is nearest to each of `wanted`. There is at least one stamp."""
    after = stamps.searchsorted(wanted).clip(max=len(stamps) - 1)
    before = (after - 1).clip(min=0)
    return np.where(wanted - stamps[before] < stamps[after] - wanted, before, after)


def _precedence(recording: Recording) -> tuple[float, int, bytes]:
    """The fastest comes first, then the longest. A tie goes by the clock itself, so the given order never counts."""
    return -round(recording.fps or 0, 1), -len(recording), stamps_of(recording).tobytes()
