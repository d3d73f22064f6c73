"""Giving each person a lasting identity, frame by frame, for files and live input alike."""

import numpy as np
from numpy.typing import ArrayLike

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_PEOPLE

# Distances are means over joints, in body sizes: the diagonal of the box around a pose.
_SAME_PERSON = 0.06  # two poses of one frame that are this close are one person found twice
_REACH = 0.9  # how far from where they were heading somebody can be in the next frame
_REACH_PER_SECOND = 4.0  # and how much further for each second out of sight
_ANYWHERE = 1.0  # seconds out of sight, after which they may come back anywhere
_ABSENCE_COST = 0.5  # per second, up to _ANYWHERE: those who were just seen choose first
_COASTING = 0.5  # seconds for which somebody out of sight is expected to keep their course
_STEADYING = 0.3  # the weight of the newest step in a person's velocity


class Tracker:
    """Follows people by where their joints are. Identities are numbers from 0, in order of appearance.

    Each pose goes to the nearest person within reach, nearest pairs first. Reach grows while somebody is out of sight,
    so those who come back get their identity back, and the state never outgrows the largest crowd by much. Appearance
    is unknown, so a stranger may be given the identity of somebody who has left.

    Parameters
    ----------
    merge_duplicates : bool, default True
        Take poses of one frame that all but coincide for one person, and keep the one with the most joints.
    """

    def __init__(self, merge_duplicates: bool = True) -> None:
        self._merge_duplicates = merge_duplicates
        self._poses: Floats = np.empty((0, 0, 0), np.float32)
        self._velocities: Floats = np.zeros((MAX_PEOPLE, 3))
        self._sizes: Floats = np.zeros(MAX_PEOPLE)
        self._last_seen: Floats = np.zeros(MAX_PEOPLE)
        self._count = 0

    def update(self, poses: ArrayLike, time: float, bodies: int = 1) -> Ints:
        """Identify the poses of one frame.

        Parameters
        ----------
        poses : array-like of shape (people, joints, 2 or 3)
            With NaN for a joint not seen.
        time : float
            In seconds.
        bodies : int, default 1
            How many are known to be there, as in a group. Poses count as duplicates only in a frame that has more.

        Returns
        -------
        ndarray of shape (people,)
            Each one's identity; -1 for a duplicate or an empty pose.
        """
        array = np.asarray(poses, np.float32)
        return self.track(array, np.zeros(len(array), np.int64), np.full(len(array), float(time)), bodies)

    def track(self, poses: Floats, frames: Ints, times: Floats, bodies: int = 1) -> Ints:
        """Identify the poses of many frames.

        Parameters
        ----------
        poses : ndarray of shape (poses, joints, 2 or 3)
        frames : ndarray of shape (poses,)
            The index of each pose's frame, in order.
        times : ndarray of shape (poses,)
            That frame's time, in seconds.
        bodies : int, default 1
            As for `update`.

        Returns
        -------
        ndarray of shape (poses,)
            As for `update`.
        """
        if not len(poses):
            return np.empty(0, np.int64)
        if not self._count:
            self._poses = np.empty((MAX_PEOPLE, *poses.shape[1:]), np.float32)
        if poses.ndim != 3 or poses.shape[2] not in (2, 3) or poses.shape[1:] != self._poses.shape[1:]:
            raise KinelexError(f"Poses are (bodies, joints, 2 or 3), alike in every frame, not {poses.shape}.")
        if (frames[MAX_PEOPLE:] == frames[:-MAX_PEOPLE]).any():
            raise KinelexError(f"a frame has more than {MAX_PEOPLE} bodies, which is the limit.")
        identities = np.full(len(poses), -1, np.int64)
        self._count = _follow(
            np.ascontiguousarray(poses, np.float32),
            np.ascontiguousarray(frames, np.int64),
            np.ascontiguousarray(times, np.float64),
            (self._poses, self._velocities, self._sizes, self._last_seen),
            self._count,
            bodies if self._merge_duplicates else MAX_PEOPLE,
            identities,
        )
        return identities


