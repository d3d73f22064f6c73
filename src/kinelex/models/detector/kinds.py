"""Which labels are gestures, which have a course and are counted, and which are states, which last any time."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinelex.core.arrays import Bools, Floats, Labels
from kinelex.core.corpus import Corpus, frames_within
from kinelex.core.errors import KinelexError, listing
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.descriptors.group import GroupFeatures
from kinelex.models.stream import GESTURE, STATE, check_labels
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.postures import Normalisation, OnlineNormalizer, Postures
from kinelex.preprocess.resampling import tracklets

KindChoices = str | Mapping[Any, str]
Actions = list[list[Event]]  # of each recording

_EXAMPLES = 30  # of each label that are looked at
_RATE = 10.0  # ticks a second
_SMOOTHING = 0.08  # seconds
_STRIDE = 0.3  # seconds of travel that count like a joint's place
_LONGEST_GESTURE = 20.0  # seconds
_LONGEST_PAUSE = 4.0  # seconds for which a gesture usually stands still, at most
_BRIEF = 4.0  # seconds; a few examples as short as this, that differ, are more likely loose gestures than a state
_ENOUGH_EXAMPLES = 10
_VARIED = 1.7  # times as long as the shortest fifth of a label's bouts that the longest fifth are
_ADJOINING = 0.25  # seconds between two labels, within which one follows the other directly
_REST = 1.5  # and within which the same one again is a repetition
_MOST_BACKGROUND = 0.02  # the share of the time that exhaustive labels may leave out

# Agreement is the share of an example's movement that is a slow course which others take too.
_WAVES = 4  # half-cycles in the quickest part of such a course
_AGREEMENT_A_SECOND = 0.05  # that a gesture needs, by its usual length: what is brief has no time to be a state
_AGREEMENTS = (0.1, 0.4)  # the least and the most that it needs
_BY_CHANCE = 0.35  # of a lone example's movement, about this much is slow even without a course
_TREMOR = 0.15  # with less than this, an example only shakes
_CLEAR_COURSE = 0.2  # the mean agreement that it needs among labels that are mostly states
_VERY_CLEAR_COURSE = 0.55  # and if it takes any time, which a gesture seldom does


class Kinds(NamedTuple):
    states: Bools  # (classes,)
    held: Bools  # (classes,): the states that are one pose throughout
    exhaustive: bool  # whether there is a label at every moment

    @classmethod
    def learn(
        cls, corpus: Corpus, labels: Labels, layout: Layout, normalisation: Normalisation, choices: KindChoices = "auto"
    ) -> Self:
        """From labelled parts. `choices` is "auto", or the kinds of some labels."""
        chosen = _checked(choices, labels)
        clips = corpus.clips()
        actions = corpus.events
        names = clips.labels
        examples = [_examples(clips.take(names == label), layout, normalisation) for label in labels]
        held = _held(examples)
        binned = _binned(actions)
        adjoining = _labels_adjoin(corpus.recordings, actions, binned)
        repeated = _repeated(actions, labels) & (not binned)
        states = held.copy()
        for target, label in enumerate(labels.tolist()):
            if label in chosen:
                states[target] = chosen[label] == STATE
            elif not (held[target] or repeated[target]):
                clarity = _VERY_CLEAR_COURSE if _varied(actions, label) else _CLEAR_COURSE * (adjoining or binned)
                states[target] = _lasts(examples[target], layout, clarity)
        # Gestures alone have nothing to say of a body at rest.
        return cls(states, held & states, adjoining and bool(states.any()))


def _checked(choices: KindChoices, labels: Labels) -> Mapping[Any, str]:
    if isinstance(choices, str) and choices == "auto":
        return {}
    if not isinstance(choices, Mapping):
        raise KinelexError(f'kinds is "auto", or a dict such as {{"walk": "state"}}, not {choices!r}.')
    check_labels("kinds", choices, labels.tolist())
    if wrong := [kind for kind in choices.values() if kind not in (GESTURE, STATE)]:
        raise KinelexError(f'A kind is "{GESTURE}" or "{STATE}", not {listing(map(repr, wrong))}.')
    return choices


def _examples(clips: Corpus, layout: Layout, normalisation: Normalisation) -> list[Postures]:
    """Some of one label's clips, each up to a little beyond the longest gesture."""

    def postures(clip: Recording) -> list[Postures]:
        opening = clip.between(clip.span[0], clip.span[0] + _LONGEST_GESTURE + 1)
        normalizer = OnlineNormalizer(layout, normalisation, _RATE)
        return [normalizer(tracklet.frames, tracklet.seen) for tracklet in tracklets(opening, layout, _RATE)]

    drawn = map(postures, clips.recordings[:: 1 + len(clips) // _EXAMPLES])
    if found := [Postures.joined(parts) for parts in drawn if parts]:
        return found
    nobody = np.zeros((1, len(layout.skeleton), layout.dims), np.float32)
    return [OnlineNormalizer(layout, normalisation, _RATE)(nobody, nobody[..., 0] > 0)]


def _held(examples: list[list[Postures]]) -> Bools:
    """Which labels move far less than they differ from how the others begin."""
    openings = [np.nan_to_num([each.joints[0] for each in own]) for own in examples]
    held = np.zeros(len(examples), bool)
    for target, own in enumerate(examples):
        others = np.concatenate(openings[:target] + openings[target + 1 :] or openings)
        apart = np.linalg.norm(np.median(openings[target], axis=0) - np.median(others, axis=0), axis=1).max()
        held[target] = np.median([_spread(_positions(each)) for each in own]) < np.clip(apart / 6, 0.06, 0.25)
    return held


def _lasts(examples: list[Postures], layout: Layout, clarity: float) -> bool:
    """Whether a label that moves is a state: it is very long, mostly a pose, or takes no common course.

    `clarity` is the mean agreement that a gesture needs besides, or 0.
    """
    seconds = np.median([len(each.joints) for each in examples]) / _RATE
    if seconds > _LONGEST_GESTURE or np.median([_pause(each) for each in examples]) > _LONGEST_PAUSE:
        return True
    courses = np.array([_course(movement) for movement in _movements(examples, layout)])
    slow_share = np.median((courses**2).sum(axis=1))
    needed = np.clip(_AGREEMENT_A_SECOND * seconds, *_AGREEMENTS)
    if seconds < _BRIEF and len(examples) < _ENOUGH_EXAMPLES and not clarity:
        return bool(slow_share < _TREMOR)
    if len(courses) == 1:
        return bool(slow_share - _BY_CHANCE < needed)
    agreements = (courses @ courses.T)[~np.eye(len(courses), dtype=bool)].reshape(len(courses), -1)
    # Only some of the others need agree, since a gesture may be done on either side or be seen from several.
    with_some = np.median(np.quantile(agreements, 0.75, axis=1))
    return bool(with_some < needed or (clarity and agreements.mean() < clarity))


def _positions(postures: Postures) -> Floats:
    """Smoothed, since a tracker's jitter is no movement."""
    positions = np.nan_to_num(postures.joints) + postures.travel()
    return np.asarray(gaussian_filter1d(positions, _SMOOTHING * _RATE, axis=0))


def _spread(positions: Floats) -> float:
    """The standard deviation of the joint that moves most."""
    return float(np.sqrt(positions.var(axis=0).sum(axis=1).max()))


def _pause(postures: Postures) -> float:
    """For how many seconds, without a break, an example stays close to its middle pose, beside how far it goes."""
    positions = _positions(postures)
    middle = len(positions) // 2
    away = np.linalg.norm(positions - positions[middle], axis=2).max(axis=1)
    moves = np.r_[-1, np.flatnonzero(away > away.max() / 8), len(away)]
    return float(moves[moves > middle][0] - moves[moves < middle][-1] - 1) / _RATE


def _movements(examples: list[Postures], layout: Layout) -> list[Floats]:
    """Each example as (ticks, numbers) that depend on neither the facing nor the order of the bodies."""
    if layout.skeleton.bodies == 1:
        return [_shape_and_pace(each).reshape(len(each.joints), -1) for each in examples]
    features = GroupFeatures.learn(Postures.joined(examples), layout)
    return [features.of(each).max(axis=1) for each in examples]


def _shape_and_pace(postures: Postures) -> Floats:
    """The joints, and the velocity as one more. Travel itself would give walking a course."""
    velocity = gaussian_filter1d(np.nan_to_num(postures.velocity[:, None]), 2 * _SMOOTHING * _RATE, axis=0)
    return np.hstack([np.nan_to_num(postures.joints), _STRIDE * _RATE * velocity])


def _course(movement: Floats) -> Floats:
    """The slowest cosines of a movement, scaled so that their squares add up to their share of its variance."""
    movement = movement - movement.mean(axis=0)
    progress = (np.arange(len(movement)) + 0.5) / len(movement)
    waves = np.cos(np.pi * np.outer(np.arange(1, _WAVES + 1), progress)) * np.sqrt(2 / len(movement))
    return np.asarray((waves @ movement).ravel() / (np.linalg.norm(movement) + 1e-9))


def _successions(actions: Actions, within: float = _ADJOINING) -> list[tuple[Any, Any]]:
    """The labels of each two actions of which one follows the other directly."""
    pairs = (pair for events in actions for pair in pairwise(events))
    return [(one.label, other.label) for one, other in pairs if other.start - one.end < within]


def _varied(actions: Actions, label: Any) -> bool:
    """Whether a label's length varies widely within a recording. From one to the next, so does a gesture's tempo."""
    by_recording = [[event.duration for event in events if event.label == label] for events in actions]
    ratios = [np.divide(*np.quantile(durations, [0.8, 0.2])) for durations in by_recording if len(durations) > 2]
    return bool(ratios and np.median(ratios) > _VARIED)


def _binned(actions: Actions) -> bool:
    """Whether time was labelled in equal bins, such as a row for each second, rather than bout by bout."""
    durations = [event.duration for events in actions for event in events]
    shorter, longer = np.quantile(durations, [0.25, 0.75])
    return bool(longer < 1.001 * shorter and 2 * len(_successions(actions)) > len(durations))


def _repeated(actions: Actions, labels: Labels) -> Bools:
    """Which labels mostly follow themselves. Whoever marked each repetition wants them counted."""
    again = Counter(one for one, other in _successions(actions, _REST) if one == other)
    everything = Counter(event.label for events in actions for event in events)
    return np.array([2 * again[label] > everything[label] for label in labels.tolist()])


def _labels_adjoin(recordings: list[Recording], actions: Actions, binned: bool) -> bool:
    """Whether most bouts give way directly to another label, and next to no time with somebody in it is background."""
    successions = _successions(actions)
    changes = sum(one != other for one, other in successions)
    bouts = sum(map(len, actions)) - binned * (len(successions) - changes)
    if 2 * changes < bouts:
        return False
    background = total = 0
    for recording, events in zip(recordings, actions, strict=True):
        present = recording.seen.any(axis=1)
        widened = [(event.start - _ADJOINING / 2, event.end + _ADJOINING / 2) for event in events]
        background += int(np.sum(present & ~frames_within(recording, widened)))
        total += int(present.sum())
    return background <= _MOST_BACKGROUND * total
