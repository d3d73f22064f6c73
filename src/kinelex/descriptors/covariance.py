"""Which postures and velocities go together in a clip, and when."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats
from kinelex.preprocess.body import FRAMES
from kinelex.preprocess.pacing import stages

_AXES = 48  # for what a mirror keeps, and as many for what it reverses
_TIME = stages(6, FRAMES) * np.float32(FRAMES)  # these take the place of the last axes that a mirror keeps
_DOUBLINGS = np.array([0, 1, 0, 0, 0, 0.6], np.float32)  # the weights of n = 2, 4, ... 64 in `_flattening`
SIZE = _AXES * (_AXES + 1)


def main_axes(plain: Floats, mirrored: Floats, random: np.random.Generator) -> Floats:
    """(2, axes, rows): from (rows, moments), the leading subspaces of what a mirror keeps and of what it reverses."""
    axes = np.zeros((2, _AXES, len(plain)), np.float32)
    for half, moments in zip(axes, (plain + mirrored, plain - mirrored), strict=True):
        basis = random.standard_normal((len(moments), _AXES), dtype=np.float32)
        for _ in range(2):
            basis = np.linalg.qr(moments @ (moments.T @ basis))[0]
        half[: basis.shape[1]] = basis.T
    return axes


@kernel
def covariance(motion: Floats, axes: Floats, kept: Floats, reversed_: Floats) -> None:
    """Write the second moments of `limb_motion` along the main axes, with their spectrum flattened, at unit length."""
    halves = np.empty((2, len(motion), FRAMES), np.float32)
    for row in range(len(motion)):
        for frame in range(FRAMES):
            plain, mirrored = motion[row, frame], motion[row, FRAMES + frame]
            halves[0, row, frame], halves[1, row, frame] = plain + mirrored, plain - mirrored
    code = np.empty((2 * _AXES, FRAMES), np.float32)
    even, odd = np.dot(axes[0], halves[0], code[:_AXES]), np.dot(axes[1], halves[1], code[_AXES:])
    for window in range(len(_TIME)):
        for frame in range(FRAMES):
            even[_AXES - 1 - window, frame] = _TIME[window, frame]
    lifted = np.dot(code, _flattening(np.dot(code.T, code)))
    evens, odds, mixed = np.dot(lifted[:_AXES], even.T), np.dot(lifted[_AXES:], odd.T), np.dot(lifted[:_AXES], odd.T)
    # Entries off the diagonal stand for their twins too. The two symmetric blocks share one square and one more row.
    twice = np.float32(np.sqrt(2 / (_squares(evens) + _squares(odds) + 2 * _squares(mixed))))
    once = twice / np.float32(np.sqrt(2))
    for row in range(_AXES):
        kept_row, reversed_row = kept[row * _AXES :], reversed_[row * _AXES :]
        for column in range(_AXES):
            below, above = evens[row, column], odds[row, column]
            kept_row[column], reversed_row[column] = (
                twice * (below if column < row else above),
                twice * mixed[row, column],
            )
        kept_row[row] = once * evens[row, row]
        kept[_AXES * _AXES + row], reversed_[_AXES * _AXES + row] = once * odds[row, row], 0


@kernel
def _flattening(gram: Floats) -> Floats:
    """From Z'Z, the matrix M for which Z M Z' is Z Z' with a flatter spectrum, so that slight movements count too.

    With R = I - Z'Z / trace, the sum I + R + ... + R^(n - 1) lifts each share v of the variance to 1 - (1 - v)^n, and
    one small product doubles n. M adds the sums for n = 4 and n = 64, which serves as a matrix root would.
    """
    trace = np.float32(0)
    for frame in range(FRAMES):
        trace += gram[frame, frame]
    state, total = np.zeros((2 * FRAMES, FRAMES), np.float32), np.zeros((FRAMES, FRAMES), np.float32)  # R^n, the sum
    for row in range(FRAMES):
        for column in range(FRAMES):
            state[row, column] = gram[row, column] * (np.float32(-1) / trace)
        state[row, row] += 1
        state[FRAMES + row, row] = 1
    for weight in _DOUBLINGS:
        doubled = np.dot(state, state[:FRAMES])
        for row in range(FRAMES):
            for column in range(FRAMES):
                doubled[FRAMES + row, column] += state[FRAMES + row, column]
                total[row, column] += weight * doubled[FRAMES + row, column]
        state = doubled
    return total


@kernel
def _squares(matrix: Floats) -> float:
    values, total = matrix.ravel(), np.float32(0)
    for entry in range(len(values)):
        total += values[entry] ** 2
    return float(total)
