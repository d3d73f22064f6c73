"""Learning the linear map from signatures to responses, and which classes are the same action in a mirror."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kinelex._util.threads import in_threads
from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.errors import KinelexError, listing
from kinelex.models.recognizer import constants, ridge

Mirror = str | bool | Mapping[Any, bool]

_SIDE = re.compile("left|right", re.IGNORECASE)


class Examples(NamedTuple):
    """What is known of each training clip. All are (clips,), and count from 0."""

    targets: Ints
    groups: Ints  # which are held out together
    people: Ints  # who performed; clips without a subject count as one person's


class Readout(NamedTuple):
    weights: Floats  # as in `RecognizerModel.readout`
    mirrored: Bools  # (classes,)
    tried: Bools  # (clips,): which could be held out
    held_out: Floats  # the responses to those, had their group been left out
    affinities: Floats  # (classes, classes): the mean likeness of two different clips; NaN where there are no two
    distinctness: float  # the mean length that whitening leaves of a signature


def fit_readout(
    signatures: Floats, examples: Examples, whitening: Floats, noise: Floats, labels: Labels, mirror: Mirror
) -> Readout:
    """Learn from (clips, 2, size) signatures, and those of some `noise`."""
    targets = examples.targets
    groups = examples.groups
    halves = signatures.transpose(1, 0, 2)
    products = np.empty((2, len(targets), len(targets)), np.float32)
    in_threads(lambda half: np.matmul(halves[half], halves[half].T, out=products[half]), range(2))
    members = np.eye(len(labels), dtype=np.float32)[targets]
    tried = np.bincount(np.unique([targets, groups], axis=1)[0])[targets] >= constants.FEWEST_GROUPS

    mirrored, regression = _regress(products, members, examples, tried, labels, mirror)
    shares = ridge.half_weights(mirrored)
    for_scores = (regression.coefficients * shares).transpose(0, 2, 1) @ halves

    lengths = _whiten(products, halves @ whitening.transpose(0, 2, 1))
    affinities = _affinities(products[0], members)
    mixtures, likeness = _class_means(products, members, groups, shares)
    means = (mixtures / lengths).transpose(0, 2, 1) @ halves
    for_likeness = means - means @ whitening.transpose(0, 2, 1) @ whitening
    for_noise = _noise_weights(noise, whitening[0])

    weights = np.vstack([np.hstack(list(for_scores)), np.hstack(list(for_likeness)), for_noise])
    noisiness = signatures.reshape(len(targets), -1) @ for_noise / lengths[:, 0]
    held_out = np.column_stack([regression.held_out, likeness, noisiness])
    return Readout(weights, mirrored, tried, held_out[tried], affinities, float(lengths.mean()))


def _regress(
    products: Floats, members: Floats, examples: Examples, tried: Bools, labels: Labels, mirror: Mirror
) -> tuple[Bools, ridge.Solution]:
    """Solve with and without regard to the side, and let each class take the solution that suits it."""
    solve = partial(ridge.solve, products, members, examples.groups)
    sided, either = in_threads(solve, [constants.SIDED, constants.EITHER_SIDE])
    by_class = (members / members.sum(axis=0)).T @ products
    in_a_mirror = (1 + constants.SIDED) * by_class[0] - (1 - constants.SIDED) * by_class[1]
    paired = _mirror_pairs(in_a_mirror @ sided.coefficients, examples) | _named_opposites(labels)
    harmed = _harmed_by_mirroring(sided.held_out[tried], either.held_out[tried], members[tried], paired)
    mirrored = _with_choices(~(paired | harmed), mirror, labels)
    return mirrored, ridge.Solution(*(np.where(mirrored, *pair) for pair in zip(either, sided, strict=True)))


def _whiten(products: Floats, projections: Floats) -> Floats:
    """Make the products those of whitened signatures whose first half has length 1. Gives the (clips, 1) lengths."""
    for half, projected in zip(products, projections, strict=True):
        half -= projected @ projected.T
    lengths = np.sqrt(np.diag(products[0]))[:, None]
    products /= lengths
    products /= lengths.T
    return np.asarray(lengths)


def _affinities(cosines: Floats, members: Floats) -> Floats:
    counts = members.sum(axis=0)
    pairs = np.outer(counts, counts) - np.diag(counts)
    return np.asarray((members.T @ cosines @ members - np.diag(counts)) / np.where(pairs, pairs, np.nan))


def _class_means(products: Floats, members: Floats, groups: Ints, shares: Floats) -> tuple[Floats, Floats]:
    """The (2, clips, classes) mixtures of signatures that give a likeness, and each clip's without its own group."""
    averaging = members / members.sum(axis=0)
    of_clips = np.einsum("hnn,hc->c", products, shares[:, 0]) / len(members)
    of_means = np.einsum("hnc,nc,hc->c", products @ averaging, averaging, shares[:, 0])
    to_cosine = shares / np.sqrt(of_clips * of_means)
    strangers = groups[:, None] != groups
    products *= strangers
    held_out = (products @ members * to_cosine).sum(axis=0) / np.maximum(strangers @ members, 1)
    return averaging * to_cosine, held_out


def _noise_weights(noise: Floats, whitening: Floats) -> Floats:
    """For the likeness to the mean of the noise, which is the same in a mirror."""
    mean = noise[:, 0].mean(axis=0)
    weights = mean - whitening @ mean @ whitening
    return np.append(weights / np.sqrt(weights @ mean), np.zeros_like(mean))


def _mirror_pairs(mirrored_scores: Floats, examples: Examples) -> Bools:
    """Which classes are another's mirror image, from (classes, classes) mean scores of each class's mirrored clips.

    Two classes are a pair when each, mirrored, is taken for the other, and not far more for itself.
    """
    own = np.diag(mirrored_scores)
    mutual = np.minimum(mirrored_scores, mirrored_scores.T)
    np.fill_diagonal(mutual, 0)
    shown = np.zeros((len(own), examples.people.max() + 1), np.float32)
    shown[examples.targets, examples.people] = 1
    attraction = np.where(shown @ shown.T, constants.LEAST_ATTRACTION, constants.STRANGERS_ATTRACTION)
    least = np.maximum(attraction, 0.6 * np.minimum(own, own[:, None]))
    return np.asarray((mutual > least).any(axis=1))


def _named_opposites(labels: Labels) -> Bools:
    """Which classes have another whose name differs only in left and right.

    Done with one hand, such swipes are not each other's mirror image. Yet mirrored, each goes the other's way.
    """
    without_sides = [_SIDE.sub("*", str(label)) for label in labels]
    return np.array([without_sides.count(name) > 1 for name in without_sides])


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
