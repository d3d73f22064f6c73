"""One person's joint positions over time."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinelex.core.arrays import Bools, Floats
from kinelex.core.clock import advancing, all_advance, continued
from kinelex.core.errors import KinelexError, note
from kinelex.core.skeleton import Skeleton

UP_AXES = ("y", "-y", "z", "-z", "x", "-x", None)

# Seconds: far below any frame period, and far above the rounding of a timestamp.
TIME_TOLERANCE = 1e-6

SIDES = ("left", "right")
_SIDE_NAME = re.compile(r"(?:hand[ _-]?)?(l|r|left|right)(?:[ _-]?hand)?", re.IGNORECASE)

FARTHEST = 1e15  # a coordinate beyond this is no measurement, and its square would overflow

_NUMBER = int | float | np.number


class Recording:
    """One person's joint positions over time.

    Parameters
    ----------
    positions : array of shape (frames, joints, 2 or 3)
        In any unit of length, with NaN for a joint that was not seen. A frame of zeros is one in which nobody was seen.
    skeleton : Skeleton
        The joints, in order.
    fps : float, optional
        Frames a second. Give it, or `times`, or neither when the rate is unknown.
    times : array of shape (frames,), optional
        Seconds, for uneven frames. Frames whose time is negative, repeated or out of order are dropped. Where the
        clock goes back and carries on, as at midnight, the times go on from before.
    numbers : array of shape (frames,), optional
        Which frames of the video these are, counted from 0, if some were left out. Labels in frames refer to them.
    up : {"y", "-y", "z", "-z", "x", "-x", None}, default "y"
        The axis that points up: "-y" for images, and None for a view from above.
    name : str, optional
        What messages call it. Recordings with one name are held out together.
    subject : str or int, optional
        Who performed.
    person : str or int, optional
        Which track of its file this is.
    side : {"left", "right"}, optional
        Which hand this is. By default, what `person` says, as "Left" does.
    copy : bool, default True
        If False, a float32 array becomes the recording's own, and may be changed.

    Attributes
    ----------
    positions : float32 array of shape (frames, joints, 2 or 3)
    fps : float or None
        As given, or as the times show.
    times : array of shape (frames,) or None
        None when the rate is unknown.
    dropped : int
        How many frames were dropped for their time.
    """

    def __init__(
        self,
        positions: ArrayLike,
        skeleton: Skeleton,
        fps: float | None = None,
        times: ArrayLike | None = None,
        *,
        numbers: ArrayLike | None = None,
        up: str | None = "y",
        name: str | None = None,
        subject: str | int | None = None,
        person: str | int | None = None,
        side: str | None = None,
        copy: bool = True,
    ) -> None:
        self.skeleton = skeleton
        self.up = up
        self.name = name
        self.subject = subject
        self.person = person
        self.dropped = 0
        self.positions = self._checked_positions(positions, copy)
        check_up(up, self.dims)
        if side not in (*SIDES, None):
            raise self._error(f'side is "left" or "right", not {side!r}.')
        self.side = side or side_of(person, skeleton)
        if fps is not None and not (isinstance(fps, _NUMBER) and 0 < fps < math.inf):
            raise self._error(f"fps must be a positive number, not {fps!r}.")
        self.fps: float | None = None if fps is None else float(fps)
        self.times: Floats | None = None
        self.numbers = None if numbers is None else self._for_each_frame(numbers, "numbers")
        if times is not None:
            self._set_times(times)
        elif self.fps:
            self.times = np.arange(len(self), dtype=np.float64) / self.fps

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        rate = f"{self.fps:.4g} fps" if self.fps else "rate unknown"
        return f"Recording({self.title}: {len(self)} frames, {len(self.skeleton)} joints, {self.dims}D, {rate})"

    @property
    def dims(self) -> int:
        """2 or 3."""
        return int(self.positions.shape[2])

    @property
    def title(self) -> str:
        """What messages call this recording."""
        return self.name or "unnamed recording"

    @property
    def seen(self) -> Bools:
        """(frames, joints): whether each joint was seen."""
        return ~np.isnan(self.positions[:, :, 0])

    @property
    def clock(self) -> Floats:
        """`times`, or frame numbers when the rate is unknown: for work that needs only the frames' spacing."""
        return np.arange(len(self), dtype=np.float64) if self.times is None else self.times

    @property
    def seconds(self) -> Floats:
        """`times`, for work that cannot do without them."""
        if self.times is None:
            raise self._error("the frame rate is unknown. Give it with fps= or --fps.")
        return self.times

    @property
    def span(self) -> tuple[float, float]:
        """Seconds from the first frame to the end of the last."""
        times = self.seconds
        return (float(times[0]), float(times[-1]) + (1 / self.fps if self.fps else 0)) if len(times) else (0.0, 0.0)

    def between(self, start: float, end: float) -> "Recording":
        """The frames from `start` up to `end` seconds, on the same clock and in the same memory."""
        first, stop = np.searchsorted(self.seconds, [start - TIME_TOLERANCE, end - TIME_TOLERANCE])
        return self.part(int(first), int(stop))

    def part(self, first: int, stop: int) -> "Recording":
        """The frames from index `first` up to `stop`, on the same clock and in the same memory."""
        part = object.__new__(Recording)
        vars(part).update(vars(self), positions=self.positions[first:stop], dropped=0)
        if self.times is not None:
            part.times = self.times[first:stop]
        if self.numbers is not None:
            part.numbers = self.numbers[first:stop]
        return part

    def replace(self, **changes: Any) -> "Recording":
        """A copy with some of the constructor's arguments changed. A new `fps` or `times` replaces the whole clock."""
        kept = {name: getattr(self, name) for name in ("positions", "skeleton", "up", "name", "subject", "person")}
        kept["side"] = None if changes.keys() & {"person", "skeleton"} else self.side
        clock = {} if changes.keys() & {"fps", "times"} else {"fps": self.fps, "times": self.times}
        same_frames = clock and np.shape(changes.get("positions", self.positions))[:1] == (len(self),)
        return Recording(**{**kept, **clock, "numbers": self.numbers if same_frames else None, **changes})

    def select(self, joints: list[str]) -> "Recording":
        """A copy with only these joints. A group keeps them of each of its bodies."""
        skeleton = self.skeleton.subset(joints)
        columns = [self.skeleton.index(joint) for joint in skeleton.joints]
        return self.replace(positions=self.positions[:, columns], skeleton=skeleton, side=self.side)

    def _checked_positions(self, positions: ArrayLike, copy: bool) -> Floats:
        if not isinstance(self.skeleton, Skeleton):
            raise self._error('the skeleton must be a Skeleton, such as Skeleton.named("kinect-v1").')
        array = self._as_array(positions, np.float32, "positions", copy)
        if array.ndim != 3 or array.shape[1] != len(self.skeleton) or array.shape[2] not in (2, 3):
            raise self._error(
                f"positions must have the shape (frames, {len(self.skeleton)} joints, 2 or 3), not {array.shape}."
            )
        _hide_unmeasured(array)
        _hide_zero_frames(array)
        return array

    def _for_each_frame(self, given: ArrayLike, what: str) -> Floats:
        values = self._as_array(given, np.float64, what)
        if values.shape != (len(self),):
            raise self._error(f"there are {len(self)} frames, but {what} has the shape {values.shape}.")
        return values

    def _keep_advancing(self, times: Floats) -> Floats:
        times = continued(times)
        kept = advancing(times)
        self.dropped = len(times) - int(kept.sum())
        if self.dropped > 2 * len(times) / 3:
            raise self._error(
                f"the time advances in only {kept.sum()} of {len(times)} frames. Correct the times, or give fps."
            )
        if self.dropped:
            note(f"{self.title}: dropped {self.dropped} frames whose time was negative, repeated or out of order.")
            self.positions = self.positions[kept]
            self.numbers = None if self.numbers is None else self.numbers[kept]
        return times[kept]

    def _set_times(self, given: ArrayLike) -> None:
        times = self._for_each_frame(given, "times")
        if not all_advance(times):
            times = self._keep_advancing(times)
        self.times = times
        if self.fps is None and len(times) > 1:
            self.fps = _rate_of(times)

    def _as_array(self, values: ArrayLike, dtype: type[np.floating[Any]], what: str, copy: bool = True) -> Floats:
        if copy and type(values) is np.ndarray and values.dtype == dtype:  # nothing can go wrong
            return values.copy()
        try:
            if isinstance(values, np.ma.MaskedArray):
                values = np.where(values.mask, np.nan, values.data)
            with np.errstate(over="ignore"):
                return (np.array if copy else np.asarray)(values, dtype=dtype, order="C")
        except (TypeError, ValueError, OverflowError) as error:
            raise self._error(f"{what} must be a regular array of numbers ({error}).") from error

    def _error(self, message: str) -> KinelexError:
        return KinelexError(f"{self.title}: {message}")


