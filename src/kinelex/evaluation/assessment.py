"""How well a method, or a trained model, does on a user's own recordings."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kinelex.core.arrays import Ints
from kinelex.core.corpus import Corpus, labelled_span
from kinelex.core.errors import KinelexError, listing, note
from kinelex.evaluation import duplicates
from kinelex.evaluation.clips import taught_by
from kinelex.evaluation.experiment import (
    BOUTS_DETECTED,
    BOUTS_LABELLED,
    CALIBRATION,
    FALSE_ALARMS,
    Entry,
    Experiment,
    measure_recognition,
    measure_streams,
    measure_unknown,
    stream_figures,
)
from kinelex.evaluation.folds import are_long, on_long_recordings, run_together
from kinelex.evaluation.holdout import (
    as_tested,
    hold_out,
    labelled_clips,
    labels_in,
    with_labels,
    with_long_takes_as_streams,
)
from kinelex.evaluation.results import Results, Row, defined, experiments_of
from kinelex.evaluation.runner import Progress, clone_without, run
from kinelex.evaluation.splits import Split
from kinelex.models import methods
from kinelex.models.estimators import ActionDetector
from kinelex.models.stream import StreamModel
from kinelex.parallel import Workers

CLIPS = "clips"
UNTAUGHT = "untaught clips"
STREAMS = "streams"
_TOTALS = (BOUTS_LABELLED, BOUTS_DETECTED)  # pooling adds them up, so they have no spread
_BATCHES = 16  # in which a trained model's test data goes to workers


@dataclass(frozen=True)
class Assessment(Results):
    """Results in which each recording is tested once, so that a row pools the folds instead of averaging them.

    Attributes
    ----------
    held_out : {"subject", "file", "example"} or None
        What was kept out of training whole. None for a model that was already trained.
    entries, runs, notes
        As in `Results`. The experiments are "clips", "untaught clips" and "streams", where they apply.
    """

    held_out: str | None = None

    @property
    def folds(self) -> int | None:
        """How many models were trained, or None if none was."""
        return max(map(len, self.runs.values())) if self.held_out else None

    @property
    def table(self) -> list[dict[str, object]]:
        """The rows for reading, in which a total says that it is one."""
        return [
            row | {"figure": f"{row['figure']}, in total"} if row["figure"] in _TOTALS else row for row in super().table
        ]

    def summary(self) -> dict[str, Any]:
        """Everything as plain data for programs, with shares as fractions."""
        parts = {
            experiment.name: _plain({row.figure: row.mean for row in self.rows_of(experiment)})
            | {name: list(map(_plain, table)) for name, table in self.breakdown(experiment).items()}
            for experiment in self.runs
        }
        return {"held_out": self.held_out, "folds": self.folds, **_plain(parts), "notes": self.notes}

    def rows_of(self, entry: Entry) -> list[Row]:
        """The figures of one experiment, pooled over its folds."""
        [experiment] = experiments_of(entry)
        pooled = self._pooled(experiment)
        rows = [
            row._replace(mean=defined(pooled[row.figure])) for row in super().rows_of(entry) if row.figure in pooled
        ]
        rows = [row._replace(spread=None) if row.figure in _TOTALS else row for row in rows]
        # A trained model is tested once, in however many batches.
        return rows if self.held_out else [row._replace(spread=None, runs=1) for row in rows]

    def _pooled(self, experiment: Experiment) -> dict[str, float]:
        if scores := self.streams(experiment):
            return stream_figures(scores) if scores.events().true else {FALSE_ALARMS: scores.false_alarms_per_minute}
        runs = self.runs[experiment]
        sizes = [len(each.split.test) for each in runs]
        pooled = {
            figure: float(np.average([each.measurement.figures[figure] for each in runs], weights=sizes))
            for figure in runs[0].measurement.figures
        }
        predictions = self.predictions(experiment)
        return pooled | ({CALIBRATION: predictions.calibration_error()} if predictions else {})


def evaluate(
    corpus: Corpus,
    model: Any = "auto",
    *,
    folds: int = 5,
    workers: Workers | None = None,
    progress: Progress | None = None,
) -> Assessment:
    """Cross-validate a method, given by name or as an estimator, on subjects left out of training where it can.

    The labelled clips are always scored, and long recordings are scored as streams too if the model is a detector.

    Parameters
    ----------
    corpus : Corpus
        Only the labelled time of a recording teaches and is scored.
    model : {"auto", "dam", "stats-calculus"} or estimator
        An estimator is cloned for each fold.
    folds : int
        How many times to train, at most.
    workers : kinelex.parallel.Workers, optional
        Where to run. By default, in this process.
    progress : callable, optional
        Takes an iterable and `total=`, and yields the same items, as tqdm does.

    Returns
    -------
    Assessment
    """
    holdout = hold_out(as_tested(corpus), folds)
    model = model_for(corpus, model) if isinstance(model, str) else model
    model = clone_without(model, labels_in(corpus) - labels_in(holdout.corpus))
    clips, splits = labelled_clips(holdout.corpus, holdout.splits)
    notes = holdout.notes + _unseen(holdout.corpus, clips)
    notes += _without_rate(corpus, "only the labelled clips are scored, and not detection")
    origins = duplicates.originals(clips)
    if leaks := duplicates.describe_leaks(clips, splits, origins):
        notes.append(f"Some clips are duplicates, so a copy is kept out of training while its twin is tested: {leaks}.")
    splits = [_without_copies(clips, split, origins) for split in splits]
    recognition = Experiment(CLIPS, clip_model(model), clips, splits, measure=measure_recognition)
    if isinstance(model, ActionDetector):
        origins = duplicates.originals(_labelled_spans(holdout.corpus))
        splits = [_without_copies(holdout.corpus, split, origins) for split in holdout.splits]
        detection = Experiment(STREAMS, model, holdout.corpus, splits, measure=measure_streams)
        _announce(notes, [recognition, on_long_recordings(detection)])
        results = run_together(recognition, detection, workers, progress)
    else:
        _announce(notes, [recognition])
        results = run([recognition], workers=workers, progress=progress)
    return Assessment(results.entries, results.runs, notes, holdout.unit)


def score(
    model: Any, corpus: Corpus, *, workers: Workers | None = None, progress: Progress | None = None
) -> Assessment:
    """Test a trained model on new recordings. Actions that it was not taught should be unknown, and fire no event.

    Parameters
    ----------
    model : fitted classifier or detector, or Model
    corpus : Corpus
        A detector runs on whole recordings, and is scored in their labelled time.
    workers : kinelex.parallel.Workers, optional
        Where to run. By default, in this process.
    progress : callable, optional
        Takes an iterable and `total=`, and yields the same items, as tqdm does.

    Returns
    -------
    Assessment
    """
    model = model.model_ if isinstance(model, ActionDetector) else model
    notes = _unscored_streams(model, corpus)
    corpus = as_tested(corpus)
    clips, _ = labelled_clips(corpus, [])
    notes += _unseen(corpus, clips)
    taught = set(taught_by(model).tolist())
    known = np.array([label in taught for label in clips.annotations], dtype=bool)
    if untaught := sorted(set(clips.annotations) - taught, key=str):
        notes.append(f"The model was not taught {listing(untaught)}. It knows {listing(taught_by(model))}.")
    experiments = [
        Experiment(name, model, part, _batches(part), measure=measure)
        for name, part, measure in [
            (CLIPS, clips.take(known), measure_recognition),
            (UNTAUGHT, clips.take(~known), measure_unknown),
        ]
    ]
    if isinstance(model, StreamModel):
        streams = with_labels(corpus, taught)
        detection = Experiment(STREAMS, model, streams, _batches(streams), measure=measure_streams)
        experiments.append(on_long_recordings(detection))
    _announce(notes, experiments)
    results = run([each for each in experiments if each.splits], workers=workers, progress=progress)
    return Assessment(results.entries, results.runs, notes)


def model_for(corpus: Corpus, method: str) -> Any:
    """The method's detector if there are long recordings to test it on, else its model for clips."""
    timed = all(recording.times is not None for recording in corpus.recordings)
    trimmed = with_long_takes_as_streams(corpus).trimmed
    return methods.detector(method) if timed and not trimmed else methods.classifier(method)


