"""Behaviours that last, beside boosted trees: python -m benchmarks.states DIR [scores] [partial] [memory]

DIR holds the folders rat-social and uw-iom. As a part of `python -m benchmarks`, it times both sides.
"""

import ctypes
import multiprocessing
import re
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

import kinelex as kx
from benchmarks.boosted_trees import BoostedTrees
from benchmarks.harness import Case, minutes_of, print_table
from benchmarks.inputs import FromArrays
from kinelex import io, project
from kinelex.evaluation import run
from kinelex.evaluation.events import StreamScores
from kinelex.evaluation.protocols.partial import few_labels

PEER = "boosted trees"
PROJECTS = {"rat-social": io.ReadOptions(fps=30, up=None), "uw-iom": io.ReadOptions(fps=10)}


@cache
def load(data, name, side):
    """As `kinelex train DIR/NAME/SIDE --partial` reads it, with the options above."""
    return project.load(data / name / side, project.Reader(PROJECTS[name]), partial=True)


def fit(corpus):
    return kx.Detector().fit(corpus.recordings, corpus.annotations)


def fit_from_arrays(corpus):
    return FromArrays(kx.Detector()).fit(corpus.recordings, corpus.annotations)


def detect(model, corpus):
    return [model.detect(recording) for recording in corpus.recordings]


def scores(data):
    yield "Test recordings", "Method", "Macro F1 by frame", "Event F1", "Bouts found", "Bouts labelled"
    for name in PROJECTS:
        train = load(data, name, "train")
        test = load(data, name, "test")
        for method, learn in {"Kinelex, online": fit, f"{PEER}, offline": BoostedTrees().fit}.items():
            found = StreamScores.of(test, detect(learn(train), test))
            events = found.events()
            yield name, method, f"{found.macro_f1:.3f}", f"{events.f1:.2f}", str(events.found), str(events.true)


def partial(data):
    """The protocol detection-partial, on UW-IOM."""
    results = run(few_labels(load(data, "uw-iom", "train"), load(data, "uw-iom", "test")))
    figures = [f"event {name} at 0.5" for name in ("recall", "precision", "F1")]
    yield "Labels", *figures
    for entry in results.entries:
        yield entry.name, *(f"{results.mean(entry.name, figure):.2f}" for figure in figures)


def memory(data):
    """Each job runs in a fresh process. For detection the recordings are joined into one."""
    yield "The rats", "Job", "Recordings, MB", "Peak above them, MB", "CPU time, s"
    for copies in (1, 10):
        for job in ("fit", "detect"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                figures = pool.submit(_peak, data, job, copies).result()
            yield f"x {copies}", job, *(f"{figure:.1f}" for figure in figures)


def _peak(data, job, copies):
    warnings.simplefilter("ignore", kx.KinelexWarning)
    rats = load(data, "rat-social", "train")
    detector = fit(rats.take([0, 1]))  # it also loads the compiled loops
    detector.detect(rats.recordings[0].part(0, 300))
    random = np.random.default_rng(0)
    recordings = [
        each.replace(positions=each.positions + random.normal(0, 0.1, each.positions.shape), name=f"{each.name} {copy}")
        for copy in range(copies)
        for each in rats.recordings
    ]
    if job == "detect":
        positions = np.concatenate([each.positions for each in recordings])
        recordings = [recordings[0].replace(positions=positions, fps=recordings[0].fps, copy=False)]
    before = _reset_peak()
    start = time.process_time()
    if job == "detect":
        detector.detect(recordings[0])
    else:
        fit(kx.Corpus(recordings, rats.annotations * copies))
    seconds = time.process_time() - start
    return sum(each.positions.nbytes for each in recordings) / 1e6, _peak_megabytes() - before, seconds


def _reset_peak():
    """Give freed memory back, so that reusing it counts, and have Linux forget the peak so far."""
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return _peak_megabytes()


def _peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def cases(setting):
    for name in PROJECTS:
        train = load(setting.data, name, "train")
        test = load(setting.data, name, "test")
        yield from _compared(name, *(side.take([0, 1]) if setting.quick else side for side in (train, test)))


def _compared(name, train, test):
    learners = {"ours": fit_from_arrays, "peer": BoostedTrees().fit}
    models = {}
    found = {}
    detect(fit_from_arrays(train.take([0])), test.take([0]))  # to load our kernels; the peer has none

    def fitting(side):
        return lambda: models.update({side: learners[side](train)})

    def detecting(side):
        return lambda: found.update({side: detect(models[side], test)})

    def f1(side):
        return StreamScores.of(test, found[side]).macro_f1

    yield Case(
        "States fit", "python", minutes_of(name, train), fitting("ours"), PEER, fitting("peer"), target=2, once=True
    )
    for side in learners.keys() - models.keys():  # the case above was filtered out
        fitting(side)()
    yield Case(
        "States detect",
        "python",
        minutes_of(name, test),
        detecting("ours"),
        PEER,
        detecting("peer"),
        target=5,
        remark=lambda: f"macro F1 by frame {f1('ours'):.2f} against {f1('peer'):.2f}",
        as_good=lambda: f1("ours") >= f1("peer"),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", kx.KinelexWarning)
    for table in sys.argv[2:] or ["scores"]:
        print_table({"scores": scores, "partial": partial, "memory": memory}[table](Path(sys.argv[1])))