def side_of(person: object, skeleton: Skeleton, mirrored: bool = False) -> str | None:
    """Which hand a tracker means by an id such as "Left". In a `mirrored` picture it takes each for the other.

    None for any other id, and for a body that has a left and a right of its own.
    """
    named = isinstance(person, str) and _SIDE_NAME.fullmatch(person)
    if not named or skeleton.mirror:
        return None
    return "left" if named[1].lower().startswith("l") != mirrored else "right"


def check_up(up: object, dims: int) -> None:
    if up not in UP_AXES or (dims == 2 and up in ("z", "-z")):
        choices = '"y", "-y" (images)' + (', "z"' if dims == 3 else "")
        raise KinelexError(f"In {dims}D, up is {choices} or None (a view from above), not {up!r}.")


def _rate_of(times: Floats) -> float:
    """From the mean of the ordinary steps, since the median alone is biased by rounded timestamps."""
    steps = np.sort(times[1:] - times[:-1])
    median = (steps[(len(steps) - 1) // 2] + steps[len(steps) // 2]) / 2
    ordinary = steps[: steps.searchsorted(1.5 * median, "right")]
    return float(f"{len(ordinary) / ordinary.sum():.10g}")


def _hide_unmeasured(positions: Floats) -> None:
    """A joint with a coordinate that is NaN, infinite or beyond `FARTHEST` becomes NaN in all of them."""
    if np.vdot(positions, positions) < FARTHEST**2 / 2:  # one quick pass, whose sum any such coordinate would spoil
        return
    measured = positions < FARTHEST
    measured &= positions > -FARTHEST
    whole = measured[..., 0] & measured[..., 1] & measured[..., -1]
    positions.reshape(-1, positions.shape[2])[np.flatnonzero(~whole)] = np.nan


def _hide_zero_frames(positions: Floats) -> None:
    """Trackers write zeros when nobody is there."""
    if np.count_nonzero(np.abs(positions[:, -1, 0]) > 0) == len(positions):  # one joint usually tells
        return
    suspects = np.unique(np.flatnonzero(positions[:, :, 0] == 0) // positions.shape[1])
    somebody = (np.abs(positions[suspects]) > 0).any(axis=(1, 2))
    positions[suspects[~somebody]] = np.nan
