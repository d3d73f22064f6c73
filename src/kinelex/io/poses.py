"""What every format's reader hands back: the poses found in a file, before they are sorted into people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_COORDINATES, MAX_JOINTS
from kinelex.core.read_options import AUTO
from kinelex.core.skeleton import Skeleton

# What files call the arguments of `Poses.state_camera`.
CAMERA_KEYS = {"fps": {"fps", "frame_rate", "framerate", "video_fps"}} | {
    side: {side, *(f"{whose}_{word}" for whose in ("image", "img", "frame", "video") for word in (side, side[0]))}
    for side in ("width", "height")
}
_SMALLEST_IMAGE = 64


class RowLabels(NamedTuple):
    """What a table says of each pose besides its joints."""

    classes: NDArray[np.str_]  # "" where there is none
    takes: Ints  # a number that changes where another video or subject begins, or the clock starts again
    subjects: NDArray[np.str_] | None = None


@dataclass
class Poses:
    positions: Floats  # (poses, joints, 2 or 3) of float32, with NaN where a joint was not seen

    # What the joints are: a skeleton, or names, or only an order. Names such as joint_0 may stand for an order too.
    skeleton: Skeleton | None = None
    names: Sequence[str] | None = None
    presets: Sequence[str] = ()  # those whose order the joints may be in, the usual one first
    places: list[int] | None = None  # each joint's number in that order, if the file has only some of them

    # Who is where. Without `frames`, each pose is a frame of its own.
    frames: Ints | None = None  # (poses,): the index of its frame
    ids: NDArray[Any] | None = None  # (poses,): whose it is
    ids_may_swap: bool = False  # they may be no more than an order within the frame
    own_clocks: bool = False  # each person is there only in the rows that bear their id
    centred: bool = False  # each pose has its own origin, so two that coincide are still two people

    # When each frame is.
    numbers: Floats | None = None  # (frames,): which the file's frames are, of those that were filmed
    first_number: int | None = None  # that of the video's first frame, where the format fixes it
    times: Floats | None = None  # (frames,): from any origin
    time_unit: str | None = "seconds"  # None where the file does not say
    device_clock: bool = False  # the stamps count from when a sensor was switched on, not from the start of a video
    fps: float | None = None  # as the file states it
    usual_fps: float | None = None  # of the sensor, when the file does not

    up: str | None = AUTO  # as the file or its format has it
    usual_up: str | None = None  # when the body does not show it either
    often_from_above: bool = False  # as animals are filmed, which a file does not say
    image_size: tuple[float, float] | None = None  # as the file states it
    subject: str | int | None = None
    labels: RowLabels | None = None
    zeros_are_positions: bool = False  # in most formats, a joint at the origin is one that was not seen

    def state_camera(self, fps: float | None, width: float | None, height: float | None) -> None:
        """Take those that are plausible. A rate beside timestamps is only what the camera aimed at."""
        if fps and 0 < fps < 1e6:
            self.usual_fps = float(fps)
            self.fps = float(fps) if self.times is None else None
        if width and height and all(_SMALLEST_IMAGE <= side < 1e6 and side % 1 == 0 for side in (width, height)):
            self.image_size = float(width), float(height)

    @property
    def frame_count(self) -> int:
        clock = self.numbers if self.times is None else self.times
        return len(self.positions if clock is None else clock)


def check_shape(count: int, joints: int, dims: int) -> None:
    if joints > MAX_JOINTS:
        raise KinelexError(f"it has {joints:,} joints; the limit is {MAX_JOINTS:,}.")
    if count * joints * dims > MAX_COORDINATES:
        raise KinelexError(f"it would fill more than {MAX_COORDINATES:,} coordinates, the limit for a file. Split it.")


def empty_poses(count: int, joints: int, dims: int) -> Floats:
    """(count, joints, dims) of NaN, if that is within the limits."""
    check_shape(count, joints, dims)
    return np.full((count, joints, dims), np.nan, np.float32)


def sizes_of(positions: Floats) -> Floats:
    """The diagonal of the box around each pose."""
    by_axis = np.ascontiguousarray(positions.transpose(1, 2, 0))
    extent = np.fmax.reduce(by_axis).astype(np.float64) - np.fmin.reduce(by_axis)
    return np.asarray(np.linalg.norm(extent, axis=0))
