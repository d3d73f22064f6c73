"""Gaussian smoothing along time."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats


@kernel
def smoothing_radius(width: float) -> int:
    """How many frames the filter reaches to each side, and so how long a stream must wait for it."""
    return int(3 * width + 0.5)


@kernel
def smooth(positions: Floats, width: float) -> Floats:
    """A moving average with Gaussian weights of standard deviation `width` frames. The end frames repeat outwards."""
    frames = len(positions)
    radius = smoothing_radius(width)
    smoothed = positions.copy()
    if radius == 0 or frames == 0:
        return smoothed
    weights = np.empty(2 * radius + 1, np.float32)
    total = 0.0
    for offset in range(-radius, radius + 1):
        weights[offset + radius] = np.exp(-0.5 * (offset / width) ** 2)
        total += weights[offset + radius]
    source = positions.reshape(frames, -1)
    target = smoothed.reshape(frames, -1)
    for frame in range(frames):
        for offset in range(-radius, radius + 1):
            other = min(max(frame + offset, 0), frames - 1)
            weight = np.float32(weights[offset + radius] / total)
            # Summing differences leaves a still joint exactly still.
            for column in range(source.shape[1]):
                target[frame, column] += weight * (source[other, column] - source[frame, column])
    return smoothed
