"""Learning the linear map from signatures to responses, and which classes are the same action in a mirror."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.errors import KinelexError, listing
from kinelex.models.recognizer import constants, ridge

Mirror = str | bool | Mapping[Any, bool]


class Readout(NamedTuple):
    weights: Floats  # as in `RecognizerModel.readout`
    mirrored: Bools  # (classes,)
    tried: Bools  # (clips,): which could be held out
    held_out: Floats  # the responses to those, had their group been left out


def fit_readout(
    signatures: Floats, targets: Ints, groups: Ints, noise: Floats, labels: Labels, mirror: Mirror
) -> Readout:
    """Learn from (clips, 2, size) signatures, and those of some `noise`. `groups` are held out whole."""
    halves = signatures.transpose(1, 0, 2)
    products = np.array([half @ half.T for half in halves])
    members = np.eye(len(labels), dtype=np.float32)[targets]
    averaging = members / members.sum(axis=0)
    by_class = averaging.T @ products
    tried = np.bincount(np.unique([targets, groups], axis=1)[0])[targets] >= constants.FEWEST_GROUPS

    # Solve with and without regard to the side, and let each class take the solution that suits it.
    sided = ridge.solve(products, members, groups, constants.SIDED)
    either = ridge.solve(products, members, groups, constants.EITHER_SIDE)
    in_a_mirror = (1 + constants.SIDED) * by_class[0] - (1 - constants.SIDED) * by_class[1]
    paired = _mirror_pairs(in_a_mirror @ sided.coefficients)
    harmed = _harmed_by_mirroring(sided.held_out[tried], either.held_out[tried], members[tried], paired)
    mirrored = _with_choices(~(paired | harmed), mirror, labels)
    coefficients, held_out_scores = (np.where(mirrored, *pair) for pair in zip(either, sided, strict=True))

    # Both a score and a likeness are weighted sums of the training signatures.
    shares = ridge.half_weights(mirrored)
    to_cosine = shares / _lengths(products, by_class, averaging, shares[:, 0])
    columns = np.dstack([coefficients * shares, averaging * to_cosine])
    mean_noise = _mean_noise(noise)
    weights = np.vstack([np.hstack(list(columns.transpose(0, 2, 1) @ halves)), mean_noise])

    strangers = groups[:, None] != groups
    products *= strangers
    likeness = (products @ members * to_cosine).sum(axis=0) / np.maximum(strangers @ members, 1)
    held_out = np.column_stack([held_out_scores, likeness, signatures.reshape(len(targets), -1) @ mean_noise])
    return Readout(weights, mirrored, tried, held_out[tried])


def _lengths(products: Floats, by_class: Floats, averaging: Floats, shares: Floats) -> Floats:
    """(classes,): the usual length of a clip's signature, times that of the class's mean."""
    of_clips = np.sqrt(np.einsum("hnn,hc->c", products, shares) / len(averaging))
    return np.asarray(of_clips * np.sqrt(np.einsum("hcn,nc,hc->c", by_class, averaging, shares)))


def _mean_noise(noise: Floats) -> Floats:
    """At length 1, and the same in a mirror."""
    mean = np.append(noise[:, 0].mean(axis=0), np.zeros_like(noise[0, 1]))
    return np.asarray(mean / np.linalg.norm(mean))


def _mirror_pairs(mirrored_scores: Floats) -> Bools:
    """Which classes are another's mirror image, from (classes, classes) mean scores of each class's mirrored clips.

    Two classes are a pair when each, mirrored, is taken for the other, and not far more for itself.
    """
    own = np.diag(mirrored_scores)
    mutual = np.minimum(mirrored_scores, mirrored_scores.T)
    np.fill_diagonal(mutual, 0)
    least = np.maximum(constants.LEAST_ATTRACTION, 0.6 * np.minimum(own, own[:, None]))
    return np.asarray((mutual > least).any(axis=1))


def _harmed_by_mirroring(sided: Floats, either_side: Floats, truth: Floats, paired: Bools) -> Bools:
    """Which classes are in more held-out mistakes when mirror images count, from (clips, classes) scores and truth.

    One class's count swings with a single odd performer, so it is believed only when the side clearly helps the
    classes as a whole, mirror pairs aside.
    """
    errors = [((scores - truth)[:, ~paired] ** 2).sum() for scores in (sided, either_side)]
    added = _mistakes(either_side, truth) - _mistakes(sided, truth)
    return np.asarray((added > constants.TOLERATED_MISTAKES) & (errors[1] > constants.CLEARLY_WORSE * errors[0]))


def _mistakes(scores: Floats, truth: Floats) -> Floats:
    """For each class, the probability that its clips lose and that other clips give it. Steadier than a count."""
    odds = np.exp(constants.USUAL_INVERSE_TEMPERATURE * scores.astype(float))
    return np.asarray(np.abs(odds / odds.sum(axis=1, keepdims=True) - truth).sum(axis=0))


def _with_choices(found: Bools, mirror: Mirror, labels: Labels) -> Bools:
    """Put what the user said over what was found."""
    if isinstance(mirror, bool | np.bool_):
        return np.full(len(labels), mirror)
    if mirror == "auto":
        return found
    if not isinstance(mirror, Mapping):
        raise KinelexError(f'mirror is "auto", True, False or a dict such as {{"wave": True}}, not {mirror!r}.')
    if unknown := set(mirror) - set(labels.tolist()):
        raise KinelexError(f"mirror names {listing(unknown)}, but the classes are: {listing(labels, 40)}.")
    return np.array([bool(mirror.get(label, default)) for label, default in zip(labels.tolist(), found, strict=True)])
