"""From clips to DAM's histograms: the settings, and the vocabulary of movements that is learnt for them."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from sklearn.base import TransformerMixin

from kinelex._util.threads import in_threads, one_blas_thread, parts
from kinelex.codebooks.kmeans import train_kmeans
from kinelex.codebooks.nearest import closeness
from kinelex.codebooks.som import train_som
from kinelex.core.arrays import Floats, Ints
from kinelex.core.corpus import as_recordings
from kinelex.core.errors import note
from kinelex.core.recording import Recording
from kinelex.descriptors import dam
from kinelex.estimator import Estimator
from kinelex.models.classifier import require_somebody
from kinelex.preprocess.facing import face_forward
from kinelex.preprocess.layout import Layout

CHUNK = 32  # clips that a thread takes at a time
_WINDOWS_PER_CELL = 128  # more than this would not move the centres, so the clusterer gets a sample


@dataclass(eq=False, repr=False)
class DAMEstimator(Estimator):
    """The settings and steps that DAMTransformer and DAMClassifier share."""

    frames: int = 25
    window: int = 3
    grid: int = 25
    _: KW_ONLY
    smoothing: float = 0.7
    power: float = 0.8
    components: int | None = 32
    whitening: float = 0.1
    softness: float = 0.015
    clusterer: str = "som"
    epochs: int = 8
    levels: int = 1
    rotation_invariant: bool = False
    direction_invariant: bool = False
    random_state: int | None = 0

    def _learn_vocabulary(self, clips: list[Recording], layout: Layout) -> tuple[Floats, Floats]:
        """Set `axes_` and `centres_`, and give what `_windows` would for these clips."""
        self._check_settings()
        if self.rotation_invariant and not len(layout.facing_pairs):
            note("rotation_invariant has no effect: it needs hips, shoulders or a heading, in 3D or from above.")
        directions, reaches = self._directions(clips, layout)
        self.axes_ = dam.principal_axes(directions, self.components, self.whitening) if self.components else None
        windows = self._joined(directions)
        points, random = windows.reshape(-1, windows.shape[-1]), np.random.default_rng(self.random_state)
        if len(points) > (most := _WINDOWS_PER_CELL * self.grid**2):
            points = points[random.choice(len(points), most, replace=False)]
        if self.clusterer == "som":
            self.centres_ = train_som(points, self.grid, self.epochs, random)
        else:
            self.centres_ = train_kmeans(points, self.grid**2, self.epochs, random)
        return windows, reaches

    def _windows(self, clips: list[Recording], layout: Layout) -> tuple[Floats, Floats]:
        """(clips, windows, features) unit windows, and how far each clip's joints reach, in bone lengths."""
        directions, reaches = self._directions(clips, layout)
        return self._joined(directions), reaches

    def _histograms(self, windows: Floats) -> tuple[Floats, Floats]:
        """(clips, segments * cells) histograms, and each clip's mean squared distance to the nearest centres."""
        points, segments = windows.reshape(-1, windows.shape[-1]), self._segments()
        histograms = np.zeros((len(windows), 2**self.levels - 1, len(self.centres_)), np.float32)
        errors = np.einsum("ij,ij->i", points, points)
        for rows, scores in closeness(points, self.centres_):
            nearest = scores.argmax(axis=1)
            dam.add_windows(histograms, rows.start, scores, nearest, segments, float(self.softness))
            errors[rows] -= 2 * scores[np.arange(len(scores)), nearest]
        return histograms.reshape(len(windows), -1), errors.reshape(len(windows), -1).mean(axis=1)

    def _segments(self) -> Ints:
        segments = dam.pyramid_segments(self.frames - self.window, self.levels)
        return np.hstack([segments, segments]) if self.direction_invariant else segments

    def _directions(self, clips: list[Recording], layout: Layout) -> tuple[Floats, Floats]:
        directions = np.empty((len(clips), self.frames - 1, len(layout.skeleton) * layout.dims), np.float32)
        reaches, pairs = np.empty(len(clips)), layout.facing_pairs if self.rotation_invariant else None
        settings = float(self.smoothing), int(self.frames), float(self.power), layout.skeleton.tree

        def describe(part: slice) -> None:
            for index, clip in enumerate(clips[part], part.start):
                positions = layout.filled(clip) if pairs is None else face_forward(layout.filled(clip), pairs)
                directions[index], reaches[index] = dam.directions_and_reach(positions, *settings)

        in_threads(describe, parts(len(clips), CHUNK))
        return directions, reaches

    def _joined(self, directions: Floats) -> Floats:
        if self.axes_ is not None:
            directions = directions @ self.axes_
        passes = [directions, np.ascontiguousarray(-directions[:, ::-1])] if self.direction_invariant else [directions]
        windows = [dam.unit_windows(each, int(self.window)) for each in passes]
        return np.hstack(windows) if self.direction_invariant else windows[0]

    def _check_settings(self) -> None:
        self._check_number("frames", 2, 1000, whole=True)
        self._check_number("window", 1, self.frames - 1, whole=True)
        self._check_number("grid", 1, 200, whole=True)
        self._check_number("levels", 1, int(self.frames - self.window).bit_length(), whole=True)
        self._check_number("epochs", 1, 1000, whole=True)
        self._check_number("smoothing", 0, 100)
        self._check_number("power", 0, 2)
        self._check_number("whitening", 0, 0.5)
        self._check_number("softness", 0, 1)
        self._check_choice("clusterer", ("som", "kmeans"))
        if self.components is not None:
            self._check_number("components", 1, 10_000, whole=True)
        if self.random_state is not None:
            self._check_number("random_state", 0, 2**64, whole=True)


class DAMTransformer(TransformerMixin, DAMEstimator):  # type: ignore[misc]
    """Turn each clip into its Distribution of Action Movements, a histogram over a learnt vocabulary of movements.

    The settings are those of DAMClassifier. A histogram has grid^2 * (2^levels - 1) bins, and sums to 1.
    """

    @one_blas_thread()
    def fit(self, clips: Iterable[Recording], labels: object = None) -> Self:
        clips = as_recordings(clips)
        require_somebody(clips)
        self.layout_ = Layout.of(clips)
        self._learn_vocabulary(clips, self.layout_)
        return self

    @one_blas_thread()
    def transform(self, clips: Iterable[Recording]) -> Floats:
        self._require_fitted()
        if not (clips := as_recordings(clips)):
            return np.empty((0, len(self.centres_) * (2**self.levels - 1)), np.float32)
        require_somebody(clips)
        return self._histograms(self._windows(clips, self.layout_)[0])[0]
