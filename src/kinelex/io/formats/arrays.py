"""NumPy's .npy and .npz files. Pickled objects are never loaded."""

import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.limits import MAX_FILE_BYTES
from kinelex.io.formats.detections import Frames, read_frames
from kinelex.io.inference.flat import holistic_points, nobody, packing_of, poses_of
from kinelex.io.poses import Poses
from kinelex.io.source import Source

_POSITIONS = ("positions", "keypoints", "landmarks", "joints", "poses", "reconstruction", "data")
_MOST_FRAME_BYTES = 2**16
_DAMAGE = (OSError, ValueError, EOFError, TypeError, SyntaxError, MemoryError, RuntimeError, OverflowError)


def matches(source: Source) -> bool:
    return source.any_file(".npy", _is_one_frame) if source.is_folder else source.suffix in (".npy", ".npz")


def read(source: Source) -> Poses:
    array, extras = _load_frames(source) if source.is_folder else _load(source.path)
    if not array.size or (array.ndim < 3 and not np.nan_to_num(array).any()):
        return nobody(len(array) if array.ndim else 0)
    if array.ndim == 2 and source.joints in (None, 75) and (points := holistic_points(array)) is not None:
        array = points
    elif array.ndim == 2:
        packing = packing_of(array[:: 1 + len(array) // 1000].astype(np.float32), source.joints)
        array = array[:, packing.columns].reshape(len(array), packing.joints, packing.width)
    elif array.ndim == 4 and len(array) == 3 and array.shape[2:] in ((25, 1), (25, 2), (18, 1), (18, 2)):
        array = array.transpose(1, 3, 2, 0)  # (coordinates, frames, joints, people), as ST-GCN has it
    elif array.ndim == 4 and len(array) < array.shape[1]:
        array = array.swapaxes(0, 1)  # there are fewer people than frames
    if array.ndim not in (3, 4) or not 2 <= array.shape[-1] <= 4 or not all(array.shape[1:]):
        raise KinelexError(f"its shape is {array.shape}, not (frames, joints, 2 or 3) for one body or several.")

    poses = poses_of(array.reshape(-1, *array.shape[-2:]))
    if array.shape[-1] == 3 and poses.positions.shape[2] == 2:
        note("The third number of each joint was read as a confidence, not as a depth.")
    if "numbers" in extras:
        poses.numbers = extras["numbers"]
    if array.ndim == 4:
        poses.frames, poses.ids = np.divmod(np.arange(len(poses.positions)), array.shape[1])
        poses.numbers = np.arange(len(array), dtype=np.float64)
        poses.ids_may_swap = True
    if "times" in extras and extras["times"].shape == (len(array),):
        poses.times = extras["times"].astype(np.float64)
        poses.time_unit = None
    if "fps" in extras and extras["fps"].size == 1:
        poses.fps = float(extras["fps"].item())
    return poses


def _is_one_frame(file: Source) -> bool:
    return file.path.stat().st_size < _MOST_FRAME_BYTES and _load(file.path)[0].ndim == 1


def _load_frames(source: Source) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
    """A folder with a flat array for each frame."""
    found = Frames[NDArray[Any]]("a pose tracker")

    def add_frame(path: Path, _: int) -> None:
        if (row := _load(path)[0]).ndim != 1 or (found.items and row.shape != found.items[0].shape):
            raise KinelexError(f"its shape is {row.shape}, but the frames of a folder are flat and alike.")
        found.add(row)

    numbers = np.array(read_frames(source, ".npy", found, add_frame), np.float64)
    return np.array(found.items), {"numbers": numbers}


def _load(path: Path) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
    """The positions, and `fps` and `times` where an archive has them."""
    try:
        with path.open("rb") as file:
            loaded = np.load(file)
            if isinstance(loaded, np.ndarray):
                arrays = {"positions": loaded}
            elif sum(member.file_size for member in loaded.zip.infolist()) > MAX_FILE_BYTES:
                raise KinelexError(f"it unpacks to more than {MAX_FILE_BYTES >> 30} GB, the limit for one file.")
            else:
                arrays = {
                    name: np.asarray(loaded[name])
                    for name in (_main_array(loaded.files), "fps", "times")
                    if name in loaded
                }
    except KinelexError:
        raise
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error, tokenize.TokenError) as error:
        raise KinelexError("it is damaged, or it is not a plain NumPy array (pickled objects are refused).") from error
    if any(array.dtype.kind not in "fiu" for array in arrays.values()):
        raise KinelexError("its arrays should hold plain numbers.")
    return next(iter(arrays.values())), arrays


def _main_array(names: list[str]) -> str:
    others = [name for name in names if name not in ("fps", "times")]
    if not (found := others if len(others) == 1 else [name for name in _POSITIONS if name in names]):
        raise KinelexError(f'it holds the arrays {listing(names)}. Save the joints under the name "positions".')
    return found[0]
