"""How like the teachers' a repetition is: the course of the lines between its joints, beside their spread."""

from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.preprocess.pacing import effort_clock

WAVES = 3
MEASURES = 2 + WAVES


class Courses(NamedTuple):
    """The teachers' `course_of` each class."""

    pairs: Ints  # (pairs, 2): the joints between which lines are drawn
    usual: Floats  # (classes, MEASURES, pairs + 1, dims)
    precision: Floats  # the same shape: each one's weight over its variance; 0 if no teacher showed it
    weights: Floats  # (classes, MEASURES, pairs + 1, 1)
    effort_share: float  # how much of a clip's time passes with distance moved, so that pauses shrink
    halfway: float = 3.0  # the mean squared deviation at which the likeness is 0.5


def course_of(positions: Floats, pairs: Ints, effort_share: float) -> Floats:
    """(MEASURES, pairs + 1, dims): what each line does, and in the last row what the body's centre does.

    The measures are the root of its standard deviation over time, its mean, and its first cosine coefficients.
    The root lets a little movement of what should be still count as much as a lot more of what should move.
    """
    followed = positions[:, ~np.isnan(positions[0, :, 0])]
    clock = effort_clock(np.ascontiguousarray(followed), effort_share) if len(positions) > 1 else np.zeros(1)
    shares = np.diff(np.r_[0, (clock[1:] + clock[:-1]) / 2, 1])

    centre = followed.mean(axis=1, keepdims=True)
    travel = centre - np.average(centre, axis=0, weights=shares)
    lines = np.hstack([positions[:, pairs[:, 1]] - positions[:, pairs[:, 0]], travel]).reshape(len(positions), -1)
    mean = shares @ lines
    changes = lines - mean
    spread = np.sqrt(shares @ changes**2)
    waves = np.sqrt(2) * np.cos(np.pi * np.arange(1, WAVES + 1)[:, None] * clock)
    return np.vstack([np.sqrt(spread), mean, (waves * shares) @ changes]).reshape(MEASURES, len(pairs) + 1, -1)


def likeness_of(course: Floats, teachers: Courses, target: int) -> float:
    """From 0 to 1, by the mean squared deviation over the joints that both the clip and the teachers show."""
    precision = teachers.precision[target]
    shared = (precision > 0) & ~np.isnan(course)
    squares = precision * (course - teachers.usual[target]) ** 2
    deviation = squares[shared].sum() / (teachers.weights[target] * shared).sum()
    return float(1 / (1 + deviation / teachers.halfway))
