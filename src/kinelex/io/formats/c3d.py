"""C3D markers. They are read with NumPy alone, since a damaged file can end the process in a compiled parser."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, note
from kinelex.core.read_options import AUTO
from kinelex.io.formats.c3d_header import BLOCK, C3dHeader
from kinelex.io.formats.groups import markers_by_subject
from kinelex.io.poses import Poses, check_shape
from kinelex.io.source import Source

_MOST_COUNTED = 0xFFFF
_SCREEN_UP = {"+Y": "y", "+Z": "z"}  # the axis that a viewer should draw upwards; other values are unreliable
_NOT_POSITIONS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
_WORDS = 4  # of a marker: x, y, z and the residual, which is negative in a gap


def matches(source: Source) -> bool:
    """Whether the file is named as C3D."""
    return source.suffix == ".c3d"


def read(source: Source) -> Poses:
    """The markers of each subject, in the file's units."""
    try:
        header = C3dHeader(source.path)
        positions = _points(source.path, header)
    except OSError as error:
        raise KinelexError(f"Cannot read {source.path}: {error.strerror}.") from error
    count = positions.shape[1]
    labels = header.texts("POINT:LABELS")[:count]
    labels += map(str, range(len(labels), count))
    computed = {name for kind in _NOT_POSITIONS for name in header.texts(f"POINT:{kind}")}
    if not (kept := [at for at, label in enumerate(labels) if label not in computed]):
        raise KinelexError("it holds no markers.")
    if len(kept) < count:
        note("Left out the angles, forces, moments and powers that a C3D file stores among its markers.")
        positions = positions.take(kept, axis=1)
    check_shape(*positions.shape)

    poses = markers_by_subject(positions, [labels[at] for at in kept])
    poses.up = _SCREEN_UP.get("".join(header.texts("POINT:Y_SCREEN")).upper(), AUTO)
    poses.usual_up = "z"
    rate = header.number("POINT:RATE") or header.rate
    poses.fps = float(f"{rate:.7g}") if 0 < rate < math.inf else None
    return poses


def _points(path: Path, header: C3dHeader) -> Floats:
    """(frames, points, 3), with NaN in gaps."""
    if not (markers := int(header.number("POINT:USED")) or header.markers):
        raise KinelexError("it holds no markers.")
    if header.data_block < 2 or not 0 < markers <= _MOST_COUNTED:
        raise KinelexError("it is cut short or damaged within its header.")
    word = 4 if header.scale < 0 else 2
    frame_bytes = word * (_WORDS * markers + header.analog_samples)
    data = np.fromfile(path, np.uint8)[(header.data_block - 1) * BLOCK :]
    if (rotations := int(header.number("ROTATION:DATA_START"))) > header.data_block:
        data = data[: (rotations - header.data_block) * BLOCK]

    promised = _stated_frames(header) or _filled_frames(data, frame_bytes)
    if markers != header.markers and not 0 <= len(data) - promised * frame_bytes <= BLOCK:
        raise KinelexError(f"it is damaged: its header counts both {header.markers} and {markers} markers.")
    frames = min(promised, len(data) // frame_bytes)
    if frames < promised:
        note(f"{path}: its header promises {promised} frames, but it holds {frames}.")

    rows = data[: frames * frame_bytes].reshape(frames, frame_bytes)[:, : word * _WORDS * markers]
    values = header.floats(rows) if header.scale < 0 else rows.view(f"{header.order}i2")
    values = values.reshape(frames, markers, _WORDS)
    positions = values[..., :3].astype(np.float32)
    if header.scale >= 0:
        positions *= header.number("POINT:SCALE") or header.scale
    positions[np.signbit(values[..., 3])] = np.nan
    return positions


def _stated_frames(header: C3dHeader) -> int:
    """How many frames there are, or 0 if they are more than the file can count."""
    first, last = (_long(header.numbers(f"TRIAL:ACTUAL_{end}_FIELD")) for end in ("START", "END"))
    if last > _MOST_COUNTED:
        return max(last - first + 1, 0)
    frames = int(header.number("POINT:LONG_FRAMES") or header.number("POINT:FRAMES"))
    if header.last_frame == _MOST_COUNTED and frames <= _MOST_COUNTED:
        return 0
    return max(frames or header.last_frame - header.first_frame + 1, 0)


def _long(words: list[float]) -> int:
    """A count that is kept in two words, the low one first."""
    return sum(int(word) << shift for word, shift in zip(words, (0, 16), strict=False))


def _filled_frames(data: NDArray[np.uint8], frame_bytes: int) -> int:
    """How many frames come before the zeros that fill up the last block."""
    tail = data[-BLOCK - frame_bytes :].tobytes()
    padding = len(tail) - len(tail.rstrip(b"\0"))
    return min(len(data) // frame_bytes, math.ceil((len(data) - padding) / frame_bytes))
