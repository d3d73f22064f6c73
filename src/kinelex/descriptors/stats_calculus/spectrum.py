"""The cosine transform of a frame's features, and its magnitude differences (Behnam, sections 5.6 and 5.7)."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats
from kinelex.descriptors.stats_calculus.measures import MEASURES

COEFFICIENTS = 100
SPAN = 45

# The transform runs along a list of features, and the paper leaves their order open. Each reading nests the axes
# (Centro or Cartesian, measure, joint, coordinate) in its own way. "first" keeps the written order, and cuts the list
# to 100 features before the transform instead of after it.
DCT_ORDERS = {"written": (0, 1, 2, 3), "axis": (0, 1, 3, 2), "joint": (2, 3, 0, 1), "first": (0, 1, 2, 3)}


def cosine_basis(joints: int, dims: int, order: str) -> Floats:
    """(coefficients, features): the first rows of the orthonormal DCT-II, for Rela-Centro features taken in `order`."""
    from scipy.fft import idct

    features = np.arange(2 * len(MEASURES) * joints * dims)
    listed = features.reshape(2, len(MEASURES), joints, dims).transpose(DCT_ORDERS[order]).ravel()
    listed = listed[:COEFFICIENTS] if order == "first" else listed
    basis = np.zeros((min(COEFFICIENTS, len(listed)), len(features)), np.float32)
    basis[:, listed] = idct(np.eye(len(basis), len(listed)), norm="ortho")
    return basis


@kernel
def magnitude_differences(spectra: Floats) -> Floats:
    """AMDF(k) = mean over n < 45 of |c(n) - c(n + k)|, for the lags 1 to 55 that 100 coefficients c allow.

    Fewer coefficients shorten the span and the lags in proportion.
    """
    span = spectra.shape[1] * SPAN // COEFFICIENTS
    differences = np.empty((len(spectra), spectra.shape[1] - span), np.float32)
    for frame in range(len(spectra)):
        for lag in range(differences.shape[1]):
            later = spectra[frame, lag + 1 :]
            total = np.float32(0)
            for n in range(span):
                total += abs(spectra[frame, n] - later[n])
            differences[frame, lag] = total / span
    return differences
