"""The worst mistakes of an experiment, ready to replay."""

from collections import defaultdict
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.evaluation.clips import Predictions
from kinelex.evaluation.events import Outcome
from kinelex.evaluation.mismatches import ErrorKind, Mismatch
from kinelex.plot.pages import isolated
from kinelex.plot.reporting.cards import quoted
from kinelex.plot.scene import Scene

_MOST = 6
_POINTS = 8000  # in one replay
_CONTEXT = 1.5  # seconds on each side of an event


class Mistake(NamedTuple):
    """What went wrong, how surely and where, and its replays."""

    title: str
    figures: str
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
        true = predictions.classes[targets[index]]
        answer = predictions.classes[answers[index]]
        scenes = [("this clip", _replay(clip))]
        if len(alike := surest[(targets[surest] == answers[index]) & (answers[surest] == answers[index])]):
            scenes.append(("a clear " + quoted(answer), _replay(clips[alike[0]])))
        place = _place(clip, float(clip.clock[0]))
        mistakes.append(Mistake(_taken_for(true, answer), f"score {confidence[index]:.2f}", place, scenes))
    return mistakes


def in_streams(errors: list[tuple[Outcome, Mismatch]]) -> list[Mistake]:
    """The worst error of each kind, from the commonest kind down, and then the second worst."""
    by_kind = defaultdict(list)
    for outcome, error in sorted(errors, key=lambda pair: _gravity(pair[1]), reverse=True):
        by_kind[error.kind].append((outcome, error))
    rounds = zip_longest(*sorted(by_kind.values(), key=len, reverse=True))
    chosen = [pair for pairs in rounds for pair in pairs if pair]
    return [_in_stream(outcome, error) for outcome, error in chosen[:_MOST]]


def _gravity(error: Mismatch) -> tuple[int, float, float]:
    """More events are worse, then a surer detection, then a longer one."""
    score = max((event.score for event in error.found), default=0)
    return len(error.events), score, max(event.duration for event in error.events)


def _in_stream(outcome: Outcome, error: Mismatch) -> Mistake:
    start, end = _span(error)
    part = outcome.recording.between(start - _CONTEXT, end + _CONTEXT)
    tracks = {
        name: [each for each in events if each.end > start - _CONTEXT and each.start < end + _CONTEXT]
        for name, events in (("labelled", outcome.truth), ("detected", outcome.found))
    }
    scenes = [("", Scene.of([part], tracks, _POINTS).packed(marked=error.events))] if len(part) else []
    return Mistake(_title(error), _figures(error), _place(outcome.recording, start), scenes)


def _span(error: Mismatch) -> tuple[float, float]:
    """Where it went wrong. In a confusion that is the shorter event, since the other may last for minutes."""
    events = [min(error.events, key=lambda each: each.duration)] if error.kind is ErrorKind.CONFUSED else error.events
    return min(each.start for each in events), max(each.end for each in events)


def _title(error: Mismatch) -> Markup:
    label = quoted(error.events[0].label)
    match error.kind:
        case ErrorKind.CONFUSED:
            return _taken_for(error.truth[0].label, error.found[0].label)
        case ErrorKind.MERGED:
            return Markup("Merged: {} of {} detected as one").format(len(error.truth), label)
        case ErrorKind.SPLIT:
            return Markup("Split: one {} detected as {}").format(label, len(error.found))
        case ErrorKind.MISTIMED:
            return Markup("Mistimed: {} detected too {}").format(label, _timing(error.truth[0], error.found[0]))
    return Markup("{}: {}").format(error.kind.title, label)


def _timing(true: Event, found: Event) -> str:
    if 2 * found.duration < true.duration:
        return "short"
    if found.duration > 2 * true.duration:
        return "long"
    return "early" if found.start + found.end < true.start + true.end else "late"


def _figures(error: Mismatch) -> str:
    if not error.found:
        return f"lasts {error.truth[0].duration:.1f} s"
    highest = "highest " if len(error.found) > 1 else ""
    best = "best " if len(error.events) > 2 else ""
    return f"{highest}score {max(each.score for each in error.found):.2f} · {best}overlap {error.overlap:.2f}"


def _taken_for(true: object, answer: object) -> Markup:
    return quoted(true) + " taken for " + quoted(answer)


def _replay(clip: Recording) -> dict[str, Any]:
    return Scene.of([clip], most_points=_POINTS).packed()


def _place(recording: Recording, start: float) -> Markup:
    when = f" at {start:.1f} s" if start else ""
    who = "" if recording.subject is None else " · subject " + isolated(recording.subject)
    return isolated(recording.title) + when + who
