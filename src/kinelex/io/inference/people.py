"""Sorting a file's poses into one track for each person."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import note
from kinelex.io.inference.frames import distinct_codes
from kinelex.io.poses import Poses, empty_poses, sizes_of

_ASSUMED_FPS = 30  # only for how far somebody can move between two frames
_MOST_PADDING = 8  # empty frames per pose, before the lesser people are cut to the span in which they are seen
_SMALL_FILE = 100_000


class Track(NamedTuple):
    person: str | int | None
    frames: slice | Ints
    positions: Floats
    rows: Ints | None = None  # the pose of each frame, or one near it; None where they are the frames


def tracks_of(poses: Poses, times: Floats | None) -> Iterator[Track]:
    """Everybody in the file, the main person first: the one whose size, summed over frames, is greatest."""
    if poses.frames is None:
        yield Track(None, slice(None), poses.positions)
    elif poses.own_clocks and poses.ids is not None and times is not None and len(poses.ids):
        ids, owners = distinct_codes(poses.ids)
        groups = _by_importance(poses.positions, owners)
        for rows in [rows for rows in groups if not np.isnan(poses.positions[rows]).all()] or groups[:1]:
            yield Track(_person(ids[owners[rows[0]]]), poses.frames[rows], poses.positions[rows], rows)
    else:
        yield from _on_one_clock(poses, poses.frames, times)


def _on_one_clock(poses: Poses, all_frames: Ints, times: Floats | None) -> Iterator[Track]:
    seen = np.flatnonzero(~np.isnan(np.fmax.reduce(np.ascontiguousarray(poses.positions[:, :, 0].T), initial=np.nan)))
    seen = seen[np.argsort(all_frames[seen], kind="stable")]
    positions = np.take(poses.positions, seen, axis=0)
    frames = all_frames[seen]
    any_pose = np.zeros(poses.frame_count, np.int64)
    any_pose[all_frames] = np.arange(len(all_frames))
    if not len(seen):
        yield Track(None, slice(None), empty_poses(poses.frame_count, *positions.shape[1:]), any_pose)
        return
    clock = np.arange(poses.frame_count) / _ASSUMED_FPS if times is None else times
    ids = None if poses.ids is None else _completed(poses.ids[seen], positions, frames, clock, poses)
    owners, names = _identities(positions, frames, clock, ids, poses)
    groups = _by_importance(positions, owners)
    if merged := len(seen) - sum(np.count_nonzero(np.diff(frames[rows])) + 1 for rows in groups):
        note(f"Left out {merged} poses of bodies that were already in their frame.")
    whole = len(groups) * poses.frame_count <= max(_MOST_PADDING * len(seen), _SMALL_FILE)
    for rank, rows in enumerate(groups):
        first, stop = (0, poses.frame_count) if whole or not rank else (frames[rows[0]], frames[rows[-1]] + 1)
        track = empty_poses(int(stop - first), *positions.shape[1:])
        backwards = rows[::-1]  # of two poses in one frame, the first stays
        track[frames[backwards] - first] = np.take(positions, backwards, axis=0)
        own_poses = any_pose[first:stop].copy()
        own_poses[frames[rows] - first] = seen[rows]
        person = names.get(int(owners[rows[0]]), None if len(groups) == 1 else rank)
        yield Track(person, slice(first, stop), track, own_poses)


def _by_importance(positions: Floats, owners: Ints) -> list[Ints]:
    """The rows of each owner. Near ties keep the owners' order."""
    kept = np.flatnonzero(owners >= 0)
    kept = kept[np.argsort(owners[kept], kind="stable")]
    groups: list[Ints] = np.split(kept, np.flatnonzero(np.diff(owners[kept])) + 1)
    if len(groups) > 1:
        sizes = sizes_of(positions)
        groups.sort(key=lambda rows: -float(f"{np.nansum(sizes[rows]):.4g}"))
    return groups


def _identities(
    positions: Floats, frames: Ints, clock: Floats, ids: NDArray[Any] | None, poses: Poses
) -> tuple[Ints, dict[int, str | int | None]]:
    """A number for the owner of each pose (-1 for a duplicate), and the names of those that have one."""
    crowded = bool((np.diff(frames) == 0).any())
    if ids is not None:
        given, owners = distinct_codes(ids)
        names = {at: _person(name) for at, name in enumerate(given.tolist())}
        if not poses.ids_may_swap or (len(given) == 1 and not crowded):
            return owners, names
    elif not crowded:
        return np.zeros(len(frames), np.int64), {}

    tracked = _tracked(positions, frames, clock, poses)
    if ids is None:
        return tracked, {}
    if _hold(owners, tracked, frames):
        return owners, names
    return tracked, _majority_names(owners, tracked, names)


def _tracked(positions: Floats, frames: Ints, clock: Floats, poses: Poses) -> Ints:
    from kinelex.tracking import Tracker  # Numba is slow to import, and most files show one person

    return Tracker(merge_duplicates=not poses.centred).track(positions, frames, clock[frames])


def _completed(ids: NDArray[Any], positions: Floats, frames: Ints, clock: Floats, poses: Poses) -> NDArray[Any] | None:
    """A pose without an id gets the one that its body bore just before, or else after. None if no pose has an id."""
    if ids.dtype.kind != "U" or (known := ids != "").all():
        return ids
    if not known.any():
        return None
    tracked = _tracked(positions, frames, clock, poses)
    completed = ids.copy()
    for order in (np.lexsort((frames, tracked)), np.lexsort((-frames, tracked))):
        latest = np.maximum.accumulate(np.where(known[order], np.arange(len(order)), 0))
        donors = order[latest]
        lacking = (completed[order] == "") & (tracked[donors] == tracked[order]) & (tracked[order] >= 0)
        completed[order[lacking]] = ids[donors[lacking]]
    # Those who never had one are told apart by their tracks.
    return np.where(completed == "", np.char.add("untracked ", tracked.astype(str)), completed)


def _hold(owners: Ints, tracked: Ints, frames: Ints) -> bool:
    """Whether ids are identities: never twice in a frame, and never exchanged from one frame to the next."""
    count = int(owners.max()) + 1
    slots = frames * count + owners
    if len(np.unique(slots)) < len(slots) or (tracked < 0).mean() > 0.2:
        return False
    order = np.lexsort((frames, tracked))
    same_track = (np.diff(tracked[order]) == 0) & (np.diff(frames[order]) == 1) & (tracked[order][1:] >= 0)
    before = order[:-1][same_track]
    after = order[1:][same_track]
    changed = owners[before] != owners[after]
    # An id that ends while another begins is a tracker's new start, not an exchange.
    lives_on = np.isin(slots[before] + count, slots) | np.isin(slots[after] - count, slots)
    return not (changed & lives_on).any()


def _majority_names(owners: Ints, tracked: Ints, names: dict[int, str | int | None]) -> dict[int, str | int | None]:
    """Where ids are words, such as Left and Right, each track takes the one that it bore most often."""
    if not all(isinstance(name, str) for name in names.values()):
        return {}
    pairs, counts = np.unique(np.c_[tracked, owners][tracked >= 0], axis=0, return_counts=True)
    chosen: dict[int, str | int | None] = {}
    for track, owner in pairs[np.argsort(-counts, kind="stable")].tolist():
        if track not in chosen and names[owner] not in chosen.values():
            chosen[track] = names[owner]
    return chosen


def _person(name: object) -> str | int | None:
    text = str(name).removesuffix(".0")
    return (
        int(text)
        if text.isascii() and text.isdigit() and len(text) < 30 and str(int(text)) == text
        else str(name) or None
    )
