"""Causal resampling: frames at any times in, evenly spaced ticks out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.recording import TIME_TOLERANCE, Recording
from kinelex.preprocess.gaps import LONGEST_BRIDGED_GAP
from kinelex.preprocess.layout import Layout, adapt

ABSENCE = 2.0  # seconds without any joint, after which the person has left
_FLICKER = 0.25  # seconds for which a lost joint still counts as seen
_FARTHEST = 1e15  # a coordinate beyond this is no measurement, and its square would overflow
_BLOCK = 512  # ticks handed on at a time

# Places in a Ticker's clock, all in seconds except the count.
_ORIGIN, _COUNT, _LATEST, _STEP, _SIGHTED = range(5)


class Visit(NamedTuple):
    """The ticks from a person's appearance until they leave. Tick i is at `origin + i / rate` seconds."""

    origin: float
    frames: Floats  # (ticks, joints, dims)
    seen: Bools  # (ticks, joints)


class Ticker:
    """Resamples one person's frames to `rate` ticks a second, in the joints and axes of `layout`.

    A tick comes out with the first frame at or after it, interpolated between that frame and the one before.
    A lost joint moves along with the rest of the body, and is NaN only until it is first seen.
    """

    def __init__(self, layout: Layout, rate: float) -> None:
        joints, room = len(layout.skeleton), _BLOCK + int(ABSENCE * rate) + 2
        self.rate = float(rate)
        self.frames = np.empty((room, joints, layout.dims), np.float32)
        self.seen = np.empty((room, joints), np.bool_)
        self.pose = np.empty((joints, layout.dims), np.float32)
        self.clock = np.empty(_SIGHTED + joints)
        self.reset()

    @property
    def origin(self) -> float:
        """The time of this visit's first tick; NaN while nobody is there."""
        return float(self.clock[_ORIGIN])

    @property
    def end(self) -> float:
        """The time at which the latest frame of this visit ends."""
        return float(self.clock[_LATEST] + (self.clock[_STEP] or 1 / self.rate))

    def reset(self) -> None:
        """End the visit. The next frame that shows somebody starts another."""
        self.pose[:] = np.nan
        self.clock[:_SIGHTED] = np.nan, 0, -np.inf, 0
        self.clock[_SIGHTED:] = -np.inf

    def take(self, positions: Floats, times: Floats, sources: Ints, axes: Ints) -> tuple[int, int]:
        """Read frames whose times advance, and return how many were used and how many ticks were written.

        The ticks are at the start of `frames` and `seen`. If no frame was used, the person has left: call `reset`.
        """
        return _resample(positions, times, sources, axes, self.rate, self.clock, self.pose, self.frames, self.seen)


def visits(recording: Recording, layout: Layout, rate: float) -> Iterator[Visit]:
    """A whole recording as the ticks that a stream would make of it, for training."""
    adapter = layout.adapter(recording.skeleton, recording.dims, recording.up)
    ticker, first = Ticker(layout, rate), 0
    frames: list[Floats] = []
    seen: list[Bools] = []
    while frames or first < len(recording):
        used, ticks = ticker.take(recording.positions[first:], recording.seconds[first:], *adapter)
        first += used
        if ticks:
            frames.append(ticker.frames[:ticks].copy())
            seen.append(ticker.seen[:ticks].copy())
        if not used:
            yield Visit(ticker.origin, np.concatenate(frames), np.concatenate(seen))
            frames, seen = [], []
            ticker.reset()


@kernel
def _resample(
    positions: Floats,
    times: Floats,
    sources: Ints,
    axes: Ints,
    rate: float,
    clock: Floats,
    pose: Floats,
    frames: Floats,
    seen: Bools,
) -> tuple[int, int]:
    joints, dims = pose.shape
    sighted, written = clock[_SIGHTED:], 0
    for index in range(len(times)):
        time, last_sighting = times[index], -np.inf
        for joint in range(joints):
            last_sighting = max(last_sighting, sighted[joint])
        if written >= _BLOCK or (clock[_COUNT] > 0 and time - last_sighting > ABSENCE + TIME_TOLERANCE):
            return index, written
        frame = adapt(positions[index : index + 1], sources, axes)[0]
        visible = _carry_lost_joints(frame, pose, sighted, time)
        if clock[_COUNT] > 0:
            clock[_STEP] = time - clock[_LATEST]
        elif visible:
            clock[_ORIGIN] = time
        else:
            continue
        clock[_LATEST], step = time, clock[_STEP]
        bridged = step <= LONGEST_BRIDGED_GAP + TIME_TOLERANCE
        elapsed = time - clock[_ORIGIN]
        for tick in range(int(clock[_COUNT]), int((elapsed + TIME_TOLERANCE) * rate) + 1):
            age = elapsed - tick / rate
            back = np.float32(0 if age < TIME_TOLERANCE else age / step if bridged else 1)
            for joint in range(joints):
                seen[written, joint] = (bridged or back == 0) and time - sighted[joint] < _FLICKER
                for axis in range(dims):
                    change = pose[joint, axis] - frame[joint, axis]
                    frames[written, joint, axis] = frame[joint, axis] + (back * change if change == change else 0)
            clock[_COUNT] += 1
            written += 1
        for joint in range(joints):
            for axis in range(dims):
                pose[joint, axis] = frame[joint, axis]
    return len(times), written


@kernel
def _carry_lost_joints(frame: Floats, pose: Floats, sighted: Floats, time: float) -> int:
    """Note when each joint was seen, move the lost ones on from `pose` with the mean of the others, and count those."""
    joints, dims = frame.shape
    visible = 0
    for joint in range(joints):
        if abs(frame[joint, 0]) + abs(frame[joint, 1]) + abs(frame[joint, dims - 1]) < _FARTHEST:
            sighted[joint] = time
            visible += 1
    for axis in range(dims if visible < joints else 0):
        shift, followed = 0.0, 0
        for joint in range(joints):
            if sighted[joint] == time and not np.isnan(pose[joint, axis]):
                shift += frame[joint, axis] - pose[joint, axis]
                followed += 1
        for joint in range(joints):
            if sighted[joint] != time:
                frame[joint, axis] = pose[joint, axis] + shift / max(followed, 1)
    return visible
