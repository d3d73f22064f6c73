"""Turning a body so that the camera's position does not matter."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.core.skeleton import Skeleton


def facing_pairs(skeleton: Skeleton, dims: int, overhead: bool) -> Ints:
    """(pairs, 3): two joints, and 0 if they run from left to right or 1 if from rear to front.

    Empty when the facing cannot be told or undone: for a lone hand, or a flat picture taken from the side.
    """
    if dims == 2 and not overhead:
        pairs = []
    elif skeleton.heading:
        pairs = [(*skeleton.heading, 1)]
    else:
        pairs = [(f"left_{part}", f"right_{part}", 0) for part in ("hip", "shoulder")]
    known = [(skeleton.index(a), skeleton.index(b), kind) for a, b, kind in pairs if a in skeleton and b in skeleton]
    return np.array(known, dtype=np.int64).reshape(-1, 3)


@kernel
def rightward(positions: Floats, pairs: Ints) -> tuple[float, float]:
    """The body's right-hand direction on the ground (first and last axis), summed over frames and not normalised."""
    x, z, last = 0.0, 0.0, positions.shape[2] - 1
    for frame in range(len(positions)):
        for pair in range(len(pairs)):
            a, b = pairs[pair, 0], pairs[pair, 1]
            dx, dz = (
                positions[frame, b, 0] - positions[frame, a, 0],
                positions[frame, b, last] - positions[frame, a, last],
            )
            if not np.isnan(dx):
                x += -dz if pairs[pair, 2] else dx
                z += dx if pairs[pair, 2] else dz
    return x, z


@kernel
def turn(positions: Floats, x: float, z: float) -> Floats:
    """Rotate upright positions about the vertical until the ground direction (x, z) lies along the first axis."""
    turned, length, last = positions.copy(), np.hypot(x, z), positions.shape[2] - 1
    if length > 0:
        cos, sin = x / length, z / length
        for frame in range(len(positions)):
            for joint in range(positions.shape[1]):
                a, b = positions[frame, joint, 0], positions[frame, joint, last]
                turned[frame, joint, 0], turned[frame, joint, last] = cos * a + sin * b, cos * b - sin * a
    return turned


def face_forward(positions: Floats, pairs: Ints) -> Floats:
    """Turn a whole clip by one angle, so that on average the body faces the same way as in every other clip."""
    return turn(positions, *rightward(positions, pairs))
