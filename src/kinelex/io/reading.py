"""Reading recordings in any format."""

import os
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinelex._util.deputy import despite_fork
from kinelex.core.corpus import Example
from kinelex.core.errors import KinelexError
from kinelex.core.read_options import AUTO, ReadOptions
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.io.assembly import assemble
from kinelex.io.documents import read_json
from kinelex.io.formats import FORMATS, format_of
from kinelex.io.hdf5.contents import SUFFIXES as HDF5_SUFFIXES
from kinelex.io.inference.clock import is_frame_number, is_time
from kinelex.io.inference.conventions import Knowledge, Precedent, settle, tracker_of
from kinelex.io.inference.flat import nobody
from kinelex.io.inference.missing import hide_placeholders
from kinelex.io.poses import Poses
from kinelex.io.skeleton_file import to_skeleton
from kinelex.io.source import Source
from kinelex.io.tables import key
from kinelex.io.tables.storage import PARQUET, WORKBOOKS
from kinelex.io.text import check_size
from kinelex.io.video.files import is_video

__all__ = ["Contents", "ReadOptions", "is_recording", "read", "read_file", "read_many", "read_together"]

_NO_OPTIONS = ReadOptions()
_ALWAYS_RECORDINGS = (".bvh", ".c3d", ".trc", ".skeleton", ".npy", ".npz", *HDF5_SUFFIXES)
_TABLES = (".csv", ".tsv", *WORKBOOKS, *PARQUET)
_PERHAPS_RECORDINGS = (*_TABLES, ".txt", ".json", ".jsonl", ".ndjson")


class Contents(NamedTuple):
    """What a file holds.

    Attributes
    ----------
    format : str
        One of `FORMATS`.
    people : list of Recording
        One for each person, the main one first.
    examples : list of (Recording, annotation)
        The labelled takes of a table that has the class in a column of every row, as `Corpus.of` takes them.
    """

    format: str
    people: list[Recording]
    examples: list[Example]


def read(
    path: str | os.PathLike[str],
    *,
    skeleton: Skeleton | str | os.PathLike[str] | None = None,
    fps: float | None = None,
    up: str | None = AUTO,
    image_size: tuple[float, float] | None = None,
    mirrored: bool = False,
    format: str | None = None,
    people: int | None = None,
) -> list[Recording]:
    """Read a tracker's file, its folder of frames, or a video. The options supply what the file cannot tell.

    Parameters
    ----------
    path : path-like
    skeleton : Skeleton, str or path-like, optional
        The order of joints that have no names, or the bones of those that have: a preset's name or a skeleton file.
        A video is tracked as "mediapipe-pose", unless this is "mediapipe-hand" or "mediapipe-holistic".
    fps : float, optional
        The frame rate of a file without a clock.
    up : {"auto", "y", "-y", "z", None}, default "auto"
        The axis that points up. None is a view from above.
    image_size : (width, height), optional
        For coordinates that are fractions of an image.
    mirrored : bool, default False
        Whether the picture was flipped left to right before tracking.
    format : str, optional
        One of `FORMATS`, where it is not recognised.
    people : int, optional
        Up to how many bodies to track in a video. By default, one.

    Returns
    -------
    list of Recording
        One for each person, the main one first.
    """
    options = ReadOptions(to_skeleton(skeleton), fps, up, image_size, mirrored, format, people)
    return read_file(path, options).people


def read_file(
    path: str | os.PathLike[str],
    options: ReadOptions = _NO_OPTIONS,
    remembered: ReadOptions | None = None,
    precedent: Precedent | None = None,
) -> Contents:
    """`read_together` for one file, whose error is raised.

    Parameters
    ----------
    path : path-like
    options, remembered, precedent
        As for `read_together`.

    Returns
    -------
    Contents
    """
    (contents,) = read_together([path], options, remembered, precedent).values()
    if isinstance(contents, KinelexError):
        raise contents
    return contents


def read_many(
    paths: Iterable[str | os.PathLike[str]], options: ReadOptions = _NO_OPTIONS, remembered: ReadOptions | None = None
) -> list[list[Recording]]:
    """Read the files of a project alike. If any is bad, one error names them all, a line for each.

    Parameters
    ----------
    paths, options, remembered
        As for `read_together`.

    Returns
    -------
    list of list of Recording
        The people of each file.
    """
    files = list(map(Path, paths))
    found = read_together(files, options, remembered)
    problems = [str(each) for each in found.values() if isinstance(each, KinelexError)]
    if len(problems) > 1:
        problems.insert(0, f"{len(problems)} of {len(found)} files cannot be read:")
    if problems:
        raise KinelexError("\n".join(problems))
    return [each.people for file in files if isinstance(each := found[file], Contents)]


