"""Naming clips by their Distribution of Action Movements, with ProbSOM (Ronchetti et al.)."""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from kinelex._util.threads import in_threads, one_blas_thread, parts
from kinelex.codebooks.nearest import cell_totals, nearest_centres, squared_errors
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.corpus import holdout_groups
from kinelex.core.recording import Recording
from kinelex.descriptors.dam import unit_windows
from kinelex.models.classifier import ClipClassifier
from kinelex.models.dam_vocabulary import CHUNK, DAMEstimator

# The settings that give the paper's equations to the letter.
LITERAL = {"power": 1.0, "components": None, "softness": 0.0, "balanced": False}

_NOISE_SHARE = 0.85  # however unlike each other a class's examples are, noise is not among them
_STILL_REACH = 0.3  # bone lengths; the directions of a class that moves less are noise, and only its reach counts
_REACH_FACTOR = 3
_FOLDS = 3
_LEAST_CONFUSION = 0.05
_LARGEST_GROUP = 3  # the paper finds that errors "mostly involve two or three classes at a time"


@dataclass(eq=False, repr=False)
class DAMClassifier(ClipClassifier, DAMEstimator):
    """Describe a clip by the directions in which its joints move, and let each direction vote for its classes.

    P(class | clip) = sum over cells of P(class | cell) * H[cell], where H is the clip's histogram (equation 5).
    `recognize` calls a clip unknown if its windows lie further from the vocabulary than halfway between those of its
    class and those of noise, or if how far it moves is more than a factor of 3 outside that class's range.

    frames: every joint's path is resampled to this many points (F).
    window: how many successive directions make one word of the vocabulary (W).
    grid: the side of the map, which has K = grid^2 cells.
    smoothing: the Gaussian's standard deviation, in frames.
    power: each joint counts by its path length to this power; 1 in the paper.
    components: direction frames keep this many principal axes; None, for all, in the paper.
    whitening: from 0, which keeps those axes as they are, to 0.5, which gives them equal energy.
    softness: how widely a window is shared among near cells; 0 in the paper.
    clusterer: "som" or "kmeans", run for `epochs`.
    levels: of the temporal pyramid: 2 adds a histogram for each half of the clip, and 3 for each quarter.
    rotation_invariant: turn each clip so that the body faces forward.
    direction_invariant: a movement and the same one backwards get the same histogram.
    balanced: every class has the same weight in a cell, however many clips it has; False in the paper.
    second_layer: give each group of classes that are confused in training a model of its own.
    """

    _: KW_ONLY
    balanced: bool = True
    second_layer: bool = False

    @one_blas_thread()
    def _learn(self, clips: list[Recording], targets: Ints) -> None:
        windows, reaches = self._learn_vocabulary(clips, self.layout_)
        # A cell that no training window falls in has no classes to vote for.
        used, cells = np.unique(
            nearest_centres(windows.reshape(-1, windows.shape[2]), self.centres_), return_inverse=True
        )
        self.centres_, cells = self.centres_[used], cells.reshape(len(clips), -1)
        self.posteriors_ = cell_posteriors(cells, self._segments(), targets, self.balanced)
        groups = holdout_groups(clips)
        self._learn_limits(windows, reaches, cells, targets, groups)
        self.specialists_: list[DAMClassifier] = []
        if self.second_layer:
            confused = confused_groups(self._held_out_confusion(clips, targets, groups))
            self.specialists_ = [self._first_layer(clips, targets, np.isin(targets, group)) for group in confused]

    def _learn_limits(self, windows: Floats, reaches: Floats, cells: Ints, targets: Ints, groups: Ints) -> None:
        """For each class, the limits beyond which a clip is unknown."""
        members = [np.flatnonzero(targets == each) for each in range(len(self.classes_))]
        errors = np.array([_held_out_error(windows[own], cells[own], groups[own]) for own in members])
        noise = _error_of_noise(self.centres_)
        still = [np.median(reaches[own]) < _STILL_REACH for own in members]
        self.most_error_ = np.where(still, np.inf, np.minimum((errors + noise) / 2, _NOISE_SHARE * noise))
        self.least_reach_ = np.array([reaches[own].min() for own in members]) / _REACH_FACTOR
        self.most_reach_ = np.array([reaches[own].max() for own in members]) * _REACH_FACTOR

    def _assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        batches = in_threads(self._vote, [clips[part] for part in parts(len(clips), CHUNK)])
        probabilities, errors, reaches = map(np.concatenate, zip(*batches, strict=True))
        first_choice = probabilities.argmax(axis=1)
        for specialist in self.specialists_:
            if len(rows := np.flatnonzero(np.isin(first_choice, specialist.classes_))):
                block = np.ix_(rows, specialist.classes_)
                shares, _ = specialist._assess([clips[row] for row in rows])
                probabilities[block] = shares * probabilities[block].sum(axis=1, keepdims=True)
        best = probabilities.argmax(axis=1)
        usual_reach = (self.least_reach_[best] <= reaches) & (reaches <= self.most_reach_[best])
        return probabilities, usual_reach & (errors <= self.most_error_[best])

    def _vote(self, clips: list[Recording]) -> tuple[Floats, Floats, Floats]:
        windows, reaches = self._windows(clips, self.layout_)
        histograms, errors = self._histograms(windows)
        votes = (histograms @ self.posteriors_).astype(np.float64)
        return votes / votes.sum(axis=1, keepdims=True), errors, reaches

    def _first_layer(self, clips: list[Recording], targets: Ints, chosen: Bools) -> "DAMClassifier":
        """A plain model of some of the clips, whose `classes_` index ours."""
        model = replace(self, second_layer=False)
        model.layout_ = self.layout_
        model.classes_, own_targets = np.unique(targets[chosen], return_inverse=True)
        model._learn([clips[index] for index in np.flatnonzero(chosen)], own_targets)
        return model

    def _held_out_confusion(self, clips: list[Recording], targets: Ints, groups: Ints) -> Ints:
        confusion, folds = np.zeros((len(self.classes_),) * 2, np.int64), groups % _FOLDS
        for fold in np.unique(folds):
            taught = folds != fold
            if len(held := np.flatnonzero(~taught & np.isin(targets, targets[taught]))):
                guesses = self._first_layer(clips, targets, taught).predict([clips[index] for index in held])
                np.add.at(confusion, (targets[held], guesses), 1)
        return confusion


