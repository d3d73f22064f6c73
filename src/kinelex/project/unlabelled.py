"""Noticing bouts that nobody labelled, which would be learnt as background.

A recogniser learns to tell windows on labelled actions from windows on background. Bouts that were left unlabelled
look just like the others, so half of their windows outscore the median window on an action, which true background
rarely does. That gives their share of the background, as in learning from positive and unlabelled examples.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Ints
from kinelex.core.corpus import Corpus, frames_within, shows_somebody
from kinelex.core.errors import note, without_notes
from kinelex.core.recording import Recording
from kinelex.models.recognizer.estimator import Recognizer

_WINDOWS = 500  # on actions, and as many on background
_FEWEST_EXAMPLES = 4  # of an action; from fewer, the recogniser tells nothing apart
_FEWEST_EVENTS = 6  # of such actions
_LONGEST_WINDOW = 4.0  # seconds
_LEAST_SHARE = 0.2  # of the background
_LEAST_RATIO = 0.6  # of the time that is labelled as actions
_BACKGROUND = -1  # in place of a class


class Lookalikes(NamedTuple):
    """Background that cannot be told from the labelled actions."""

    share: float  # of the background
    ratio: float  # to the time that is labelled as actions
    label: Any  # the action that it most often looks like


class _Window(NamedTuple):
    clip: Recording
    target: int
    fold: int


def note_unlabelled_bouts(corpus: Corpus) -> None:
    """Point to --partial if much of the time between the labels looks like a taught action."""
    found = lookalikes(corpus)
    if found and found.share >= _LEAST_SHARE and found.ratio >= _LEAST_RATIO:
        note(
            f"Much of the time between the labels looks like {found.label!r}, and is learnt as background. "
            "If only some of the bouts are labelled, give --partial."
        )


def lookalikes(corpus: Corpus) -> Lookalikes | None:
    """How much of the background between actions looks like them. None if there is too little of either to tell."""
    timed = corpus.take([recording.times is not None for recording in corpus.recordings]).labelled()
    long = timed.take([isinstance(annotation, list) for annotation in timed.annotations])
    long = long.take([bool(events) for events in long.events])
    counts = Counter(event.label for events in long.events for event in events)
    if sum(count for count in counts.values() if count >= _FEWEST_EXAMPLES) < _FEWEST_EVENTS:
        return None
    acting = [
        frames_within(recording, [(event.start, event.end) for event in events])
        for recording, events in zip(long.recordings, long.events, strict=True)
    ]
    share_acting = float(np.concatenate(acting).mean())
    background_ratio = (1 - share_acting) / share_acting
    if background_ratio < _LEAST_RATIO:
        return None
    classes = list(counts)
    windows = list(_windows(long, acting, classes))
    answers: list[int] = []
    tested = 0
    for fold in (0, 1):
        train = [window for window in windows if window.fold != fold]
        taught = {window.target for window in train}
        test = [window for window in windows if window.fold == fold and window.target in taught]
        if _has_both(train) and _has_both(test):
            answers += _taken_for_actions(train, test).tolist()
            tested += sum(window.target == _BACKGROUND for window in test)
    if not answers:
        return None
    share = min(2 * len(answers) / tested, 1)
    return Lookalikes(share, share * background_ratio, classes[Counter(answers).most_common(1)[0][0]])


def _windows(corpus: Corpus, acting: list[Bools], classes: list[Any]) -> Iterator[_Window]:
    """Windows centred on actions and on background. Each is in the fold of the nearest action, and those alternate."""
    random = np.random.default_rng(0)
    events = [event for own in corpus.events for event in own]
    seconds = min(float(np.median([event.duration for event in events])), _LONGEST_WINDOW)
    counts = np.bincount(np.concatenate(acting))
    seen: Counter[Any] = Counter()
    for recording, own, inside in zip(corpus.recordings, corpus.events, acting, strict=True):
        folds = []
        for event in own:
            folds.append((seen[event.label] + classes.index(event.label)) % 2)
            seen[event.label] += 1
        starts, ends = np.transpose([(event.start, event.end) for event in own])
        for frame in np.flatnonzero(random.random(len(recording)) < _WINDOWS / counts[inside.astype(np.int64)]):
            time = recording.seconds[frame]
            nearest = int(np.maximum(starts - time, time - ends).argmin())
            target = classes.index(own[nearest].label) if inside[frame] else _BACKGROUND
            if shows_somebody(clip := recording.between(time - seconds / 2, time + seconds / 2)):
                yield _Window(clip, target, folds[nearest])


def _has_both(windows: list[_Window]) -> bool:
    return len({window.target == _BACKGROUND for window in windows}) == 2


def _taken_for_actions(train: list[_Window], test: list[_Window]) -> Ints:
    """The likeliest class of each test window on background that is less like background than most on actions are."""
    with without_notes():
        recognizer = Recognizer(mirror=False).fit([each.clip for each in train], [each.target for each in train])
        probabilities = recognizer.predict_proba([each.clip for each in test])
    on_background = np.array([each.target == _BACKGROUND for each in test])
    alike = on_background & (probabilities[:, 0] < np.median(probabilities[~on_background, 0]))
    return np.asarray(recognizer.classes_[1 + probabilities[alike, 1:].argmax(axis=1)])
