"""Causal resampling: frames at any times in, evenly spaced ticks out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import Corpus
from kinelex.core.recording import FARTHEST, TIME_TOLERANCE, Recording
from kinelex.preprocess.glitches import drop_live_glitch
from kinelex.preprocess.layout import Layout, adapt
from kinelex.preprocess.ordering import order_bodies

_BLOCK = 512  # ticks handed on at a time

# Places in a resampler's clock, in seconds but for the count. The last are when any joint, and each, was seen.
_ORIGIN, _COUNT, _LATEST, _STEP, _PRESENT, _SIGHTED = range(6)


class Tracklet(NamedTuple):
    """The ticks from a person's appearance until they leave. Tick i is at `origin + i / rate` seconds."""

    origin: float
    frames: Floats  # (ticks, joints, dims)
    seen: Bools  # (ticks, joints)


class CausalResampler:
    """Resamples one person's frames to `rate` ticks a second, in the joints and axes of `layout`.

    A tick comes out with the first frame at or after it, interpolated between that frame and the one before.
    A lost joint moves along with the rest of its body, and is NaN only until it is first seen. A glitch counts as
    lost.
    """

    def __init__(self, layout: Layout, rate: float) -> None:
        joints = len(layout.skeleton)
        room = _BLOCK + int(layout.absence * rate) + 2
        self.timing = (float(rate), layout.longest_gap, layout.flicker, layout.absence)
        self.glitch = layout.glitch
        self.group = (layout.skeleton.bodies, layout.skeleton.interchangeable > 1)
        self.frames = np.empty((room, joints, layout.dims), np.float32)
        self.seen = np.empty((room, joints), np.bool_)
        self.pose = np.empty((joints, layout.dims), np.float32)
        self.good = np.empty_like(self.pose)
        self.run_ups = np.empty(layout.skeleton.bodies)
        self.clock = np.empty(_SIGHTED + joints)
        self.reset()

    @property
    def origin(self) -> float:
        """The time of this tracklet's first tick; NaN while nobody is there."""
        return float(self.clock[_ORIGIN])

    @property
    def end(self) -> float:
        """The time at which the latest frame of this tracklet ends."""
        return float(self.clock[_LATEST] + (self.clock[_STEP] or 1 / self.timing[0]))

    def reset(self) -> None:
        """End the tracklet. The next frame that shows somebody starts another."""
        self.pose[:] = self.good[:] = np.nan
        self.run_ups[:] = 0
        self.clock[:_SIGHTED] = np.nan, 0, -np.inf, 0, -np.inf
        self.clock[_SIGHTED:] = -np.inf

    def take(self, positions: Floats, times: Floats, sources: Ints, axes: Ints) -> tuple[int, int]:
        """Read frames whose times advance, and return how many were used and how many ticks were written.

        The ticks are at the start of `frames` and `seen`. If no frame was used, the person has left: call `reset`.
        """
        state = (self.clock, self.pose, self.good, self.run_ups, self.frames, self.seen)
        return _resample(positions, times, sources, axes, self.group, self.timing, self.glitch, *state)


def tracklets(recording: Recording, layout: Layout, rate: float) -> Iterator[Tracklet]:
    """A whole recording as the ticks that a stream would make of it, for training."""
    adapter = layout.adapter_for(recording)
    resampler = CausalResampler(layout, rate)
    blocks: list[tuple[Floats, Bools]] = []
    first = 0
    while blocks or first < len(recording):
        used, ticks = resampler.take(recording.positions[first:], recording.seconds[first:], *adapter)
        first += used
        if ticks:
            blocks.append((resampler.frames[:ticks].copy(), resampler.seen[:ticks].copy()))
        if not used:
            yield Tracklet(resampler.origin, *map(np.concatenate, zip(*blocks, strict=True)))
            blocks = []
            resampler.reset()