def cell_posteriors(cells: Ints, segments: Ints, targets: Ints, balanced: bool) -> Floats:
    """Equation 6: of the training windows in each bin, the share of each class, as (segments * cells, classes).

    `cells` is (clips, windows). A bin that holds no windows, which only a pyramid has, votes for nothing.
    """
    shape = (segments.max() + 1, cells.max() + 1, targets.max() + 1)
    bins = np.ravel_multi_index((segments[:, None, :], cells, targets[:, None]), shape)
    counts = np.bincount(bins.ravel(), minlength=np.prod(shape)).reshape(-1, shape[2])
    weights = counts / counts.sum(axis=0) if balanced else counts
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(totals > 0, totals, 1), np.float32)


def confused_groups(confusion: Ints) -> list[list[int]]:
    """Join the most confused classes first, into groups of two or three (section 3.2.3)."""
    clips = confusion.sum(axis=1)
    rates = np.triu((confusion + confusion.T) / (clips[:, None] + clips).clip(1), 1)
    group_of = [{each} for each in range(len(confusion))]
    for a, b in sorted(np.argwhere(rates >= _LEAST_CONFUSION).tolist(), key=lambda pair: -rates[*pair]):
        if len(joined := group_of[a] | group_of[b]) <= _LARGEST_GROUP:
            for member in joined:
                group_of[member] = joined
    return [sorted(group) for each, group in enumerate(group_of) if 1 < len(group) < len(clips) and each == min(group)]


def _held_out_error(windows: Floats, cells: Ints, groups: Ints) -> float:
    """How far one class's windows lie from centres made of its other performers' (or else other clips') windows.

    A single clip has every other window held out, which is like a copy of it that is sampled at other places.
    """
    if cells.size == 1:
        return 0.0
    if len(windows) == 1:
        windows, cells, groups = windows[0], cells[0], np.arange(cells.size) % 2
    _, groups = np.unique(groups, return_inverse=True)
    held = (groups if groups.any() else np.arange(len(groups))) % _FOLDS == 0
    features, (used, known) = windows.shape[-1], np.unique(cells[~held], return_inverse=True)
    sums, counts = cell_totals(windows[~held].reshape(-1, features), known.ravel(), len(used))
    return _mean_error(windows[held].reshape(-1, features), sums / counts[:, None])


def _error_of_noise(centres: Floats) -> float:
    noise = np.random.default_rng(0).standard_normal((1, 64, centres.shape[1]), np.float32)
    return _mean_error(unit_windows(noise, 1)[0], centres)


def _mean_error(points: Floats, centres: Floats) -> float:
    return float(squared_errors(points, centres, nearest_centres(points, centres)).mean())
