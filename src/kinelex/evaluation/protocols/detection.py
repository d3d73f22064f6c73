"""Finding actions in the long recordings of people whom training never saw, for any method."""

from collections.abc import Iterator, Mapping
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.corpus import Corpus
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.datasets import msrc12
from kinelex.evaluation import replays, splits
from kinelex.evaluation.events import LOOSE, StreamScores, Tally, match, match_points, score_detector
from kinelex.evaluation.experiment import Entry, Experiment, Measure, Measurement, stream_figures
from kinelex.evaluation.protocols.registry import Setting, protocol
from kinelex.evaluation.protocols.standard import standard_splits
from kinelex.models.estimators import ActionDetector
from kinelex.models.methods import detector

_UNSEGMENTED = ("utkinect", "msrc12", "ipn-hand")
_POINT_TOLERANCE = 0.333  # seconds
_F1 = "event F1 at 0.5"


@protocol("detection", *_UNSEGMENTED)
def detection(setting: Setting) -> Iterator[Entry]:
    """Find the actions in whole recordings, online, on the dataset's usual split by subject."""
    yield _usual(setting, _measure_plain)


@protocol("detection-mixed", "msrc12")
def mixed(setting: Setting) -> Iterator[Entry]:
    """Each test person's recordings are cut midway between events, shuffled and joined, so that order cannot help."""
    train, test = _sides(setting)
    points = msrc12.action_points(setting.folder)
    shuffled, moved = replays.mixed(test, points)
    measure = partial(_measure_points, points=moved, shares=_point_shares(train, points))
    yield Experiment("odd subjects train", detector(setting.method), *splits.joined(train, shuffled), measure=measure)


@protocol("detection-replays", *_UNSEGMENTED)
def replayed(setting: Setting) -> Iterator[Entry]:
    """The test recordings at a third of the frame rate, at half speed, with pauses, without rests, and idle."""
    yield _usual(setting, _measure_replays)


@protocol("detection-settings", *_UNSEGMENTED)
def settings(setting: Setting) -> Iterator[Entry]:
    """One trained model at other sensitivities and look-aheads."""
    yield _usual(setting, _measure_settings)


@protocol("detection-from-clips", *_UNSEGMENTED)
def from_clips(setting: Setting) -> Iterator[Entry]:
    """Five trimmed clips of each class train, and nothing else: five seeded draws from the usual training side."""
    train, test = _sides(setting)
    clips = train.clips()
    corpus, whole = splits.joined(clips, test)
    (trains,) = splits.joined(clips, clips.take([]))[1]
    draws = [splits.Split(draw.train, whole[0].test) for draw in splits.few_examples(clips, [trains], 5)]
    yield Experiment("five clips per class", detector(setting.method), corpus, draws, measure=_measure_plain)


@protocol("detection-untaught", "msrc12")
def untaught(setting: Setting) -> Iterator[Entry]:
    """Four of the twelve classes are left out of training, in three rotations, and should fire nothing."""
    corpus = setting.corpus
    (usual,) = splits.odd_subjects(corpus)
    numbers = np.array([msrc12.CLASSES.index(events[0].label) for events in corpus.events])
    rotations = [splits.Split(usual.train[numbers[usual.train] % 3 != out], usual.test) for out in range(3)]
    yield Experiment(
        "every third class untaught", detector(setting.method), corpus, rotations, measure=_measure_untaught
    )


def _usual(setting: Setting, measure: Measure) -> Experiment:
    name, usual = standard_splits(setting.dataset, setting.corpus)
    return Experiment(name, detector(setting.method), setting.corpus, usual, measure=measure)


def _sides(setting: Setting) -> tuple[Corpus, Corpus]:
    (split,) = standard_splits(setting.dataset, setting.corpus)[1]
    return setting.corpus.take(split.train), setting.corpus.take(split.test)


def _measure_plain(model: ActionDetector[Any], test: Corpus) -> Measurement:
    scores = score_detector(model, test)
    return Measurement.of_streams(
        scores, stream_figures(scores) | {"events a minute between actions": _between(scores)}
    )


def _measure_replays(model: ActionDetector[Any], test: Corpus) -> Measurement:
    figures: dict[str, float] = {}
    for name, replay in {
        "as recorded": lambda recording, events: (recording, events),
        "a third of the frame rate": replays.thinned,
        "half speed": replays.slowed,
        "a pause of 1 s": replays.paused,
        "the rests cut out": replays.restless,
    }.items():
        played = Corpus.of(map(replay, test.recordings, test.events))
        scores = score_detector(model, played.labelled_throughout())
        figures |= {
            f"{name}: {_F1}": scores.events().f1,
            f"{name}: counts within one %": 100 * scores.counted_within(1),
        }
    idle = replays.idle(test)
    return Measurement(figures | {"idle: events a minute": score_detector(model, idle).false_alarms_per_minute})


