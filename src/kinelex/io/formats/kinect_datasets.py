"""The plain-number files in which the public Kinect datasets are published."""

import re
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np

from kinelex._util.deputy import despite_fork
from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.io.poses import Poses
from kinelex.io.source import Source
from kinelex.io.tables import Head, Table
from kinelex.io.tables.cells import is_number
from kinelex.io.text import number_rows, read_lines

KINECT = Skeleton.named("kinect-v1")
_ACTION3D_ORDER = [6, 3, 2, 19, 0, 7, 9, 11, 1, 8, 10, 12, 4, 13, 15, 17, 5, 14, 16, 18]
_FOCAL_PIXELS = 285.6
_METRES_PER_DEPTH = 0.004
_FARTHEST_METRES = 50


def matches(source: Source) -> bool:
    return _reader(source) is not None


def read(source: Source) -> Poses:
    if (reader := _reader(source)) is None:
        raise KinelexError("it is not a file of MSR Action3D, MSR Daily Activity, UTKinect or MSRC-12.")
    clip = reader(source.path)
    poses = Poses(clip.positions, clip.skeleton, up="y", subject=clip.subject)
    if reader in (_utkinect, _msrc12):
        poses.times = clip.times
    else:
        poses.usual_fps = clip.fps
    return poses


def read_action3d(path: Path) -> Recording:
    """MSR Action3D: a line `x y z confidence` per joint. The confidence is unused: good joints often have 0.

    The set was also published in screen coordinates, `u v depth`, which are turned back into metres.
    """
    positions = _frames(_numbers(path, columns=4), path)[:, _ACTION3D_ORDER, :3]
    if (positions[..., 2] > _FARTHEST_METRES).any():
        u, v, depth = np.moveaxis(positions, -1, 0)
        z = depth * _METRES_PER_DEPTH
        positions = np.stack([(u - 160) * z / _FOCAL_PIXELS, (120 - v) * z / _FOCAL_PIXELS, z], axis=-1)
    return _recording(positions, path, r"_s(\d+)_", fps=15)


def read_daily_activity(path: Path) -> Recording:
    """MSR Daily Activity as it is often passed on: a line `frame joint x y z` per joint."""
    return _recording(_frames(_numbers(path, columns=5), path)[:, :, 2:], path, r"_s(\d+)_", fps=30)


def read_daily_activity_original(path: Path) -> Recording:
    """MSR Daily Activity as published: per frame a count of rows, then a world row and a screen row per joint."""
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    world: list[tuple[int, str]] = []
    at = 1
    while at < len(lines):
        number, text = lines[at]
        size = text.strip()
        if size not in ("0", "40", "80") or at + int(size) >= len(lines):
            raise KinelexError(f"{path}, line {number}: a frame is a count of 0, 40 or 80, and as many lines after it.")
        world += lines[at + 1 : at + 41 : 2] if int(size) else [(number, "0 0 0 0")] * len(KINECT)
        at += 1 + int(size)
    rows = number_rows(path, [line for _, line in world], (number for number, _ in world), width=4)
    return _recording(_frames(rows, path)[:, :, :3], path, r"_s(\d+)_", fps=30)


def read_utkinect(path: Path) -> tuple[Recording, float]:
    """UTKinect: a frame number, counted at 30 a second, then the joints. Also gives the first frame's number."""
    table = _numbers(path, columns=1 + 3 * len(KINECT))
    numbers, rows = np.unique(table[:, 0], return_index=True)  # of rows that share a number, either will do
    positions = table[rows, 1:].reshape(-1, len(KINECT), 3)
    return _recording(positions, path, r"_s(\d+)_", times=(numbers - numbers[0]) / 30), float(numbers[0])


@despite_fork
def read_msrc12(path: Path) -> tuple[Recording, Floats]:
    """MSRC-12: microseconds, then `x y z w` per joint. Also gives every row's microseconds."""
    width = 1 + 4 * len(KINECT)
    table = Table(Head(path), -1, [f"column {number + 1}" for number in range(width)], floats=range(1, width))
    if not len(table):
        raise KinelexError(f"{path} is empty.")
    microseconds = table.numbers(0)
    positions = table.matrix([column for column in range(1, width) if column % 4]).reshape(-1, len(KINECT), 3)
    return _recording(positions, path, r"_p(\d+)$", times=(microseconds - microseconds[0]) / 1e6), microseconds


def read_florence(path: Path) -> list[tuple[Recording, int]]:
    """Florence 3D: every clip in one file, a line `video actor category` and the joints. Gives each with its category.

    The authors state no frame rate; 15 is assumed.
    """
    skeleton = Skeleton.named("openni")
    table = _numbers(path, columns=3 + 3 * len(skeleton))
    clips = []
    for rows in np.split(table, np.flatnonzero(np.diff(table[:, 0])) + 1):
        video, actor, category = map(int, rows[0, :3])
        positions = rows[:, 3:].reshape(len(rows), -1, 3)
        clips.append(
            (Recording(positions, skeleton, fps=15, name=f"{path.name} video {video}", subject=actor), category)
        )
    return clips


def _numbers(path: Path, columns: int) -> Floats:
    rows = number_rows(path, read_lines(path), count(1), columns)
    if not len(rows):
        raise KinelexError(f"{path} is empty.")
    return rows


def _frames(rows: Floats, path: Path) -> Floats:
    if len(rows) % len(KINECT):
        raise KinelexError(f"{path}: it ends at line {len(rows)}, in the middle of a frame of {len(KINECT)} lines.")
    return rows.reshape(-1, len(KINECT), rows.shape[1])


def _recording(
    positions: Floats, path: Path, subject: str, fps: float | None = None, times: Floats | None = None
) -> Recording:
    positions[(positions[..., 0] == 0) & (positions[..., 1] == 0) & (positions[..., 2] == 0)] = np.nan
    found = re.search(subject, path.stem)
    return Recording(positions, KINECT, fps, times, name=path.name, subject=int(found[1]) if found else None)


def _reader(source: Source) -> Callable[[Path], Recording] | None:
    rows = source.head.rows
    if source.head.separator not in " \t" or len(rows) < 2 or not all(map(is_number, rows[0])):
        return None
    match rows[0], rows[1]:
        case [_, "20"], [_]:
            return read_daily_activity_original
        case [_, _, _, _], _ if source.suffix == ".txt" and len(rows) >= 20:
            return read_action3d
        case [frame, _, _, _, _], [same, _, _, _, _] if frame == same and source.suffix == ".txt":
            return read_daily_activity
        case row, _ if len(row) == 61 and re.match(r"joints_s\d", source.path.name):
            return _utkinect
        case row, _ if len(row) == 81 and source.head.separator == " ":
            return _msrc12
        case row, _ if len(row) == 48 and source.path.name.startswith("Florence"):
            return _florence
    return None


def _utkinect(path: Path) -> Recording:
    return read_utkinect(path)[0]


def _msrc12(path: Path) -> Recording:
    return read_msrc12(path)[0]


def _florence(path: Path) -> Recording:
    raise KinelexError("it holds all the clips of Florence 3D. Give its folder to train, evaluate or benchmark.")
