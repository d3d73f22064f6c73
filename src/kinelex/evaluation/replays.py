"""Labelled recordings played back in other ways, to see what a detector withstands."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.corpus import Corpus
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.preprocess.normalisation import body_size

Labelled = tuple[Recording, list[Event]]

_JITTER = 0.01  # of a bone's length: what a tracker adds to a person who stands still


def thinned(recording: Recording, events: list[Event]) -> Labelled:
    """Every third frame."""
    return recording.replace(positions=recording.positions[::3], times=recording.seconds[::3]), events


def slowed(recording: Recording, events: list[Event]) -> Labelled:
    """At half speed."""
    later = [replace(event, start=2 * event.start, end=2 * event.end) for event in events]
    return recording.replace(times=2 * recording.seconds), later


def paused(recording: Recording, events: list[Event]) -> Labelled:
    """Frozen for one second in the middle of each action."""
    times = recording.seconds
    count = max(1, round(recording.fps or 1))
    stops = np.unique(
        np.searchsorted(times, [(event.start + event.end) / 2 for event in events]).clip(max=len(times) - 1)
    )

    def delayed(seconds: Any) -> Any:
        return seconds + np.searchsorted(times[stops], seconds)

    frames = np.r_[np.arange(len(times)), np.repeat(stops, count)]
    clock = np.r_[delayed(times), (delayed(times[stops])[:, None] + np.arange(1, count + 1) / count).ravel()]
    order = np.argsort(clock)
    later = [replace(event, start=float(delayed(event.start)), end=float(delayed(event.end))) for event in events]
    return recording.replace(positions=recording.positions[frames[order]], times=clock[order]), later


def restless(recording: Recording, events: list[Event]) -> Labelled:
    """Only the actions, each straight after the last."""
    times = recording.seconds
    stops = np.searchsorted(times, [event.end for event in events])
    firsts = np.maximum(np.searchsorted(times, [event.start for event in events]), np.r_[0, stops[:-1]])
    rate = recording.fps or 1
    frames: list[int] = []
    joined = []
    for event, first, stop in zip(events, firsts, stops, strict=True):
        if first < stop:
            joined.append(replace(event, start=len(frames) / rate, end=(len(frames) + stop - first) / rate))
            frames += range(first, stop)
    return recording.replace(positions=recording.positions[frames], fps=rate), joined


def idle(corpus: Corpus, seconds: float = 30) -> Corpus:
    """For each recording, the pose from the middle of its longest gap between actions, held with a tracker's jitter."""
    random = np.random.default_rng(0)
    recordings = []
    for recording, events in zip(corpus.recordings, corpus.events, strict=True):
        gaps = [(after.start - before.end, (after.start + before.end) / 2) for before, after in pairwise(events)]
        if gaps and max(gaps)[0] > 1:
            pose = recording.positions[np.searchsorted(recording.seconds, max(gaps)[1])][None]
            jitter = _JITTER * body_size(pose, recording.skeleton.links)
            frames = pose + random.normal(0, jitter, (round(30 * seconds), *pose.shape[1:]))
            recordings.append(recording.replace(positions=frames, fps=30))
    return Corpus(recordings, [[] for _ in recordings])


def mixed(corpus: Corpus, points: Mapping[str, Floats]) -> tuple[Corpus, dict[str, list[tuple[Any, float]]]]:
    """One recording of each subject: theirs cut midway between events, shuffled and joined.

    `points` holds moments by recording name. They come back by the new names, each with the label of its piece.
    """
    random = np.random.default_rng(0)
    recordings = []
    annotations = []
    moved: dict[str, list[tuple[Any, float]]] = {}
    for subject in dict.fromkeys(corpus.subjects.tolist()):
        own = corpus.take(corpus.subjects == subject)
        pieces = []
        for recording, events in zip(own.recordings, own.events, strict=True):
            cuts = [(before.end + after.start) / 2 for before, after in pairwise(events)]
            spans = pairwise([recording.span[0], *cuts, recording.span[1]])
            pieces += [(recording.between(*span), event) for span, event in zip(spans, events, strict=False)]
        name = f"subject {subject}, mixed"
        clock = 0.0
        positions = []
        times = []
        labelled = []
        moved[name] = []
        for piece, event in (pieces[index] for index in random.permutation(len(pieces)) if len(pieces[index][0])):
            (start, end) = piece.span
            moments = points[piece.title]
            shift = clock - start
            clock = clock + end - start
            positions.append(piece.positions)
            times.append(piece.seconds + shift)
            labelled.append(Event(event.label, max(event.start, start) + shift, min(event.end, end) + shift))
            moved[name] += [
                (event.label, float(each + shift)) for each in moments[(moments >= start) & (moments < end)]
            ]
        recordings.append(piece.replace(positions=np.concatenate(positions), times=np.concatenate(times), name=name))
        annotations.append(labelled)
    return Corpus(recordings, annotations).labelled_throughout(), moved
