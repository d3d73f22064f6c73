"""Putting a file's frames on a clock in seconds that starts at 0."""

import math
import re
from functools import lru_cache

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import note
from kinelex.io.poses import Poses

_UNITS = {"milliseconds": 1e3, "microseconds": 1e6, "ticks of 100 ns": 1e7, "nanoseconds": 1e9}
_UNIT_WORDS = {
    1.0: "s sec secs second seconds",
    1e3: "ms msec millis millisecond milliseconds",
    1e6: "us usec micros microsecond microseconds",
    1e9: "ns nsec nanos nanosecond nanoseconds",
}
_PER_SECOND = {word: count for count, words in _UNIT_WORDS.items() for word in words.split()}
_TIME = re.compile(
    r"((frame|video|elapsed|relative|unix|device|capture|system)_?)?(time_?stamps?|time|t|ts|elapsed|date_?time|(?=sec|milli|ms))"
    rf"_?(in_)?(?P<unit>{'|'.join(_PER_SECOND)})?"
)
_FRAME = re.compile(r"frames?_?(n|no|nr|num|number|id|idx|index|count)?|(image|img)_?(id|idx|index)|fnum")
_SLOWEST_STEP = 4  # seconds; frames that are further apart are counted in a smaller unit
_TYPICAL_FPS = 30


@lru_cache(maxsize=4096)
def is_time(key: str) -> bool:
    return _TIME.fullmatch(key) is not None


@lru_cache(maxsize=4096)
def is_frame_number(key: str) -> bool:
    return _FRAME.fullmatch(key) is not None


def in_seconds(stamps: Floats, key: str) -> Floats:
    """Timestamps in the unit that their name gives, or else in the only one that makes a likely frame rate."""
    if (named := _TIME.fullmatch(key)) and named["unit"]:
        return stamps / _PER_SECOND[named["unit"]]
    steps = np.diff(stamps[np.isfinite(stamps)])
    steps = np.sort(steps[steps > 0])
    if not len(steps) or (step := float(steps[(len(steps) - 1) // 2])) < _SLOWEST_STEP:
        return stamps
    unit = min(_UNITS, key=lambda unit: abs(math.log(_UNITS[unit] / _TYPICAL_FPS) - math.log(step)))
    note(f"The times have no unit, and were read as {unit}. A column named time_s, time_ms or time_us settles it.")
    return stamps / _UNITS[unit]


def clock_of(poses: Poses, fps: float | None) -> tuple[Floats | None, float | None]:
    """Each frame's time, and the frame rate where it is exact. `fps` stands in for what the file lacks.

    The clock starts at the first frame. But many scripts write nothing until somebody is found, so frames that are
    numbered from a little above 1 keep their place in the video, which is what labels refer to.
    """
    numbers = poses.numbers
    late = numbers is not None and len(numbers) > 1 and 1 < numbers[0] <= numbers[-1] - numbers[0]
    rate = poses.fps or fps or poses.usual_fps
    if poses.times is not None and (_tick(poses.times) or not (rate or np.isnan(poses.times).all())):
        from_video = late and poses.times[0] <= poses.times[-1] - poses.times[0]
        return poses.times if from_video else _from_zero(poses.times), rate if len(poses.times) < 2 else poses.fps
    if not rate:
        return None, None
    if numbers is None:
        return np.arange(poses.frame_count) / rate, rate
    # A tracker that skipped frames gives fewer a second than were filmed.
    every_frame = len(numbers) < 2 or np.median(np.diff(numbers)) == 1
    return (numbers if late else _from_zero(numbers)) / rate, rate if every_frame else None


def _tick(times: Floats) -> bool:
    """Whether the times tell frames apart. Some programs write whole seconds, or always 0."""
    return bool(3 * np.count_nonzero(np.diff(times) > 0) >= len(times) > 1)


def _from_zero(stamps: Floats) -> Floats:
    valid = stamps[np.isfinite(stamps) & (stamps >= 0)][:3]
    # A stray first stamp must not become the origin: it is dropped later, like any other.
    stray = len(valid) == 3 and valid[0] > valid[2] >= valid[1]
    origin = valid[int(stray)] if len(valid) else 0
    return np.round(stamps - origin, 9) if origin else stamps