def clip_model(model: Any) -> Any:
    """An estimator for clips: the model itself, or the one that a detector would train."""
    return model.new_recognizer() if isinstance(model, ActionDetector) else model


def _plain(named: dict[str, Any]) -> dict[str, Any]:
    """Turn {"called unknown %": 5} into {"called_unknown": 0.05}."""
    return {
        name.removesuffix(" %").replace(" ", "_").lower(): value / 100 if name.endswith("%") else value
        for name, value in named.items()
    }


def _announce(notes: list[str], experiments: list[Experiment]) -> None:
    """Before the slow part, say what to bear in mind, and stop if it would test nothing."""
    for message in notes:
        note(message)
    if not any(experiment.splits for experiment in experiments):
        raise KinelexError("There is nothing to test: no labelled action has anybody in it. Check the labels.")


def _labelled_spans(corpus: Corpus) -> Corpus:
    """Each recording cut to its labelled span, so that the pieces of one take are no copies of each other."""
    return Corpus.of(
        (recording.between(*labelled_span(recording, annotation)), []) for recording, annotation in corpus.examples
    )


def _without_copies(corpus: Corpus, split: Split, origins: Ints) -> Split:
    """Keep copies of test recordings out of training, unless nothing else teaches their actions."""
    clean = split._replace(train=np.setdiff1d(split.train, duplicates.leaked(split, origins)))
    return clean if labels_in(corpus.take(clean.train)) == labels_in(corpus.take(split.train)) else split


def _batches(corpus: Corpus) -> list[Split]:
    return [Split(np.arange(0), test) for test in np.array_split(np.arange(len(corpus)), _BATCHES) if len(test)]


def _unseen(corpus: Corpus, clips: Corpus) -> list[str]:
    missing = len(corpus.clips()) - len(clips)
    return [f"Nobody is seen in {missing} of the labelled clips, which are left out."] if missing else []


def _unscored_streams(model: Any, corpus: Corpus) -> list[str]:
    """Why a trained model is not run over some of the long recordings."""
    if isinstance(model, StreamModel):
        return _without_rate(
            corpus.take(are_long(corpus)), "only the labelled clips are scored there, and not detection"
        )
    if with_long_takes_as_streams(corpus).trimmed:
        return []
    return ["The model names clips and does not detect, so only the labelled clips of long recordings are scored."]


def _without_rate(corpus: Corpus, consequence: str) -> list[str]:
    """Why long recordings are not scored as streams, if that is for want of a frame rate."""
    untimed = dict.fromkeys(recording.title for recording in corpus.recordings if recording.times is None)
    if not untimed or with_long_takes_as_streams(corpus).trimmed:
        return []
    return [f"The frame rate of {listing(untimed, 3)} is unknown, so {consequence}. Give it with --fps."]
