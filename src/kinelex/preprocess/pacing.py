"""Bringing a clip to a fixed number of frames, whatever its speed and frame rate."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats


@kernel
def resample(positions: Floats, clock: Floats, count: int) -> Floats:
    """`count` frames, evenly spaced on `clock`. Each is a local average, so a long clip's jitter does not alias.

    The path is taken as straight between frames, and averaged under a quadratic B-spline one new frame wide.
    """
    frames, joints, dims = positions.shape
    source = positions.reshape(frames, joints * dims)
    sums, weights = np.zeros((count + 2, joints * dims), np.float32), np.zeros(count + 2, np.float32)
    samples, before = max(2 * count - 1, frames), 0
    for sample in range(samples):
        progress = sample / (samples - 1)
        time = clock[0] + progress * (clock[-1] - clock[0])
        while before + 2 < frames and clock[before + 1] < time:
            before += 1
        after = min(before + 1, frames - 1)
        share = np.float32((time - clock[before]) / (clock[after] - clock[before]) if after > before else 0)
        nearest = int(progress * (count - 1) + 0.5)
        offset = progress * (count - 1) - nearest
        for step, spline in enumerate((0.5 * (0.5 - offset) ** 2, 0.75 - offset**2, 0.5 * (0.5 + offset) ** 2)):
            weight, total, a, b = np.float32(spline), sums[nearest + step], source[before], source[after]
            weights[nearest + step] += weight
            for column in range(len(total)):
                total[column] += weight * (a[column] + share * (b[column] - a[column]))
    for frame in range(1, count + 1):
        for column in range(joints * dims):
            sums[frame, column] /= weights[frame]
    return sums[1:-1].reshape(count, joints, dims)


@kernel
def effort_clock(positions: Floats, share: float) -> Floats:
    """A clock for evenly spaced frames on which `share` of the time passes with distance moved, so pauses shrink."""
    frames = len(positions)
    source, clock = positions.reshape(frames, -1), np.zeros(frames)
    for frame in range(1, frames):
        # Measuring across three steps lets jitter cancel.
        a, b, squared = source[max(frame - 2, 0)], source[min(frame + 1, frames - 1)], np.float32(0)
        for column in range(len(a)):
            squared += (b[column] - a[column]) ** 2
        clock[frame] = clock[frame - 1] + np.sqrt(squared) + 1e-3
    for frame in range(frames):
        clock[frame] = share * clock[frame] / clock[-1] + (1 - share) * frame / (frames - 1)
    return clock


def stages(count: int, frames: int) -> Floats:
    """(count, frames) overlapping bells that divide a clip's time, each summing to 1."""
    middles = (np.arange(count)[:, None] + 0.5) / count
    bells = np.exp(-0.5 * ((np.linspace(0, 1, frames) - middles) * count / 0.6) ** 2)
    return np.asarray(bells / bells.sum(axis=1, keepdims=True), np.float32)
