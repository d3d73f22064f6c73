"""NTU RGB+D .skeleton files: counts of frames, bodies and joints, each followed by that many entries."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from kinelex.core.errors import KinelexError
from kinelex.io.inference.joints import preset
from kinelex.io.poses import Poses
from kinelex.io.source import Source
from kinelex.io.text import number_rows, open_text

_JOINTS = 25
_VALUES = 12  # x y z, then places in the two images, an orientation and the tracking state
_BATCH = 1000 * _JOINTS


def matches(source: Source) -> bool:
    return source.suffix == ".skeleton"


def read(source: Source) -> Poses:
    frames: list[int] = []
    ids: list[str] = []
    blocks = [np.empty((0, 3), np.float32)]
    with open_text(source.path) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
        count = _count(source, lines, "frames")
        joints = _joint_lines(source, lines, count, frames, ids)
        while batch := list(islice(joints, _BATCH)):
            numbers, texts = zip(*batch, strict=True)
            blocks.append(number_rows(source.path, texts, numbers, _VALUES)[:, :3].astype(np.float32))
        if extra := next(lines, None):
            raise KinelexError(f"{source.path}, line {extra[0]}: the file goes on after its {count} frames.")
    positions = np.concatenate(blocks).reshape(-1, _JOINTS, 3)
    performer = re.search(r"S\d{3}C\d{3}P(\d{3})", source.path.stem)
    return Poses(
        positions,
        preset("kinect-v2"),
        frames=np.array(frames, np.int64),
        ids=np.array(ids),
        numbers=np.arange(count, dtype=np.float64),
        usual_fps=30,
        up="y",
        subject=int(performer[1]) if performer else None,
    )


def _joint_lines(
    source: Source, lines: Iterator[tuple[int, str]], count: int, frames: list[int], ids: list[str]
) -> Iterator[tuple[int, str]]:
    """The line of every joint. Adds each body's frame and id to the lists."""
    for frame in range(count):
        for _ in range(_count(source, lines, f"bodies in frame {frame + 1} of {count}")):
            number, body = next(lines, (0, "?"))
            size = _count(source, lines, f"joints in frame {frame + 1} of {count}")
            joints = list(islice(lines, _JOINTS))
            if size != _JOINTS or len(joints) < _JOINTS:
                raise KinelexError(f"{source.path}, line {number}: this body should have {_JOINTS} lines of joints.")
            frames.append(frame)
            ids.append(body.split()[0][:40])
            yield from joints


def _count(source: Source, lines: Iterator[tuple[int, str]], what: str) -> int:
    number, line = next(lines, (0, ""))
    if not number:
        raise KinelexError(f"it is cut short: its last line should be followed by the number of {what}.")
    if not re.fullmatch(r"[0-9]{1,9}", line.strip()):
        raise KinelexError(f"{source.path}, line {number}: it should be the number of {what}.")
    return int(line)
