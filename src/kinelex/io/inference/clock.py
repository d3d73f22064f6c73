"""Putting a file's frames on the clock of its video, in seconds."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.clock import advancing, continued
from kinelex.core.errors import note
from kinelex.io.poses import Poses

FRAMES = "frames"  # the unit of a counter that calls itself a time
COARSE = 0.15  # of the frames: when more repeat the time before them, the times were rounded

_SECONDS_IN = {
    "seconds": 1,
    "milliseconds": 1e-3,
    "microseconds": 1e-6,
    "ticks of 100 ns": 1e-7,
    "nanoseconds": 1e-9,
    "minutes": 60,
    "hours": 3600,
    "days": 86_400,
}
_SPELLINGS = {
    "seconds": "s sec secs second seconds",
    "milliseconds": "ms msec millis millisecond milliseconds",
    "microseconds": "us usec micros microsecond microseconds",
    "nanoseconds": "ns nsec nanos nanosecond nanoseconds",
    "minutes": "min mins minute minutes",
    "hours": "hr hrs hour hours",
    "days": "day days",
    FRAMES: "frame frames",
}
_UNIT_OF_WORD = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_TIME = re.compile(
    r"((frame|video|elapsed|relative|unix|device|capture|system)_?)?"
    r"(time_?stamps?|time|t|ts|elapsed|date_?time|(?=sec|milli|ms))"
    rf"(_?(in_)?(?P<unit>{'|'.join(_UNIT_OF_WORD)}))?"
)
_FRAME = re.compile(r"frames?_?(n|no|nr|num|number|id|idx|index|count)?|(image|img)_?(id|idx|index)|fnum")

_TYPICAL_FPS = 30
_RATES_IN_SECONDS = (0.8, 520)  # frames a second at which times without a unit are taken for seconds
_FAST_CAPTURE = 1000  # frames a second: the one faster rate that is more common than times in minutes
_LARGEST_COUNTER_STEP = 3  # a counter may skip frames, but steps of 4 are milliseconds at 250 frames a second
_LATEST_START = 3600  # seconds into a video; a clock that starts later tells the time of day, or a device's uptime
_LONGEST_VIDEO = 7 * 86_400  # seconds: the same, for a format that is known to number the frames of its video


class Clock(NamedTuple):
    times: Floats | None  # seconds on the video
    fps: float | None  # where it is exact
    numbers: Floats | None  # the video's frame numbers from 0, where the file has them


@lru_cache(maxsize=4096)
def is_time(key: str) -> bool:
    return _TIME.fullmatch(key) is not None


@lru_cache(maxsize=4096)
def is_frame_number(key: str) -> bool:
    return _FRAME.fullmatch(key) is not None


def unit_in(key: str) -> str | None:
    """The unit that a name such as time_ms states."""
    named = _TIME.fullmatch(key)
    return _UNIT_OF_WORD.get(named["unit"]) if named else None


def usual_step(stamps: Floats) -> float | None:
    """How far the stamps advance from one frame to the next, gaps aside. None if they never do."""
    steps = np.diff(stamps[np.isfinite(stamps)])
    rises = np.sort(steps[steps > 0])
    if not len(rises):
        return None
    ordinary = rises[rises <= 2 * rises[(len(rises) - 1) // 2]]
    frames_per_rise = 1 + np.count_nonzero(steps == 0) / len(rises)
    return float(ordinary.mean() / frames_per_rise)


def likely_unit(stamps: Floats, fps: float | None) -> str:
    """The unit in which the stamps agree with `fps`, or else the one that makes the likeliest frame rate."""
    step = usual_step(stamps)
    if step is None:
        return "seconds"
    rates = {unit: 1 / (step * seconds) for unit, seconds in _SECONDS_IN.items()}
    for unit, rate in rates.items():
        if fps and 0.75 < rate / fps < 1.25:
            return unit
    if _counts_frames(stamps, step):
        return FRAMES
    slowest, fastest = _RATES_IN_SECONDS
    if slowest <= rates["seconds"] <= fastest or round(rates["seconds"], 1) == _FAST_CAPTURE:
        return "seconds"
    return min(rates, key=lambda unit: abs(math.log(rates[unit] / _TYPICAL_FPS)))


def note_unit(unit: str) -> None:
    if unit != "seconds":
        meaning = "frame numbers" if unit == FRAMES else unit
        note(f"The times have no unit, and were read as {meaning}. A column named time_s or time_ms settles it.")


def clock_of(poses: Poses, unit: str, fps: float | None) -> Clock:
    """The frames' places on the video. `unit` is that of `poses.times`, and `fps` stands in for a rate it lacks."""
    rate = poses.fps or fps or poses.usual_fps
    numbers = poses.times if unit == FRAMES and poses.numbers is None else poses.numbers
    if numbers is not None:
        numbers = _from_frame_zero(continued(numbers, wraps=()), poses.first_number)
        latest_start = _LONGEST_VIDEO if poses.first_number is not None else _LATEST_START
        numbers = _on_video(numbers, latest_start * (rate or _TYPICAL_FPS), poses.device_clock)
    if poses.times is not None and unit != FRAMES:
        times = _in_seconds(poses.times, unit)
        step = usual_step(times)
        if step is not None:
            times = _unrounded(continued(times), numbers, rate)
            first_frame = 0 if numbers is None else numbers[0] / (usual_step(numbers) or 1)
            return Clock(_on_video(times, _LATEST_START, poses.device_clock, first_frame * step), poses.fps, numbers)
        if len(times) == 1 and np.isfinite(times[0]):
            return Clock(_on_video(times, _LATEST_START, poses.device_clock), rate, numbers)
    if not rate:
        return Clock(None if poses.frame_count else np.empty(0), None, numbers)
    if numbers is None:
        return Clock(np.arange(poses.frame_count) / rate, rate, None)
    # A tracker that skipped frames gives fewer a second than were filmed.
    every_frame = len(numbers) < 2 or np.median(np.diff(numbers)) == 1
    return Clock(numbers / rate, rate if every_frame else None, numbers)


