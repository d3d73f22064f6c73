"""C3D markers, through ezc3d."""

import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, import_extra, note
from kinelex.core.read_options import AUTO
from kinelex.io.formats.c3d_header import BLOCK, Header, checked_header
from kinelex.io.formats.groups import markers_by_subject
from kinelex.io.poses import Poses, empty_poses, hide_zeros
from kinelex.io.source import Source

_MOST_COUNTED = 0xFFFF
_SCREEN_UP = {"+Y": "y", "+Z": "z"}  # the axis that a viewer should draw upwards; other values are unreliable
_NOT_POSITIONS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")


def matches(source: Source) -> bool:
    return source.suffix == ".c3d"


def read(source: Source) -> Poses:
    ezc3d = import_extra("ezc3d", "formats")
    try:
        header = checked_header(source.path)
        file = ezc3d.c3d(str(source.path))
        point, points, fps = file["parameters"]["POINT"], file["data"]["points"], file["header"]["points"]["frame_rate"]
        if header.last_frame == _MOST_COUNTED and not file["data"]["rotations"].size:
            rest = _remaining_points(ezc3d, source, header, points.shape[2], floats=point["SCALE"]["value"][0] < 0)
            points = np.concatenate([points, *rest], axis=2, dtype=np.float32)
    except KinelexError:
        raise
    except (OSError, RuntimeError, ValueError, LookupError, TypeError, MemoryError) as error:
        raise KinelexError(f"it is not a C3D file, or it is damaged ({str(error)[:120]}).") from error
    if points.shape[2] < (promised := header.last_frame - header.first_frame + 1):
        note(f"{source.path}: its header promises {promised} frames, but it holds {points.shape[2]}.")
    labels = _labels(point, points.shape[1])
    computed = {name for kind in _NOT_POSITIONS if kind in point for name in point[kind]["value"]}
    if not (kept := [at for at, label in enumerate(labels) if label not in computed]):
        raise KinelexError("it holds no markers.")
    if len(kept) < len(labels):
        note("Left out the angles, forces, moments and powers that a C3D file stores among its markers.")
    positions = empty_poses(points.shape[2], len(kept), 3)
    positions[:] = points[:3, kept].T
    hide_zeros(positions)
    poses = markers_by_subject(positions, [labels[at] for at in kept])
    screen = point["Y_SCREEN"]["value"] if "Y_SCREEN" in point else []
    poses.up, poses.usual_up = _SCREEN_UP.get("".join(map(str, screen)).strip().upper(), AUTO), "z"
    poses.fps = float(f"{fps:.7g}") if np.isfinite(fps) and fps > 0 else None
    return poses


def _labels(point: Any, count: int) -> list[str]:
    """A parameter holds 255 labels at most, and the rest follow in LABELS2 and so on."""
    keys = ["LABELS", *(f"LABELS{number}" for number in range(2, 10))]
    labels = [str(label) for key in keys if key in point for label in point[key]["value"]]
    return [*labels, *map(str, range(len(labels), count))][:count]


def _remaining_points(ezc3d: Any, source: Source, header: Header, done: int, floats: bool) -> Iterator[Floats]:
    """A header counts to 65,535 only, and ezc3d often stops there. So it is shown the rest as files of that length."""
    size = (4 * header.markers + header.analog_samples) * (4 if floats else 2)
    with source.path.open("rb") as file, TemporaryDirectory() as folder:
        front, part = file.read((header.data_block - 1) * BLOCK), Path(folder) / "part.c3d"
        file.seek(len(front) + done * size)
        while size and (data := file.read(done * size)):
            frames = len(data) // size
            if not file.peek(1):  # the last block is filled up with zeros
                frames = min(frames, math.ceil(len(data.rstrip(b"\0")) / size))
            if frames:
                part.write_bytes(front + data)
                yield ezc3d.c3d(str(part))["data"]["points"][:, :, :frames].astype(np.float32)
