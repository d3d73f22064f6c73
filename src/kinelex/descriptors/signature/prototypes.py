"""Which typical frames, or prototypes, a limb passes through early, midway and late in a clip."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.numerics import TILE_COLUMNS, multiply
from kinelex.core.arrays import Floats
from kinelex.descriptors.signature.constants import FRAMES, PROTOTYPES
from kinelex.preprocess.pacing import stages

# Only every other frame of each side votes, since neighbours say much the same. So there are FRAMES columns in all.
_STAGES = 3
_STAGES_OF_BOTH_SIDES = np.kron(np.eye(2, dtype=np.float32), stages(_STAGES, FRAMES // 2))
SIZE = _STAGES * PROTOTYPES


def draw_prototypes(frames: Floats, faint: float, random: np.random.Generator) -> Floats:
    """Some of one limb's (rows, frames) at random, mostly ones in which something happens."""
    squares = np.einsum("rf,rf->f", frames, frames)
    odds = squares / (squares + np.float64(faint**2)) + 0.02
    drawn = random.choice(len(odds), PROTOTYPES, p=odds / odds.sum())
    return np.asarray(frames[:, drawn] / np.sqrt(squares[drawn] + np.float32(faint**2)), order="C")


@kernel
def closeness(motion: Floats, prototypes: Floats, faint: float) -> tuple[Floats, Floats]:
    """(PROTOTYPES, FRAMES) of x.p - |p|^2 / 2, with each frame x near unit length; and its most, for the nearest."""
    frames = np.empty((len(motion), FRAMES), np.float32)
    scales = np.full(FRAMES, faint**2, np.float32)
    offsets = np.zeros(PROTOTYPES, np.float32)
    for row in range(len(motion)):
        for column in range(FRAMES):
            frames[row, column] = motion[row, 2 * column]
            scales[column] += frames[row, column] ** 2
        for prototype in range(PROTOTYPES):
            offsets[prototype] += np.float32(0.5) * prototypes[row, prototype] ** 2
    for column in range(FRAMES):
        scales[column] = 1 / np.sqrt(scales[column])
    products = multiply(prototypes.T, frames)
    best = np.full(FRAMES, -1e9, np.float32)
    for prototype in range(PROTOTYPES):
        for column in range(FRAMES):
            products[prototype, column] = products[prototype, column] * scales[column] - offsets[prototype]
            best[column] = max(best[column], products[prototype, column])
    return products, best


@kernel
def soft_histograms(
    votes: Floats, best: Floats, inverse_temperature: float, weight: float, kept: Floats, reversed_: Floats
) -> None:
    """Write the square root of each stage's share of the frames' votes. `votes` starts as their `closeness`."""
    totals = np.zeros(FRAMES, np.float32)
    for prototype in range(PROTOTYPES):
        for column in range(FRAMES):
            vote = np.float32(1) + np.float32(inverse_temperature) * (votes[prototype, column] - best[column])
            votes[prototype, column] = max(vote, np.float32(0.01)) ** 8  # (1 + x)^8 vectorises, unlike exp(8 x)
            totals[column] += votes[prototype, column]
    weights = np.zeros((FRAMES, TILE_COLUMNS), np.float32)
    for stage in range(2 * _STAGES):
        for column in range(FRAMES):
            weights[column, stage] = _STAGES_OF_BOTH_SIDES[stage, column] / totals[column]
    shares = multiply(votes, weights)
    scale = np.float32(np.sqrt(weight / _STAGES) / 2)
    for stage in range(_STAGES):
        for prototype in range(PROTOTYPES):
            plain = scale * np.sqrt(shares[prototype, stage])
            mirrored = scale * np.sqrt(shares[prototype, _STAGES + stage])
            kept[stage * PROTOTYPES + prototype] = plain + mirrored
            reversed_[stage * PROTOTYPES + prototype] = plain - mirrored
