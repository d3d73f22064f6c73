"""The worst mistakes of an experiment, ready to replay."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.evaluation import events
from kinelex.evaluation.clips import Predictions
from kinelex.plot.scene import Scene

_MOST = 6
_POINTS = 8000  # in one replay
_CONTEXT = 1.5  # seconds on each side of an event


class Mistake(NamedTuple):
    title: str
    place: str
    scenes: list[tuple[str, dict[str, Any]]]  # a caption, and a packed Scene


def in_clips(predictions: Predictions, clips: list[Recording]) -> list[Mistake]:
    """The most confident case of each confusion, beside the clearest clip of the action that it was taken for."""
    answers = predictions.answers
    targets = predictions.targets
    confidence = predictions.probabilities.max(axis=1)
    surest = np.argsort(-confidence, kind="stable")
    worst: dict[tuple[int, int], int] = {}
    for index in surest[answers[surest] != targets[surest]]:
        worst.setdefault((targets[index], answers[index]), index)
    mistakes = []
    for index in list(worst.values())[:_MOST]:
        clip = clips[index]
        true, answer = predictions.classes[[targets[index], answers[index]]]
        scenes = [("this clip", _replay(clip))]
        if len(alike := surest[(targets[surest] == answers[index]) & (answers[surest] == answers[index])]):
            scenes.append((f"a clear “{answer}”", _replay(clips[alike[0]])))
        title = f"“{true}” taken for “{answer}” ({confidence[index]:.0%})"
        mistakes.append(Mistake(title, _place(clip, float(clip.clock[0]) if clip.times is not None else 0), scenes))
    return mistakes


def in_streams(outcomes: list[events.Outcome]) -> list[Mistake]:
    """The false alarms with the highest scores, and as many of the longest actions in which nothing was found."""
    alarms = []
    misses = []
    for outcome in outcomes:
        pairs = events.match(outcome.truth, outcome.found, events.LOOSE)
        true = {pair[0] for pair in pairs}
        found = {pair[1] for pair in pairs}
        alarms += [(outcome, each) for index, each in enumerate(outcome.found) if index not in found]
        misses += [(outcome, each) for index, each in enumerate(outcome.truth) if index not in true]
    alarms.sort(key=lambda each: -each[1].score)
    misses.sort(key=lambda each: -each[1].duration)
    silent = list(islice((each for each in misses if not _during(each[1], each[0].found)), _MOST))
    chosen = [
        (f"“{other.label}” taken for “{event.label}”" if other else f"False alarm: “{event.label}”", outcome, event)
        for outcome, event in alarms[: max(_MOST // 2, _MOST - len(silent))]
        for other in [_during(event, outcome.truth)]
    ] + [(f"Missed: “{event.label}”", outcome, event) for outcome, event in silent]
    return [
        Mistake(title, _place(outcome.recording, event.start), _around(outcome, event))
        for title, outcome, event in chosen[:_MOST]
    ]


def tracks_between(outcome: events.Outcome, start: float, end: float) -> dict[str, list[Event]]:
    return {
        name: [each for each in found if each.end > start and each.start < end]
        for name, found in (("labelled", outcome.truth), ("detected", outcome.found))
    }


def _during(event: Event, others: Sequence[Event]) -> Event | None:
    """An event of another label that is under way in the middle of this one."""
    middle = (event.start + event.end) / 2
    return next((each for each in others if each.label != event.label and each.start <= middle < each.end), None)


def _around(outcome: events.Outcome, event: Event) -> list[tuple[str, dict[str, Any]]]:
    start = event.start - _CONTEXT
    end = event.end + _CONTEXT
    tracks = tracks_between(outcome, start, end)
    part = outcome.recording.between(start, end)
    return [("", Scene.of([part], tracks, _POINTS).packed(marked=[event]))] if len(part) else []


def _replay(clip: Recording) -> dict[str, Any]:
    return Scene.of([clip], most_points=_POINTS).packed()


def _place(recording: Recording, start: float) -> str:
    who = "" if recording.subject is None else f" · subject {recording.subject}"
    return recording.title + (f" at {start:.1f} s" if start else "") + who