def read_together(
    paths: Iterable[str | os.PathLike[str]],
    options: ReadOptions = _NO_OPTIONS,
    remembered: ReadOptions | None = None,
    precedent: Precedent | None = None,
) -> dict[Path, Contents | KinelexError]:
    """Read the files of a project, and settle skeleton, axes and clock once for all that one tracker wrote.

    Parameters
    ----------
    paths : iterable of path-like
    options : ReadOptions, optional
        These must fit every file.
    remembered : ReadOptions, optional
        A model's. They fill in for `options` in the files that they fit.
    precedent : Precedent, optional
        The skeleton and the axis of a model's training files, which files with the same joints are likely to share.

    Returns
    -------
    dict of Path to Contents or KinelexError
        For each file in order, what it holds or what is wrong with it.
    """
    known = Knowledge(options, remembered or _NO_OPTIONS, precedent)
    if options.format and options.format not in FORMATS:
        raise KinelexError(f"There is no format named {options.format!r}. The formats are: {', '.join(FORMATS)}.")
    found: dict[Path, Contents | KinelexError] = {}
    trackers: dict[tuple[str, Hashable], dict[str, Poses]] = {}
    files = []
    for path in map(Path, paths):
        files.append(path)
        with _blaming([path], found):
            format, poses = _parse(path, known)
            trackers.setdefault((format, tracker_of(poses)), {})[str(path)] = poses
    for (format, _), group in trackers.items():
        with _blaming(list(map(Path, group)), found):
            conventions = settle(group, known)
            for name in list(group):
                with _blaming([Path(name)], found):
                    found[Path(name)] = Contents(format, *assemble(group.pop(name), name, conventions, known))
    return {path: found[path] for path in files}


@contextmanager
def _blaming(paths: list[Path], found: dict[Path, Contents | KinelexError]) -> Iterator[None]:
    """Record an error in the block as that of each file, with the file's name on it."""
    try:
        with np.errstate(all="ignore"):
            yield
    except KinelexError as error:
        for path in paths:
            found[path] = named = KinelexError(error if str(path) in str(error) else f"{path}: {error}")
            named.__cause__ = error.__cause__


@despite_fork
def _parse(path: Path, known: Knowledge) -> tuple[str, Poses]:
    skeleton = known.given.skeleton or known.remembered.skeleton
    source = Source(path, len(skeleton) if isinstance(skeleton, Skeleton) else None, known.tracking)
    check_size(path)
    format = "video" if is_video(path) else known.given.format or format_of(source) or known.remembered.format
    if not format and _is_only_a_clock(source):
        return "table", nobody(0)
    if not format:
        raise KinelexError(_why_unknown(source))
    with np.errstate(all="ignore"):
        poses = FORMATS[format].read(source)
        if not poses.zeros_are_positions:
            hide_placeholders(poses.positions)
    return format, poses


def _is_only_a_clock(source: Source) -> bool:
    """A script that names its columns after the first pose writes no others when nobody is found."""
    if source.is_folder or source.is_json or not source.head.rows:
        return False
    return all(is_frame_number(name) or is_time(name) or not name for name in map(key, source.head.rows[0]))


@despite_fork
def is_recording(path: str | os.PathLike[str]) -> bool:
    """Whether a file, or a folder of frames, is meant as one recording, judging by its name and its start.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    bool
        A damaged recording counts, so that reading it reports it. Label tables, notes and models do not.
        Nor do videos, which may only go with a recording.
    """
    source = Source(path)
    if source.path.name.startswith((".", "~$")) and not source.is_folder:
        return False
    if not source.is_folder and source.suffix not in _PERHAPS_RECORDINGS:
        return source.suffix in _ALWAYS_RECORDINGS
    try:
        if format_of(source) or _is_only_a_clock(source):
            return True
        if source.is_folder or source.suffix == ".txt":
            return False
        if source.suffix in _TABLES:
            return not any(len(row) > 1 and any(map(str.isalpha, "".join(row))) for row in source.head.rows)
        return not source.is_json
    except KinelexError:
        return not source.is_folder and source.suffix != ".txt"


def _names_labels(keys: list[str]) -> bool:
    return not {"label", "behavior"}.isdisjoint(keys) and not {"file", "start", "behavior_type", "status"}.isdisjoint(
        keys
    )


def _why_unknown(source: Source) -> str:
    if source.is_folder and not any(entry.is_dir() or entry.stat().st_size for entry in source.path.glob("[!.]*")):
        return "nobody is seen in it: the folder holds no poses."
    if source.is_folder:
        return "it is a folder, but not of OpenPose, YOLO or NumPy frames. Give one of the files in it."
    if not source.is_json and not source.head.rows:
        return "it is empty, so nobody is seen in it."
    if source.suffix in (".eaf", ".boris") or (not source.is_json and source.head.find(_names_labels) is not None):
        return "it holds labels, not a recording. It is for --labels, or for kinelex convert."
    if source.is_json or source.suffix == ".json":
        read_json(source.path)  # damage, if there is any, is the better thing to report
    return (
        "no joints were found in it. A table needs columns such as nose_x and nose_y; "
        "for other files, name the format with --format."
    )
