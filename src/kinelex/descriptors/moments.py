"""Which typical moments a limb passes through early, midway and late in a clip."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats
from kinelex.preprocess.body import FRAMES
from kinelex.preprocess.pacing import stages

_MOMENTS = 64
_SHARPNESS = 5.0
_SLOW = 4.0  # a moment counts by its direction when it is much longer than this, and hardly at all when shorter
_COLUMNS = FRAMES  # every other frame of each side: neighbours say much the same
_STAGES = stages(3, _COLUMNS // 2)
_STAGES_OF_BOTH_SIDES = np.kron(np.eye(2, dtype=np.float32), _STAGES)
SIZE = len(_STAGES) * _MOMENTS


def typical_moments(frames: Floats, random: np.random.Generator) -> Floats:
    """Draw some of one limb's (rows, frames) at random, mostly ones in which something happens."""
    squares = np.einsum("rf,rf->f", frames, frames)
    odds = squares / (squares + np.float64(_SLOW**2)) + 0.02
    drawn = random.choice(len(odds), _MOMENTS, p=odds.astype(float) / odds.sum(dtype=float))
    return np.asarray(frames[:, drawn] / np.sqrt(squares[drawn] + np.float32(_SLOW**2)), order="C")


@kernel
def passed_moments(motion: Floats, moments: Floats, weight: float, kept: Floats, reversed_: Floats) -> None:
    """A soft histogram of the nearest moments in each stage of the clip, under a square root."""
    frames = np.empty((len(motion), _COLUMNS), np.float32)
    scales, offsets = np.full(_COLUMNS, _SLOW**2, np.float32), np.zeros(_MOMENTS, np.float32)
    for row in range(len(motion)):
        for column in range(_COLUMNS):
            frames[row, column] = motion[row, 2 * column]
            scales[column] += frames[row, column] ** 2
        for moment in range(_MOMENTS):
            offsets[moment] += np.float32(0.5) * moments[row, moment] ** 2
    for column in range(_COLUMNS):
        scales[column] = 1 / np.sqrt(scales[column])
    votes = np.dot(moments.T, frames)
    best, totals = np.full(_COLUMNS, -1e9, np.float32), np.zeros(_COLUMNS, np.float32)
    for moment in range(_MOMENTS):
        for column in range(_COLUMNS):
            votes[moment, column] = votes[moment, column] * scales[column] - offsets[moment]
            best[column] = max(best[column], votes[moment, column])
    for moment in range(_MOMENTS):
        for column in range(_COLUMNS):
            # (1 + x / 8) ** 8 stands in for exp(x), which does not vectorise.
            vote = max(
                np.float32(1) + np.float32(_SHARPNESS) * (votes[moment, column] - best[column]), np.float32(0.01)
            )
            votes[moment, column] = vote**8
            totals[column] += votes[moment, column]
    stages = np.empty((2 * len(_STAGES), _COLUMNS), np.float32)
    for stage in range(len(stages)):
        for column in range(_COLUMNS):
            stages[stage, column] = _STAGES_OF_BOTH_SIDES[stage, column] / totals[column]
    shares, count = np.dot(stages, votes.T).ravel(), len(_STAGES) * _MOMENTS
    scale = np.float32(np.sqrt(weight / len(_STAGES)) / 2)
    for entry in range(count):
        plain, mirrored = scale * np.sqrt(shares[entry]), scale * np.sqrt(shares[count + entry])
        kept[entry], reversed_[entry] = plain + mirrored, plain - mirrored
