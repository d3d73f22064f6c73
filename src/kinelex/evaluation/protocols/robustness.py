"""How a clip model holds up in use: on changed clips, and on actions that it was not taught."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kinelex.core.corpus import Corpus
from kinelex.datasets import DATASETS
from kinelex.evaluation import perturbations
from kinelex.evaluation.clips import Predictions, auroc
from kinelex.evaluation.experiment import ACCURACY, Entry, Experiment, Measurement
from kinelex.evaluation.protocols.registry import Setting, protocol
from kinelex.evaluation.protocols.standard import standard_splits
from kinelex.evaluation.splits import Split
from kinelex.models.methods import classifier


@protocol("robustness", *DATASETS)
def robustness(setting: Setting) -> Iterator[Entry]:
    """The usual split with the test clips changed in unit, facing, height, speed, rate or tracking; and in 2D."""
    clips = setting.corpus.clips()
    _, usual = standard_splits(setting.dataset, clips)
    yield Experiment("test clips changed", classifier(setting.method), clips, usual, measure=_measure_changed)
    flat = Corpus(map(perturbations.flattened, clips.recordings), clips.annotations)
    yield Experiment("2D in training and test", classifier(setting.method), flat, usual)


@protocol("unknown", *DATASETS, method="auto")
def unknown(setting: Setting) -> Iterator[Entry]:
    """Every fourth class is left out of the usual split's training side, in four rotations. Also calibration."""
    clips = setting.corpus.clips()
    _, usual = standard_splits(setting.dataset, clips)
    labels = clips.labels
    classes = list(dict.fromkeys(labels))  # in the dataset's own order
    rotations = [
        Split(split.train[~np.isin(labels[split.train], classes[first::4])], split.test)
        for split in usual
        for first in range(4)
    ]
    yield Experiment("a quarter of the classes untaught", classifier(), clips, rotations, measure=_measure_untaught)
    yield Experiment("all classes taught", classifier(), clips, usual, measure=_measure_calibration)


@protocol("one-teacher", *DATASETS, method="auto")
def one_teacher(setting: Setting) -> Iterator[Entry]:
    """One training person teaches five classes with up to three examples each, in ten seeded draws. The test people's
    clips of all classes are judged."""
    clips = setting.corpus.clips()
    _, usual = standard_splits(setting.dataset, clips)
    random = np.random.default_rng(0)
    draws = [_one_lesson(clips, usual[draw % len(usual)], random) for draw in range(10)]
    yield Experiment("five classes from one person", classifier(), clips, draws, measure=_measure_lesson)


def _one_lesson(clips: Corpus, split: Split, random: np.random.Generator) -> Split:
    subjects = clips.subjects[split.train]
    own = split.train[subjects == random.choice(np.unique(subjects))]
    labels = clips.labels[own]
    taught = random.permutation(np.unique(labels))[:5]
    examples = [random.permutation(own[labels == label])[:3] for label in taught]
    return Split(np.sort(np.concatenate(examples)), split.test)


def _measure_changed(model: Any, test: Corpus) -> Measurement:
    predictions = Predictions.of(model, test)
    random = np.random.default_rng(0)
    figures = {ACCURACY: 100 * predictions.accuracy}
    for name, change in perturbations.PERTURBATIONS.items():
        changed = Predictions.of(model, Corpus([change(clip, random) for clip in test.recordings], test.annotations))
        figures[f"{name}, {ACCURACY}"] = 100 * changed.accuracy
        if change is perturbations.moved:
            figures[f"{name}, same answers %"] = 100 * float(np.mean(changed.answers == predictions.answers))
    return Measurement(figures, predictions)


def _measure_untaught(model: Any, test: Corpus) -> Measurement:
    taught = np.isin(test.labels, model.classes_)
    familiarity = model.familiarity(test.recordings)
    named = np.array([answer.label is not None for answer in model.recognize_all(test.recordings)])
    return Measurement(
        {
            "AUROC": auroc(familiarity[taught], familiarity[~taught]),
            "taught clips kept %": 100 * named[taught].mean(),
            "untaught clips rejected %": 100 * (~named[~taught]).mean(),
        }
    )


def _measure_lesson(model: Any, test: Corpus) -> Measurement:
    taught = np.isin(test.labels, model.classes_)
    familiarity = model.familiarity(test.recordings)
    named = familiarity >= model.threshold_
    right = model.predict(test.recordings) == test.labels
    return Measurement(
        {
            "taught clips named rightly %": 100 * (named & right)[taught].mean(),
            "taught clips called unknown %": 100 * (~named[taught]).mean(),
            "untaught clips given a name %": 100 * named[~taught].mean(),
            "AUROC": auroc(familiarity[taught], familiarity[~taught]),
        }
    )


def _measure_calibration(model: Any, test: Corpus) -> Measurement:
    predictions = Predictions.of(model, test)
    return Measurement({"expected calibration error": predictions.calibration_error()}, predictions)
