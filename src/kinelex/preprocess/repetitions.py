"""Splitting a take of several repetitions into its examples.

A repetition is an excursion: the body leaves a resting pose and comes back. Neither that pose nor how far counts as
leaving is known, so several of each are tried. The best split is the one that best predicts the take, with the resting
pose between the repetitions and, within each, the other repetitions.
"""

from collections.abc import Iterator

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.preprocess.gaps import fill_gaps

_RATE = 15  # poses a second that are looked at
_COMPONENTS = 8
_RESTING_POSES = 10
_LEVELS = (0.2, 0.3, 0.45, 0.6, 0.75)  # of the usual farthest distance from rest
_SHORTEST = 3  # poses
_PHASES = 16
_EDGE = 0.1  # a repetition lasts while it is this share of its peak away from rest
_CENTRING = 0.8  # travel counts for little beside posture, unless it is all that happens
_SMALL = 0.25  # excursions below this share of the larger ones are fidgeting
_MOST_UNEXPLAINED = 0.55  # beyond this, the parts are not alike, and the take is one action


def split_repetitions(take: Recording, label: str, count: int | None = None) -> list[Event]:
    """One Event for each repetition of `label` in a take: `count` of them, or as many as it seems to hold."""
    if count is not None and count < 1:
        raise KinelexError(f"The number of repetitions is 1 or more, not {count}.")
    if not take.seen.any():
        raise KinelexError(f"{take.title}: nobody is seen in it.")
    poses, frames = _poses(take)
    splits = [split for rest in _resting_poses(poses) for split in _splits(poses, rest, count)]
    if count is None:
        alike = [(error, spans) for error, spans in splits if len(spans) > 1 and error < _MOST_UNEXPLAINED]
        splits = alike or list(_splits(poses, poses[0], 1))
    if not splits and count in (None, 1):
        return [Event(label, *take.span)]
    if not splits:
        raise KinelexError(
            f"{take.title}: cannot find {count} repetitions of {label!r}. "
            "Check the number, or give their times in a label table."
        )
    bounds = np.r_[take.seconds[frames], take.span[1]]
    return [Event(label, float(bounds[a]), float(bounds[b])) for a, b in min(splits, key=lambda split: split[0])[1]]


def _poses(take: Recording) -> tuple[Floats, Ints]:
    """(poses, components) with a total variance of 1, and the frame that each stands for."""
    seen = np.flatnonzero(take.seen.any(axis=1))
    frames = seen[np.unique(np.floor(take.seconds[seen] * _RATE + 1e-3), return_index=True)[1]]
    positions = fill_gaps(take.positions, take.seconds, np.inf)[frames][:, take.seen.any(axis=0)].astype(np.float64)
    if positions.shape[1] > 2:
        positions -= np.median(positions, axis=1, keepdims=True) * _CENTRING
    flat = positions.reshape(len(frames), -1)
    padded = np.pad(flat - flat.mean(axis=0), ((1, 1), (0, 0)), mode="edge")
    smooth = np.median([padded[:-2], padded[1:-1], padded[2:]], axis=0)
    poses = smooth @ np.linalg.eigh(smooth.T @ smooth)[1][:, -_COMPONENTS:]
    return poses / (np.sqrt((poses**2).sum()) or 1), frames


def _resting_poses(poses: Floats) -> Floats:
    """The first and last poses, and the slowest of each stretch between."""
    speed = np.linalg.norm(np.diff(poses, axis=0, append=poses[-1:]), axis=1)
    stretches = np.array_split(np.arange(len(poses)), min(_RESTING_POSES, len(poses)))
    return poses[[0, -1, *(stretch[speed[stretch].argmin()] for stretch in stretches)]]


def _splits(poses: Floats, rest: Floats, count: int | None) -> Iterator[tuple[float, Ints]]:
    """For each level, the share of the movement left unexplained, and the (repetitions, 2) bounds."""
    distance = np.linalg.norm(poses - rest, axis=1)
    for level in _LEVELS:
        away = distance > level * np.quantile(distance, 0.95)
        spans = np.flatnonzero(np.diff(np.r_[False, away, False])).reshape(-1, 2)
        spans = spans[(spans[:, 0] > 0) & (spans[:, 1] < len(poses)) & (spans[:, 1] - spans[:, 0] >= _SHORTEST)]
        if len(spans) < (count or 1):
            continue
        sizes = np.array([(distance[a:b] ** 2).sum() for a, b in spans])
        kept = np.sort(np.argsort(-sizes)[:count]) if count else sizes > _SMALL * np.quantile(sizes, 0.75)
        repetitions = _widened(spans[kept], distance)
        yield _unexplained(poses, rest, repetitions), repetitions


def _widened(spans: Ints, distance: Floats) -> Ints:
    """Move each bound outwards for as long as that brings the body nearer to rest."""
    widened = spans.copy()
    for index, (start, end) in enumerate(spans):
        near = _EDGE * distance[start:end].max()
        earliest = widened[index - 1, 1] if index else 0
        latest = spans[index + 1, 0] if index + 1 < len(spans) else len(distance)
        while start > earliest and distance[start] > max(near, distance[max(start - 2, 0) : start].min()):
            start -= 1
        while end < latest and distance[end - 1] > max(near, distance[end : end + 2].min()):
            end += 1
        widened[index] = max(start - 1, earliest), min(end + 1, latest)
    return widened


def _unexplained(poses: Floats, rest: Floats, spans: Ints) -> float:
    outside = np.ones(len(poses), bool)
    for start, end in spans:
        outside[start:end] = False
    error = ((poses[outside] - rest) ** 2).sum()
    if len(spans) > 1:
        shapes = poses[np.linspace(spans[:, 0], spans[:, 1] - 1, _PHASES, axis=1).round().astype(int)]
        shapes = shapes.reshape(len(spans), -1)
        squares = (shapes**2).sum(axis=1)
        apart = np.sort(squares[:, None] + squares - 2 * shapes @ shapes.T, axis=1)[:, 1:]
        error += np.median(apart, axis=1) @ (spans[:, 1] - spans[:, 0]) / _PHASES / 2
    return float(error)
