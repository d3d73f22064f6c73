"""The counting tables of docs/detection.md, beside peak finding: python -m benchmarks.counting DIR [repcount] [sets]

DIR holds the folders repcount and ui-prmd.
"""

import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import kinelex as kx
from benchmarks.harness import print_table
from benchmarks.peak_finding import count_peaks, count_scores
from benchmarks.splitting import FPS, labelled_takes
from kinelex.evaluation.events import score_detector

SEEDS = 3


def fit(takes, seed):
    return kx.Detector(random_state=seed).fit(*map(list, zip(*takes, strict=True)))


def first_five(takes, draw):
    """The first five repetitions of one take of each exercise, as trimmed clips."""
    clips = []
    for label in sorted({truth[0].label for _, truth in takes}):
        own = [(take, truth) for take, truth in takes if truth[0].label == label and len(truth) >= 5]
        take, truth = own[draw % len(own)]
        clips += [(take.between(event.start, event.end), label) for event in truth[:5]]
    return [(clip, label) for clip, label in clips if clip.seen.any()]


def count(detector, take, label, only=False):
    model = detector.model_.tuned(only=label if only else None)
    return sum(event.label == label for event in model.detect(take))


def scores(counters, takes):
    """Count error / within one, as a mean over the counters."""
    truths = [len(truth) for _, truth in takes]
    each = [count_scores([counter(take, truth[0].label) for take, truth in takes], truths) for counter in counters]
    return "{:.2f} / {:.2f}".format(*np.mean(each, axis=0))


def peer(take, label):
    return count_peaks(take)


def repcount(data):
    train, test = (labelled_takes(data / "repcount" / side, "-y") for side in ("train", "test"))
    yield "Taught from", "Named by the model", "`only`", "Peak finding"
    for name, examples in {"All of `train/`": lambda seed: train, "Five clips": partial(first_five, train)}.items():
        detectors = [fit(examples(seed), seed) for seed in range(SEEDS)]
        named, told = ([partial(count, each, only=only) for each in detectors] for only in (False, True))
        yield name, scores(named, test), scores(told, test), scores([peer], test)


def retimed(take, truth, seconds, fps=FPS):
    """With the median repetition lasting `seconds`, as a tracker would send it at `fps`."""
    factor = seconds / np.median([event.duration for event in truth])
    at = np.arange(0, take.seconds[-1], 1 / fps / factor)
    columns = take.positions.reshape(len(take), -1).T
    frames = np.transpose([np.interp(at, take.seconds, column) for column in columns])
    frames += np.random.default_rng(0).normal(0, 0.004, frames.shape)
    events = [replace(event, start=factor * event.start, end=factor * event.end) for event in truth]
    return take.replace(positions=frames.reshape(len(at), *take.positions.shape[1:]), fps=fps), events


def scaled(take, truth, size):
    """With each repetition going `size` times as far from the line between its first pose and its last."""
    positions = take.positions.copy()
    for event in truth:
        own = positions[round(event.start * FPS) : round(event.end * FPS)]
        line = np.linspace(own[0], own[-1], len(own))
        own[:] = line + size * (own - line)
    return take.replace(positions=positions), truth


def pictured(take, truth, degrees):
    """In 2D, from a camera that stands so far to the side."""
    angle = np.radians(degrees)
    return take.replace(positions=take.positions @ [[np.cos(angle), 0], [0, 1], [np.sin(angle), 0]]), truth


def subject_of(take):
    return int(Path(take.name).stem.split("_")[1].removeprefix("s"))


def sets(data):
    takes = [(take, truth) for take, truth in labelled_takes(data / "ui-prmd", "y") if "incorrect" not in take.name]
    train, test = ([each for each in takes if subject_of(each[0]) % 2 == odd] for odd in (1, 0))
    solid = fit(train, 0)
    flat = fit([pictured(*each, 0) for each in train], 0)
    yield "Set", "Error / within one", "Peak finding", "Event F1", "Median delay, s"
    for name, detector, replay in [
        ("As recorded", solid, lambda *each: each),
        ("Two a second", solid, partial(retimed, seconds=0.5)),
        ("One in ten seconds", solid, partial(retimed, seconds=10)),
        ("One a second, at 8 fps", solid, partial(retimed, seconds=1, fps=8)),
        ("One a second, at 60 fps", solid, partial(retimed, seconds=1, fps=60)),
        ("Half as deep", solid, partial(scaled, size=0.5)),
        ("A third deeper", solid, partial(scaled, size=4 / 3)),
        ("In 2D, from where the teachers were seen", flat, partial(pictured, degrees=0)),
        ("In 2D, from 45° to the side", flat, partial(pictured, degrees=45)),
    ]:
        played = [replay(*each) for each in test]
        found = score_detector(detector, kx.Corpus.of(played).labelled_throughout())
        counts = scores([partial(count, detector)], played), scores([peer], played)
        yield name, *counts, f"{found.events().f1:.2f}", f"{found.delay():.2f}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", kx.KinelexWarning)
    for table in sys.argv[2:] or ["repcount", "sets"]:
        print_table({"repcount": repcount, "sets": sets}[table](Path(sys.argv[1])))
