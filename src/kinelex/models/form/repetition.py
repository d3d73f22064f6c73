"""One repetition's ticks, without the tracker's faults or the performer's size."""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel, shared_kernel
from kinelex._util.numerics import ascending
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.recording import TIME_TOLERANCE, Recording
from kinelex.core.skeleton import mirror_image
from kinelex.preprocess.gaps import fill_gaps
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import distance, face_forward, relative_size


class Cleaning(NamedTuple):
    """The arguments of `cleaned` that a model keeps."""

    links: Ints  # (links, 2): what a body is measured by
    proportions: Floats  # (links,): the teachers' build
    longest_glitch: int  # ticks
    abrupt: float = 4.0  # how many times as far as the steps around it a glitch jumps
    least_seen: float = 0.65  # a joint counts if it is seen this often, beside the joint that is seen most
    size_quantile: float = 0.8  # above the middle, since a bone that points at the camera looks short


class Repetition(NamedTuple):
    """A clip's ticks, `cleaned` and turned to face forward."""

    positions: Floats  # (ticks, joints, dims)
    seen: Bools  # (ticks, joints)

    @classmethod
    def of(cls, frames: Floats, seen: Bools, rule: Cleaning, layout: Layout) -> "Repetition":
        return cls(face_forward(cleaned(frames, seen, rule), layout.facing_pairs), seen)

    def mirrored(self, order: Ints) -> "Repetition":
        return Repetition(mirror_image(self.positions, order), self.seen[:, order])

    def sighted(self) -> Floats:
        """The positions, with NaN where they only bridge a gap."""
        return np.where(self.seen[..., None], self.positions, np.nan)


def ticks_of(clip: Recording, layout: Layout, rate: float) -> tuple[Floats, Bools]:
    """A clip's `frames` and `seen` at `rate`, with its gaps bridged. Frames that show nobody are left out."""
    positions = layout.conform(clip)
    sighted = ~np.isnan(positions[..., 0])
    shown = sighted.any(axis=1)
    positions = positions[shown]
    sighted = sighted[shown]
    if not shown.any():
        return positions, sighted
    clock = np.r_[0, np.diff(clip.seconds[shown]).clip(max=layout.longest_gap).cumsum()]
    filled = fill_gaps(positions, clock, layout.longest_gap)
    times = np.arange(int((clock[-1] + TIME_TOLERANCE) * rate) + 1) / rate
    places = np.interp(times, clock, np.arange(len(clock)))
    before = places.astype(int)
    after = np.minimum(before + 1, len(clock) - 1)
    shares = (places - before).astype(np.float32)[:, None, None]
    return filled[before] + shares * (filled[after] - filled[before]), sighted[before] | sighted[after]


@shared_kernel
def cleaned(frames: Floats, seen: Bools, rule: Cleaning) -> Floats:
    """(ticks, joints, dims) positions in mean bones, without glitches. A joint seen too little is NaN throughout."""
    ticks, joints, dims = frames.shape
    sightings = np.zeros(joints)
    most = 1.0
    for joint in range(joints):
        for tick in range(ticks):
            sightings[joint] += seen[tick, joint]
        most = max(most, sightings[joint])

    positions = np.empty((ticks, joints, dims), np.float32)
    for joint in range(joints):
        followed = sightings[joint] >= rule.least_seen * most
        for axis in range(dims):
            place = np.float32(np.nan)
            for tick in range(ticks - 1, -1, -1):  # backwards, so that a joint waits where it is first seen
                if followed and not np.isnan(frames[tick, joint, axis]):
                    place = frames[tick, joint, axis]
                positions[tick, joint, axis] = place
        _remove_glitches(positions[:, joint], rule.longest_glitch, rule.abrupt)

    size = _size(positions, rule)
    for tick in range(ticks):
        for joint in range(joints):
            for axis in range(dims):
                positions[tick, joint, axis] /= size
    return positions


@kernel
def _remove_glitches(path: Floats, longest: int, abrupt: float) -> None:
    """Hold a (ticks, dims) path still wherever it jumps away and straight back, with no run-up.

    A running median would do that too, but it also cuts the turning point off a quick repetition.
    """
    last = len(path) - 1
    for width in range(1, longest + 1):
        for first in range(len(path) - width + 1 if len(path) > width + 2 else 0):
            end = first + width - 1
            before = first - 1 if first > 0 else end + 1
            after = end + 1 if end < last else first - 1
            jump = min(distance(path, before, first), distance(path, end, after))
            run_up = distance(path, before - 1, before) if first > 1 else 0.0
            run_out = distance(path, after, after + 1) if end < last - 1 else 0.0
            if jump > abrupt * max(run_up, run_out, distance(path, before, after)):
                for tick in range(first, end + 1):
                    for axis in range(path.shape[1]):
                        path[tick, axis] = path[before, axis]


@kernel
def _size(positions: Floats, rule: Cleaning) -> float:
    """The length of a mean bone; 1 for a lone point, which has none."""
    sizes = np.empty(len(positions))
    for tick in range(len(positions)):
        size = relative_size(positions[tick : tick + 1], rule.links, rule.proportions, 1e-30)
        sizes[tick] = size if size > 0 else 0.0
    size = sizes[ascending(sizes)[int(rule.size_quantile * len(sizes))]]
    return float(size) if size > 0 else 1.0
