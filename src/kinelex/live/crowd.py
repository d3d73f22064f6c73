"""Telling apart the people in frames that name nobody."""

from collections import deque

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_PEOPLE
from kinelex.live.messages import Frame
from kinelex.preprocess.layout import ABSENCE, Layout
from kinelex.tracking import Tracker

_INTRODUCTION = 30  # frames of somebody alone from which the tracker learns who they are
_LEAP = 0.15  # of the body's extent, for the average joint from one frame to the next


class Crowd:
    """Gives identities to frames that name nobody.

    While each time has one frame there is one person, None, and frames pass straight through; only one that leaps
    waits for the next. Once two bodies share a time, tracking numbers the others, and each frame waits until the next
    time shows that its scene is whole.

    Parameters
    ----------
    layout : Layout or None
        The model's, which may be changed later. It says how many bodies to expect, and how long to wait for them.
    """

    def __init__(self, layout: Layout | None) -> None:
        self.layout = layout
        self._tracker: Tracker | None = None
        self._scene: list[Frame] = []
        self._alone: deque[Frame] = deque(maxlen=_INTRODUCTION)
        self._first: int | None = None  # the tracker's number for the person who was alone, and who stays None
        self._served: int | None = None  # whose frame of this scene went through before the crowd was known
        self._last_seen: dict[int, float] = {}  # of those whose streams have not yet ended

    @property
    def numbered(self) -> bool:
        """Whether several bodies have shared a time, so that tracking tells them apart."""
        return self._tracker is not None

    @property
    def bodies(self) -> int:
        """How many the model takes together."""
        return self.layout.source.bodies if self.layout else 1

    def place(self, frame: Frame) -> list[Frame]:
        """The frames whose person is now known."""
        if not self._tracker:
            last = self._alone[-1] if self._alone else None
            if not (last and frame.time == last.time and self._begin_tracking(frame)):
                return self._place_alone(frame, last)
            self._served = None if self._scene else self._first
            self._scene = [last]
        ready = self.release() if self._scene and frame.time != self._scene[0].time else []
        if len(self._scene) == MAX_PEOPLE:
            raise KinelexError(f"At most {MAX_PEOPLE} frames may share a time.")
        self._scene.append(frame)
        return ready

    def release(self) -> list[Frame]:
        """The frames that are still waiting."""
        scene = self._scene
        served = self._served
        self._scene = []
        self._served = None
        if not (self._tracker and scene):
            return scene
        time = scene[0].time
        poses = [frame.pose for frame in scene]
        numbers = self._tracker.update(poses, time, self.bodies).tolist()
        if served is not None and self.bodies > 1 and numbers[0] >= 0:
            served = self._first = numbers[0]  # a group needs each body once, whoever it is
        found = dict(zip(numbers, poses, strict=True))
        found.pop(-1, None)
        last_seen = self._last_seen | dict.fromkeys(found, time)
        absence = self.layout.absence if self.layout else ABSENCE
        self._last_seen = {number: seen for number, seen in last_seen.items() if abs(time - seen) <= absence}
        unseen = np.full_like(poses[0], np.nan)  # for those out of sight, as a file of the same scene would have it
        return [
            Frame(time, found.get(number, unseen), None if number == self._first else number)
            for number in last_seen
            if number != served
        ]

    def _place_alone(self, frame: Frame, last: Frame | None) -> list[Frame]:
        ready = self._scene
        self._scene = []
        self._alone.append(frame)
        if last and leaps(frame.pose, last.pose):
            self._scene.append(frame)
        else:
            ready.append(frame)
        return ready

    def _begin_tracking(self, frame: Frame) -> bool:
        """Unless `frame` only repeats the person who is there already."""
        *earlier, other = self._alone
        if other.pose.shape != frame.pose.shape:
            return False
        poses = np.array([other.pose, frame.pose])
        if (Tracker().update(poses, 0, self.bodies) >= 0).sum() < np.isfinite(poses).any(axis=(1, 2)).sum():
            return False
        self._tracker = Tracker()
        for each in (each for each in earlier if each.pose.shape == frame.pose.shape):
            if (number := int(self._tracker.update([each.pose], each.time)[0])) >= 0:
                self._first = number
        return True


@kernel
def leaps(pose: Floats, earlier: Floats) -> bool:
    """Whether the joints are so far from where they were that they may be somebody else's."""
    if pose.shape != earlier.shape:
        return False
    moved = 0.0
    extent = 0.0
    joints = 0
    for axis in range(2):
        low = np.inf
        high = -np.inf
        joints = 0
        for joint in range(len(pose)):
            step = abs(pose[joint, axis] - earlier[joint, axis])
            if step < np.inf:
                moved += step
                joints += 1
                low = min(low, earlier[joint, axis])
                high = max(high, earlier[joint, axis])
        extent = max(extent, high - low)
    return moved > _LEAP * extent * joints
