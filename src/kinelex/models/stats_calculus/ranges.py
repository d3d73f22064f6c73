"""Telling taught movement from the rest, by the range of each signal. An HMM's symbols hide both size and novelty."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.models.stats_calculus.constants import FOLDS, POSE_SPREAD, REACH_SHARE, TRACKING_NOISE


class Ranges(NamedTuple):
    """An action's profile is the lowest value, the highest value and the travel between them, of every signal."""

    bounds: Floats  # (classes, 2, 3 * channels): the least and the most in the profiles of each class's examples
    tolerances: Floats  # (classes,): how far a profile may pass those bounds
    least_reach: Floats  # (classes,): how far some signal must travel; 0 or less for a held pose
    longest_step: float  # from one frame to the next; a longer one is the tracker's doing

    def admit(self, signals: Floats, target: int) -> bool:
        """Whether a movement could be of this class. A held pose is judged without the way into it and out of it."""
        own = _profile(signals if self.least_reach[target] > 0 else np.median(signals, axis=0, keepdims=True))
        moves = own.reshape(3, -1)[2].max() >= self.least_reach[target]
        return bool(moves and _excess(own, *self.bounds[target]) <= self.tolerances[target])

    def admit_frames(self, signals: Floats, margin: int) -> Bools:
        """For each frame but the margins: whether it follows from the one before, and could be of any class."""
        return _admit_frames(signals, margin, self.bounds, self.tolerances, self.longest_step)


def learn_ranges(examples: Sequence[Floats], targets: Ints, groups: Ints) -> Ranges:
    """The tolerance is what 19 in 20 examples need when their group is held out, and more where groups are few."""
    profiles = np.array([_profile(signals) for signals in examples])
    limits = []
    needed: list[float] = []
    for target in np.unique(targets):
        own = profiles[targets == target]
        _, owners = np.unique(groups[targets == target], return_inverse=True)
        travel = own.reshape(len(own), 3, -1)[:, 2]
        allowance = (POSE_SPREAD + np.sqrt(np.mean(travel**2))) / (owners.max() + 1)
        limits.append((_bounds(own), allowance, REACH_SHARE * travel.max(axis=1).min() - TRACKING_NOISE))
        for held in (owners % FOLDS == fold for fold in range(FOLDS if owners.any() else 0)):
            others = _bounds(own[~held])
            needed += [_excess(profile, *others) for profile in own[held]]
    bounds, allowances, least_reach = map(np.array, zip(*limits, strict=True))
    steps = np.concatenate([np.sqrt(np.mean(np.diff(signals, axis=0) ** 2, axis=1)) for signals in examples])
    tolerances = np.maximum(allowances, max(float(np.quantile(needed or [0], 0.95)), TRACKING_NOISE))
    return Ranges(bounds, tolerances, least_reach, float(2 * np.quantile(steps, 0.9) + TRACKING_NOISE))


def _bounds(rows: Floats) -> tuple[Floats, Floats]:
    return rows.min(axis=0), rows.max(axis=0)


def _profile(signals: Floats) -> Floats:
    lowest, highest = _bounds(signals)
    return np.concatenate([lowest, highest, highest - lowest])


@kernel
def _excess(values: Floats, least: Floats, most: Floats) -> float:
    total = np.float32(0)
    for index in range(len(values)):
        total += max(least[index] - values[index], values[index] - most[index], np.float32(0)) ** 2
    return float(np.sqrt(total / len(values)))


@kernel
def _admit_frames(signals: Floats, margin: int, bounds: Floats, tolerances: Floats, longest_step: float) -> Bools:
    admitted = np.zeros(max(len(signals) - 2 * margin, 0), np.bool_)
    for frame in range(len(admitted)):
        own, before = signals[frame + margin], signals[frame + margin - 1]
        for target in range(len(bounds) if _excess(own, before, before) <= longest_step else 0):
            if _excess(own, bounds[target, 0], bounds[target, 1, len(own) :]) <= tolerances[target]:
                admitted[frame] = True
                break
    return admitted
