"""Training DAM: the vocabulary, the votes of its cells, and the limits beyond which a clip is unknown."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin

from kinelex._util.settings import Between, OneOf, check_settings
from kinelex._util.threads import one_blas_thread
from kinelex.codebooks.kmeans import train_kmeans
from kinelex.codebooks.nearest import cell_totals, nearest_centres, squared_errors
from kinelex.codebooks.som import train_som
from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import holdout_groups, occupied
from kinelex.core.errors import note
from kinelex.core.recording import Recording
from kinelex.descriptors.dam import principal_axes, unit_windows
from kinelex.estimator import Estimator
from kinelex.models.dam.model import DAMModel, Vocabulary
from kinelex.models.estimators import ClipClassifier
from kinelex.preprocess.layout import Layout

_WINDOWS_PER_CELL = 128  # more than this would not move the centres, so the clusterer gets a sample
_NOISE_SHARE = 0.85  # however unlike each other a class's examples are, noise is not among them
_STILL_REACH = 0.3  # bone lengths; the directions of a class that moves less are noise, and only its reach counts
_REACH_FACTOR = 3  # by which a clip may reach less or further than its class's examples
_FOLDS = 3
_LEAST_CONFUSION = 0.05  # for two classes to share a specialist
_LARGEST_GROUP = 3  # the paper finds that errors "mostly involve two or three classes at a time"


@dataclass(eq=False, repr=False)
class DAMSettings:
    """What DAMTransformer and DAMClassifier share: the settings, and learning a vocabulary with them."""

    frames: Annotated[int, Between(2, 1000)] = 25
    window: int = 3
    grid: Annotated[int, Between(1, 200)] = 25
    _: KW_ONLY
    smoothing: Annotated[float, Between(0, 100)] = 0.7
    power: Annotated[float, Between(0, 2)] = 0.8
    components: Annotated[int | None, Between(1, 10_000)] = 32
    whitening: Annotated[float, Between(0, 0.5)] = 0.1
    softness: Annotated[float, Between(0, 1)] = 0.015
    clusterer: Annotated[str, OneOf("som", "kmeans")] = "som"
    epochs: Annotated[int, Between(1, 1000)] = 8
    levels: int = 1
    rotation_invariant: bool = False
    direction_invariant: bool = False
    random_state: Annotated[int | None, Between(0, 2**64)] = 0

    def _learn_vocabulary(self, clips: list[Recording], layout: Layout) -> tuple[Vocabulary, Floats, Floats]:
        """Also gives the clips' windows and reaches."""
        Between(1, self.frames - 1).check("window", self.window)
        Between(1, int(self.frames - self.window).bit_length()).check("levels", self.levels)
        if self.rotation_invariant and not len(layout.facing_pairs):
            note("rotation_invariant has no effect: it needs hips, shoulders or a heading, in 3D or from above.")
        kept = {each.name: getattr(self, each.name) for each in fields(Vocabulary) if hasattr(self, each.name)}
        vocabulary = Vocabulary(layout, axes=None, centres=np.empty(0), **kept)
        directions, reaches = vocabulary.directions(clips)
        if self.components:
            vocabulary = replace(vocabulary, axes=principal_axes(directions, self.components, self.whitening))
        windows = vocabulary.windows(directions)
        return replace(vocabulary, centres=self._cluster(windows.reshape(-1, windows.shape[-1]))), windows, reaches

    def _cluster(self, points: Floats) -> Floats:
        random = np.random.default_rng(self.random_state)
        if len(points) > (most := _WINDOWS_PER_CELL * self.grid**2):
            points = points[random.choice(len(points), most, replace=False)]
        if self.clusterer == "som":
            return train_som(points, self.grid, self.epochs, random)
        return train_kmeans(points, self.grid**2, self.epochs, random)


class DAMTransformer(TransformerMixin, DAMSettings, Estimator[Vocabulary]):  # type: ignore[misc]
    """Turn each clip into its Distribution of Action Movements, a histogram over a learnt vocabulary of movements.

    Parameters
    ----------
    frames, window, grid : int, default 25, 3 and 25
        Every joint's path is resampled to `frames` points, each run of `window` directions is one word, and the
        vocabulary has `grid` ** 2 cells.
    levels : int, default 1
        Of the temporal pyramid: 2 adds a histogram for each half of the clip, and 3 for each quarter.
    smoothing, power, components, whitening, softness, clusterer, epochs
        As for `DAMClassifier`.
    rotation_invariant, direction_invariant, random_state
        Likewise.

    References
    ----------
    Ronchetti, Quiroga, Lanzarini and Estrebou, "Distribution of Action Movements (DAM): A Descriptor for Human Action
    Recognition", arXiv:2310.17421.
    """

    @one_blas_thread()
    def fit(self, clips: Iterable[Recording], labels: object = None) -> Self:
        """Learn the vocabulary.

        Parameters
        ----------
        clips : list of Recording
        labels : ignored

        Returns
        -------
        self
        """
        check_settings(self)
        clips = occupied(clips)
        return self.adopt(self._learn_vocabulary(clips, Layout.of(clips, repairing=False))[0])

    @one_blas_thread()
    def transform(self, clips: Iterable[Recording]) -> Floats:
        """Describe each clip by the share of its windows in each cell.

        Parameters
        ----------
        clips : list of Recording

        Returns
        -------
        ndarray of shape (clips, grid ** 2 * (2 ** levels - 1))
            Each row sums to 1.
        """
        vocabulary = self.model_
        if not (clips := occupied(clips)):
            return np.empty((0, len(vocabulary.centres) * (2**vocabulary.levels - 1)), np.float32)
        return vocabulary.histograms(vocabulary.windows(vocabulary.directions(clips)[0]))[0]


