"""What movement in general looks like, learnt from the signatures of made-up movements.

Any two gestures of one arm have much in common. Whitening shrinks the axes along which all movement varies, so that
what is left says which gesture it is. Those axes are scaled so that, with A for them, the product of two signatures
x and y is after whitening x.y - Ax.Ay. No signature need therefore be whitened itself.
"""

import numpy as np

from kinelex._util.jit import aligned
from kinelex.core.arrays import Floats
from kinelex.models.recognizer.constants import BACKGROUND_AXES, RARE_VARIANCE
from kinelex.models.recognizer.model import Background

_ROUNDING = 1e-3  # an eigenvalue below this is nothing else


def whitening_axes(made_up: Floats) -> Floats:
    """(2, axes, size), from (movements, 2, size) signatures. They are not centred, so the first is about their mean."""
    axes = []
    for half in made_up.transpose(1, 0, 2):
        squares, mixtures = np.linalg.eigh(half @ half.T)
        squares = squares[-BACKGROUND_AXES:].clip(_ROUNDING)
        axes.append((mixtures[:, -BACKGROUND_AXES:] / np.sqrt(squares + len(half) * RARE_VARIANCE)).T @ half)
    return np.array(axes)


def background_of(made_up: Floats, axes: Floats) -> Background:
    """What a model needs in order to compare a clip with these movements, which lie nearly within the `axes`."""
    projections = made_up[:, 0] @ axes[0].T
    lengths = np.sqrt(1 - (projections**2).sum(axis=1, keepdims=True))
    removed = (axes[0] ** 2).sum(axis=1)  # the share of the variance along each axis
    return Background(aligned(axes[0]), projections * (1 - removed) / removed.clip(_ROUNDING) / lengths)
