"""Turning class scores into probabilities, and into a verdict on whether a clip was taught at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.models.readout import Response
from kinelex.storable import Storable

_SHARPNESSES = np.geomspace(3, 40, 20)
_SHARPEST_FROM_COPIES = 11.0  # altered copies are named rightly far more often than a new person's clips
_STANDING_SWAY = 0.1  # in mean bones


class Trial(NamedTuple):
    """Clips that the readout had not seen."""

    response: Response
    targets: Ints
    leeway: float  # however alike these clips are, a new person's may be less familiar than their median by this share
    made_up: bool = False


@dataclass(frozen=True)
class Confidence(Storable):
    sharpness: float  # the scale of scores in the softmax
    threshold: float  # the least familiarity of a taught action
    least_sway: Floats  # (classes,): a clip that moves less than this is too still to be that class

    @classmethod
    def learn(cls, trials: Sequence[Trial], sways: Floats, targets: Ints, reject: float) -> "Confidence":
        """`sways` and `targets` are those of the training clips. Each trial counts by the classes that it covers."""
        trials, classes = [trial for trial in trials if len(trial.targets)], targets.max() + 1
        weights = [len(np.unique(trial.targets)) for trial in trials]
        sharpness = float(np.average([_sharpness(trial) for trial in trials], weights=weights))
        lenient = cls(sharpness, -np.inf, np.zeros(classes))
        if not reject:
            return lenient
        threshold = np.average([lenient._threshold(trial, reject) for trial in trials], weights=weights)
        least_sway = np.array([np.quantile(sways[targets == target], 0.1) for target in range(classes)]) / 3
        return cls(sharpness, float(threshold), least_sway - _STANDING_SWAY)

    def judge(self, response: Response, sways: Floats) -> tuple[Floats, Floats]:
        """(clips, classes) probabilities, and (clips,) familiarity, which unlike them can be low for every class."""
        scores, likeness = np.ascontiguousarray(response.scores), np.ascontiguousarray(response.likeness)
        return _judge(scores, likeness, sways, self.sharpness, self.least_sway)

    def _threshold(self, trial: Trial, reject: float) -> float:
        familiarity = self.judge(trial.response, np.ones(len(trial.targets)))[1]
        ceiling = np.median(familiarity) * (1 - trial.leeway * (1 - 2 * reject))
        # The worst of the made-up clips are worse than any person's.
        return float(ceiling if trial.made_up else min(ceiling, np.quantile(familiarity, reject, method="weibull")))


@kernel
def _judge(
    scores: Floats, likeness: Floats, sways: Floats, sharpness: float, least_sway: Floats
) -> tuple[Floats, Floats]:
    """Familiarity is the clip's likeness to its best class, plus that class's score, less some of the others'.

    It is lowered by 1 for a clip that is more like noise than like the class, or far stiller than its examples.
    """
    clips, classes = scores.shape
    probabilities, familiarity = np.empty((clips, classes)), np.empty(clips)
    for clip in range(clips):
        best, total, rivals = 0, 0.0, 0.0
        for target in range(classes):
            best = target if scores[clip, target] > scores[clip, best] else best
        for target in range(classes):
            probabilities[clip, target] = np.exp(sharpness * (scores[clip, target] - scores[clip, best]))
            total += probabilities[clip, target]
            rivals += scores[clip, target] ** 2 * (target != best)
        for target in range(classes):
            probabilities[clip, target] /= total
        implausible = likeness[clip, classes] > likeness[clip, best] or sways[clip] < least_sway[best]
        familiarity[clip] = likeness[clip, best] + scores[clip, best] - 0.4 * np.sqrt(rivals) - implausible
    return probabilities, familiarity


def _sharpness(trial: Trial) -> float:
    """The softmax scale with the least Brier score.

    As in Platt scaling, the truth is softened by one imagined mistake, so a few right answers bring no certainty.
    """
    count, classes = trial.response.scores.shape
    truth = (np.eye(classes)[trial.targets] * count + 1 / classes) / (count + 1)
    losses = []
    for sharpness in _SHARPNESSES:
        odds = np.exp(sharpness * trial.response.scores)
        losses.append(((odds / odds.sum(axis=1, keepdims=True) - truth) ** 2).sum())
    return min(float(_SHARPNESSES[np.argmin(losses)]), _SHARPEST_FROM_COPIES if trial.made_up else np.inf)
