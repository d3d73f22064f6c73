"""Ultralytics YOLO-pose's save_txt: a file per frame, and a line `class box points [confidence] [id]` per person."""

from array import array
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, note
from kinelex.io.formats.detections import Detections, Frames, read_frames
from kinelex.io.poses import Poses
from kinelex.io.source import Source
from kinelex.io.tables.cells import is_number
from kinelex.io.text import read_lines

_BEFORE_POINTS = 5
_USUAL_JOINTS = (17, 21)
_LEAST_CONFIDENCE = 0.5  # where Ultralytics itself stops drawing a point
_LINES_JUDGED = 16


class _Line(NamedTuple):
    frame: int
    file: str
    number: int
    values: Floats  # those after the box


class _Lines:
    """All lines that hold a pose, kept by column: that takes little memory, and no garbage collector's time."""

    def __init__(self) -> None:
        self._frames: list[int] = []
        self._files: list[str] = []
        self._numbers: list[int] = []
        self._values = array("d")
        self._bounds = [0]

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> _Line:
        values = np.frombuffer(self._values[self._bounds[index] : self._bounds[index + 1]])
        return _Line(self._frames[index], self._files[index], self._numbers[index], values)

    @property
    def sizes(self) -> list[int]:
        """How many values each has."""
        return [stop - first for first, stop in pairwise(self._bounds)]

    def add_file(self, path: Path, frame: int) -> None:
        for number, text in enumerate(read_lines(path), 1):
            if cells := text.split():
                try:
                    self._values.fromlist(list(map(float, cells[_BEFORE_POINTS:])))
                except ValueError as error:
                    raise KinelexError(f"{path}, line {number}: it should hold only numbers ({error}).") from error
                self._frames.append(frame)
                self._files.append(str(path))
                self._numbers.append(number)
                self._bounds.append(len(self._values))


def matches(source: Source) -> bool:
    return source.any_file(".txt", _has_a_pose)


def read(source: Source) -> Poses:
    lines = _Lines()
    frames = read_frames(source, ".txt", Frames("YOLO-pose"), lines.add_file)
    found = Detections("YOLO-pose")
    if lines:
        _add_people(found, lines, source)
    else:
        for frame in frames:
            found.start_frame(frame)
    # Ultralytics counts a video's frames from 1, but a picture's file keeps its own name.
    return found.poses(
        2, _LEAST_CONFIDENCE, presets=["coco-17", "mediapipe-hand"], up="-y", first_number=min(1, *frames)
    )


def _add_people(found: Detections, lines: _Lines, source: Source) -> None:
    joints, width = _packing(lines, source.joints)
    appended = 0
    in_frame: set[int | None] = set()
    for index in range(len(lines)):
        line = lines[index]
        extras = line.values[joints * width :].tolist()
        if len(line.values) < joints * width or len(extras) > 2:
            raise KinelexError(f"{line.file}, line {line.number}: it should hold {joints} points of {width} numbers.")
        person = int(extras[-1]) if len(extras) and _is_id(extras[-1]) else None
        if not source.is_folder and person in in_frame:  # one file to which every frame was appended
            appended += 1
            in_frame.clear()
        in_frame.add(person)
        found.start_frame(line.frame + appended)
        found.add(line.values[: joints * width].reshape(joints, width).astype(np.float32), person)
    if appended:
        note("A single YOLO file was read as frame after frame. For a file per frame, give their folder.")


def _packing(lines: _Lines, joints: int | None) -> tuple[int, int]:
    """How many points a line has, and whether each is x and y or has a confidence too.

    Cut in the right way, the xs are alike, and so are the ys and the confidences. Cut in the wrong way, they are mixed.
    """
    sizes = lines.sizes
    size = Counter(sizes).most_common(1)[0][0]
    usual = [index for index, own in enumerate(sizes) if own == size]
    rows = np.array([lines[index].values for index in usual[:: 1 + len(usual) // _LINES_JUDGED]])
    if size < 4:
        raise KinelexError(f"{lines[0].file}, line {lines[0].number}: it holds a box, but no points. Use a pose model.")
    both_extras = size % 2 == 0 and np.mean([_is_id(value) for value in rows[:, -1].tolist()]) > 0.9
    packings = [(size // 2 - int(both_extras), 2), (size // 3, 3)]
    if given := [packing for packing in packings if packing[0] == joints]:
        return given[0]
    return min((packing for packing in packings if packing[0] > 1), key=lambda packing: _mixing(rows, *packing))


def _mixing(rows: Floats, joints: int, width: int) -> float:
    points = rows[:, : joints * width].reshape(len(rows), joints, width)
    seen = points != 0
    counts = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    deviations = (points - points.sum(axis=1, keepdims=True) / counts) * seen
    return float(np.log((deviations**2).sum(axis=1, keepdims=True) / counts + 1e-6).mean())


def _is_id(value: float) -> bool:
    return bool(value >= 1 and value % 1 == 0)


def _has_a_pose(file: Source) -> bool:
    cells = file.opening.partition("\n")[0].split()
    if file.suffix != ".txt" or len(cells) < _BEFORE_POINTS + 4 or not all(map(is_number, cells)):
        return False
    if not (cells[0].isdecimal() and all(cell.replace(".", "", 1).isdecimal() for cell in cells[1:_BEFORE_POINTS])):
        return False
    box = np.array(cells[1:_BEFORE_POINTS], float)
    size = len(cells) - _BEFORE_POINTS
    counts = (file.joints, *_USUAL_JOINTS) if file.joints else _USUAL_JOINTS
    usual = any(0 <= size - count * width <= 2 for count in counts for width in (2, 3))
    return bool((box <= 1).all()) and (usual or _within(box, cells[_BEFORE_POINTS:]))


def _within(box: Floats, cells: list[str]) -> bool:
    """Whether the numbers are points in the box, which tells a pose of an unusual size from any other table."""
    values = np.array([float(cell) for cell in cells if cell.count(".") <= 1 and "," not in cell and cell.isascii()])
    for width in (2, 3):
        points = values[: len(values) // width * width].reshape(-1, width)[:, :2]
        points = points[points.any(axis=1)]
        inside = (np.abs(points - box[:2]) <= 0.6 * box[2:]).all(axis=1)
        if len(points) > 1 and inside.mean() > 0.8 and (np.ptp(points, axis=0) > 0.25 * box[2:]).any():
            return True
    return False
