"""The default detector beside MiniRocket on sliding windows."""

import time
import tracemalloc
import warnings
from itertools import count, islice

import numpy as np

import kinelex as kx
from benchmarks.harness import Case, minutes_of
from benchmarks.inputs import FPS, synthetic_streams
from benchmarks.peers import MiniRocket, SlidingMiniRocket
from kinelex.evaluation.events import Outcome, StreamScores
from kinelex.evaluation.protocols.standard import standard_splits

PEER = "sliding MiniRocket"
PUSHES = 500


def cases(setting):
    warnings.filterwarnings("ignore", "Data seen by instance")  # aeon, of windows in which nothing moves
    small = synthetic_streams(2, events=10, classes=3)
    kx.Detector().fit(small.recordings, small.annotations).detect(small.recordings[0])
    SlidingMiniRocket().fit(small).detect(small.recordings[0])

    for name in ("utkinect",) if setting.quick else ("utkinect", "ipn-hand", "msrc12"):
        corpus = setting.dataset(name)
        (split,) = standard_splits(name, corpus)[1]
        test = split.test[:: max(1, len(split.test) // setting.size(20, quick=2))]
        yield from _compared(name, corpus.take(split.train), corpus.take(test))
    if not setting.quick:
        for size, options in {"133 joints": {"joints": 133}, "100 classes": {"classes": 100, "events": 100}}.items():
            yield from _compared(size, synthetic_streams(**options), synthetic_streams(1, seed=1, **options))
    yield _long_stream(small, setting.size(8 * 3600, quick=120))


def _compared(name, train, test):
    ours = kx.Detector()
    peer = SlidingMiniRocket()
    found = {}

    def detecting(model):
        return lambda: found.update({id(model): [model.detect(recording) for recording in test.recordings]})

    def f1(model):
        return StreamScores(list(map(Outcome, test.recordings, test.events, found[id(model)]))).events().f1

    def fit():
        ours.fit(train.recordings, train.annotations)

    yield Case(
        "Detector fit", "python", minutes_of(name, train), fit, PEER, lambda: peer.fit(train), target=1, once=True
    )
    if not hasattr(ours, "classes_"):  # the case above was filtered out
        fit(), peer.fit(train)
    yield Case(
        "Detector detect",
        "python",
        minutes_of(name, test),
        detecting(ours),
        PEER,
        detecting(peer),
        target=10,
        remark=lambda: f"event F1 {f1(ours):.2f} against {f1(peer):.2f}",
    )
    yield pushes(name, ours, train.clips().take(np.arange(60)), max(test.recordings, key=len))


def pushes(name, detector, clips, recording):
    """One run pushes the whole recording, so that the calls which settle events count too. Times are for 500 calls."""
    classifier = MiniRocket().fit(clips.recordings, clips.labels)
    stream = detector.stream()
    frames = list(recording.positions)
    period = 1 / FPS
    rounds = -(-len(recording) // PUSHES)

    clock = count()

    def push():
        for index in islice(clock, rounds * PUSHES):
            stream.push(frames[index % len(frames)], index * period)

    def predict():
        for _ in range(rounds):
            classifier.predict(clips.recordings[:1])

    def remark():
        durations = []
        for index in islice(clock, 10 * len(frames)):
            start = time.perf_counter()
            stream.push(frames[index % len(frames)], index * period)
            durations.append(time.perf_counter() - start)
        return f"99th percentile of one call: {1e6 * np.percentile(durations, 99):.0f} us"

    size = f"{name}, {PUSHES} calls at {FPS} fps"
    return Case("Stream push", "python", size, push, "MiniRocket, one clip", predict, 1, calls=rounds, remark=remark)


def _long_stream(corpus, seconds):
    stream = kx.Detector().fit(corpus.recordings, corpus.annotations).stream()
    frames = corpus.recordings[0].positions

    def push(first, stop):
        for index in range(first, stop):
            stream.push(frames[index % len(frames)], index / FPS)

    def remark():
        tracemalloc.start()
        push(seconds * FPS, (seconds + 600) * FPS)
        kept, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return f"ten more minutes keep {kept / 1e3:.0f} kB"

    size = f"{seconds / 3600:.2g} hours at {FPS} fps"
    return Case(
        "Stream all day", "python", size, lambda: push(0, seconds * FPS), "real time", float(seconds),
        once=True, most_megabytes=5, remark=remark,
    )  # fmt: skip
