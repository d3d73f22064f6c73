"""The seven Stats-Calculus pose descriptors (Behnam, section 5), as scikit-learn transformers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin

from kinelex.core.arrays import Floats, Ints
from kinelex.core.corpus import as_recordings
from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.descriptors.angles import Triple, angle_triples, index_triples
from kinelex.descriptors.measures import HALF_WINDOW, MEASURES, window_measures
from kinelex.descriptors.projection import project
from kinelex.descriptors.signals import Rig, no_bearings, pose_signals, resting_bones
from kinelex.descriptors.spectrum import COEFFICIENTS, DCT_ORDERS, SPAN, cosine_basis, magnitude_differences
from kinelex.estimator import Estimator
from kinelex.preprocess.bones import learn_bone_lengths
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.smoothing import smooth, smoothing_radius


@dataclass(eq=False, repr=False, kw_only=True)
class StatsCalculusDescriptor(TransformerMixin, Estimator):  # type: ignore[misc]
    """Describe each frame by some signals P of the pose, as [P, Stats(P), Calculus(P)] over five frames.

    `fit` learns the bone lengths, and `transform` gives one (frames, features) array for each clip, in bone lengths
    and radians. The end frames of a clip repeat outwards to fill their windows. The defaults are the paper's.

    smoothing: the standard deviation, in frames, of a Gaussian filter on the signals.
    face_forward: undo the camera's angle around the body, where the skeleton shows which way it faces.
    head_angles: add the two angles that the paper proposes, to a descriptor that has angles.
    dct_order: how a descriptor that has a cosine transform lists the features for it; see `spectrum.DCT_ORDERS`.
    """

    smoothing: float = 0.0
    face_forward: bool = False
    head_angles: bool = False
    dct_order: str = "written"

    signal_kinds: ClassVar[tuple[str, ...]]

    def fit(self, clips: Iterable[Recording], labels: object = None) -> Self:
        clips = as_recordings(clips)
        layout = Layout.of(clips)
        return self.learn([layout.conform(clip) for clip in clips], layout)

    def transform(self, clips: Iterable[Recording]) -> list[Floats]:
        self._require_fitted()
        return [self.features(self.padded(self.signals(self.layout_.filled(clip)))) for clip in as_recordings(clips)]

    def learn(self, clips: Sequence[Floats], layout: Layout) -> Self:
        """`fit` for positions that are already in `layout`."""
        self._check_number("smoothing", 0, 100)
        self._check_choice("dct_order", DCT_ORDERS)
        for cache in {"_rig", "_basis"} & vars(self).keys():
            delattr(self, cache)
        self.layout_ = layout
        self.angles_: list[Triple] = []
        if "angles" in self.signal_kinds:
            self.angles_ = angle_triples(layout.skeleton, layout.dims, self.head_angles)
            if not self.angles_:
                raise KinelexError(
                    "This descriptor needs angles, and an angle needs two bones that meet at a joint. "
                    'Give the skeleton its bones, or use "cartesian".'
                )
        if self.signal_kinds != ("centro",) and len(layout.skeleton) == 1:
            raise KinelexError('A single point has no pose, only a path. Use the descriptor "centro".')
        self.lengths_ = learn_bone_lengths(clips, layout.skeleton.tree)
        self.resting_ = resting_bones(clips, layout.skeleton.tree)
        return self

    @property
    def margin(self) -> int:
        """How many frames a feature reaches to each side, and so how long a stream must wait for it."""
        return HALF_WINDOW + smoothing_radius(float(self.smoothing))

    @property
    def blocks(self) -> Ints:
        """For each feature, a number that it shares with those of the same measure of the same kind of signal."""
        coordinates = len(self.layout_.skeleton) * self.layout_.dims
        widths = [len(self.angles_) if kind == "angles" else coordinates for kind in self.signal_kinds]
        numbers = np.arange(len(MEASURES) * len(widths)).reshape(len(MEASURES), -1)
        return self._listed(np.repeat(numbers, widths, axis=1)[None]).ravel()

    def signals(self, positions: Floats, bearings: Floats | None = None, memory: float = 0.0) -> Floats:
        """(frames, channels) of a whole clip, or of a block of a stream; see `pose_signals`."""
        return pose_signals(positions, self._rig, no_bearings() if bearings is None else bearings, memory)

    def padded(self, signals: Floats) -> Floats:
        """The signals with their ends repeated for `margin` frames."""
        margin = self.margin if len(signals) else 0
        return signals.take(np.arange(-margin, len(signals) + margin), axis=0, mode="clip")

    def features(self, signals: Floats) -> Floats:
        """The features of all frames but `margin` at each end."""
        return self._listed(window_measures(smooth(signals, float(self.smoothing)), self.margin))

    def _listed(self, measures: NDArray[Any]) -> NDArray[Any]:
        """(frames, measures, channels) in the paper's order of features."""
        return measures.reshape(len(measures), measures.shape[1] * measures.shape[2])

    @cached_property
    def _rig(self) -> Rig:
        skeleton, kinds = self.layout_.skeleton, self.signal_kinds
        facing = self.layout_.facing_pairs[: None if self.face_forward else 0]
        return Rig(
            skeleton.tree,
            self.lengths_,
            self.resting_,
            skeleton.root,
            facing,
            "centro" in kinds,
            "cartesian" in kinds,
            *index_triples(skeleton, self.angles_),
        )


