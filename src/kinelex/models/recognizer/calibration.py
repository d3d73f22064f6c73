"""Learning, from clips that the readout had not seen, how sure to be and what to call unknown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.models.recognizer.constants import MOST_FROM_COPIES, STANDING_AMPLITUDE
from kinelex.models.recognizer.model import Calibration, calibrated


class CalibrationSet(NamedTuple):
    """The readout's responses to clips that it had not seen."""

    responses: Floats
    targets: Ints
    leeway: float  # however alike these clips are, a new person's may be less familiar than their median by this share
    made_up: bool = False


def learn_calibration(sets: Sequence[CalibrationSet], amplitudes: Floats, targets: Ints, reject: float) -> Calibration:
    """`amplitudes` and `targets` are those of the training clips. Each set counts by the classes that it covers."""
    classes = targets.max() + 1
    sets = [each for each in sets if len(each.targets)]
    weights = [len(np.unique(each.targets)) for each in sets]
    inverse_temperature = float(np.average([_inverse_temperature(each, classes) for each in sets], weights=weights))
    lenient = Calibration(inverse_temperature, -np.inf, np.zeros(classes))
    if not reject:
        return lenient
    threshold = float(np.average([_threshold(each, lenient, reject) for each in sets], weights=weights))
    smallest = np.array([np.quantile(amplitudes[targets == target], 0.1) for target in range(classes)])
    return Calibration(inverse_temperature, threshold, smallest / 3 - STANDING_AMPLITUDE)


def _inverse_temperature(clips: CalibrationSet, classes: int) -> float:
    """The one with the least Brier score.

    As in Platt scaling, the truth is softened by one imagined mistake, so a few right answers bring no certainty.
    """
    truth = (np.eye(classes)[clips.targets] * len(clips.targets) + 1 / classes) / (len(clips.targets) + 1)
    choices = np.geomspace(3, 40, 20)
    odds = np.exp(choices[:, None, None] * clips.responses[:, :classes])
    losses = ((odds / odds.sum(axis=2, keepdims=True) - truth) ** 2).sum(axis=(1, 2))
    return min(float(choices[losses.argmin()]), MOST_FROM_COPIES if clips.made_up else np.inf)


def _threshold(clips: CalibrationSet, lenient: Calibration, reject: float) -> float:
    _, familiarity = calibrated(np.ascontiguousarray(clips.responses), np.ones(len(clips.targets)), lenient)
    ceiling = np.median(familiarity) * (1 - clips.leeway * (1 - 2 * reject))
    # The worst of the made-up clips are worse than any person's.
    return float(ceiling if clips.made_up else min(ceiling, np.quantile(familiarity, reject, method="weibull")))
