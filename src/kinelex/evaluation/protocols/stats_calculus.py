"""The experiments of the Stats-Calculus paper (Behnam, sections 9 and 11)."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np

from kinelex.core.arrays import Ints
from kinelex.core.corpus import Corpus
from kinelex.core.event import Event
from kinelex.datasets import action3d
from kinelex.descriptors import DESCRIPTORS
from kinelex.descriptors.stats_calculus.spectrum import DCT_ORDERS
from kinelex.evaluation import splits
from kinelex.evaluation.events import LOOSE, score_detector
from kinelex.evaluation.experiment import Average, Entry, Experiment, Measurement
from kinelex.evaluation.protocols.registry import Setting, protocol
from kinelex.evaluation.protocols.standard import standard_splits
from kinelex.models.estimators import ActionDetector
from kinelex.models.stats_calculus.classifier import StatsCalculusClassifier
from kinelex.models.stats_calculus.detector import StatsCalculusDetector

_METHOD = "stats-calculus"
_DATASETS = ("utkinect", "msr-action3d", "msr-daily-activity", "florence3d")
_SEEDS = 3
_AMDF = "rela-centro-dct-amdf"

_ACCURACIES = {
    "utkinect": {"centro": 68.89, "rela-centro": 80.0, _AMDF: 97.78},
    "msr-daily-activity": {_AMDF: 87.5},
    "florence3d": {"angular": 74.19, "rela-centro": 74.19, "rela-centro-dct": 68.89, _AMDF: 58.07},
}
_ACTION3D_TRAINERS = {"odd subjects": range(1, 10, 2), "subjects 1-5": range(1, 6)}
_ACTION3D_ACCURACIES = {  # AS1, AS2, AS3 and their mean
    ("odd subjects", "cartesian"): (83.81, 86.61, 92.79, 87.74),
    ("odd subjects", "centro"): (81.9, 85.71, 85.59, 84.4),
    ("subjects 1-5", "cartesian"): (87.62, 86.61, 94.59, 89.6),
}
_DETECTIONS = {  # the descriptor, the window, and the published precision, recall and F1
    "utkinect": ("angular", 7, (0.9984, 0.9753, 0.9867)),
    "AS1": ("angular", 3, (1.0, 1.0, 1.0)),
    "AS2": ("angular", 3, (1.0, 0.9996, 0.9998)),
    "AS3": ("angular", 3, (1.0, 0.9996, 0.9998)),
    "florence3d": ("cartesian", 3, (1.0, 0.421, 0.5926)),
}
_RATIOS = {"precision": "precision", "recall": "recall", "f1": "F1"}


@protocol("stats-calculus", *_DATASETS, method=_METHOD)
def recognition(setting: Setting) -> Iterator[Entry]:
    """All seven descriptors on the paper's splits, with the default settings; 3 seeds."""
    yield from _recognition(setting, {})


@protocol("stats-calculus-literal", *_DATASETS, method=_METHOD)
def literal(setting: Setting) -> Iterator[Entry]:
    """All seven descriptors on the paper's splits, with nothing added to its text; 3 seeds."""
    yield from _recognition(setting, StatsCalculusClassifier.LITERAL)


@protocol("stats-calculus-readings", "utkinect", "msr-daily-activity", method=_METHOD)
def readings(setting: Setting) -> Iterator[Entry]:
    """Readings of DCT-AMDF, compared on the training people alone by leaving one of them out."""
    clips = setting.corpus.clips()
    training = clips.take(_paper_split(setting.dataset, clips)[0].train)
    for order, normalisation in product(DCT_ORDERS, ("feature", "block", "frame")):
        model = StatsCalculusClassifier(_AMDF, dct_order=order, normalisation=normalisation)
        cell = {"dct_order": order, "normalisation": normalisation}
        yield Experiment(
            f"{order}, {normalisation}", model, training, splits.leave_one_subject_out(training), cell=cell
        )


