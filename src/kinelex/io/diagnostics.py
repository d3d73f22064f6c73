"""The spots in a recording that deserve a look before it is trained on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Floats
from kinelex.core.errors import listing
from kinelex.core.recording import Recording
from kinelex.io.inference.axes import SPELLED, standing_axis
from kinelex.io.inference.joints import misfit, sample_of
from kinelex.io.poses import sizes_of

_LONG = 0.5  # seconds
_LONG_FRAMES = 15  # when the rate is unknown
_JUMP = 0.5  # body sizes from one frame to the next
_WORST_FIT = 0.8


class Diagnostic(NamedTuple):
    kind: str
    message: str
    frames: list[int]  # where each such spot starts; empty when it concerns the whole recording


def diagnostics(recording: Recording) -> Iterator[Diagnostic]:
    present = recording.seen.sum(axis=1) > 0
    if not present.any():
        yield Diagnostic("empty", "nobody is seen", [])
        return
    sample = sample_of(recording.positions)
    with np.errstate(all="ignore"):
        found = [
            *_of_the_whole(recording, sample),
            *_of_the_clock(recording, present),
            *_of_the_motion(recording, sample),
        ]
    yield from found


def _of_the_whole(recording: Recording, sample: Floats) -> Iterator[Diagnostic]:
    skeleton = recording.skeleton
    if recording.up and (shown := standing_axis(skeleton, sample, recording.up)) not in (None, recording.up):
        yield Diagnostic("axes", f"the body stands with {SPELLED[shown]}, not {SPELLED[recording.up]}; see --up", [])
    if skeleton.name and len(skeleton.bones) > 10 and misfit(skeleton, sample) > _WORST_FIT:
        yield Diagnostic("skeleton", f"the joints seem not to be in the order of {skeleton.name}; see --skeleton", [])


def _of_the_clock(recording: Recording, present: Bools) -> Iterator[Diagnostic]:
    if recording.dropped:
        yield Diagnostic("time", f"{recording.dropped} frames were dropped: their time did not advance", [])
    frames = np.flatnonzero(present)
    long = _LONG_FRAMES if recording.fps is None else max(_LONG, 3 / recording.fps)
    if len(gaps := np.flatnonzero(np.diff(recording.clock[frames]) > long)):
        yield Diagnostic("gap", "out of sight for a while", (frames[gaps] + 1).tolist())


def _of_the_motion(recording: Recording, sample: Floats) -> Iterator[Diagnostic]:
    positions = recording.positions
    skeleton = recording.skeleton
    size = np.median(sizes_of(sample)) if len(sample) else 0
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=2)
    adjacent = np.diff(recording.clock) < 3 / (recording.fps or 1)

    jumps = (steps > _JUMP * size) & adjacent[:, None]
    if size > 0 and jumps.any():
        joints = [joint for joint, jumped in zip(skeleton.joints, jumps.any(axis=0), strict=True) if jumped]
        yield Diagnostic("jump", f"a jump of {listing(joints, 4)}", _starts(jumps.any(axis=1), 1))
    if sided := np.flatnonzero(skeleton.mirror_order != np.arange(len(skeleton))).tolist():
        crossed = np.linalg.norm(positions[1:, sided] - positions[:-1, skeleton.mirror_order[sided]], axis=2)
        kept = np.nansum(steps[:, sided] + 0 * crossed, axis=1)
        swapped = (2 * np.nansum(crossed + 0 * steps[:, sided], axis=1) < kept) & adjacent
        if swapped.any():
            yield Diagnostic("swap", "left and right change places", _starts(swapped, 1))
    least = max(2, _LONG * recording.fps) if recording.fps else _LONG_FRAMES
    if frozen := _starts(np.fmax.reduce(steps, axis=1) == 0, least):
        yield Diagnostic("frozen", "the very same pose for a while", frozen)


def _starts(steps: Bools, least: float) -> list[int]:
    """The frame that each run of at least `least` marked steps leads to."""
    edges = np.flatnonzero(np.diff(np.r_[False, steps, False]))
    return [int(start) + 1 for start, stop in edges.reshape(-1, 2) if stop - start >= least]
