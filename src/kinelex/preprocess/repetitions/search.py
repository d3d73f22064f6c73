"""Choosing among the ways to split a take: first its cycles, then the rests that make repetitions of them."""

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.preprocess.repetitions.excursions import Excursions, find_excursions
from kinelex.preprocess.repetitions.motion import Motion
from kinelex.preprocess.repetitions.rests import (
    are_bursts,
    distance_from_midway_rest,
    holds_no_sets,
    join_bursts,
    widen_to_rest,
)
from kinelex.preprocess.repetitions.scoring import compare_neighbours, is_repetitive, repeated_movement, score

_SMALLEST_SET = 4  # cycles; fewer may well be part of one performance
_SET_LIKENESS = 0.8

# Shares of what is usual in a split.
_STRAY = 0.3
_SMALL = 0.75
_BRIEF = 0.5


def find_repetitions(motion: Motion, count: int | None) -> Ints:
    """The first and last tick of each repetition.

    Parameters
    ----------
    motion : Motion
    count : int or None
        How many there are, if that is known.

    Returns
    -------
    array of shape (repetitions, 2)
        Empty if nothing repeats, or there are fewer than `count`.
    """
    nothing = np.empty((0, 2), int)
    signals = motion.signals()
    cycles = _find_cycles(motion, signals)
    if cycles is None or (count is None and not is_repetitive(motion, cycles)):
        return nothing

    split = cycles
    distance = distance_from_midway_rest(motion, cycles)
    if distance is not None:
        signals.append(distance)
        from_rest = _best_split(motion, [distance])
        if from_rest is not None and holds_no_sets(from_rest, cycles):
            split = from_rest
    split = _without_strays(motion, split)
    for spans in (join_bursts(split), split.spans):
        if count in (None, len(spans)):
            return widen_to_rest(motion, cycles, spans)

    counted = _best_split(motion, signals, count)
    return nothing if counted is None else widen_to_rest(motion, counted, counted.spans)


def _find_cycles(motion: Motion, signals: list[Floats]) -> Excursions | None:
    """The best split, unless that is one excursion around a whole set: down to the floor, push-ups, and up again."""
    splits = [split for signal in signals for split in find_excursions(signal)]
    splits.sort(key=lambda split: score(motion, split), reverse=True)
    if splits and len(splits[0]) == 1:
        return next((split for split in splits if _is_set(motion, split)), splits[0])
    return splits[0] if splits else None


def _is_set(motion: Motion, split: Excursions) -> bool:
    """Whether there are several clear cycles, and they are not just one burst."""
    if len(split) < _SMALLEST_SET or are_bursts(split, split.durations.sum()) or not is_repetitive(motion, split):
        return False
    likeness, _ = compare_neighbours(motion, split)
    return bool(np.median(likeness, axis=0).max() > _SET_LIKENESS)


def _without_strays(motion: Motion, split: Excursions) -> Excursions:
    """Leave out fidgets and glitches: what repeats little, and is small or brief too, unlike a paused repetition."""
    repeated = repeated_movement(motion, split)
    unlike = repeated < _STRAY * np.median(repeated)
    small = split.prominences < _SMALL * np.median(split.prominences)
    brief = split.durations < _BRIEF * np.median(split.durations)
    return split.only(np.flatnonzero(~(unlike & (small | brief))))


def _best_split(motion: Motion, signals: list[Floats], count: int | None = None) -> Excursions | None:
    splits = [split for signal in signals for split in find_excursions(signal, count)]
    if count:
        splits = [split.only(np.sort(np.argsort(-repeated_movement(motion, split))[:count])) for split in splits]
    return max(splits, key=lambda split: score(motion, split), default=None)
