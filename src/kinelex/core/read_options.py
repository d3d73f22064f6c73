"""What a file cannot tell about itself."""

import math
from dataclasses import dataclass
from numbers import Real

from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_TRACKED
from kinelex.core.recording import check_up
from kinelex.core.skeleton import Skeleton

AUTO = "auto"


@dataclass(frozen=True)
class ReadOptions:
    """The options of `kinelex.read`. A model file keeps them, so that later files are read as the first were.

    Parameters
    ----------
    skeleton : Skeleton or str, optional
        The order of joints that have no names, or the bones of those that have. A preset's name is kept as its
        Skeleton. For a video, it chooses the tracker.
    fps : float, optional
        The frame rate of a file without times.
    up : str or None, default "auto"
        The axis that points up. "auto" leaves it to the format; None (or "none") is a view from above.
    image_size : (width, height), optional
        For coordinates that are fractions of an image.
    mirrored : bool, default False
        The picture was flipped left to right before tracking, as in a selfie view.
    format : str, optional
        One of `kinelex.io.FORMATS`, instead of recognising it.
    people : int, optional
        Up to how many bodies to track in a video. By default, one.
    """

    skeleton: Skeleton | str | None = None
    fps: float | None = None
    up: str | None = AUTO
    image_size: tuple[float, float] | None = None
    mirrored: bool = False
    format: str | None = None
    people: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.skeleton, Skeleton | str | None):
            raise KinelexError("The skeleton is a Skeleton or a preset's name. io.to_skeleton reads a skeleton file.")
        if self.fps is not None and not _is_positive(self.fps):
            raise KinelexError(f"fps must be a positive number, not {self.fps!r}.")
        if self.people is not None and self.people not in range(1, MAX_TRACKED + 1):
            raise KinelexError(f"people is a whole number from 1 to {MAX_TRACKED}, not {self.people!r}.")
        checked = {
            "skeleton": Skeleton.named(self.skeleton) if isinstance(self.skeleton, str) else self.skeleton,
            "up": None if self.up == "none" else self.up,
            "image_size": None if self.image_size is None else _checked_image_size(self.image_size),
            "mirrored": bool(self.mirrored),
            "people": self.people and int(self.people),
        }
        if checked["up"] != AUTO:
            check_up(checked["up"], dims=3)
        vars(self).update(checked)


def _checked_image_size(size: object) -> tuple[float, float]:
    if not (isinstance(size, tuple | list) and len(size) == 2 and all(map(_is_positive, size))):
        raise KinelexError(f"The image size is a width and a height, such as (1280, 720), not {size!r}.")
    return float(size[0]), float(size[1])


def _is_positive(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) < math.inf
