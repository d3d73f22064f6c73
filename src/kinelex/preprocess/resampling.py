"""Causal resampling: frames at any times in, evenly spaced ticks out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel, shared_kernel
from kinelex._util.numerics import copy_into
from kinelex._util.structs import Struct
from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import Corpus
from kinelex.core.recording import FARTHEST, TIME_TOLERANCE, Recording
from kinelex.preprocess.glitches import drop_live_glitch
from kinelex.preprocess.layout import Layout, adapt
from kinelex.preprocess.ordering import order_bodies

LATEST_TIME = 1e11  # beyond any Unix time in seconds, and below any in milliseconds
MANY_LONE_FRAMES = 10  # in a row, after which the times are probably not in seconds
_BLOCK = 512  # ticks
_NEW_CLOCK = 1.0  # seconds for which times far in the past must keep advancing before they are believed


class Tracklet(NamedTuple):
    """The ticks from a person's appearance until they leave. Tick i is at `origin + i / rate` seconds."""

    origin: float
    frames: Floats  # (ticks, joints, dims)
    seen: Bools  # (ticks, joints)


class CausalResampler(Struct):
    """Resamples one person's frames to `rate` ticks a second, in the joints and axes of `layout`.

    A tick comes out with the first frame at or after it, interpolated between that frame and the one before.
    A lost joint moves along with the rest of its body, and is NaN only until it is first seen. A glitch counts as
    lost. A frame whose time is negative, repeated, backward or not below `LATEST_TIME` is dropped.
    """

    def __init__(self, layout: Layout, rate: float, block: int = _BLOCK) -> None:
        joints = len(layout.skeleton)
        room = block + int(layout.absence * rate) + 2
        self.rate = float(rate)
        self.block = block  # ticks that are handed on at a time
        self.longest_gap = float(layout.longest_gap)
        self.flicker = float(layout.flicker)
        self.absence = float(layout.absence)
        self.mending = layout.mending(None)
        self.frames = np.zeros((room, joints, layout.dims), np.float32)
        self.seen = np.zeros((room, joints), np.bool_)

        # The sender's clock.
        self.dropped = 0
        self.newest = -np.inf
        self.behind_since = np.inf
        # How many frames in a row each began a tracklet, or were too late for any. Python reads an array fastest.
        self.lone_frames = np.zeros(1, np.int64)

        # The tracklet, which has no ticks while nobody is there. Times are in seconds.
        self.ticks = 0
        self.origin = 0.0  # of the first tick
        self.latest = 0.0  # of the latest frame
        self.step = 0.0  # to that frame from the one before
        self.present = 0.0  # when any joint was last seen
        self.sighted = np.zeros(joints)  # and each
        self.pose = np.zeros((joints, layout.dims), np.float32)
        self.good = np.zeros_like(self.pose)  # the last frame that was no glitch
        self.run_ups = np.zeros(layout.skeleton.bodies)
        super().__init__()


def tracklets(recording: Recording, layout: Layout, rate: float) -> Iterator[Tracklet]:
    """A whole recording as the ticks that a stream would make of it, for training."""
    adapter = layout.adapter_for(recording)
    resampler = CausalResampler(layout, rate)
    blocks: list[tuple[Floats, Bools]] = []
    first = 0
    while blocks or first < len(recording):
        used, ticks = resample_frames(resampler, recording.positions[first:], recording.seconds[first:], *adapter)
        first += used
        if ticks:
            blocks.append((resampler.frames[:ticks].copy(), resampler.seen[:ticks].copy()))
        if not used:
            yield Tracklet(resampler.origin, *map(np.concatenate, zip(*blocks, strict=True)))
            blocks = []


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


@shared_kernel
def resample_frames(
    resampler: CausalResampler, positions: Floats, times: Floats, sources: Ints, axes: Ints
) -> tuple[int, int]:
    """Give how many frames were used, and how many ticks were written to the start of `frames` and `seen`.

    If no frame was used, the tracklet is over: the person has left, the clock has restarted, or there are no more
    frames. Its `tick_span`s can be had until the next call, which starts afresh.
    """
    used = written = 0
    while used < len(times) and written < resampler.block and not _is_over(resampler, times[used]):
        time = times[used]
        if _advances(resampler, time):
            resampler.newest = time
            resampler.behind_since = np.inf
            afresh = not resampler.ticks
            written = _resample(resampler, _adapted(positions[used : used + 1], sources, axes), time, written)
            resampler.lone_frames[0] = resampler.lone_frames[0] + 1 if afresh and resampler.ticks else 0
        else:
            resampler.dropped += 1
            resampler.lone_frames[0] += time >= LATEST_TIME
        used += 1
    if not used:
        resampler.ticks = 0
        resampler.newest = -np.inf
    if not len(times):
        resampler.lone_frames[0] = 0
    return used, written


