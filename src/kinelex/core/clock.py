"""Timestamps as real clocks write them: with stray values, and with steps back from which they go on."""

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints

# Seconds by which a wall clock goes back: at the end of summer time, at one o'clock on a 12-hour clock, at midnight.
_WRAPS = (3600, 12 * 3600, 24 * 3600)
_LONGEST_PAUSE = 300  # seconds without a frame, around such a step
_MOST_BACKWARD = 0.2  # of all steps; with more, the stamps are in no order at all
_NEIGHBOURS = 2  # on each side: this many stray stamps in a row are outvoted


def restarts(stamps: Floats) -> Ints:
    """The places at which the stamps go back and carry on from there. A stray stamp or two is no restart."""
    if (stamps[1:] >= stamps[:-1]).all():
        return np.empty(0, np.int64)
    valid = np.flatnonzero(np.isfinite(stamps))
    steps = np.diff(stamps[valid], prepend=-np.inf)
    if np.count_nonzero(steps < 0) > _MOST_BACKWARD * np.count_nonzero(steps):
        return np.empty(0, np.int64)
    changes = valid[steps != 0]
    goes_back = np.diff(stamps[changes]) < 0
    stays_back = np.diff(_local_median(stamps[changes])) < 0
    return np.asarray(changes[1:][goes_back & stays_back])


def continued(stamps: Floats, wraps: tuple[float, ...] = _WRAPS) -> Floats:
    """The stamps, going on after each restart: as a wall clock that went back by one of `wraps`, or else a step later.

    A second recording thus follows the first as in a video of both, and labels made on that video fit.
    """
    places = restarts(stamps)
    if not len(places):
        return stamps
    valid = np.flatnonzero(np.isfinite(stamps))
    before = stamps[valid[np.searchsorted(valid, places) - 1]]
    back = before - stamps[places]
    steps = np.diff(stamps[valid])
    shifts = back + np.median(steps[steps > 0])
    was_reset = np.abs(stamps[places] - stamps[valid[0]]) < 1
    for wrap in wraps:
        shifts[(back < wrap) & (back > wrap - _LONGEST_PAUSE) & ~was_reset] = wrap
    offsets = np.zeros(len(stamps))
    offsets[places] = shifts
    return np.asarray(np.round(stamps + offsets.cumsum(), 9))


def all_advance(times: Floats) -> bool:
    """Whether the times are finite, start at 0 or later, and always rise."""
    rises = np.count_nonzero(times[1:] > times[:-1])
    return not len(times) or bool(rises == len(times) - 1 and times[0] >= 0 and times[-1] < np.inf)


def advancing(times: Floats) -> Bools:
    """Which frames come after all that were kept before them."""
    if all_advance(times):
        return np.ones(len(times), bool)
    times = np.where(np.isfinite(times) & (times >= 0), times, -np.inf)
    # A stray time far ahead would otherwise cost every frame up to it.
    valid = np.flatnonzero(times >= 0)
    later = _local_median(times[valid])[_NEIGHBOURS:]
    earlier = valid[:-_NEIGHBOURS]
    times[earlier[times[earlier] > later]] = -np.inf
    return np.asarray(times > np.maximum.accumulate(np.r_[-np.inf, times])[:-1])


def _local_median(stamps: Floats) -> Floats:
    """Equal to `stamps` wherever they rise."""
    if not len(stamps):
        return stamps
    padded = np.pad(stamps, _NEIGHBOURS, constant_values=(-np.inf, np.inf))
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * _NEIGHBOURS + 1)
    return np.sort(windows, axis=1)[:, _NEIGHBOURS]