@dataclass(eq=False, repr=False, kw_only=True)
class DAMClassifier(DAMSettings, ClipClassifier[DAMModel]):
    """Describe a clip by the directions in which its joints move, and let each direction vote for its classes.

    P(class | clip) = sum over cells of P(class | cell) * H[cell], where H is the clip's histogram (equation 5).
    `recognize` calls a clip unknown if its windows lie further from the vocabulary than halfway between those of its
    class and those of noise, or if how far it moves is more than a factor of 3 outside that class's range.

    Parameters
    ----------
    frames : int, default 25
        Every joint's path is resampled to this many points (F).
    window : int, default 3
        How many successive directions make one word of the vocabulary (W).
    grid : int, default 25
        The side of the map, which has K = grid ** 2 cells.
    smoothing : float, default 0.7
        The Gaussian's standard deviation, in frames.
    power : float, default 0.8
        Each joint counts by its path length to this power; 1 in the paper.
    components : int or None, default 32
        Direction frames keep this many principal axes; None, for all, in the paper.
    whitening : float, default 0.1
        From 0, which keeps those axes as they are, to 0.5, which gives them equal energy.
    softness : float, default 0.015
        How widely a window is shared among near cells; 0 in the paper.
    clusterer : {"som", "kmeans"}, default "som"
    epochs : int, default 8
        Of the clusterer.
    levels : int, default 1
        Of the temporal pyramid: 2 adds a histogram for each half of the clip, and 3 for each quarter.
    rotation_invariant : bool, default False
        Turn each clip so that the body faces forward.
    direction_invariant : bool, default False
        A movement and the same one backwards get the same histogram.
    random_state : int or None, default 0
        Seeds the clusterer.
    balanced : bool, default True
        Every class has the same weight in a cell, however many clips it has; False in the paper.
    second_layer : bool, default False
        Give each group of classes that are confused in training a model of its own.

    Attributes
    ----------
    LITERAL : dict
        The settings that give the paper's equations to the letter: `DAMClassifier(**DAMClassifier.LITERAL)`.
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    model_ : Model
        All that was learnt, frozen. It runs without scikit-learn.

    References
    ----------
    Ronchetti, Quiroga, Lanzarini and Estrebou, "Distribution of Action Movements (DAM): A Descriptor for Human Action
    Recognition", arXiv:2310.17421.
    """

    balanced: bool = True
    second_layer: bool = False

    LITERAL: ClassVar[dict[str, Any]] = {"power": 1.0, "components": None, "softness": 0.0, "balanced": False}

    @one_blas_thread()
    def _learn(self, clips: list[Recording], layout: Layout, labels: Labels, targets: Ints) -> DAMModel:
        def first_layer(chosen: Bools) -> DAMModel:
            """Of some of the clips, with labels that index ours."""
            some = [clips[index] for index in np.flatnonzero(chosen)]
            return self._first_layer(some, layout, *np.unique(targets[chosen], return_inverse=True))

        model = self._first_layer(clips, layout, labels, targets)
        if not self.second_layer:
            return model
        confusion = np.zeros((len(labels), len(labels)), np.int64)
        folds = holdout_groups(clips) % _FOLDS
        for taught in (folds != fold for fold in np.unique(folds)):
            if len(held := np.flatnonzero(~taught & np.isin(targets, targets[taught]))):
                others = first_layer(taught)
                probabilities, _ = others.assess([clips[index] for index in held])
                np.add.at(confusion, (targets[held], others.labels[probabilities.argmax(axis=1)]), 1)
        specialists = [first_layer(np.isin(targets, group)) for group in confused_groups(confusion)]
        return replace(model, specialists=tuple(specialists))

    def _first_layer(self, clips: list[Recording], layout: Layout, labels: Labels, targets: Ints) -> DAMModel:
        vocabulary, windows, reaches = self._learn_vocabulary(clips, layout)
        # A cell that no training window falls in has no classes to vote for.
        nearest = nearest_centres(windows.reshape(-1, windows.shape[2]), vocabulary.centres)
        used, cells = np.unique(nearest, return_inverse=True)
        cells = cells.reshape(len(clips), -1)
        vocabulary = replace(vocabulary, centres=vocabulary.centres[used])
        posteriors = cell_posteriors(cells, vocabulary.segments, targets, self.balanced)

        groups = holdout_groups(clips)
        members = [targets == each for each in range(len(labels))]
        errors = np.array([_held_out_error(windows[own], cells[own], groups[own]) for own in members])
        noise = _error_of_noise(vocabulary.centres)
        least, usual, most = np.transpose([np.quantile(reaches[own], [0, 0.5, 1]) for own in members])
        most_error = np.where(usual < _STILL_REACH, np.inf, np.minimum((errors + noise) / 2, _NOISE_SHARE * noise))
        return DAMModel(layout, labels, vocabulary, posteriors, most_error, least / _REACH_FACTOR, most * _REACH_FACTOR)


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
        return _held_out_error(windows[0][:, None], cells[0][:, None], np.arange(cells.size) % 2)
    _, groups = np.unique(groups, return_inverse=True)
    held = (groups if groups.any() else np.arange(len(groups))) % _FOLDS == 0
    features = windows.shape[-1]
    used, known = np.unique(cells[~held], return_inverse=True)
    sums, counts = cell_totals(windows[~held].reshape(-1, features), known.ravel(), len(used))
    return _mean_error(windows[held].reshape(-1, features), sums / counts[:, None])


def _error_of_noise(centres: Floats) -> float:
    noise = np.random.default_rng(0).standard_normal((1, 64, centres.shape[1]), np.float32)
    return _mean_error(unit_windows(noise, 1)[0], centres)


def _mean_error(points: Floats, centres: Floats) -> float:
    return float(squared_errors(points, centres, nearest_centres(points, centres)).mean())
