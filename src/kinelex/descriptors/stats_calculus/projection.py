"""Normalising features and reducing them to a few components (Behnam, section 6)."""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import aligned, kernel
from kinelex._util.threads import in_threads, parts
from kinelex.core.arrays import Floats, Ints

NORMALISATIONS = ("feature", "block", "frame")

_LEAST_SCALE = 1e-5  # a feature that varies less than this is constant but for rounding
_FRAMES = 1024  # that a thread takes at a time
_WIDEST = 1024  # features whose covariance is cheap to decompose; more are first cut down to _NARROWED
_NARROWED = 256
_WITHIN_WEIGHT = 3000  # how much the variation within groups counts against an axis; 0 would be plain PCA


class Projection(NamedTuple):
    """Takes (frames, features) to (frames, components)."""

    mean: Floats  # (features,)
    axes: Floats  # (components, features), with the features' scales folded in
    unit: bool  # whether each frame is then brought to length 1

    def __call__(self, features: Floats) -> Floats:
        if len(features) > _FRAMES:
            return np.concatenate(in_threads(lambda rows: self(features[rows]), parts(len(features), _FRAMES)))
        return project(features - self.mean, self.axes, self.unit)


def learn_projection(
    features: Floats, blocks: Ints, normalisation: str, components: int, groups: Ints | None = None
) -> Projection:
    """The principal components of normalised (frames, features).

    "feature" gives each feature unit variance. "block" does so for each of the `blocks` as a whole, which leaves a
    still joint's noise small, and "frame" also gives each frame unit length. If the frames' `groups` are given, the
    variance T along an axis is weighed against the variance W within groups, by solving T v = e (I + c W) v.
    """
    from scipy.linalg import eigh
    from sklearn.utils.extmath import randomized_svd

    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    scaled = features - mean
    variances = np.einsum("ij,ij->j", scaled, scaled) / len(scaled)
    if normalisation != "feature":
        variances = np.bincount(blocks, variances)[blocks]
    scales = np.where(variances > _LEAST_SCALE**2, 1 / np.sqrt(variances + _LEAST_SCALE**2), 0).astype(np.float32)
    scaled *= scales
    if normalisation == "frame":
        scaled /= np.sqrt(np.einsum("ij,ij->i", scaled, scaled))[:, None] + _LEAST_SCALE
    basis = randomized_svd(scaled, _NARROWED, n_iter=2, random_state=0)[2] if len(mean) > _WIDEST else None
    scaled = scaled if basis is None else scaled @ basis.T
    total = (scaled.T @ scaled).astype(np.float64)
    width = len(total)
    weights = None if groups is None else np.eye(width) + _WITHIN_WEIGHT * _within(scaled, total, groups)
    axes = eigh(total, weights, subset_by_index=(max(width - components, 0), width - 1))[1].T[::-1]
    axes = axes if basis is None else axes @ basis
    return Projection(mean, aligned(np.ascontiguousarray(axes * scales, np.float32)), normalisation == "frame")


@kernel
def project(features: Floats, axes: Floats, unit: bool) -> Floats:
    """`features @ axes.T`, summed in the same order however many frames there are, which BLAS does not promise."""
    projected = np.empty((len(features), len(axes)), np.float32)
    for frame in range(len(features)):
        squared = np.float32(0)
        for component in range(len(axes)):
            total = np.float32(0)
            for feature in range(features.shape[1]):
                total += features[frame, feature] * axes[component, feature]
            projected[frame, component] = total
            squared += total * total
        if unit and squared > 0:
            for component in range(len(axes)):
                projected[frame, component] /= np.sqrt(squared)
    return projected


def _within(features: Floats, total: Floats, groups: Ints) -> Floats:
    """The scatter about each group's mean, scaled to a trace of 1 at most."""
    sums = np.array([(own := features[groups == group]).sum(axis=0) / np.sqrt(len(own)) for group in np.unique(groups)])
    within = total - sums.T.astype(np.float64) @ sums
    return np.asarray(within / (max(np.trace(within), np.trace(total) / 4) + _LEAST_SCALE))
