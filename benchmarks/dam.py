"""DAM: the map beside MiniSom, the classifier beside MiniRocket, and MSRC-12 from the disk to a model."""

from functools import partial

import numpy as np
from minisom import MiniSom

import kinelex as kx
from benchmarks.harness import TWICE, Case, python
from benchmarks.inputs import MSRC12_CLIPS, MSRC12_FRAMES, FromArrays, synthetic_clips
from benchmarks.minirocket import MiniRocket
from kinelex.codebooks.nearest import nearest_centres, squared_errors
from kinelex.codebooks.som import train_som
from kinelex.datasets import action3d, catalogue, msrc12

# Run in a process of its own, so that its peak memory is the whole job's, with the interpreter and the data.
READ_AND_TRAIN = """
import sys, kinelex as kx
clips = kx.datasets.load("msrc12", sys.argv[1]).clips()
kx.DAMClassifier(16, 5, 30).fit(clips.recordings, clips.labels)
"""


def cases(setting):
    clips = action3d.action_set(setting.dataset("msr-action3d"), "AS1")
    train = clips.take(clips.subjects % 2 == 1)
    test = clips.take(clips.subjects % 2 == 0)
    yield from maps(train, setting)
    yield fit_and_predict("Action3D AS1", train, test, target=3)
    yield from predictions(train, test)
    for size, shape in (("133 joints", {"joints": 133}), ("100 classes", {"classes": 100})):
        count = setting.size(1000, quick=200)
        yield fit_and_predict(size, synthetic_clips(count, **shape), synthetic_clips(count // 5, **shape, seed=1))
    yield from large(setting)


def maps(train, setting):
    """On the paper's full windows, so that both sides get the same points. MiniSom's two modes are both timed."""
    model = kx.DAMClassifier(**kx.DAMClassifier.LITERAL).fit(train.recordings, train.labels)
    vocabulary = model.model_.vocabulary
    windows = vocabulary.windows(vocabulary.directions(train.recordings[: setting.size(len(train), quick=20)])[0])
    points = windows.reshape(-1, windows.shape[2])
    grid = model.grid
    epochs = model.epochs
    found = {}

    def ours():
        found["ours"] = train_som(points, grid, epochs, np.random.default_rng(0))

    def theirs(mode):
        som = MiniSom(
            grid, grid, points.shape[1], sigma=1, random_seed=0
        )  # its defaults; a wider radius raises its error
        som.random_weights_init(points)
        if mode == "online":
            som.train(points, epochs, random_order=True, use_epochs=True)
        else:
            som.train_batch_offline(points, epochs)
        found["theirs"] = som.get_weights().reshape(grid**2, -1).astype(np.float32)

    def error(side):
        return np.sqrt(squared_errors(points, found[side], nearest_centres(points, found[side]))).mean()

    for mode in ("online", "batch"):
        yield Case(
            "SOM training",
            "python",
            f"{len(points)} x {points.shape[1]}, {grid} x {grid}, {epochs} epochs",
            ours,
            f"MiniSom, {mode}",
            partial(theirs, mode),
            target=50,
            remark=lambda: f"quantisation error {error('ours'):.3f} against {error('theirs'):.3f}",
            as_good=lambda: bool(error("ours") <= error("theirs")),
        )


def fit_and_predict(name, train, test, target=TWICE):
    accuracy = {}

    def run(side, model):
        accuracy[side] = np.mean(model.fit(train.recordings, train.labels).predict(test.recordings) == test.labels)

    return Case(
        "DAM fit and predict",
        "python",
        f"{name}, {len(train)} + {len(test)} clips",
        partial(run, "ours", FromArrays(kx.DAMClassifier())),
        "MiniRocket",
        partial(run, "peer", MiniRocket()),
        target,
        remark=lambda: f"accuracy {accuracy['ours']:.1%} against {accuracy['peer']:.1%}",
    )


def predictions(train, test):
    models = [model.fit(train.recordings, train.labels) for model in (FromArrays(kx.DAMClassifier()), MiniRocket())]
    for size, clips in (("1 clip", test.recordings[:1]), (f"{len(test)} clips", test.recordings)):
        ours, theirs = (partial(model.predict, clips) for model in models)
        yield Case("DAM predict", "python", size, ours, "MiniRocket", theirs, target=3)


def large(setting):
    folder = catalogue.locate("msrc12", setting.data)
    megabytes = sum(path.stat().st_size for path in folder.rglob(msrc12.FILES)) / 1e6
    read = partial(msrc12.load, folder)
    yield Case(
        "MSRC-12 read", "python", f"{megabytes:.0f} MB", read, "100 MB/s", megabytes / 100, 1, once=setting.quick
    )

    def fit(clips):
        FromArrays(kx.DAMClassifier(16, 5, 30)).fit(clips.recordings, clips.labels)

    clips = setting.dataset("msrc12").clips()
    size = f"{len(clips)} clips"
    fresh = python("-c", READ_AND_TRAIN, folder)
    baseline = "reading alone at 100 MB/s", megabytes / 100
    yield Case("MSRC-12 read and DAM fit", "python", size, fresh, *baseline, once=True, most_megabytes=1000)

    half = clips.take(np.arange(0, len(clips), setting.size(2, quick=20)))
    size = f"MSRC-12, {len(half)} clips"
    peer = partial(MiniRocket().fit, half.recordings, half.labels)
    yield Case("DAM fit", "python", size, partial(fit, half), "MiniRocket", peer, target=3, once=True)

    once = synthetic_clips(setting.size(MSRC12_CLIPS, quick=100), classes=12, frames=MSRC12_FRAMES)
    tenfold = kx.Corpus(once.recordings * 10, once.annotations * 10)
    size = f"ten times MSRC-12, {len(tenfold)} clips"

    def in_tenths():
        for _ in range(10):
            fit(once)

    yield Case(
        "DAM fit", "python", size, partial(fit, tenfold), "ten fits of a tenth", in_tenths, target=0.8, once=True
    )
