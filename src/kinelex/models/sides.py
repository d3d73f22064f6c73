"""Deciding, class by class, whether a mirrored performance is the same action."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kinelex.core.arrays import Bools, Floats, Labels
from kinelex.core.errors import KinelexError, listing

Mirror = str | bool | Mapping[Any, bool]

_LEAST_ATTRACTION = 0.25
_TOLERATED_MISTAKES = 0.1
_CLEARLY_WORSE = 1.08
_USUAL_SHARPNESS = 12


def mirror_pairs(mirrored_scores: Floats) -> Bools:
    """Which classes are another's mirror image, from (classes, classes) mean scores of each class's mirrored clips.

    Two classes are a pair when each, mirrored, is taken for the other, and not far more for itself.
    """
    own = np.diag(mirrored_scores)
    mutual = np.minimum(mirrored_scores, mirrored_scores.T)
    np.fill_diagonal(mutual, 0)
    return np.asarray((mutual > np.maximum(_LEAST_ATTRACTION, 0.6 * np.minimum(own, own[:, None]))).any(axis=1))


def harmed_by_mirroring(sided: Floats, either_side: Floats, truth: Floats, paired: Bools) -> Bools:
    """Which classes are in more held-out mistakes when mirror images count, from (clips, classes) scores and truth.

    One class's count swings with a single odd performer, so it is believed only when the side clearly helps the
    classes as a whole, mirror pairs aside.
    """
    errors = [((scores - truth)[:, ~paired] ** 2).sum() for scores in (sided, either_side)]
    added = _mistakes(either_side, truth) - _mistakes(sided, truth)
    return np.asarray((added > _TOLERATED_MISTAKES) & (errors[1] > _CLEARLY_WORSE * errors[0]))


def with_choices(found: Bools, mirror: Mirror, classes: Labels) -> Bools:
    """Put what the user said over what was found."""
    if isinstance(mirror, bool | np.bool_):
        return np.full(len(classes), mirror)
    if mirror == "auto":
        return found
    if not isinstance(mirror, Mapping):
        raise KinelexError(f'mirror is "auto", True, False or a dict such as {{"wave": True}}, not {mirror!r}.')
    if unknown := set(mirror) - set(classes.tolist()):
        raise KinelexError(f"mirror names {listing(unknown)}, but the classes are: {listing(classes, 40)}.")
    return np.array([bool(mirror.get(label, default)) for label, default in zip(classes.tolist(), found, strict=True)])


def _mistakes(scores: Floats, truth: Floats) -> Floats:
    """For each class, the probability that its clips lose and that other clips give it. Steadier than a count."""
    odds = np.exp(_USUAL_SHARPNESS * scores.astype(float))
    return np.asarray(np.abs(odds / odds.sum(axis=1, keepdims=True) - truth).sum(axis=0))
