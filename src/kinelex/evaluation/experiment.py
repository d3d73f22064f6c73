"""What to run: a model, a corpus, its splits, and how to measure. `evaluation.run` does the running."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from kinelex.core.corpus import Corpus
from kinelex.core.event import Event
from kinelex.evaluation.clips import Predictions
from kinelex.evaluation.events import LOOSE, STRICT, StreamScores, score_detector
from kinelex.evaluation.splits import Split
from kinelex.models.base import Model

ACCURACY = "accuracy %"
BOUTS_LABELLED = "bouts labelled"
BOUTS_DETECTED = "bouts detected"
FALSE_ALARMS = "false alarms a minute"
MACRO_F1 = "macro F1 by frame"
UNKNOWN = "called unknown %"
CALIBRATION = "calibration error"
RECOGNITION_FIGURES = (ACCURACY, UNKNOWN, CALIBRATION)


@dataclass(frozen=True)
class Measurement:
    """One run's figures, and the detail that a report draws.

    Attributes
    ----------
    figures : mapping of str to float
        With the unit in the name.
    predictions : Predictions or None
        Of the test clips, in order.
    detections : list of list of Event, or None
        In each test recording, in order.
    reported : list of list of float, or None
        When each detection came out of its stream, in seconds.
    """

    figures: Mapping[str, float]
    predictions: Predictions | None = None
    detections: Sequence[Sequence[Event]] | None = None
    reported: Sequence[Sequence[float]] | None = None

    @classmethod
    def of_streams(cls, scores: StreamScores, figures: Mapping[str, float] | None = None) -> "Measurement":
        """These figures, or else the usual ones, with the detections behind them."""
        return cls(
            stream_figures(scores) if figures is None else figures,
            detections=[each.detected for each in scores.outcomes],
            reported=[each.reported for each in scores.outcomes],
        )


# (fitted model, test corpus) -> Measurement. Workers get it by pickle: use a module's function, or a partial of one.
Measure = Callable[[Any, Corpus], Measurement]


def measure_clips(model: Any, test: Corpus) -> Measurement:
    """The accuracy of a fitted classifier on trimmed clips."""
    predictions = Predictions.of(model, test)
    return Measurement({ACCURACY: 100 * predictions.accuracy}, predictions)


def measure_recognition(model: Any, test: Corpus) -> Measurement:
    """The `RECOGNITION_FIGURES` of a fitted classifier. One that is not Kinelex's calls nothing unknown."""
    frozen = getattr(model, "model_", model)
    if isinstance(frozen, Model):
        probabilities, familiar = frozen.assess(test.recordings)  # one pass for both
        predictions = Predictions.given(probabilities, frozen.labels, test)
        unknown = {UNKNOWN: 100 * float(np.mean(~familiar))}
    else:
        predictions = Predictions.of(model, test)
        unknown = {}
    figures = {ACCURACY: 100 * predictions.accuracy, **unknown, CALIBRATION: predictions.calibration_error()}
    return Measurement(figures, predictions)


def measure_unknown(model: Any, test: Corpus) -> Measurement:
    """How many of the clips a fitted classifier would not name."""
    answers = model.recognize_all(test.recordings)
    return Measurement({UNKNOWN: 100 * float(np.mean([each.label is None for each in answers]))})


def measure_streams(model: Any, test: Corpus) -> Measurement:
    """The `measure` of an Experiment with a detector.

    Parameters
    ----------
    model : fitted detector
    test : Corpus
        Long recordings, each scored in its labelled time.

    Returns
    -------
    Measurement
        Event and frame F1, bouts, delays, false alarms and counts.
    """
    return Measurement.of_streams(score_detector(model, test))


def stream_figures(scores: StreamScores) -> dict[str, float]:
    """The usual figures of detection, by name."""
    figures: dict[str, float] = {}
    for overlap in (STRICT, LOOSE):
        tally = scores.events(overlap)
        named = {"F1": tally.f1, "precision": tally.precision, "recall": tally.recall}
        figures |= {f"event {name} at {overlap}": value for name, value in named.items()}
    return figures | {
        "frame F1": scores.frames().f1,
        MACRO_F1: scores.macro_f1,
        BOUTS_LABELLED: scores.events().true,
        BOUTS_DETECTED: scores.events().found,
        "median delay s": scores.delay(50),
        "95th percentile of delay s": scores.delay(95),
        FALSE_ALARMS: scores.false_alarms_per_minute,
        "counts within one %": 100 * scores.counted_within(1),
    }


@dataclass(frozen=True, eq=False)
class Experiment:
    """For each split and seed: fit a clone of `model` on the training side, and `measure` it on the test side.

    Parameters
    ----------
    name : str
    model : estimator
    corpus : Corpus
    splits : sequence of Split
        One with no training side tests the model as it is.
    measure : callable, optional
        From a fitted model and a test Corpus to a Measurement; by default, the accuracy on clips. A detector
        takes `measure_streams`, or a measure of its own that ends in `Measurement.of_streams`.
    seeds : int
        With several, the model's `random_state` takes 0, 1, 2 and so on.
    published : float or mapping of str to float, optional
        The published figures by name. A bare number is the accuracy.
    cell : mapping, optional
        Places the first figure in a sweep, as in {"W": 3, "K": 625}.
    remark : str, optional
        Shown with the results.
    """

    name: str
    model: Any
    corpus: Corpus
    splits: Sequence[Split]
    _: KW_ONLY
    measure: Measure = measure_clips
    seeds: int = 1
    published: float | Mapping[str, float] | None = None
    cell: Mapping[str, object] = field(default_factory=dict)
    remark: str = ""


@dataclass(frozen=True, eq=False)
class Average:
    """The run-by-run mean of experiments, such as Action3D's three sets. One that is also listed itself runs once.

    Parameters
    ----------
    name : str
    experiments : sequence of Experiment
        With equally many runs.
    published, cell, remark
        As for an Experiment.
    """

    name: str
    experiments: Sequence[Experiment]
    _: KW_ONLY
    published: float | Mapping[str, float] | None = None
    cell: Mapping[str, object] = field(default_factory=dict)
    remark: str = ""


Entry = Experiment | Average
