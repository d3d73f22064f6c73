"""Which postures and velocities go together in a clip, and when."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.numerics import multiply, sum_of_squares
from kinelex.core.arrays import Floats
from kinelex.descriptors.signature.constants import AXES, FRAMES
from kinelex.preprocess.pacing import stages

_TIME = stages(6, FRAMES) * np.float32(FRAMES)  # these take the place of the last axes that a mirror keeps
SIZE = AXES * (AXES + 1)


def main_axes(plain: Floats, mirrored: Floats, random: np.random.Generator) -> Floats:
    """(2, AXES, rows): from (rows, frames), the leading subspaces of what a mirror keeps and of what it reverses."""
    axes = np.zeros((2, AXES, len(plain)), np.float32)
    for half, frames in zip(axes, (plain + mirrored, plain - mirrored), strict=True):
        basis = random.standard_normal((len(frames), AXES), dtype=np.float32)
        for _ in range(2):
            basis = np.linalg.qr(frames @ (frames.T @ basis))[0]
        half[: basis.shape[1]] = basis.T
    return axes


@kernel
def covariance(motion: Floats, axes: Floats, flattening: float, kept: Floats, reversed_: Floats) -> None:
    """Write the second moments of `limb_motion` along the main axes, with their spectrum flattened, at unit length."""
    code = _along_axes(motion, axes)
    lifted = multiply(code, _flattening(multiply(code.T, code), flattening))
    kept_code = _transposed(code[:AXES])
    reversed_code = _transposed(code[AXES:])
    evens = multiply(lifted[:AXES], kept_code)
    odds = multiply(lifted[AXES:], reversed_code)
    mixed = multiply(lifted[:AXES], reversed_code)
    squares = sum_of_squares(evens.ravel()) + sum_of_squares(odds.ravel()) + 2 * sum_of_squares(mixed.ravel())
    # Entries off the diagonal stand for their twins too. The two symmetric blocks share one square and one more row.
    twice = np.float32(np.sqrt(2 / squares))
    once = twice / np.float32(np.sqrt(2))
    for row in range(AXES):
        kept_row, reversed_row = kept[row * AXES :], reversed_[row * AXES :]
        for column in range(AXES):
            below, above = evens[row, column], odds[row, column]  # both are read, so that the loop vectorises
            kept_row[column] = twice * (below if column < row else above)
            reversed_row[column] = twice * mixed[row, column]
        kept_row[row] = once * evens[row, row]
        kept[AXES * AXES + row] = once * odds[row, row]
        reversed_[AXES * AXES + row] = 0


@kernel
def _along_axes(motion: Floats, axes: Floats) -> Floats:
    """(2 * AXES, FRAMES): what a mirror keeps, with time, and then what it reverses."""
    halves = np.empty((2, len(motion), FRAMES), np.float32)
    for row in range(len(motion)):
        for frame in range(FRAMES):
            plain, mirrored = motion[row, frame], motion[row, FRAMES + frame]
            halves[0, row, frame], halves[1, row, frame] = plain + mirrored, plain - mirrored
    code = np.empty((2 * AXES, FRAMES), np.float32)
    for half in range(2):
        along = multiply(axes[half], halves[half])
        for axis in range(AXES):
            for frame in range(FRAMES):
                code[half * AXES + axis, frame] = along[axis, frame]
    for stage in range(len(_TIME)):
        for frame in range(FRAMES):
            code[AXES - 1 - stage, frame] = _TIME[stage, frame]
    return code


@kernel
def _flattening(gram: Floats, strong: float) -> Floats:
    """From Z'Z, the matrix M for which Z M Z' is Z Z' with a flatter spectrum, so that slight movements count too.

    With R = I - Z'Z / trace, the sum I + R + ... + R^(n - 1) lifts each share v of the variance to 1 - (1 - v)^n, and
    one small product doubles n. M is the sum for n = 4 plus `strong` times that for n = 64, which serves as a matrix
    root would.
    """
    trace = np.float32(0)
    for frame in range(FRAMES):
        trace += gram[frame, frame]
    state = np.zeros((2 * FRAMES, FRAMES), np.float32)  # R^n, and below it the sum
    total = np.zeros((FRAMES, FRAMES), np.float32)
    for row in range(FRAMES):
        for column in range(FRAMES):
            state[row, column] = gram[row, column] * (np.float32(-1) / trace)
        state[row, row] += 1
        state[FRAMES + row, row] = 1
    for weight in (0.0, 1.0, 0.0, 0.0, 0.0, strong):  # of n = 2, 4, ... 64
        doubled = multiply(state, state[:FRAMES])
        for row in range(FRAMES):
            for column in range(FRAMES):
                doubled[FRAMES + row, column] += state[FRAMES + row, column]
                total[row, column] += np.float32(weight) * doubled[FRAMES + row, column]
        state = doubled
    return total


@kernel
def _transposed(matrix: Floats) -> Floats:
    transposed = np.empty((matrix.shape[1], len(matrix)), np.float32)
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            transposed[column, row] = matrix[row, column]
    return transposed
