"""Ultralytics YOLO-pose's save_txt: a file per frame, and a line `class box points [confidence] [id]` per person."""

from pathlib import Path

from kinelex.core.errors import KinelexError, note
from kinelex.io.formats.detections import Detections, as_points, read_frames
from kinelex.io.poses import Poses
from kinelex.io.source import Source
from kinelex.io.tables.cells import is_number
from kinelex.io.text import number_rows, read_lines

_BEFORE_POINTS = 5
_USUAL_JOINTS = (17, 21)
_LEAST_CONFIDENCE = 0.5  # where Ultralytics itself stops drawing a point


def matches(source: Source) -> bool:
    return source.any_file(".txt", _has_a_pose)


def read(source: Source) -> Poses:
    found = Detections("YOLO-pose")

    def add_people(path: Path) -> None:
        in_frame: set[int | None] = set()
        for number, line in enumerate(read_lines(path), 1):
            if not (size := len(line.split())):
                continue
            if not (layout := _layout(size, source.joints)):
                raise KinelexError(f"{path}, line {number}: {size} numbers fit no usual skeleton. Give --skeleton.")
            joints, width = layout
            row = number_rows(path, [line], [number], size)[0, _BEFORE_POINTS:]
            extras = row[joints * width :]
            person = int(extras[-1]) if len(extras) and extras[-1] >= 1 and extras[-1] % 1 == 0 else None
            if not source.is_folder and person in in_frame:  # one file to which every frame was appended
                found.start_frame(found.frames_started)
                in_frame.clear()
            in_frame.add(person)
            found.add(as_points(row[: joints * width], width), person)

    read_frames(source, ".txt", found, add_people)
    if not source.is_folder and found.frames_started > 1:
        note("A single YOLO file was read as frame after frame. For a file per frame, give their folder.")
    return found.poses(2, _LEAST_CONFIDENCE, presets=["coco-17", "mediapipe-hand"], up="-y")


def _has_a_pose(file: Source) -> bool:
    cells = file.opening.partition("\n")[0].split()
    if file.suffix != ".txt" or len(cells) < _BEFORE_POINTS + 4 or not all(map(is_number, cells)):
        return False
    fractions = all(cell.replace(".", "", 1).isdecimal() and float(cell) <= 1 for cell in cells[1:_BEFORE_POINTS])
    return cells[0].isdecimal() and fractions and _layout(len(cells), file.joints) is not None


def _layout(size: int, joints: int | None) -> tuple[int, int] | None:
    """How many joints a line of this many numbers has, and how many numbers each."""
    counts = (joints, *_USUAL_JOINTS) if joints else _USUAL_JOINTS
    layouts = ((count, width) for count in counts for width in (3, 2))
    return next(((count, width) for count, width in layouts if 0 <= size - _BEFORE_POINTS - count * width <= 2), None)