class CartesianDescriptor(StatsCalculusDescriptor):
    """Section 5.1: the joints' positions from the root. 8 features for each coordinate."""

    signal_kinds = ("cartesian",)


class AngularDescriptor(StatsCalculusDescriptor):
    """Section 5.2: the angles named in `angles_`, which are 35 for a whole body in 3D. 8 features for each."""

    signal_kinds = ("angles",)


class MixedDescriptor(StatsCalculusDescriptor):
    """Section 5.3: the positions from the root, and the angles."""

    signal_kinds = ("cartesian", "angles")


class CentroDescriptor(StatsCalculusDescriptor):
    """Section 5.4: the joints' positions from the centroid of the whole clip, so that travel shows."""

    signal_kinds = ("centro",)


class RelaCentroDescriptor(StatsCalculusDescriptor):
    """Section 5.5: all of Centro's features, then all of Cartesian's."""

    signal_kinds = ("centro", "cartesian")

    def _listed(self, measures: NDArray[Any]) -> NDArray[Any]:
        frames, count, channels = measures.shape
        return measures.reshape(frames, count, 2, channels // 2).swapaxes(1, 2).reshape(frames, count * channels)


class RelaCentroDCTDescriptor(RelaCentroDescriptor):
    """Section 5.6: the first 100 coefficients of the cosine transform along a frame's Rela-Centro features."""

    @property
    def blocks(self) -> Ints:
        return np.zeros(len(self._basis), np.int64)

    def features(self, signals: Floats) -> Floats:
        return project(super().features(signals), self._basis, False)

    @cached_property
    def _basis(self) -> Floats:
        return cosine_basis(len(self.layout_.skeleton), self.layout_.dims, self.dct_order)


class RelaCentroDCTAMDFDescriptor(RelaCentroDCTDescriptor):
    """Section 5.7: the average magnitude differences of those coefficients, at 55 lags."""

    @property
    def blocks(self) -> Ints:
        return super().blocks[len(self._basis) * SPAN // COEFFICIENTS :]

    def features(self, signals: Floats) -> Floats:
        return magnitude_differences(super().features(signals))


DESCRIPTORS: dict[str, type[StatsCalculusDescriptor]] = {
    "cartesian": CartesianDescriptor,
    "angular": AngularDescriptor,
    "mixed": MixedDescriptor,
    "centro": CentroDescriptor,
    "rela-centro": RelaCentroDescriptor,
    "rela-centro-dct": RelaCentroDCTDescriptor,
    "rela-centro-dct-amdf": RelaCentroDCTAMDFDescriptor,
}
