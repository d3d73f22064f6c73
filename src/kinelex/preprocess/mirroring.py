"""The same movement on the other side of the body."""

import numpy as np

from kinelex.core.arrays import Floats, Ints


def mirror(positions: Floats, order: Ints) -> Floats:
    """Reflect upright positions left to right, and swap the joints as `Skeleton.mirror_order` says."""
    mirrored = np.take(positions, order, axis=-2)
    mirrored[..., 0] *= -1
    return mirrored