def _measure_settings(model: ActionDetector[Any], test: Corpus) -> Measurement:
    figures = {}
    for name, values in {"sensitivity": (0.3, 0.5, 0.7), "lookahead": (1.0, 3.0)}.items():
        for value in values if name in model.get_params() else ():
            scores = score_detector(copy(model).set_params(**{name: value}), test)
            figures[f"{name} {value}: {_F1}"] = scores.events().f1
            figures[f"{name} {value}: false alarms a minute"] = scores.false_alarms_per_minute
            figures[f"{name} {value}: median delay s"] = scores.delay()
    return Measurement(figures)


def _measure_untaught(model: ActionDetector[Any], test: Corpus) -> Measurement:
    taught = np.isin([events[0].label for events in test.events], model.classes_)
    figures = {}
    for sensitivity in (0.5, 0.3, 0.2) if "sensitivity" in model.get_params() else (None,):
        tuned = copy(model).set_params(sensitivity=sensitivity) if sensitivity else model
        fired = [
            any(true.start <= (own.start + own.end) / 2 < true.end for own in outcome.found)
            for outcome in score_detector(tuned, test.take(~taught)).outcomes
            for true in outcome.truth
        ]
        name = f"sensitivity {sensitivity}: " if sensitivity else ""
        figures[f"{name}untaught instances that fire %"] = 100 * float(np.mean(fired))
        figures[f"{name}taught {_F1}"] = score_detector(tuned, test.take(taught)).events().f1
    return Measurement(figures)


def _measure_points(
    model: ActionDetector[Any], test: Corpus, points: Mapping[str, list[tuple[Any, float]]], shares: Mapping[Any, float]
) -> Measurement:
    scores = score_detector(model, test)
    right = []
    tallies = []
    for outcome in scores.outcomes:
        true = points[outcome.recording.title]
        shown = _provisional(model, outcome.recording, np.array([time for _, time in true]))
        right += [event is not None and event.label == label for event, (label, _) in zip(shown, true, strict=True)]
        found = [(event.label, event.start + shares[event.label] * event.duration) for event in outcome.found]
        tallies.append(match_points(true, found, _POINT_TOLERANCE))
    figures = {"right at the action point %": 100 * float(np.mean(right)), "action-point F1": Tally.pooled(tallies).f1}
    return Measurement.of_streams(scores, stream_figures(scores) | figures)


def _provisional(model: ActionDetector[Any], recording: Recording, moments: Floats) -> list[Event | None]:
    """What a stream shows at each of these rising moments: the action under way, or else one that it just reported."""
    stream = model.stream(recording.skeleton, recording.up)
    shown = []
    first = 0
    for moment, stop in zip(moments, np.searchsorted(recording.seconds, moments, "right"), strict=True):
        frames = zip(recording.positions[first:stop], recording.seconds[first:stop], strict=True)
        settled = [event for frame, time in frames for event in stream.push(frame, time) if event.end > moment - 0.5]
        shown.append(stream.current or (settled[-1] if settled else None))
        first = stop
    return shown


def _point_shares(train: Corpus, points: Mapping[str, Floats]) -> dict[Any, float]:
    """How far through its action each class's action point usually lies."""
    shares: dict[Any, list[float]] = {}
    for recording, events in zip(train.recordings, train.events, strict=True):
        for event in events:
            own = (points[recording.title] - event.start) / event.duration
            shares.setdefault(event.label, []).extend(own[(own >= 0) & (own <= 1)])
    return {label: float(np.median(own)) for label, own in shares.items()}


def _between(scores: StreamScores) -> float:
    """False alarms centred outside every labelled action, per minute of such time."""
    alarms = 0
    labelled = 0.0
    for outcome in scores.outcomes:
        matched = {own for _, own in match(outcome.truth, outcome.found, LOOSE)}
        middles = [(event.start + event.end) / 2 for own, event in enumerate(outcome.found) if own not in matched]
        alarms += sum(not any(true.start <= middle < true.end for true in outcome.truth) for middle in middles)
        labelled += sum(true.duration for true in outcome.truth) / 60
    return alarms / max(scores.minutes - labelled, 1 / 60)