def _counts_frames(stamps: Floats, step: float) -> bool:
    """Whole milliseconds at 300 frames a second step by 3 or 4 in turn. A counter keeps to one step, gaps aside."""
    if not 0.9 < step < _LARGEST_COUNTER_STEP + 0.5 or (stamps % 1 > 0).any():
        return False
    return abs(step - round(step)) < 0.03 or step < 1.3


def _in_seconds(stamps: Floats, unit: str) -> Floats:
    seconds = _SECONDS_IN[unit]
    return stamps * seconds if seconds >= 1 else stamps / round(1 / seconds)  # each way rounds least


def _from_frame_zero(numbers: Floats, first_number: int | None) -> Floats:
    """Where the format does not say, numbers that start at 1 count from 1, and all others from 0."""
    if first_number is None:
        first_number = int(len(numbers) > 0 and numbers[0] == 1)
    return numbers - first_number


def _unrounded(times: Floats, numbers: Floats | None, rate: float | None) -> Floats:
    """Times for frames that share a rounded one: an even clock if one agrees with them all, or else even shares."""
    steps = np.diff(times)
    if (steps == 0).mean() < COARSE or not np.isfinite(times).all():
        return times
    resolution = np.median(steps[steps > 0])
    counts = np.arange(len(times)) if numbers is None else numbers - numbers[0]
    fitted = np.polynomial.Polynomial.fit(counts, times - times[0], 1).convert().coef[-1]
    for step in (1 / (rate or max(np.round(1 / fitted), 1)), fitted):
        lag = times - times[0] - counts * step
        if np.ptp(lag) < 1.05 * resolution:
            return np.asarray(times[0] + counts * step)
    starts = np.flatnonzero(np.r_[True, steps != 0])
    sharing = np.diff(starts, append=len(times))
    places = np.arange(len(times)) - np.repeat(starts, sharing)
    return np.asarray(times + resolution * places / np.repeat(sharing, sharing))


def _on_video(stamps: Floats, latest_start: float, device_clock: bool, otherwise: float = 0) -> Floats:
    """Many scripts write nothing until somebody is found, so a late start is kept: labels refer to the video.

    A clock that starts too late for that, or that is a device's, is moved to start at `otherwise`.
    """
    first = stamps[:8][advancing(stamps[:8])]
    if not len(first) or (first[0] < max(latest_start, stamps[-1] - first[0]) and not device_clock):
        return stamps
    return np.asarray(np.round(stamps - first[0] + otherwise, 9))