@protocol("stats-calculus-streams", "utkinect", "msr-action3d", "florence3d", method=_METHOD)
def streams(setting: Setting) -> Iterator[Entry]:
    """Detection as in the paper: its sliding window, literally and on the default symbols; then the defaults."""
    for name, corpus, split in _stream_tasks(setting):
        descriptor, window, claimed = _DETECTIONS[name]
        published = {f"frame {ratio}": value for ratio, value in zip(_RATIOS.values(), claimed, strict=True)}
        for variant, model in {
            "literal": StatsCalculusDetector(descriptor, window=window, penalty=0, **StatsCalculusDetector.LITERAL),
            "window": StatsCalculusDetector(descriptor, window=window, penalty=0, states=3),
            "defaults": StatsCalculusDetector(),
        }.items():
            yield Experiment(f"{name}, {variant}", model, corpus, split, measure=_measure_frames, published=published)


def _recognition(setting: Setting, settings: Mapping[str, Any]) -> Iterator[Entry]:
    clips = setting.corpus.clips()
    models = {descriptor: StatsCalculusClassifier(descriptor, **settings) for descriptor in DESCRIPTORS}
    if setting.dataset != "msr-action3d":
        split = _paper_split(setting.dataset, clips)
        published = _ACCURACIES[setting.dataset]
        for descriptor, model in models.items():
            yield Experiment(descriptor, model, clips, split, seeds=_SEEDS, published=published.get(descriptor))
        return
    sets = {name: action3d.action_set(clips, name) for name in action3d.ACTION_SETS}
    for (trainers, subjects), (descriptor, model) in product(_ACTION3D_TRAINERS.items(), models.items()):
        *of_sets, of_mean = _ACTION3D_ACCURACIES.get((trainers, descriptor), (None,) * 4)
        title = f"{descriptor}, {trainers} train"
        parts = [
            Experiment(
                f"{title}, {name}", model, own, splits.given_subjects(own, subjects), seeds=_SEEDS, published=figure
            )
            for (name, own), figure in zip(sets.items(), of_sets, strict=True)
        ]
        yield from parts if of_mean else []
        yield Average(f"{title}, mean of AS1-3", parts, published=of_mean)


def _paper_split(dataset: str, clips: Corpus) -> list[splits.Split]:
    return [splits.Split.of(_instances(clips) <= 17)] if dataset == "florence3d" else standard_splits(dataset, clips)[1]


def _instances(clips: Corpus) -> Ints:
    """Each clip's place, from 1, among those of its class."""
    return np.asarray(np.tril(clips.labels[:, None] == clips.labels).sum(axis=1))


def _stream_tasks(setting: Setting) -> Iterator[tuple[str, Corpus, list[splits.Split]]]:
    corpus = setting.corpus
    if setting.dataset == "utkinect":
        yield setting.dataset, corpus, splits.given_subjects(corpus, range(1, 4))
    elif setting.dataset == "florence3d":
        places = _instances(corpus)
        test = _end_to_end(corpus.take((places > 4) & (places <= 18)))
        yield setting.dataset, *splits.joined(corpus.take(places <= 4), test)
    else:
        for name in action3d.ACTION_SETS:
            own = action3d.action_set(corpus, name)
            yield name, *splits.joined(own.take(own.subjects <= 3), _end_to_end(own.take(own.subjects > 3)))


def _end_to_end(clips: Corpus) -> Corpus:
    """One recording of all these clips, which have one even frame rate, in a seeded random order."""
    clips = clips.take(np.random.default_rng(0).permutation(len(clips)))
    positions = np.concatenate([clip.positions for clip in clips.recordings])
    recording = clips.recordings[0].replace(
        positions=positions, fps=clips.recordings[0].fps, name="joined", subject=None
    )
    bounds = np.append(recording.seconds, recording.span[1])[np.cumsum([0, *map(len, clips.recordings)])].tolist()
    return Corpus([recording], [list(map(Event, clips.labels.tolist(), bounds, bounds[1:]))])


def _measure_frames(model: ActionDetector[Any], test: Corpus) -> Measurement:
    scores = score_detector(model, test)
    tallies = {"frame": scores.frames(), "class-blind frame": scores.frames(by_label=False)}
    figures = {
        f"{kind} {name}": getattr(tally, ratio) for kind, tally in tallies.items() for ratio, name in _RATIOS.items()
    }
    events = {"event F1 at 0.5": scores.events().f1, "event F1 at 0.2": scores.events(LOOSE).f1}
    return Measurement.of_streams(scores, figures | events)
