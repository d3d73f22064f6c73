"""Baum-Welch beside hmmlearn, affinity propagation beside scikit-learn, and Stats-Calculus beside MiniRocket."""

import logging
import tracemalloc
import warnings
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from scipy.spatial.distance import pdist
from sklearn.cluster import AffinityPropagation

import kinelex as kx
from benchmarks.detection import pushes
from benchmarks.harness import TWICE, Case, python
from benchmarks.inputs import FromArrays, synthetic_clips
from benchmarks.minirocket import MiniRocket
from benchmarks.peers import SlidingMiniRocket, learn_threshold
from kinelex.codebooks.affinity import find_exemplars
from kinelex.datasets import action3d, catalogue
from kinelex.hmm.baum_welch import TOPOLOGIES, baum_welch, from_equal_segments
from kinelex.models.stats_calculus.model import resampled

# Run in a process of its own, so that its peak memory is the whole job's, with the interpreter and the data.
READ_AND_TRAIN = """
import sys, kinelex as kx
corpus = kx.datasets.load("msrc12", sys.argv[1])
kx.StatsCalculusDetector("rela-centro").fit(corpus.recordings, corpus.annotations)
"""


def cases(setting):
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    clips = setting.dataset("msr-action3d")
    model = kx.StatsCalculusClassifier().fit(clips.recordings, clips.labels)
    codebook = model.model_.codebook
    positions = (resampled(clip, model.model_.layout, model.rate, model.model_.fps) for clip in clips.recordings)
    signals = [codebook.descriptor.padded_signals(each) for each in positions]
    yield from training(model, [codebook.symbols(each) for each in signals])
    points = codebook.projection(np.concatenate([codebook.descriptor.features(each) for each in signals]))
    points = np.random.default_rng(0).permutation(np.unique(points, axis=0))[: setting.size(3000, quick=500)]
    yield from (clustering(points, quantile) for quantile in (0.5, model.quantile))
    first_set = action3d.action_set(clips, "AS1")
    yield from recognition("Action3D AS1", *(first_set.take(first_set.subjects % 2 == side) for side in (1, 0)))
    for size, shape in (("133 joints", {"joints": 133}), ("100 classes", {"classes": 100})):
        count = setting.size(1000, quick=200)
        yield from recognition(size, synthetic_clips(count, **shape), synthetic_clips(count // 5, **shape, seed=1))
    yield from detection(setting.dataset("utkinect"))
    if not setting.quick:
        job = python("-c", READ_AND_TRAIN, catalogue.locate("msrc12", setting.data))
        baseline = ("a minute", 60.0)
        yield Case("MSRC-12 read and HMM fit", "python", "all of it", job, *baseline, once=True, most_megabytes=2000)


def training(model, symbols, iterations=20):
    """From the same first guess, with the classifier's own number of states and codebook."""
    long = np.array_split(np.concatenate(symbols), 5)
    for (sequences, target), topology in product([(symbols[:30], 10), (long, 5)], TOPOLOGIES):
        guess = from_equal_segments(sequences, model.states, len(model.model_.codebook.centres), topology, prior=0.01)
        size = f"{len(sequences)} x {np.mean([*map(len, sequences)]):.0f} frames, {model.states} states, {topology}"
        ours, theirs = (partial(each, guess, sequences, iterations) for each in (baum_welch, hmmlearn_fit))
        yield Case("Baum-Welch", "python", size, ours, "hmmlearn, scaling", theirs, target)


def hmmlearn_fit(guess, sequences, iterations):
    peer = CategoricalHMM(len(guess.start), n_iter=iterations, tol=-np.inf, init_params="", implementation="scaling")
    peer.n_features = guess.emissions.shape[1]
    peer.startprob_ = guess.start
    peer.transmat_ = guess.transitions
    peer.emissionprob_ = guess.emissions
    peer.fit(np.concatenate(sequences)[:, None], [len(sequence) for sequence in sequences])


def clustering(points, quantile, iterations=100):
    preference = -np.quantile(pdist(points, "sqeuclidean"), quantile)
    peer = AffinityPropagation(damping=0.8, max_iter=iterations, convergence_iter=iterations, preference=preference)
    ours = partial(find_exemplars, points, quantile, iterations=iterations, patience=iterations)
    peaks = []

    def theirs():
        with warnings.catch_warnings(action="ignore"):  # it is kept from converging, so that both do equal work
            peer.fit(points)

    def megabytes():
        for job in [ours, theirs][len(peaks) :]:
            tracemalloc.start()
            job()
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        return peaks

    return Case(
        "Affinity propagation",
        "python",
        f"{len(points)} points, quantile {quantile}, {iterations} iterations",
        ours,
        "scikit-learn",
        theirs,
        target=10,
        remark=lambda: "{:.0f} MB allocated against {:.0f}".format(*megabytes()),
        as_good=lambda: 2 * megabytes()[0] <= megabytes()[1],
    )


def recognition(name, train, test):
    models = [FromArrays(kx.StatsCalculusClassifier()), MiniRocket()]
    ours, theirs = (partial(model.fit, train.recordings, train.labels) for model in models)
    yield Case("Stats-Calculus fit", "python", f"{name}, {len(train)} clips", ours, "MiniRocket", theirs, TWICE)
    if not hasattr(models[1], "classifier"):  # the case above was filtered out
        ours()
        theirs()
    for size, clips in (("1 clip", test.recordings[:1]), (f"{len(test)} clips", test.recordings)):
        ours, theirs = (partial(model.predict, clips) for model in models)
        yield Case("Stats-Calculus predict", "python", f"{name}, {size}", ours, "MiniRocket", theirs, TWICE)


def detection(corpus):
    train = corpus.take(corpus.subjects <= 5)
    recording = max(corpus.recordings, key=len)
    fit = partial(FromArrays(kx.StatsCalculusDetector()).fit, train.recordings, train.annotations)
    peer_fit = partial(SlidingMiniRocket(learn_threshold(train)).fit, train)
    peer_name = "sliding MiniRocket"
    detector = fit()
    peer = peer_fit()
    yield Case("Stats-Calculus detector fit", "python", "UTKinect", fit, peer_name, peer_fit, TWICE)
    ours, theirs = (partial(model.detect, recording) for model in (detector, peer))
    yield Case("Stats-Calculus detect", "python", f"{len(recording)} frames", ours, peer_name, theirs, target=10)
    yield replace(pushes("Stats-Calculus, utkinect", detector.estimator, train.clips(), recording), target=None)
