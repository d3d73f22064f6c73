"""Where the body rests between its cycles, which decides how they make up repetitions and where those end."""

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.preprocess.repetitions.excursions import Excursions
from kinelex.preprocess.repetitions.motion import RATE, Motion, distance_from_rest
from kinelex.preprocess.repetitions.scoring import compare_neighbours
from kinelex.preprocess.smoothing import smooth

_RESTING_POSES = 64  # that are tried
_NEAR = 0.15  # of a swing; poses this close are the same
_END_WEIGHT = 0.2  # of the first and of the last pose, where all the others together weigh 1
_MARGIN = 0.2  # of a swing; a resting pose further than this from both ends of it is midway
_DOUBT = 2.5  # how much more the body must rest midway than at the bounds already found

# In ticks. Quick cycles in a short burst between rests are one repetition; a longer burst is a set of them.
_LONGEST_INNER_CYCLE = 1 * RATE
_LONGEST_BURST = 4 * RATE
_SHORTEST_REST = RATE // 2

_AT_REST = 0.1  # of a swing
_SETTLING = 3  # ticks
_LONGEST_TAIL = 2  # times the usual one; what lasts longer is something else, done in a break


def distance_from_midway_rest(motion: Motion, cycles: Excursions) -> Floats | None:
    """The distance from the resting pose, if the body swings to both sides of it, as in a wave or a throw."""
    poses = _repeating_poses(motion, cycles)
    if len(cycles) == 1 or not poses.any():
        return None
    swing = np.median(np.linalg.norm(poses[cycles.peaks] - poses[cycles.spans].mean(axis=1), axis=(1, 2)))
    radian = float(np.median(cycles.durations)) / (2 * np.pi)

    # Each stretch between peaks weighs the same, so that one long pause does not make a resting pose.
    lengths = np.diff([0, *cycles.peaks, len(poses)])
    weights = np.repeat(1 / lengths, lengths) / len(lengths)
    weights[[0, -1]] += _END_WEIGHT

    tried = np.linspace(cycles.spans[0, 0], cycles.spans[-1, 1], _RESTING_POSES).astype(int)
    distances = np.array([distance_from_rest(poses, poses[tick], radian) for tick in tried])
    resting = weights * np.exp(-0.5 * (distances / (_NEAR * swing)) ** 2)
    depth = cycles.depth()
    best = resting[np.argmax(resting.sum(axis=1) * np.where(depth[tried] < _MARGIN, _DOUBT, 1))]
    if best.any() and _MARGIN < np.average(depth, weights=best) < 1 - _MARGIN:
        return distance_from_rest(poses, np.average(poses, axis=0, weights=best))
    return None


def holds_no_sets(split: Excursions, cycles: Excursions) -> bool:
    """Whether there are several excursions, and they are short bursts or about one cycle each."""
    longest = max(_LONGEST_BURST, 2 * float(np.median(cycles.durations)))
    return len(split) > 1 and float(np.median(split.durations)) < longest


def join_bursts(split: Excursions) -> Ints:
    """The spans of the bursts, if the take is made of short bursts of quick cycles, and else of the cycles."""
    starts, ends = split.spans.T
    rests = np.flatnonzero(starts[1:] - ends[:-1] > _SHORTEST_REST)
    first = np.r_[0, rests + 1]
    last = np.r_[rests, len(split) - 1]
    several_cycles = np.median(last - first) >= 1
    if len(rests) and several_cycles and are_bursts(split, (ends[last] - starts[first]).max()):
        return np.column_stack([starts[first], ends[last]])
    return split.spans


def are_bursts(cycles: Excursions, longest_run: int) -> bool:
    """Whether the cycles are quick enough, and their longest run in ticks short enough, to be inner cycles."""
    return bool(np.median(cycles.durations) < _LONGEST_INNER_CYCLE and longest_run < _LONGEST_BURST)


def widen_to_rest(motion: Motion, cycles: Excursions, spans: Ints) -> Ints:
    """Move the bounds out until the whole body is at rest, since a signal may show only the middle of a movement."""
    if len(spans) == 1:
        return spans
    poses = _repeating_poses(motion, cycles)
    swing = np.median([np.linalg.norm(poses[start:end] - poses[start], axis=(1, 2)).max() for start, end in spans])
    speed = np.linalg.norm(smooth(np.gradient(poses, axis=0).astype(np.float32), float(_SETTLING)), axis=(1, 2))
    tails = []
    for end, start in zip(spans[:-1, 1], spans[1:, 0], strict=True):
        between = poses[end : start + 1]
        stillest = speed[end : start + 1].argmin()
        away = np.linalg.norm(between - between[stillest], axis=(1, 2)) > _AT_REST * swing
        tails.append((_tail_length(away[stillest:][:0:-1]), _tail_length(away[:stillest])))

    usual = np.median(tails, axis=0)
    leading, trailing = np.minimum(tails, _LONGEST_TAIL * usual).T
    widened = np.column_stack([spans[:, 0] - np.r_[usual[0], leading], spans[:, 1] + np.r_[trailing, usual[1]]])
    return widened.astype(int).clip(0, len(poses) - 1)


def _repeating_poses(motion: Motion, split: Excursions) -> Floats:
    """The poses, with each axis weighted by how well it repeats."""
    likeness, _ = compare_neighbours(motion, split)
    poses: Floats = motion.poses * likeness.mean(axis=0) ** 2
    return poses


def _tail_length(away: Bools) -> int:
    """Ticks from a bound to just past the last one that is away from rest."""
    return min(np.flatnonzero(away).max(initial=-1) + 1 + _SETTLING, len(away))
