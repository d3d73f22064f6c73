"""Learning, from clips that the readout had not seen, how sure to be and what to call unknown."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from kinelex.core.arrays import Floats, Ints
from kinelex.models.recognizer import constants
from kinelex.models.recognizer.model import Calibration, calibrated
from kinelex.models.recognizer.readout import Readout


class CalibrationSet(NamedTuple):
    """Training clips, with a row for each in every array."""

    nearest: Floats  # the likeness to the nearest made-up movement
    amplitudes: Floats
    shapes: Floats
    targets: Ints
    people: Ints  # who performed; clips without a subject count as one person's


def learn_calibration(
    clips: CalibrationSet, readout: Readout, made_up_shapes: Floats, scarcity: float, reject: float
) -> Calibration:
    """What the held-out clips show counts by the share of the classes that they cover. The rest is as usual."""
    classes = len(readout.mirrored)
    held_out = CalibrationSet._make(each[readout.tried] for each in clips)
    covered = len(np.unique(held_out.targets)) / classes
    strangers = len(np.unique(clips.people)) >= constants.FEWEST_GROUPS  # or else only takes were held out

    smallest = np.array([np.quantile(clips.amplitudes[clips.targets == target], 0.1) for target in range(classes)])
    least_amplitude = np.minimum(smallest / 3 - constants.STANDING_AMPLITUDE, constants.CLEAR_AMPLITUDE)
    usual = constants.USUAL_INVERSE_TEMPERATURE / (1 + 0.7 * scarcity)  # likenesses differ less than scores
    calibration = Calibration(usual, -np.inf, -np.inf, least_amplitude, *_usual_shapes(clips, made_up_shapes), scarcity)
    if covered:
        scores, likeness = np.hsplit(readout.held_out[:, :-1], 2)
        found = _inverse_temperature(scores + calibration.likeness_weight * likeness, held_out.targets)
        found = found if strangers else min(found, usual)
        calibration = calibration._replace(inverse_temperature=usual + covered * (found - usual))
    if not reject:
        return calibration

    rejects = np.array([reject, reject * (2 - reject)])
    thresholds = _usual_familiarity(readout) + constants.USUAL_SPREAD * ndtri(rejects)
    if covered:
        _, familiarity = calibrated(
            readout.held_out, held_out.nearest, held_out.amplitudes, held_out.shapes, calibration
        )
        # However alike the teachers or their takes are, a new person will differ.
        ceilings = constants.BEST_FAMILIARITY + constants.STRANGERS_SPREAD * ndtri(rejects) if strangers else thresholds
        # And one odd teacher among a few must not let everything pass.
        floors = constants.USUAL_FAMILIARITY + constants.WIDEST_SPREAD * ndtri(rejects)
        found = np.quantile(familiarity, rejects, method="weibull").clip(floors, ceilings)
        thresholds += covered * (found - thresholds)
    return calibration._replace(threshold=float(thresholds[0]), wary_threshold=float(thresholds[1]))


def _usual_familiarity(readout: Readout) -> float:
    """What to expect of a new person, when no person can be held out.

    It is less if even the teacher's takes disagree, or if little sets the actions apart from movement in general, since
    that little is partly the teacher's own manner. It is more if different actions already look alike.
    """
    affinities = readout.affinities
    agreement = np.nan_to_num(np.diag(affinities), nan=constants.LONE_AGREEMENT).mean()
    between = affinities[~np.eye(len(affinities), dtype=bool)]
    overlap = between.sum() / max(len(between), 1)
    shortfall = max(constants.GOOD_AGREEMENT - agreement, 0)
    usual = constants.USUAL_FAMILIARITY + constants.BY_AFFINITY * (overlap - shortfall)
    return float(usual + constants.BY_DISTINCTNESS * (readout.distinctness - constants.USUAL_DISTINCTNESS))


def _inverse_temperature(scores: Floats, targets: Ints) -> float:
    """The one with the least Brier score.

    As in Platt scaling, the truth is softened by one imagined mistake, so a few right answers bring no certainty.
    """
    count, classes = scores.shape
    truth = (np.eye(classes)[targets] * count + 1 / classes) / (count + 1)
    choices = np.geomspace(2, 30, 20)
    odds = np.exp(choices[:, None, None] * scores)
    losses = ((odds / odds.sum(axis=2, keepdims=True) - truth) ** 2).sum(axis=(1, 2))
    return float(choices[losses.argmin()])


def _usual_shapes(clips: CalibrationSet, made_up_shapes: Floats) -> tuple[Floats, Floats]:
    """`usual_shapes` and `strictness`. The fewer people have shown a class, the more it may vary like any movement.

    Only spans in which the classes differ count, so that sitting down spoils no gesture of the arms.
    """
    of_any = made_up_shapes.var(axis=0)
    of_any += of_any.sum() / max(len(of_any), 1)
    means = []
    variances = []
    for target in range(clips.targets.max() + 1):
        own = clips.targets == target
        people = len(np.unique(clips.people[own]))
        means.append(clips.shapes[own].mean(axis=0))
        variances.append(clips.shapes[own].var(axis=0) + constants.UNSEEN_VARIETY * of_any / people)
    telling = np.var(means, axis=0) > np.mean(variances, axis=0)
    return np.array(means), np.array(telling / np.sqrt(variances).clip(1e-6), np.float32)
