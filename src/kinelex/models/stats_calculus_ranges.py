"""Telling taught movement from the rest, by the range of each signal. An HMM's symbols hide both size and novelty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.storable import Storable

# Distances are in bone lengths or radians, and those between sets of signals are root mean squares.
_TRACKING_NOISE = 0.15  # how far a signal of a still body may wander
_POSE_SPREAD = 0.3  # between two people who take the same pose
_REACH_SHARE = 0.4
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Ranges(Storable):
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
    bounds, allowances, least_reach, needed = [], [], [], []
    for target in np.unique(targets):
        own, owners = profiles[targets == target], np.unique(groups[targets == target], return_inverse=True)[1]
        travel, folds = own.reshape(len(own), 3, -1)[:, 2], owners % _FOLDS
        bounds.append([own.min(axis=0), own.max(axis=0)])
        allowances.append((_POSE_SPREAD + np.sqrt(np.mean(travel**2))) / (owners.max() + 1))
        least_reach.append(_REACH_SHARE * travel.max(axis=1).min() - _TRACKING_NOISE)
        for fold in np.unique(folds) if folds.any() else []:
            least, most = own[folds != fold].min(axis=0), own[folds != fold].max(axis=0)
            needed += [_excess(profile, least, most) for profile in own[folds == fold]]
    steps = np.concatenate([np.sqrt(np.mean(np.diff(signals, axis=0) ** 2, axis=1)) for signals in examples])
    tolerances = np.maximum(allowances, max(float(np.quantile(needed or [0], 0.95)), _TRACKING_NOISE))
    return Ranges(
        np.array(bounds), tolerances, np.array(least_reach), float(2 * np.quantile(steps, 0.9) + _TRACKING_NOISE)
    )


def _profile(signals: Floats) -> Floats:
    lowest, highest = signals.min(axis=0), signals.max(axis=0)
    return np.concatenate([lowest, highest, highest - lowest])


@kernel
def _excess(values: Floats, least: Floats, most: Floats) -> float:
    total = np.float32(0)
    for index in range(len(values)):
        total += max(least[index] - values[index], values[index] - most[index], np.float32(0)) ** 2
    return float(np.sqrt(total / len(values)))


@kernel
def _admit_frames(signals: Floats, margin: int, bounds: Floats, tolerances: Floats, longest_step: float) -> Bools:
    admitted, channels = np.zeros(max(len(signals) - 2 * margin, 0), np.bool_), signals.shape[1]
    for frame in range(len(admitted)):
        own, before = signals[frame + margin], signals[frame + margin - 1]
        for target in range(len(bounds) if _excess(own, before, before) <= longest_step else 0):
            if _excess(own, bounds[target, 0], bounds[target, 1, channels:]) <= tolerances[target]:
                admitted[frame] = True
                break
    return admitted
