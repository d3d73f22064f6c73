"""A take as a smooth path through a few dimensions, and the signals in which its repetitions may show as peaks."""

from dataclasses import dataclass

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.core.recording import Recording
from kinelex.preprocess.gaps import fill_gaps
from kinelex.preprocess.smoothing import smooth

RATE = 30  # ticks a second, whatever the take's frame rate

_LONGEST_ABSENCE = 1.0  # seconds
_GLITCH = 5  # ticks of the running median
_JITTER = 2.0  # ticks of smoothing
_DRIFT = 20.0  # ticks of the moving average that is taken away before directions are sought
_CENTRING = 0.8  # travel counts for little beside posture, unless it is all that happens
_COMPONENTS = 6  # for each axis
_USUAL = 0.7  # swings beyond this quantile count no more than it, so that a walk cannot set the direction


@dataclass(frozen=True)
class Motion:
    """A take on an even clock, without gaps, glitches and most of its travel.

    Attributes
    ----------
    seconds : array of shape (ticks,)
        On the take's clock.
    positions : array of shape (ticks, joints, dims)
    poses : array of shape (ticks, components, dims)
        The principal components of each axis. Axes stay apart, since a webcam's depth is far worse than the others.
    upward : array of shape (dims,)
        A unit vector, or zeros for a view from above.
    """

    seconds: Floats
    positions: Floats
    poses: Floats
    upward: Floats

    @classmethod
    def of(cls, take: Recording) -> "Motion":
        """The motion of a take in which somebody is seen."""
        from scipy.ndimage import median_filter

        frames = take.seen.any(axis=1)
        positions = fill_gaps(take.positions, take.seconds, np.inf)[frames][:, take.seen.any(axis=0)]
        positions -= _CENTRING * positions.mean(axis=1, keepdims=True)

        # Long absences are shortened, so that the work follows the frames and not the clock.
        seconds = take.seconds[frames]
        elapsed = np.r_[0, np.minimum(np.diff(seconds), _LONGEST_ABSENCE).cumsum()]
        ticks = np.arange(int(elapsed[-1] * RATE + 1e-3) + 1) / RATE
        positions = np.apply_along_axis(lambda values: np.interp(ticks, elapsed, values), 0, positions)
        positions = median_filter(positions, (_GLITCH, 1, 1), mode="nearest")
        positions = smooth(np.ascontiguousarray(positions, np.float32), _JITTER)

        centred = positions - positions.mean(axis=0, dtype=np.float64)
        poses = np.stack([axis @ _principal_axes(axis, _COMPONENTS) for axis in centred.transpose(2, 0, 1)], axis=2)
        upward = np.zeros(take.dims)
        if take.up:
            upward["xyz".index(take.up[-1])] = -1 if take.up.startswith("-") else 1
        return cls(np.interp(ticks, elapsed, seconds), positions, poses, upward)

    def signals(self) -> list[Floats]:
        """The distance from the first pose, and the swing each way along the leading direction of each axis and all."""
        swings = self.poses - smooth(np.ascontiguousarray(self.poses, np.float32), _DRIFT)
        signals = [_flat(self.poses) @ _leading_direction(_flat(swings))]
        for axis in range(swings.shape[2]):
            signals.append(self.poses[:, :, axis] @ _leading_direction(swings[:, :, axis]))
        return [*signals, *(-signal for signal in signals), distance_from_rest(self.poses, self.poses[0])]

    def swing(self, peaks: Ints, spans: Ints) -> Floats:
        """(joints, dims): how far each joint goes from the bounds of some spans to their peaks, on average."""
        swing: Floats = self.positions[peaks].mean(axis=0) - self.positions[spans.ravel()].mean(axis=0)
        return swing

    def share_within(self, spans: Ints) -> float:
        """How much of the movement, as squared speed, lies between the first and last ticks of some spans."""
        so_far = np.r_[0, (np.diff(self.poses, axis=0) ** 2).sum(axis=(1, 2)).cumsum()]
        return float(np.diff(so_far[spans]).sum() / (so_far[-1] or 1))


def distance_from_rest(poses: Floats, rest: Floats, lookahead: float = 3) -> Floats:
    """How far each pose is from resting in a given one. To pass through it is not to rest there.

    Parameters
    ----------
    poses : array of shape (ticks, components, dims)
    rest : array of shape (components, dims)
    lookahead : float
        Speed counts as the distance that it covers in so many ticks.

    Returns
    -------
    array of shape (ticks,)
    """
    velocities = np.gradient(poses, axis=0) if len(poses) > 1 else 0
    distance: Floats = np.sqrt(((poses - rest) ** 2 + (lookahead * velocities) ** 2).sum(axis=(1, 2)))
    return distance


def _flat(poses: Floats) -> Floats:
    return poses.reshape(len(poses), -1)


def _principal_axes(vectors: Floats, count: int) -> Floats:
    axes: Floats = np.linalg.eigh(vectors.T @ vectors)[1][:, -count:]
    return axes


def _leading_direction(swings: Floats) -> Floats:
    sizes = np.linalg.norm(swings, axis=1, keepdims=True)
    return _principal_axes(swings / np.maximum(sizes, np.quantile(sizes, _USUAL) or 1), 1)[:, 0]
