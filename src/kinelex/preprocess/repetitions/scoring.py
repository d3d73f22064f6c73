"""How good a split is: how much of its movement repeats, and whether it rests in the right pose."""

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.preprocess.repetitions.excursions import Excursions
from kinelex.preprocess.repetitions.motion import RATE, Motion

_PHASES = 16
_NEIGHBOURS = 2  # on each side; people tire and shift, so distant repetitions need not be alike
_LONE = 0.75  # the likeness granted to an excursion that has no neighbour
_SIZE = 0.25  # the power of the energy; low, so that many small repetitions outweigh a walk
_BRIEF = 1.5 * RATE  # ticks; shorter excursions count by their length, so that inner cycles gain nothing by number
_ENDS = 0.3  # the weights of the two hints to the resting pose, in the logarithm of the score
_LIFT = 0.25

_LEAST_LIKENESS = 0.3
_SLIGHT = 0.04  # of the body's size; someone who holds still sways less than this
_LEAST_LIKENESS_IF_SLIGHT = 0.85


def score(motion: Motion, split: Excursions) -> float:
    """The movement that repeats, weighted by the evidence that the bounds are at the resting end of the swing.

    Takes tend to start and end at rest. Failing that, limbs rise towards the head, or the head sinks: a convention
    that gives all takes of an action the same phase.
    """
    away_at_ends = split.depth()[[0, -1]].clip(0, 1).mean()
    return float(repeated_movement(motion, split).sum() * np.exp(_LIFT * _lift(motion, split) - _ENDS * away_at_ends))


def repeated_movement(motion: Motion, split: Excursions) -> Floats:
    """(excursions,): more for one that is like its neighbours, large and long."""
    likeness, energy = compare_neighbours(motion, split)
    repeated: Floats = (likeness**2 * energy**_SIZE).sum(axis=1) * split.durations / (split.durations + _BRIEF)
    return repeated


def is_repetitive(motion: Motion, split: Excursions) -> bool:
    """Whether the excursions are more alike, in some axis, than those of noise or of idle swaying."""
    likeness, _ = compare_neighbours(motion, split)
    body_size = np.ptp(np.median(motion.positions, axis=0), axis=0).max()
    slight = np.linalg.norm(motion.swing(split.peaks, split.spans), axis=1).max() < _SLIGHT * body_size
    return bool(likeness.mean(axis=0).max() > (_LEAST_LIKENESS_IF_SLIGHT if slight else _LEAST_LIKENESS))


def compare_neighbours(motion: Motion, split: Excursions) -> tuple[Floats, Floats]:
    """Compare each excursion with its neighbours, when all are stretched to one length and centred.

    Returns
    -------
    likeness : array of shape (excursions, dims)
        The mean concordance, 2 a.b / (a.a + b.b), or 0 if that is negative.
    energy : array of shape (excursions, dims)
        The mean of min(a.a, b.b).
    """
    ticks = np.linspace(split.spans[:, 0], split.spans[:, 1], _PHASES, axis=1).round().astype(int)
    stretched = motion.poses[ticks]
    shapes = stretched - stretched.mean(axis=1, keepdims=True)
    own = (shapes**2).sum(axis=(1, 2))
    if len(split) == 1:
        return np.full_like(own, _LONE), own
    likeness = np.zeros_like(own)
    energy = np.zeros_like(own)
    neighbours = np.zeros_like(own)
    for step in range(1, _NEIGHBOURS + 1):
        products = (shapes[:-step] * shapes[step:]).sum(axis=(1, 2))
        concordance = 2 * products / np.maximum(own[:-step] + own[step:], np.finfo(float).tiny)
        for side in (slice(None, -step), slice(step, None)):
            likeness[side] += concordance
            energy[side] += np.minimum(own[:-step], own[step:])
            neighbours[side] += 1
    return np.maximum(likeness / neighbours, 0), energy / neighbours


def _lift(motion: Motion, split: Excursions) -> float:
    """From -1 to 1: how much of the swing is upwards, as seen from the joint that stays highest."""
    heights = motion.positions[np.r_[split.peaks, split.spans.ravel()]] @ motion.upward
    swing = motion.swing(split.peaks, split.spans)
    swing = swing - swing[np.quantile(heights, 0.1, axis=0).argmax()]
    lengths = np.linalg.norm(swing, axis=1)
    return float(swing @ motion.upward @ lengths / (lengths @ lengths or 1))
