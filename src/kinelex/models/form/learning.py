"""Learning a `Form` from good examples alone."""

import warnings

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError
from kinelex.core.skeleton import Skeleton
from kinelex.models.form.angles import Bends, extremes_of, find_corners
from kinelex.models.form.extent import Reaches, extent_of, reaches_of
from kinelex.models.form.likeness import WAVES, Courses, course_of
from kinelex.models.form.model import Form
from kinelex.models.form.repetition import Cleaning, Repetition, ticks_of
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import learn_proportions

MOST_EXAMPLES = 60  # of each class
MOST_PAIRS = 256
LONGEST_GLITCH = 0.1  # seconds
EFFORT_SHARE = 0.6
GESTURE_WEIGHTS = (1.0, 0.05, *[0.5 / WAVES] * WAVES)  # of the measures, in the order of `course_of`
POSE_WEIGHTS = (0.05, 1.0, *[0.05 / WAVES] * WAVES)
LEAST_DEVIATIONS = (0.04, 0.15, *[0.07] * WAVES)  # that even one teacher is taken to have
TRAVEL_WEIGHT = 0.15  # of the body's centre, beside 1 for all the lines together
POOLING = 0.3  # how much of the mean variance of all reaches is added to that of each


def learn_form(clips: Corpus, labels: Labels, layout: Layout, rate: float, mirrored: Bools, states: Bools) -> Form:
    """From trimmed clips. `mirrored` and `states` say which classes may be on either side, and which have no extent."""
    skeleton = layout.skeleton
    ticks = [_examples(clips, label, layout, rate) for label in labels.tolist()]
    proportions = learn_proportions((frames for examples in ticks for frames, _ in examples[:3]), skeleton.links)
    cleaning = Cleaning(skeleton.links, proportions, max(1, round(LONGEST_GLITCH * rate)))
    pairs = _pairs(len(skeleton))

    repetitions = []
    courses = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a joint that no example shows gives NaN, as it should
        for examples, either_side in zip(ticks, mirrored, strict=True):
            own = [Repetition.of(*example, cleaning, layout) for example in examples]
            sides = [[each, each.mirrored(skeleton.mirror_order)] if either_side else [each] for each in own]
            by_side = np.array([[course_of(side.positions, pairs, EFFORT_SHARE) for side in each] for each in sides])
            chosen = _common_side(by_side)
            repetitions.append([each[side] for each, side in zip(sides, chosen, strict=True)])
            courses.append(by_side[np.arange(len(chosen)), chosen])
        reaches = _learn_reaches(repetitions, skeleton, mirrored, states)
        return Form(
            cleaning, mirrored, reaches, _learn_courses(courses, pairs, states), _learn_bends(repetitions, skeleton)
        )


def _examples(clips: Corpus, label: object, layout: Layout, rate: float) -> list[tuple[Floats, Bools]]:
    """The ticks of a class's clips, drawn evenly from all of them."""
    members = np.flatnonzero(clips.labels == label)
    drawn = [ticks_of(clips.recordings[index], layout, rate) for index in members[_evenly(len(members), MOST_EXAMPLES)]]
    if examples := [(frames, seen) for frames, seen in drawn if seen.any()]:
        return examples
    raise KinelexError(f"The examples of {label!r} show none of the joints that all the recordings have.")


def _evenly(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def _pairs(joints: int) -> Ints:
    pairs = np.column_stack(np.triu_indices(joints, 1))
    return pairs[_evenly(len(pairs), MOST_PAIRS)]


def _common_side(courses: Floats) -> Ints:
    """For (examples, sides, ...) courses, the side of each example on which it is most like the others."""
    flat = courses.reshape(*courses.shape[:2], -1)
    usual = flat[np.isnan(flat[:, 0]).sum(axis=1).argmin(), 0]
    for _ in range(3):
        chosen = np.nanmean((flat - usual) ** 2, axis=2).argmin(axis=1)
        usual = np.nanmean(flat[np.arange(len(flat)), chosen], axis=0)
    return np.asarray(chosen)


def _learn_reaches(repetitions: list[list[Repetition]], skeleton: Skeleton, mirrored: Bools, states: Bools) -> Reaches:
    """A reach counts for more, the larger it is and the better the teachers agree on it."""
    swapped = np.r_[skeleton.mirror_order, len(skeleton) + skeleton.mirror_order]
    twins = np.where(mirrored[:, None], swapped, np.arange(len(swapped)))
    teachers = Reaches(np.zeros(twins.shape), np.zeros(twins.shape), twins, skeleton.root)
    for target in np.flatnonzero(~states).tolist():
        reaches = np.array([reaches_of(each.positions, skeleton.root) for each in repetitions[target]])
        usual = np.nanmedian(reaches, axis=0)
        variance = np.nanmean(np.abs(reaches - usual), axis=0) ** 2
        variance += POOLING * np.nanmean(variance) + 1e-3 * np.nanmean(usual**2)
        weights = usual**2 / variance
        teachers.weights[target] = np.nan_to_num(weights / np.nansum(weights))
        teachers.usual[target] = np.nan_to_num(usual)
        typical = np.nanmedian([extent_of(each, teachers, target) for each in reaches])
        teachers.usual[target] *= typical if typical > 0 else 1
    return teachers


def _learn_courses(courses: list[Floats], pairs: Ints, states: Bools) -> Courses:
    usual = np.array([np.nanmean(each, axis=0) for each in courses], np.float32)
    variance = np.array([np.nanvar(each, axis=0) for each in courses]) + np.square(LEAST_DEVIATIONS)[:, None, None]
    by_line = np.append(np.ones(len(pairs)) / len(pairs), TRAVEL_WEIGHT)
    by_measure = np.where(states[:, None], POSE_WEIGHTS, GESTURE_WEIGHTS)
    weights = np.multiply.outer(by_measure, by_line).astype(np.float32)[..., None]
    precision = np.nan_to_num(weights / variance).astype(np.float32)
    return Courses(pairs, np.nan_to_num(usual), precision, weights, EFFORT_SHARE)


def _learn_bends(repetitions: list[list[Repetition]], skeleton: Skeleton) -> Bends:
    corners = find_corners(skeleton, np.array([each.positions[0] for examples in repetitions for each in examples]))
    bounds = np.empty((len(repetitions), len(corners), 2, 2))
    for target, examples in enumerate(repetitions if len(corners) else []):
        extremes = np.array([extremes_of(each.sighted(), corners) for each in examples])
        bounds[target] = np.moveaxis(np.nanpercentile(extremes, [10, 90], axis=0), 0, -1)
    return Bends(corners, bounds)
