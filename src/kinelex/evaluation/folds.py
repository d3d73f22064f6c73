"""Scoring clips and streams in the same folds, with one fit for both."""

from dataclasses import replace
from typing import Any

import numpy as np

from kinelex.core.arrays import Bools, Ints
from kinelex.core.corpus import Corpus
from kinelex.evaluation.experiment import (
    RECOGNITION_FIGURES,
    Experiment,
    Measurement,
    measure_recognition,
    measure_streams,
)
from kinelex.evaluation.holdout import clip_sources, labelled_clips
from kinelex.evaluation.results import Results, Run
from kinelex.evaluation.runner import Progress, run
from kinelex.evaluation.splits import Split
from kinelex.parallel import Workers


def run_together(clips: Experiment, streams: Experiment, workers: Workers | None, progress: Progress | None) -> Results:
    """Run a recogniser on the labelled clips of a corpus, and its detector on the long recordings.

    A detector trains a recogniser of its own, and that one is scored wherever it learns from the same clips. The
    recogniser is fitted apart only in the other folds: those that test no long recording, or leave out a duplicate.
    """
    long = are_long(streams.corpus)
    folds = [split for split in streams.splits if long[split.test].any()]
    sources = clip_sources(streams.corpus)
    twins = [_fold_of(split, folds, sources) for split in clips.splits]
    both = replace(streams, splits=folds, measure=_measure_both)
    apart = replace(clips, splits=[split for split, twin in zip(clips.splits, twins, strict=True) if twin is None])
    found = run([both, apart], workers=workers, progress=progress).runs

    measured = [each.measurement for each in found[both]]
    fitted_apart = iter(found[apart])
    clip_runs = [
        next(fitted_apart) if twin is None else Run(split, _of_clips(measured[twin]))
        for split, twin in zip(clips.splits, twins, strict=True)
    ]
    streams = on_long_recordings(streams)
    stream_runs = [Run(split, _of_streams(each)) for split, each in zip(streams.splits, measured, strict=True)]
    runs = {each: own for each, own in [(clips, clip_runs), (streams, stream_runs)] if own}
    return Results(list(runs), runs)


def on_long_recordings(streams: Experiment) -> Experiment:
    """Trimmed clips help to train a detector, and only long recordings test it."""
    long = are_long(streams.corpus)
    splits = [split._replace(test=split.test[long[split.test]]) for split in streams.splits]
    return replace(streams, splits=[split for split in splits if len(split.test)])


def are_long(corpus: Corpus) -> Bools:
    """Which recordings are labelled in time, and are not one action throughout."""
    return np.array([isinstance(annotation, list) for annotation in corpus.annotations], dtype=bool)


def _fold_of(clips: Split, folds: list[Split], sources: Ints) -> int | None:
    """Which of the folds of whole recordings has just these clips on each side, if any does."""
    for number, fold in enumerate(folds):
        if all(map(np.array_equal, fold.of_parts(sources), clips)):
            return number
    return None


def _measure_both(detector: Any, test: Corpus) -> Measurement:
    streams = measure_streams(detector, test.take(are_long(test)))
    clips, _ = labelled_clips(test, [])
    if not len(clips):
        return streams
    named = measure_recognition(detector.recognizer_, clips)
    return replace(streams, figures={**streams.figures, **named.figures}, predictions=named.predictions)


def _of_clips(both: Measurement) -> Measurement:
    figures = {name: value for name, value in both.figures.items() if name in RECOGNITION_FIGURES}
    return Measurement(figures, both.predictions)


def _of_streams(both: Measurement) -> Measurement:
    figures = {name: value for name, value in both.figures.items() if name not in RECOGNITION_FIGURES}
    return replace(both, figures=figures, predictions=None)
