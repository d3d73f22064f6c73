"""Reading recordings in any format."""

import os
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kinelex.core.errors import KinelexError
from kinelex.core.read_options import AUTO, ReadOptions
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.io.assembly import assemble
from kinelex.io.documents import read_json
from kinelex.io.formats import FORMATS, format_of
from kinelex.io.skeleton_file import to_skeleton
from kinelex.io.source import Source
from kinelex.io.text import check_size

__all__ = ["ReadOptions", "Reading", "is_recording", "read", "read_file", "read_many"]

_NO_OPTIONS = ReadOptions()
_ALWAYS_RECORDINGS = (".bvh", ".c3d", ".trc", ".skeleton", ".npy", ".npz")
_PERHAPS_RECORDINGS = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson")


class Reading(NamedTuple):
    format: str
    people: list[Recording]


def read(
    path: str | os.PathLike[str],
    *,
    skeleton: Skeleton | str | os.PathLike[str] | None = None,
    fps: float | None = None,
    up: str | None = AUTO,
    image_size: tuple[float, float] | None = None,
    mirrored: bool = False,
    format: str | None = None,
) -> list[Recording]:
    """One Recording per person in a file or a folder of frames, the main person first.

    The options are those of `ReadOptions`, and `skeleton` may also be the path of a skeleton file.
    """
    return read_file(path, ReadOptions(to_skeleton(skeleton), fps, up, image_size, mirrored, format)).people


def read_file(
    path: str | os.PathLike[str], options: ReadOptions = _NO_OPTIONS, remembered: ReadOptions | None = None
) -> Reading:
    """`read`, with the format's name. A model's `remembered` options fill in for `options` where they fit the file."""
    remembered = remembered or _NO_OPTIONS
    skeleton = options.skeleton or remembered.skeleton
    source = Source(path, len(skeleton) if isinstance(skeleton, Skeleton) else None)
    check_size(source.path)
    if options.format and options.format not in FORMATS:
        raise KinelexError(f"There is no format named {options.format!r}. The formats are: {', '.join(FORMATS)}.")
    try:
        format = options.format or format_of(source) or remembered.format
        if not format:
            raise KinelexError(_why_unknown(source))
        with np.errstate(all="ignore"):
            return Reading(format, assemble(FORMATS[format].read(source), str(source.path), options, remembered))
    except KinelexError as error:
        if str(source.path) in str(error):
            raise
        raise KinelexError(f"{source.path}: {error}") from error.__cause__


def read_many(
    paths: Iterable[str | os.PathLike[str]], options: ReadOptions = _NO_OPTIONS, remembered: ReadOptions | None = None
) -> list[list[Recording]]:
    """The people of each file. If any file is bad, one error names them all, a line for each."""
    files, problems = [], []
    for path in paths:
        try:
            files.append(read_file(path, options, remembered).people)
        except KinelexError as error:
            problems.append(str(error))
    if len(problems) > 1:
        problems.insert(0, f"{len(problems)} of {len(problems) + len(files)} files cannot be read:")
    if problems:
        raise KinelexError("\n".join(problems))
    return files


def is_recording(path: str | os.PathLike[str]) -> bool:
    """Whether a file, or a folder of frames, is meant as one recording, judging by its name and its start.

    A damaged recording counts, so that reading it reports it. Label tables, notes, videos and models do not.
    """
    source = Source(path)
    if source.path.name.startswith(".") and not source.is_folder:
        return False
    if not source.is_folder and source.suffix not in _PERHAPS_RECORDINGS:
        return source.suffix in _ALWAYS_RECORDINGS
    try:
        if format_of(source):
            return True
        if source.is_folder or source.suffix == ".txt":
            return False
        if source.suffix in (".csv", ".tsv"):
            return not any(len(row) > 1 and any(map(str.isalpha, "".join(row))) for row in source.head.rows)
        return not source.is_json
    except KinelexError:
        return not source.is_folder and source.suffix != ".txt"


def _why_unknown(source: Source) -> str:
    if source.is_folder:
        return "it is a folder, but not of OpenPose, YOLO or NumPy frames. Give one of the files in it."
    if not source.opening:
        return "it is empty."
    if source.suffix in (".eaf", ".boris") or source.opening.lower().startswith("file,label"):
        return "it holds labels, not a recording. It is for --labels, or for kinelex convert."
    if source.is_json or source.suffix == ".json":
        read_json(source.path)  # damage, if there is any, is the better thing to report
    return (
        "no joints were found in it. A table needs columns such as nose_x and nose_y; "
        "for other files, name the format with --format."
    )
