"""The peaks of a signal, each with the stretch in which the signal leaves its resting level and comes back."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.preprocess.repetitions.motion import RATE

_PROMINENCES = (0.55, 0.38, 0.25, 0.15, 0.08, 0.04)  # of the signal's range, which a walk may make far too large
_FIDGET = 0.15  # of the more prominent peaks; smaller ones do not make up a given count
_HORIZON = 120 * RATE  # ticks around a peak in which its prominence is measured, which keeps the time linear
_DEEPEST = 1.05  # of the prominence; a slope that goes further down belongs to something else, such as a walk
_FOOT = 0.8  # of the way down; from there on, a slope ends where it flattens
_FLAT = 0.004  # of the slope's height, in a tick


@dataclass(frozen=True)
class Excursions:
    """One way to split a take.

    Attributes
    ----------
    signal : array of shape (ticks,)
        Low at rest.
    peaks : array of shape (excursions,)
        The tick at which each is farthest out.
    prominences : array of shape (excursions,)
    spans : array of shape (excursions, 2)
        The first and last tick of each. Neighbours share a tick at most.
    """

    signal: Floats
    peaks: Ints
    prominences: Floats
    spans: Ints

    @classmethod
    def at(cls, signal: Floats, peaks: Ints, prominences: Floats) -> "Excursions":
        """The excursions around some peaks of a signal."""
        return cls(signal, peaks, prominences, _spans(signal, peaks, prominences))

    def __len__(self) -> int:
        return len(self.peaks)

    @property
    def durations(self) -> Ints:
        """In ticks."""
        return self.spans[:, 1] - self.spans[:, 0]

    def only(self, kept: Ints) -> "Excursions":
        """Those with the given indices. A slope that one of the others had cut short runs on."""
        return Excursions.at(self.signal, self.peaks[kept], self.prominences[kept])

    def depth(self) -> Floats:
        """The signal, scaled to be 0 at the usual bound and 1 at the usual peak."""
        rest = np.median(self.signal[self.spans])
        depth: Floats = (self.signal - rest) / (np.median(self.signal[self.peaks]) - rest)
        return depth


def find_excursions(signal: Floats, count: int | None = None) -> Iterator[Excursions]:
    """The excursions of a signal, for each of several least prominences.

    Parameters
    ----------
    signal : array of shape (ticks,)
    count : int, optional
        Give only splits with at least so many, and among them the one with exactly the most prominent.

    Yields
    ------
    Excursions
    """
    from scipy.signal import find_peaks

    peaks, properties = find_peaks(signal, prominence=0, wlen=_HORIZON)
    prominences = properties["prominences"]
    extent = np.ptp(np.quantile(signal, [0.02, 0.98]))
    ranking = np.argsort(-prominences)
    numbers = {int((prominences > share * extent).sum()) for share in _PROMINENCES}
    if count:
        if count > max(numbers) or prominences[ranking[count - 1]] < _FIDGET * prominences[ranking[count // 4]]:
            return
        numbers.add(count)
    for number in sorted(numbers):
        if number >= (count or 1):
            kept = np.sort(ranking[:number])
            yield Excursions.at(signal, peaks[kept], prominences[kept])


def _spans(signal: Floats, peaks: Ints, prominences: Floats) -> Ints:
    valleys = [start + signal[start : end + 1].argmin() for start, end in pairwise([0, *peaks, len(signal) - 1])]
    heights = _DEEPEST * np.maximum(prominences, np.median(prominences))
    spans = []
    for peak, height, (before, after) in zip(peaks, heights, pairwise(valleys), strict=True):
        rise = _slope_length(signal[before : peak + 1][::-1], height)
        fall = _slope_length(signal[peak : after + 1], height)
        spans.append((peak - rise, peak + fall))
    return np.array(spans)


def _slope_length(slope: Floats, highest: float) -> int:
    """How many ticks a slope from a peak to a valley takes to come to rest."""
    height = min(slope[0] - slope[-1], highest)
    length = int(np.argmax(slope <= slope[0] - _FOOT * height))
    longest = min(length + max(length // 2, 3), len(slope) - 1)
    while length < longest and slope[length] - slope[length + 1] > _FLAT * height:
        length += 1
    return length
