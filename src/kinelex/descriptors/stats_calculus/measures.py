"""The statistics and derivatives of signals over a window of five frames (Behnam, sections 5.1.1 and 5.1.2)."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats

MEASURES = ("value", "mean", "variance", "skewness", "kurtosis", "velocity", "acceleration", "jerk")
HALF_WINDOW = 2

# Signals are in bone lengths or radians. A smaller variance is rounding, whose shape would depend on the unit.
_STILL = np.float32(1e-8)


@kernel
def window_measures(signals: Floats, margin: int) -> Floats:
    """(frames, channels) to (frames - 2 margin, 8, channels): the `MEASURES` of each window. `margin` is 2 or more.

    With p the window, the derivatives per frame are the central differences of highest order:

        velocity     = ( p0 -  8 p1         +  8 p3 - p4) / 12
        acceleration = (-p0 + 16 p1 - 30 p2 + 16 p3 - p4) / 12     (the paper prints +30)
        jerk         = (-p0 +  2 p1         -  2 p3 + p4) / 2

    The moments are the population's, with kurtosis as the excess over 3. A still channel has 0 for both shapes.
    """
    measures = np.empty((max(len(signals) - 2 * margin, 0), len(MEASURES), signals.shape[1]), np.float32)
    f = np.float32  # a plain literal would turn the arithmetic to float64
    for frame in range(len(measures)):
        window = signals[frame + margin - HALF_WINDOW : frame + margin + HALF_WINDOW + 1]
        p0, p1, p2, p3, p4 = window[0], window[1], window[2], window[3], window[4]
        out = measures[frame]
        for k in range(len(p2)):
            a, b, d, e = p0[k] - p2[k], p1[k] - p2[k], p3[k] - p2[k], p4[k] - p2[k]
            out[0, k] = p2[k]
            out[5, k] = (a - e + f(8) * (d - b)) / f(12)
            out[6, k] = (f(16) * (b + d) - a - e) / f(12)
            out[7, k] = (e - a) / f(2) + b - d
        for k in range(len(p2)):
            a, b, d, e = p0[k] - p2[k], p1[k] - p2[k], p3[k] - p2[k], p4[k] - p2[k]
            c = -(a + b + d + e) / f(5)
            a, b, d, e = a + c, b + c, d + c, e + c
            variance = (a**2 + b**2 + c**2 + d**2 + e**2) / f(5)
            skewness = (a**3 + b**3 + c**3 + d**3 + e**3) / (f(5) * variance * np.sqrt(variance))
            kurtosis = (a**4 + b**4 + c**4 + d**4 + e**4) / (f(5) * variance * variance) - f(3)
            out[1, k] = p2[k] - c
            out[2, k] = variance
            out[3, k] = skewness if variance > _STILL else f(0)
            out[4, k] = kurtosis if variance > _STILL else f(0)
    return measures