@kernel
def _follow(
    poses: Floats,
    frames: Ints,
    times: Floats,
    state: tuple[Floats, Floats, Floats, Floats],
    count: int,
    bodies: int,
    identities: Ints,
) -> int:
    """Fill in `identities`, bring `state` up to date, and give the new number of people known."""
    known, velocities, sizes, last_seen = state
    start = 0
    while start < len(poses):
        stop = start + 1
        while stop < len(poses) and frames[stop] == frames[start]:
            stop += 1
        frame = poses[start:stop]
        time = times[start]
        spans = _distinct_sizes(frame, bodies)
        costs = np.empty((len(frame), count))
        for pose in range(len(frame)):
            for person in range(count):
                away = time - last_seen[person] if time > last_seen[person] else 0.0
                size = max(spans[pose], sizes[person])
                reach = np.inf if away > _ANYWHERE else size * (_REACH + _REACH_PER_SECOND * away)
                apart = _distance(frame[pose], known[person], velocities[person], min(away, _COASTING), reach)
                within = spans[pose] > 0 and apart < reach
                costs[pose, person] = apart / size + _ABSENCE_COST * min(away, _ANYWHERE) if within else np.inf
        _pair_cheapest(costs, identities[start:stop])
        for pose in range(len(frame)):
            person = identities[start + pose]
            if person >= 0:
                _steer(velocities[person], known[person], frame[pose], time - last_seen[person])
                last_seen[person] = time
        for pose in range(len(frame)):
            if not spans[pose]:
                continue
            if identities[start + pose] < 0:  # somebody new, who takes over the stalest identity if all are in use
                identities[start + pose] = count if count < len(known) else last_seen.argmin()
                count = min(count + 1, len(known))
            person = identities[start + pose]
            sizes[person] = spans[pose]
            last_seen[person] = time
            for joint in range(poses.shape[1]):
                for axis in range(poses.shape[2]):
                    known[person, joint, axis] = frame[pose, joint, axis]
        start = stop
    return count


@kernel
def _distinct_sizes(frame: Floats, bodies: int) -> Floats:
    """The size of each pose; 0 for one that is empty, or that repeats a pose with at least as many joints."""
    sizes = np.zeros(len(frame))
    joints = np.zeros(len(frame))
    shown = 0
    for pose in range(len(frame)):
        for axis in range(frame.shape[2]):
            low = np.inf
            high = -np.inf
            for value in frame[pose, :, axis]:
                if abs(value) < np.inf:
                    low = min(low, value)
                    high = max(high, value)
                    joints[pose] += 1
            sizes[pose] += (high - low) ** 2
        sizes[pose] = max(np.sqrt(sizes[pose]), 1e-9) if joints[pose] else 0.0
        shown += joints[pose] > 0
    if shown <= bodies:
        return sizes
    still = np.zeros(3)
    for pose in range(len(frame)):
        for other in range(pose):
            near = _SAME_PERSON * max(sizes[pose], sizes[other])
            if sizes[pose] and sizes[other] and _distance(frame[pose], frame[other], still, 0.0, near) < near:
                sizes[other if joints[pose] > joints[other] else pose] = 0.0
    return sizes


@kernel
def _distance(pose: Floats, earlier: Floats, velocity: Floats, seconds: float, limit: float) -> float:
    """Mean distance between like joints once `earlier` has moved on; between all joints if none are shared.

    It is infinite as soon as it is sure to pass `limit`, which in a crowd takes a joint or two for most pairs.
    """
    total = 0.0
    pairs = 0
    for shift in range(len(pose)):
        for joint in range(len(pose)):
            other = (joint + shift) % len(pose) if shift else joint
            squared = 0.0
            for axis in range(pose.shape[1]):
                squared += (pose[joint, axis] - earlier[other, axis] - velocity[axis] * seconds) ** 2
            if squared < np.inf:
                total += np.sqrt(squared)
                pairs += 1
                if total > limit * len(pose):
                    return np.inf
        if pairs:
            return total / pairs
    return np.inf


@kernel
def _pair_cheapest(costs: Floats, chosen: Ints) -> None:
    """Give rows their columns, the cheapest pair first. Uses up `costs`."""
    least = np.zeros(len(costs))  # no cost in the row is lower
    while costs.size:
        row = least.argmin()
        if least[row] == np.inf:
            return
        column = costs[row].argmin()
        if costs[row, column] > least[row]:
            least[row] = costs[row, column]
        else:
            chosen[row] = column
            least[row] = np.inf
            costs[:, column] = np.inf


@kernel
def _steer(velocity: Floats, earlier: Floats, pose: Floats, seconds: float) -> None:
    for axis in range(pose.shape[1]):
        moved = 0.0
        joints = 0
        for joint in range(len(pose)):
            step = pose[joint, axis] - earlier[joint, axis]
            if abs(step) < np.inf:
                moved += step
                joints += 1
        if joints and seconds > 0:
            velocity[axis] += _STEADYING * (moved / joints / seconds - velocity[axis])
