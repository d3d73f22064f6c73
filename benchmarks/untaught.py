"""What a detector from one take makes of movement that it was never taught: python -m benchmarks.untaught DIR

DIR holds msrc12 and msr-daily-activity. Odd subjects teach, in six seeded draws, and the even ones are tested.
"""

import sys
import warnings

import numpy as np

import kinelex as kx
from benchmarks.harness import print_table
from kinelex.datasets import msrc12
from kinelex.evaluation.events import Tally, score_detector

DRAWS = 6
POSES = ("goggles", "had enough", "shoot", "lift outstretched arms")  # each is held at its turning point
MINUTE = 60.0


def label_of(corpus):
    return np.array([events[0].label for events in corpus.events])


def one_take(teachers, labels, random):
    """The first five repetitions of one take of each label."""
    examples = []
    for label in labels:
        enough = np.array([len(events) >= 5 for events in teachers.events])
        index = random.choice(np.flatnonzero(enough & (label_of(teachers) == label)))
        examples.append((teachers.recordings[index], teachers.events[index][:5]))
    return kx.Corpus.of(examples)


def held(recording, event, frames):
    """A repetition with its turning point held, and the span of that. The frames around it go to and fro."""
    clip = recording.between(event.start, event.end)
    poses = np.nan_to_num(clip.positions - clip.positions[:, :1])
    turn = np.linalg.norm(poses - poses[0], axis=2).sum(axis=1).argmax()
    hold = (turn - 2 + np.abs(np.arange(frames) % 8 - 4)).clip(0, len(clip) - 1)
    order = np.r_[np.zeros(20, int), np.arange(turn), hold, np.arange(turn, len(clip)), np.full(20, len(clip) - 1)]
    start = (20 + turn) / 30
    return clip.replace(positions=clip.positions[order], fps=30), kx.Event(event.label, start, start + frames / 30)


def fit(corpus):
    return kx.Detector().fit(corpus.recordings, corpus.annotations)


def judged(detector, test):
    """The tally of the taught actions, and whether each untaught one fired something."""
    taught = np.isin(label_of(test), detector.classes_)
    fired = [
        any(true.start <= (own.start + own.end) / 2 < true.end for own in outcome.found)
        for outcome in score_detector(detector, test.take(~taught)).outcomes
        for true in outcome.truth
    ]
    return score_detector(detector, test.take(taught)).events(), fired


def shown(detector, recordings):
    """How many actions a stream shows as begun, and how many of those never become an event."""
    begun = cancelled = 0
    for recording in recordings:
        stream = detector.stream()
        label = None
        for frame, time in zip(recording.positions, recording.times, strict=True):
            settled = [event.label for event in stream.push(frame, time)]
            now = stream.current and stream.current.label
            cancelled += label is not None and now != label and label not in settled
            begun += now is not None and (now != label or label in settled)
            label = now
        cancelled += label is not None and label not in [event.label for event in stream.flush()]
    return begun, cancelled


def row(name, detectors, test, daily):
    tallies, fired = zip(*(judged(detector, test) for detector in detectors), strict=True)
    minutes = len(detectors) * sum(np.ptp(recording.span) for recording in daily) / MINUTE
    events = sum(len(detector.detect(recording)) for detector in detectors for recording in daily)
    begun, cancelled = np.sum([shown(detector, daily) for detector in detectors], axis=0)
    f1 = Tally.pooled(tallies).f1
    return (
        name,
        f"{f1:.2f}",
        f"{np.concatenate(fired).mean():.0%}",
        f"{events / minutes:.2f}",
        f"{cancelled} of {begun}",
    )


def table(data):
    corpus = kx.datasets.load("msrc12", data)
    daily = kx.datasets.load("msr-daily-activity", data).recordings
    teachers = corpus.take(corpus.subjects % 2 == 1)
    test = corpus.take(corpus.subjects % 2 == 0)
    yield "Taught", "Event F1", "Untaught that fire", "Events a minute in daily life", "Starts cancelled there"

    lessons = [one_take(teachers, msrc12.CLASSES[draw % 3 :: 3], np.random.default_rng(draw)) for draw in range(DRAWS)]
    detectors = [fit(lesson) for lesson in lessons]
    for sensitivity in (0.5, 0.3, 0.7):
        tuned = [detector.set_params(sensitivity=sensitivity) for detector in detectors]
        yield row(f"Four gestures, sensitivity {sensitivity}", tuned, test, daily)

    detectors = []
    for draw in range(DRAWS):
        lesson = one_take(teachers, np.delete(POSES, draw % len(POSES)), np.random.default_rng(draw))
        takes = [held(recording, event, 60) for recording, events in lesson.examples for event in events[:3]]
        clips = [take.between(event.start, event.end) for take, event in takes]
        detectors.append(fit(kx.Corpus(clips, [event.label for _, event in takes])))
    holds = [held(recording, events[1], 90) for recording, events in zip(test.recordings, test.events, strict=True)]
    posing = kx.Corpus.of((take, [event]) for take, event in holds).labelled_throughout()
    for sensitivity in (0.5, 0.9):
        tuned = [detector.set_params(sensitivity=sensitivity) for detector in detectors]
        yield row(f"Three poses, sensitivity {sensitivity}", tuned, posing, daily)


def with_background(data):
    """Three untaught takes fire most. The first 20 s of each become background, and the rest is watched."""
    corpus = kx.datasets.load("msrc12", data)
    teachers = corpus.take(corpus.subjects % 2 == 1)
    before = after = 0
    for draw in range(DRAWS):
        labels = msrc12.CLASSES[draw % 3 :: 3]
        lesson = one_take(teachers, labels, np.random.default_rng(draw))
        detector = fit(lesson)
        others = teachers.take(~np.isin(label_of(teachers), labels)).recordings
        worst = sorted(others, key=lambda recording: -len(detector.detect(recording)))[:3]
        cuts = [recording.span[0] + MINUTE / 3 for recording in worst]
        background = [(recording.between(0, cut), []) for recording, cut in zip(worst, cuts, strict=True)]
        taught_more = fit(kx.Corpus.of(lesson.examples + background))
        rests = [recording.between(cut, np.inf) for recording, cut in zip(worst, cuts, strict=True)]
        before += sum(len(detector.detect(rest)) for rest in rests if len(rest))
        after += sum(len(taught_more.detect(rest)) for rest in rests if len(rest))
    yield "False events on more of the same", "With a minute of it as background"
    yield str(before), str(after)


if __name__ == "__main__":
    warnings.simplefilter("ignore", kx.KinelexWarning)
    print_table(table(sys.argv[1]))
    print_table(with_background(sys.argv[1]))
