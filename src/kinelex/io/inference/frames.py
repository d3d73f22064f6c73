"""Which of a file's rows belong to one frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinelex.core.arrays import Floats, Ints
from kinelex.core.clock import restarts
from kinelex.io.inference.clock import COARSE
from kinelex.io.poses import Poses, sizes_of

_NEAR = 0.3  # body sizes: the same body a frame later is nearer than this, and another body is further
_MOST_TAKING_TURNS = 4  # bodies without ids, whose rows alternate under one rounded time
_PAIRS_COMPARED = 256


def place_rows(poses: Poses, numbers: Floats | None, times: Floats | None) -> None:
    """Give `poses` its frames and their clock, from the frame number and the time of each pose."""
    stamps = times if numbers is None else numbers
    poses.numbers = numbers
    poses.times = times
    if stamps is None or (poses.ids is None and (np.diff(stamps) > 0).all()):
        return
    frames = frames_of(stamps, poses.ids)
    if numbers is None:
        order = np.argsort(frames, kind="stable") if poses.ids is None else np.lexsort((poses.ids, frames))
        owners = frames if poses.ids is None else _pairs(frames, _codes(poses.ids))
        places = np.empty(len(frames), np.int64)
        places[order] = places_in_runs(owners[order])
        bodies = _bodies_taking_turns(poses.positions, order, places[order])
        if poses.ids is None and bodies == 1:
            return  # a row for each frame, and the clock deals with the times that repeat
        if bodies and (places > 0).mean() >= COARSE:
            frames = _pairs(frames, places // bodies)
    share_frames(poses, frames, numbers, times)


def share_frames(poses: Poses, frames: Ints, numbers: Floats | None, times: Floats | None) -> None:
    """Give each frame the number and the time of its first row."""
    first = np.empty(int(frames.max(initial=-1)) + 1, np.int64)
    first[frames[::-1]] = np.arange(len(frames))[::-1]
    poses.frames = frames
    poses.numbers = None if numbers is None else numbers[first]
    poses.times = None if times is None else times[first]


def frames_of(stamps: Floats, *tracks: NDArray[Any] | None) -> Ints:
    """Number the frames, which are the distinct stamps in order, and in order again after each restart.

    Rows may also be sorted by person or by joint. `tracks` tell those apart: only a track's own stamps can restart.
    """
    starts = np.flatnonzero(np.r_[True, stamps[1:] != stamps[:-1]][: len(stamps)])  # sort the runs, not every row
    frames = _codes(stamps[starts])
    places: Ints = starts[restarts(stamps[starts])]
    if len(places):
        places = _true_restarts(stamps, places, [track for track in tracks if track is not None])
        frames = _pairs(np.searchsorted(places, starts, side="right"), frames)
    return np.repeat(frames, np.diff(starts, append=len(stamps)))


def places_in_runs(keys: Ints | Floats) -> Ints:
    """For each item, how many equal ones come directly before it."""
    rows = np.arange(len(keys))
    starts = np.r_[True, keys[1:] != keys[:-1]][: len(keys)]
    return np.asarray(rows - np.maximum.accumulate(np.where(starts, rows, 0)))


def _true_restarts(stamps: Floats, places: Ints, tracks: list[NDArray[Any]]) -> Ints:
    """Those after which some track goes back on itself."""
    track: Ints = np.zeros(len(stamps), np.int64)
    for each in tracks:
        track = _pairs(track, _codes(each))
    order = np.argsort(track, kind="stable")
    goes_back = (np.diff(track[order]) == 0) & (np.diff(stamps[order]) < 0)
    laps = np.unique(np.searchsorted(places, order[1:][goes_back], side="right"))
    return np.asarray(places[laps[laps > 0] - 1])


def _bodies_taking_turns(positions: Floats, order: Ints, places: Ints) -> int | None:
    """After how many rows under one time the same body comes again. None if it does not: the rows are a crowd."""
    for bodies in range(1, _MOST_TAKING_TURNS + 1):
        later = np.flatnonzero(places >= bodies)
        later = later[:: 1 + len(later) // _PAIRS_COMPARED]
        poses = positions[order[later]]
        distances = np.linalg.norm(poses - positions[order[later - bodies]], axis=2)
        apart = np.nansum(distances, axis=1) / np.isfinite(distances).sum(axis=1) / sizes_of(poses)
        compared = apart[np.isfinite(apart)]
        if not len(compared):
            return 1 if bodies == 1 else None
        if (compared < _NEAR).mean() > 0.75:
            return bodies
    return None


def distinct_codes(values: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The distinct values in order, and each value's place among them."""
    if values.dtype.kind != "U":
        return np.unique(values, return_inverse=True)
    distinct = np.array(sorted(set(values.tolist())), values.dtype)  # sorting every string takes far longer
    return distinct, np.searchsorted(distinct, values)


def _codes(values: NDArray[Any]) -> Ints:
    return distinct_codes(values)[1]


def _pairs(major: Ints, minor: Ints) -> Ints:
    """Number the distinct pairs, in order."""
    return _codes(major * (int(minor.max(initial=0)) + 1) + minor)