def labelled_tracklets(
    corpus: Corpus, labels: Labels, layout: Layout, rate: float
) -> Iterator[tuple[int, Tracklet, Floats, Ints]]:
    """Each tracklet after its recording's number, with the (actions, 2) ticks and the targets of what overlaps it."""
    known = labels.tolist()
    for number, (recording, events) in enumerate(zip(corpus.recordings, corpus.events, strict=True)):
        targets = np.array([known.index(event.label) for event in events], np.int64)
        seconds = np.array([(event.start, event.end) for event in events]).reshape(-1, 2)
        for tracklet in tracklets(recording, layout, rate):
            spans = (seconds - tracklet.origin) * rate
            inside = (spans[:, 0] < len(tracklet.frames)) & (spans[:, 1] > 0)
            yield number, tracklet, spans[inside], targets[inside]


@kernel
def _resample(
    positions: Floats, times: Floats, sources: Ints, axes: Ints, group: tuple[int, bool],
    timing: tuple[float, float, float, float], glitch: float, clock: Floats, pose: Floats, good: Floats,
    run_ups: Floats, frames: Floats, seen: Bools,
) -> tuple[int, int]:  # fmt: skip
    bodies, interchangeable = group
    rate, longest_gap, flicker, absence = timing
    sighted = clock[_SIGHTED:]
    written = 0
    for index, time in enumerate(times):
        if written >= _BLOCK or (clock[_COUNT] > 0 and time - clock[_PRESENT] > absence + TIME_TOLERANCE):
            return index, written
        frame = adapt(positions[index : index + 1], sources, axes)[0]
        # Trackers send zeros when they see nobody. One coordinate is usually enough to tell that they did not.
        if not (abs(positions[index, 0, 0]) > 0 or (np.abs(positions[index]) > 0).any()):
            frame[:] = np.nan
        if interchangeable:
            order_bodies(frame, pose, bodies)
        if time - clock[_PRESENT] > flicker:  # in that time anything may have happened
            good[:] = np.nan
        for body in range(bodies):
            own = slice(body * len(pose) // bodies, (body + 1) * len(pose) // bodies)
            run_ups[body] = drop_live_glitch(frame[own], good[own], run_ups[body], glitch)
            if _carry_lost_joints(frame[own], pose[own], sighted[own], time):
                clock[_PRESENT] = time
        if clock[_COUNT] > 0:
            clock[_STEP] = time - clock[_LATEST]
        elif clock[_PRESENT] == time:
            clock[_ORIGIN] = time
        else:
            continue
        clock[_LATEST] = time
        bridged = clock[_STEP] <= longest_gap + TIME_TOLERANCE
        elapsed = time - clock[_ORIGIN]
        for tick in range(int(clock[_COUNT]), int((elapsed + TIME_TOLERANCE) * rate) + 1):
            age = elapsed - tick / rate
            back = np.float32(0 if age < TIME_TOLERANCE else age / clock[_STEP] if bridged else 1)
            for joint in range(len(pose)):
                seen[written, joint] = (bridged or back == 0) and time - sighted[joint] < flicker
                for axis in range(pose.shape[1]):
                    change = pose[joint, axis] - frame[joint, axis]
                    frames[written, joint, axis] = frame[joint, axis] + (back * change if change == change else 0)
            clock[_COUNT] += 1
            written += 1
        for joint in range(len(pose)):
            for axis in range(pose.shape[1]):
                pose[joint, axis] = frame[joint, axis]
    return len(times), written


@kernel
def _carry_lost_joints(frame: Floats, pose: Floats, sighted: Floats, time: float) -> int:
    """Note when each joint was seen, move the lost ones on from `pose` with the mean of the others, and count those."""
    joints, dims = frame.shape
    visible = 0
    for joint in range(joints):
        if abs(frame[joint, 0]) + abs(frame[joint, 1]) + abs(frame[joint, dims - 1]) < FARTHEST:
            sighted[joint] = time
            visible += 1
    for axis in range(dims if visible < joints else 0):
        shift = 0.0
        followed = 0
        for joint in range(joints):
            if sighted[joint] == time and not np.isnan(pose[joint, axis]):
                shift += frame[joint, axis] - pose[joint, axis]
                followed += 1
        for joint in range(joints):
            if sighted[joint] != time:
                frame[joint, axis] = pose[joint, axis] + shift / max(followed, 1)
    return visible
