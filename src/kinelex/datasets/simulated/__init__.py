"""Simulated performers on the kinect-v1 skeleton, for the demo and for tests that need no outside data.

Each function gives a Corpus whose subjects count from 1. Its `options` go to `Performer`: fps, seed, noise and lost.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kinelex.core.corpus import Corpus
from kinelex.datasets.simulated.actions import REPERTOIRE
from kinelex.datasets.simulated.body import SKELETON
from kinelex.datasets.simulated.performer import Performer

__all__ = ["ACTIONS", "SKELETON", "Performer", "clips", "idle", "streams", "takes"]

ACTIONS = tuple(REPERTOIRE)
Script = Sequence[str | float]


def clips(actions: Sequence[str] = ACTIONS, *, subjects: int = 6, repetitions: int = 3, **options: Any) -> Corpus:
    """Trimmed clips: each subject does each action `repetitions` times.

    Parameters
    ----------
    actions : sequence of str
        From `ACTIONS`.
    subjects : int
        How many people, numbered from 1.
    repetitions : int
        Of each action by each subject.
    **options
        `fps`, `seed`, `noise` and `lost`, as for `Performer`.

    Returns
    -------
    Corpus
    """
    scripts = [[action] for action in actions for _ in range(repetitions)]
    return _performed("clip", [scripts] * subjects, options).clips()


def streams(actions: Sequence[str] = ACTIONS, *, subjects: int = 6, repetitions: int = 3, **options: Any) -> Corpus:
    """One long recording of each subject, with the actions shuffled and 1 to 3 seconds of idling between them.

    Parameters
    ----------
    actions : sequence of str
        From `ACTIONS`.
    subjects : int
        How many people, numbered from 1.
    repetitions : int
        Of each action by each subject.
    **options
        `fps`, `seed`, `noise` and `lost`, as for `Performer`.

    Returns
    -------
    Corpus
    """
    random = np.random.default_rng(options.get("seed", 0))

    def script() -> Script:
        order = random.permutation(list(actions) * repetitions).tolist()
        return [1.5, *(step for action in order for step in (action, random.uniform(1, 3)))]

    return _performed("stream", [[script()] for _ in range(subjects)], options)


def takes(
    actions: Sequence[str] = ACTIONS, *, subjects: int = 2, repetitions: int = 5, pause: float = 0.0, **options: Any
) -> Corpus:
    """One recording of each subject and action, with its repetitions back to back or `pause` seconds apart.

    Parameters
    ----------
    actions : sequence of str
        From `ACTIONS`.
    subjects : int
        How many people, numbered from 1.
    repetitions : int
        Of each action by each subject.
    pause : float
    **options
        `fps`, `seed`, `noise` and `lost`, as for `Performer`.

    Returns
    -------
    Corpus
    """
    scripts: list[Script] = [(1.0, *(action, pause) * repetitions, 1.0) for action in actions]
    return _performed("take", [scripts] * subjects, options)


def idle(seconds: float = 30.0, *, subjects: int = 2, **options: Any) -> Corpus:
    """One recording of each subject doing nothing but sway and fidget.

    Parameters
    ----------
    seconds : float
        Of each recording.
    subjects : int
        How many people, numbered from 1.
    **options
        `fps`, `seed`, `noise` and `lost`, as for `Performer`.

    Returns
    -------
    Corpus
        Each annotation is [].
    """
    return _performed("idle", [[[seconds]]] * subjects, options)


def _performed(kind: str, scripts_by_subject: Sequence[Sequence[Script]], options: dict[str, Any]) -> Corpus:
    recordings = []
    annotations = []
    for subject, scripts in enumerate(scripts_by_subject, start=1):
        performer = Performer(subject, **options)
        for number, script in enumerate(scripts, start=1):
            recording, events = performer.perform(script)
            recording.name = f"simulated-s{subject}-{kind}{number}"
            recordings.append(recording)
            annotations.append(events)
    return Corpus(recordings, annotations)
