"""A learnt Stats-Calculus descriptor: from positions to signals, and from signals to features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import KinelexError
from kinelex.descriptors.stats_calculus import spectrum
from kinelex.descriptors.stats_calculus.angles import Triple, angle_triples, index_triples
from kinelex.descriptors.stats_calculus.measures import HALF_WINDOW, MEASURES, window_measures
from kinelex.descriptors.stats_calculus.projection import project
from kinelex.descriptors.stats_calculus.signals import Rig, pose_signals
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import CENTROID, bones_of, in_body_sizes, learn_proportions, mean_of_seen
from kinelex.preprocess.smoothing import smooth, smoothing_radius


@dataclass(frozen=True, eq=False)
class PoseDescriptor:
    """Describes each frame by some signals P of the pose, as [P, Stats(P), Calculus(P)] over five frames."""

    layout: Layout
    steps: tuple[str, ...]  # the signals, of "centro", "cartesian" and "angles"; then perhaps "dct", and "amdf"
    smoothing: float
    face_forward: bool
    dct_order: str
    angles: tuple[Triple, ...]
    lengths: Floats  # (bones,): the training people's build
    resting: Floats  # (bones, dims): the mean of each bone, in body sizes

    @classmethod
    def learn(
        cls, clips: Sequence[Floats], layout: Layout, steps: tuple[str, ...], head_angles: bool, **settings: Any
    ) -> Self:
        """From positions that are in `layout`. `settings` are `smoothing`, `face_forward` and `dct_order`."""
        tree = layout.skeleton.tree
        angles = tuple(angle_triples(layout.skeleton, layout.dims, head_angles) if "angles" in steps else ())
        if "angles" in steps and not angles:
            raise KinelexError(
                "This descriptor needs angles, and an angle needs two bones that meet at a joint. "
                'Give the skeleton its bones, or use "cartesian".'
            )
        if steps != ("centro",) and len(layout.skeleton) == 1:
            raise KinelexError('A single point has no pose, only a path. Use the descriptor "centro".')
        middles = np.concatenate([clip[len(clip) // 2 :][:1] for clip in clips])
        resting = mean_of_seen(in_body_sizes(bones_of(middles, tree), middles, tree))
        return cls(layout, steps, angles=angles, lengths=learn_proportions(clips, tree), resting=resting, **settings)

    @cached_property
    def margin(self) -> int:
        """How many frames a feature reaches to each side, and so how long a stream must wait for it."""
        return HALF_WINDOW + smoothing_radius(float(self.smoothing))

    @property
    def blocks(self) -> Ints:
        """For each feature, a number that it shares with those of the same measure of the same kind of signal."""
        if "dct" in self.steps:
            return np.zeros(self._spectral(self._basis[:0]).shape[1], np.int64)
        coordinates = len(self.layout.skeleton) * self.layout.dims
        widths = [len(self.angles) if kind == "angles" else coordinates for kind in self.steps]
        numbers = np.arange(len(MEASURES) * len(widths)).reshape(len(MEASURES), -1)
        return self._listed(np.repeat(numbers, widths, axis=1)[None]).ravel()

    def start(self) -> Floats:
        """The running means that `signals` carries from one block of a stream to the next."""
        return np.zeros(CENTROID + self.layout.dims)

    def signals(self, positions: Floats, means: Floats, memory: float, glitch: float) -> Floats:
        """(frames, channels) of a block of a stream; see `pose_signals`."""
        return pose_signals(positions, self._rig, means, memory, glitch)

    def padded_signals(self, positions: Floats, memory: float = 0.0, glitch: float = np.inf) -> Floats:
        """Those of a whole clip or stream, with their ends repeated for `margin` frames."""
        signals = self.signals(positions, self.start(), memory, glitch)
        margin = self.margin if len(signals) else 0
        return signals.take(np.arange(-margin, len(signals) + margin), axis=0, mode="clip")

    def features(self, signals: Floats) -> Floats:
        """(frames, features) of all frames but `margin` at each end."""
        features = self._listed(window_measures(smooth(signals, float(self.smoothing)), self.margin))
        return self._spectral(features) if "dct" in self.steps else features

    def _spectral(self, features: Floats) -> Floats:
        coefficients = project(features, self._basis, False)
        return spectrum.magnitude_differences(coefficients) if "amdf" in self.steps else coefficients

    def _listed(self, measures: NDArray[Any]) -> NDArray[Any]:
        """(frames, measures, channels) in the paper's order, in which Rela-Centro has all of Centro's first."""
        frames, count, channels = measures.shape
        halves = 2 if self._rig.centro and self._rig.cartesian else 1
        by_half = measures.reshape(frames, count, halves, channels // halves).swapaxes(1, 2)
        return by_half.reshape(frames, count * channels)

    @cached_property
    def _basis(self) -> Floats:
        return spectrum.cosine_basis(len(self.layout.skeleton), self.layout.dims, self.dct_order)

    @cached_property
    def _rig(self) -> Rig:
        skeleton = self.layout.skeleton
        tree = skeleton.tree
        both_ways = np.vstack([tree[::-1, ::-1], tree])
        resting = np.vstack([-self.resting[::-1], self.resting])
        facing = self.layout.facing_pairs[: None if self.face_forward else 0]
        wanted = ("centro" in self.steps, "cartesian" in self.steps, *index_triples(skeleton, self.angles))
        return Rig(tree, skeleton.links, self.lengths, both_ways, resting, skeleton.root, facing, *wanted)
