"""Ridge regression from signatures to classes, in which each class treats mirror images alike or apart.

With K and R the products of the halves that a mirror keeps and reverses, the kernel is (1 + s) K + (1 - s) R. That is
the kernel of a clip with another, plus s times the kernel with the other's mirror image; s is the symmetry.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, get_lapack_funcs

from kinelex._util.threads import in_threads, parts
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.models.recognizer.constants import EITHER_SIDE, SIDED

_PANEL = 384  # columns of a scatter matrix that a thread takes at a time


class Solution(NamedTuple):
    coefficients: Floats  # (clips, classes)
    held_out: Floats  # (clips, classes): each clip's scores, had its group been left out


def solve(products: Floats, targets: Floats, groups: Ints, symmetry: float) -> Solution:
    """Fit to (2, clips, clips) products and (clips, classes) targets, and hold out every group at almost no cost.

    With A the inverse of the penalised kernel, the residuals of a group g that is left out are inv(A[g, g]) (A Y)[g].
    """
    kernel = np.tensordot(np.array([1 + symmetry, 1 - symmetry], np.float32), products, 1)
    kernel.flat[:: len(kernel) + 1] += _penalty(len(kernel))
    factor = cholesky(kernel.T, overwrite_a=True, check_finite=False)
    root, _ = get_lapack_funcs("trtri", (factor,))(factor, overwrite_c=True)  # A = root root'
    coefficients = root @ (root.T @ targets)
    held_out = targets.copy()
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        block = root[rows, rows[0] :]
        held_out[rows] -= np.linalg.solve(block @ block.T, coefficients[rows])
    return Solution(coefficients, held_out)


def half_weights(mirrored: Bools) -> Floats:
    """(2, 1, classes): how much each class counts the kept and the reversed half."""
    symmetry = np.where(mirrored, EITHER_SIDE, SIDED)
    return np.array([1 + symmetry, 1 - symmetry], np.float32)[:, None]


def solve_in_batches(batches: Iterable[tuple[Floats, Floats]], size: int, mirrored: Bools) -> Floats:
    """The same regression as (classes, 2 * size) weights, in memory that does not grow with the number of clips.

    A batch is (clips, 2, size) signatures and their (clips, classes) targets.
    """
    count = 0
    width = size if mirrored.all() else 2 * size  # a class that ignores the side needs only the first half
    scatter = np.zeros((width, width), np.float32, order="F")
    moments = np.zeros((width, len(mirrored)), np.float32)
    for signatures, targets in batches:
        rows = signatures.reshape(len(signatures), -1)[:, :width]
        _add_scatter(scatter, rows)
        moments += rows.T @ targets
        count += len(rows)
    weights = np.zeros((2 * size, len(mirrored)), np.float32)
    for classes, symmetry in ((~mirrored, SIDED), (mirrored, EITHER_SIDE)):
        if classes.any():
            shares = np.repeat([share for share in (1 + symmetry, 1 - symmetry) if share], size)
            used = slice(len(shares))
            system = scatter[used, used].copy(order="F")
            system[np.diag_indices_from(system)] += _penalty(count) / shares
            factor = cho_factor(system, overwrite_a=True, check_finite=False)
            weights[used, classes] = cho_solve(factor, moments[used, classes], check_finite=False)
    return weights.T


def _add_scatter(scatter: Floats, rows: Floats) -> None:
    """Add rows' rows, at least on and above the diagonal, which is all that a Cholesky factorisation reads."""

    def add(panel: slice) -> None:
        scatter.T[panel, : panel.stop] += rows[:, panel].T @ rows[:, : panel.stop]

    in_threads(add, parts(len(scatter), _PANEL)[::-1])  # the longest first, so that the threads end together


def _penalty(clips: int) -> float:
    """Larger sets repeat each person more often, which adds less than its count to what is known."""
    return 0.05 + clips / 3000