@kernel
def tick_span(resampler: CausalResampler, first: float, stop: float) -> tuple[float, float]:
    """Two ticks in seconds. What was under way when the tracklet ended stops with its last frame."""
    start = resampler.origin + first / resampler.rate
    end = resampler.origin + stop / resampler.rate
    limit = resampler.latest + (resampler.step if resampler.step else 1 / resampler.rate)
    return start, (limit if not resampler.ticks and start < limit < end else end)


@kernel
def _advances(resampler: CausalResampler, time: float) -> bool:
    return time > resampler.newest and 0 <= time < LATEST_TIME


@kernel
def _is_over(resampler: CausalResampler, time: float) -> bool:
    """Whether a frame at this time comes after an absence, or is on a new clock.

    A sender that restarts, or one stray time far ahead, must not silence the stream for good.
    """
    if _advances(resampler, time):
        return resampler.ticks > 0 and time - resampler.present > resampler.absence + TIME_TOLERANCE
    if not 0 <= time < resampler.newest - resampler.absence:
        return False
    resampler.behind_since = min(resampler.behind_since, time)
    return time - resampler.behind_since >= _NEW_CLOCK


@kernel
def _adapted(positions: Floats, sources: Ints, axes: Ints) -> Floats:
    """One (1, joints, dims) frame in the layout. Trackers send zeros when they see nobody."""
    frame: Floats = adapt(positions, sources, axes)[0]
    for joint in range(positions.shape[1]):
        for axis in range(positions.shape[2]):
            if abs(positions[0, joint, axis]) > 0:
                return frame
    frame.fill(np.nan)
    return frame


@kernel
def _resample(resampler: CausalResampler, frame: Floats, time: float, written: int) -> int:
    """Take one frame. Gives how many ticks are `written` after it."""
    if not resampler.ticks:
        _start_tracklet(resampler, time)
    _repair(resampler, frame, time)
    if resampler.present == -np.inf:
        return written
    resampler.step = time - resampler.latest
    resampler.latest = time

    pose = resampler.pose
    sighted = resampler.sighted
    bridged = resampler.step <= resampler.longest_gap + TIME_TOLERANCE
    elapsed = time - resampler.origin
    for tick in range(resampler.ticks, int((elapsed + TIME_TOLERANCE) * resampler.rate) + 1):
        age = elapsed - tick / resampler.rate
        back = np.float32(0 if age < TIME_TOLERANCE else age / resampler.step if bridged else 1)
        between = resampler.frames[written]
        seen = resampler.seen[written]
        for joint in range(len(pose)):
            seen[joint] = (bridged or back == 0) and time - sighted[joint] < resampler.flicker
            for axis in range(pose.shape[1]):
                change = pose[joint, axis] - frame[joint, axis]
                between[joint, axis] = frame[joint, axis] + (back * change if change == change else 0)
        resampler.ticks += 1
        written += 1
    copy_into(pose, frame)
    return written


@kernel
def _start_tracklet(resampler: CausalResampler, time: float) -> None:
    resampler.origin = resampler.latest = time
    resampler.present = -np.inf
    resampler.sighted.fill(-np.inf)
    resampler.pose.fill(np.nan)
    resampler.run_ups.fill(0)


@kernel
def _repair(resampler: CausalResampler, frame: Floats, time: float) -> None:
    """Put the bodies in order, and carry on those joints that are lost or glitched."""
    bodies, interchangeable, glitch = resampler.mending
    if interchangeable:
        order_bodies(frame, resampler.pose, bodies)
    if time - resampler.present > resampler.flicker:  # in that time anything may have happened
        resampler.good.fill(np.nan)
    joints = len(frame) // bodies
    for body in range(bodies):
        own = slice(body * joints, (body + 1) * joints)
        resampler.run_ups[body] = drop_live_glitch(frame[own], resampler.good[own], resampler.run_ups[body], glitch)
        if _carry_lost_joints(frame[own], resampler.pose[own], resampler.sighted[own], time):
            resampler.present = time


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
