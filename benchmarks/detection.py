"""The default detector beside MiniRocket on sliding windows."""

import time
import tracemalloc
import warnings
from functools import cache, partial
from itertools import count, islice

import numpy as np

import kinelex as kx
from benchmarks.harness import Case, minutes_of
from benchmarks.inputs import FPS, FromArrays, synthetic_streams
from benchmarks.minirocket import MiniRocket
from benchmarks.peers import SlidingMiniRocket, event_f1, learn_threshold
from kinelex.evaluation.protocols.standard import standard_splits

PEER = "sliding MiniRocket"
PUSHES = 500
MOST_KEPT = 500  # kilobytes that a stream holds on to: its latest ticks, and no more as time goes on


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
    ours = FromArrays(kx.Detector())
    peer = SlidingMiniRocket()
    found = {}
    fit = partial(ours.fit, train.recordings, train.annotations)
    peer_fit = partial(peer.fit, train)

    def detect(side, model):
        found[side] = [model.detect(recording) for recording in test.recordings]

    def remark():
        f1 = {side: event_f1(test, events) for side, events in found.items()}
        return f"event F1 {f1['ours']:.2f} against {f1['peer']:.2f}, at its threshold of {peer.threshold:.2f}"

    yield Case("Detector fit", "python", minutes_of(name, train), fit, PEER, peer_fit, target=1, once=True)
    if not hasattr(ours.estimator, "classes_"):  # the case above was filtered out
        fit()
        peer_fit()
    peer.threshold = learn_threshold(train)
    run = partial(detect, "ours", ours)
    peer_run = partial(detect, "peer", peer)
    yield Case("Detector detect", "python", minutes_of(name, test), run, PEER, peer_run, target=10, remark=remark)
    yield pushes(name, ours.estimator, train.clips().take(np.arange(60)), max(test.recordings, key=len))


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
    clock = count()

    def push(seconds):
        for index in islice(clock, seconds * FPS):
            stream.push(frames[index % len(frames)], index / FPS)

    @cache
    def kilobytes_kept():
        tracemalloc.start()
        push(600)
        kept, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return kept / 1e3

    return Case(
        "Stream all day",
        "python",
        f"{seconds / 3600:.2g} hours at {FPS} fps",
        partial(push, seconds),
        "real time",
        float(seconds),
        once=True,
        remark=lambda: f"ten more minutes keep {kilobytes_kept():.0f} kB",
        as_good=lambda: kilobytes_kept() < MOST_KEPT,
    )
