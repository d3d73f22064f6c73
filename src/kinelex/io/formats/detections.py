"""Collecting poses one at a time, for formats that list what was found in each frame."""

import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, listing, note
from kinelex.io.inference.frames import frames_of, share_frames
from kinelex.io.inference.missing import hide_unsure
from kinelex.io.poses import Poses, empty_poses
from kinelex.io.source import Source
from kinelex.io.tables.cells import is_moment, moments_to_seconds

Item = TypeVar("Item")

_LAST_NUMBER = re.compile(r"(?<!\d)(\d{1,15})\D*$")
_AHEAD = 128  # files
_AHEAD_BYTES = 2**16  # of each


class Frames(Generic[Item]):
    """The poses of each frame, in whatever form their reader keeps them."""

    def __init__(self, maker: str) -> None:
        self.items: list[Item] = []
        self._maker = maker
        self._numbers: list[float] = []
        self._times: list[float] = []
        self._moments: dict[int, str] = {}  # the times that are written as a clock shows them
        self._frames: list[int] = []
        self._ids: list[object] = []

    def start_frame(self, number: float, time: float | str | None = None) -> None:
        """Frames may come in any order, and a frame may be started again for another person."""
        if not math.isfinite(number):
            raise ValueError(f"{number} is no frame number")
        if isinstance(time, str) and is_moment(time):
            self._moments[len(self._times)] = time
            time = None
        self._numbers.append(float(number))
        self._times.append(math.nan if time is None else float(time))

    def add(self, item: Item, person: object = None) -> None:
        self.items.append(item)
        self._frames.append(len(self._numbers) - 1)
        self._ids.append(person)

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Turn what goes wrong with a document of the wrong shape into an error that names the frame."""
        try:
            yield
        except KinelexError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            place = f"at frame {self._numbers[-1]:.0f}, " if self._numbers else ""
            reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:120]
            raise KinelexError(f"{place}it is not as {self._maker} writes it ({reason}).") from error

    def located(self, poses: Poses) -> Poses:
        """Tell the poses of `items` their frames, their owners and the clock."""
        numbers = np.array(self._numbers)
        times = np.array(self._times)
        if self._moments:
            times[list(self._moments)] = moments_to_seconds(pl.Series(list(self._moments.values()))).to_numpy()
        first_person = np.full(len(numbers), "", object)
        if any(each is not None for each in self._ids):
            poses.ids = np.array(["" if each is None else str(each)[:100] for each in self._ids])
            first_person[self._frames] = poses.ids
        frames = frames_of(numbers, first_person.astype(str))
        share_frames(poses, frames, numbers, None if np.isnan(times).all() else times)
        poses.frames = frames[self._frames]
        return poses


class Detections(Frames[Floats]):
    """Poses of one shape: (joints, coordinates and perhaps a confidence)."""

    def add(self, item: Floats, person: object = None) -> None:
        if item.ndim != 2 or item.shape[1] < 2 or not len(item):
            raise ValueError("a pose is not a list of points")
        if self.items and item.shape != self.items[0].shape:
            raise ValueError(f"a pose of {item.size} numbers follows poses of {self.items[0].size}")
        super().add(item, person)

    def poses(self, dims: int, least: float, **facts: Any) -> Poses:
        """All that was added. A value after the first `dims` is a confidence, of which a joint needs the `least`."""
        values = np.array(self.items) if self.items else np.empty((0, 0, dims), np.float32)
        if values.shape[2] < dims:
            raise KinelexError(f"its points have {values.shape[2]} coordinates, but {self._maker} writes {dims}.")
        positions = empty_poses(len(values), values.shape[1], dims)
        positions[:] = values[:, :, :dims]
        if values.shape[2] > dims:
            hide_unsure(positions, values[:, :, dims], least)
        return self.located(Poses(positions, **facts))


def as_points(values: object, width: int) -> Floats:
    """(joints, width) from a flat or nested list of numbers, in which null is NaN."""
    array = np.asarray(values, np.float32)
    if array.size % width:
        raise ValueError(f"{array.size} numbers do not make points of {width}")
    return array.reshape(-1, width)


def number_in(name: object) -> float:
    """A frame's number from itself, or from a name such as frame_0012.png."""
    if isinstance(name, int | float):
        return name
    if not (found := _LAST_NUMBER.search(re.sub(r"\.[a-zA-Z]\w*$", "", str(name)[-200:]))):
        raise ValueError(f"{str(name)[:60]!r} has no frame number")
    return int(found[1])


def read_frames(source: Source, suffix: str, found: Frames[Any], add_poses: Callable[[Path, int], None]) -> list[int]:
    """Start a frame for each numbered file of a folder, and call `add_poses` on it and its number.

    Gives the frames' numbers. One error names all bad files. Keep no Path, list or tuple for each file: a folder may
    have a million, and Python's garbage collector would go through them again and again.
    """
    numbers, names = _numbered_files(source, suffix) if source.is_folder else ([0], [])
    paths = _fetched_ahead(source.path, names) if source.is_folder else [source.path]
    problems = []
    for number, path in zip(numbers, paths, strict=True):
        found.start_frame(number)
        try:
            with found.checked():
                add_poses(path, number)
        except KinelexError as error:
            problems.append(str(error) if str(path) in str(error) else f"{path}: {error}")
    if problems:
        raise KinelexError("\n".join(problems))
    return numbers


def _numbered_files(folder: Source, suffix: str) -> tuple[list[int], list[str]]:
    """The frames' numbers in order, and the names of their files."""
    numbers = {}
    videos = set()
    others = []
    for name in folder.names(suffix):
        if match := _LAST_NUMBER.search(name[: -len(suffix)]):
            numbers[name] = int(match[1])
            videos.add(name[: match.start()])
        else:
            others.append(name)
    if not numbers:
        raise KinelexError(f"it holds no numbered {suffix} files.")
    if len(videos) > 1:
        raise KinelexError(f"it holds the frames of several videos ({listing(sorted(videos), 4)}). Give each a folder.")
    if others:
        note(f"{folder.path}: left out the files without a frame number: {listing(others)}.")
    names = sorted(numbers, key=numbers.__getitem__)
    return [numbers[name] for name in names], names


def _fetched_ahead(folder: Path, names: list[str]) -> Iterator[Path]:
    """The files' paths. A large folder is seldom in memory, so the disk is asked for many at once, where it can be."""
    for first in range(0, len(names), _AHEAD):
        paths = [folder / name for name in names[first : first + _AHEAD]]
        if sys.platform == "linux":
            for path in paths:
                with suppress(OSError):  # reading it will say what is wrong
                    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
                    try:
                        os.posix_fadvise(descriptor, 0, _AHEAD_BYTES, os.POSIX_FADV_WILLNEED)
                    finally:
                        os.close(descriptor)
        yield from paths
