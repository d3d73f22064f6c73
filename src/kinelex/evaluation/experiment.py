"""What to run: a model, a corpus, its splits, and how to measure. `evaluation.run` does the running."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from kinelex.core.corpus import Corpus
from kinelex.core.event import Event
from kinelex.evaluation.clips import Predictions
from kinelex.evaluation.events import LOOSE, STRICT, StreamScores, score_detector
from kinelex.evaluation.splits import Split

ACCURACY = "accuracy %"
FALSE_ALARMS = "false alarms a minute"


@dataclass(frozen=True)
class Outcome:
    """One run's figures by name, with the unit in the name, and the detail that a report draws."""

    figures: Mapping[str, float]
    predictions: Predictions | None = None  # of the test clips, in order
    detections: Sequence[Sequence[Event]] | None = None  # in each test recording, in order
    reported: Sequence[Sequence[float]] | None = None  # when each detection came out of its stream

    @classmethod
    def of_streams(cls, scores: StreamScores, figures: Mapping[str, float] | None = None) -> "Outcome":
        """These figures, or else the usual ones, with the detections behind them."""
        return cls(
            stream_figures(scores) if figures is None else figures,
            detections=[each.found for each in scores.outcomes],
            reported=[each.reported for each in scores.outcomes],
        )


# (fitted model, test corpus) -> Outcome. Workers get it by pickle: use a module's function, or a partial of one.
Measure = Callable[[Any, Corpus], Outcome]


def measure_clips(model: Any, test: Corpus) -> Outcome:
    predictions = Predictions.of(model, test)
    return Outcome({ACCURACY: 100 * predictions.accuracy}, predictions)


def measure_streams(model: Any, test: Corpus) -> Outcome:
    return Outcome.of_streams(score_detector(model, test))


def stream_figures(scores: StreamScores) -> dict[str, float]:
    figures: dict[str, float] = {}
    for overlap in (STRICT, LOOSE):
        tally = scores.events(overlap)
        named = {"F1": tally.f1, "precision": tally.precision, "recall": tally.recall}
        figures |= {f"event {name} at {overlap}": value for name, value in named.items()}
    return figures | {
        "frame F1": scores.frames().f1,
        "median delay s": scores.delay(50),
        "95th percentile of delay s": scores.delay(95),
        FALSE_ALARMS: scores.false_alarms_per_minute,
        "counts within one %": 100 * scores.counted_within(1),
    }


@dataclass(frozen=True, eq=False)
class Experiment:
    """For each split and seed: fit a clone of `model` on the training side, and `measure` it on the test side.

    A detector takes `measure=measure_streams`, or a measure of its own that ends in `Outcome.of_streams`.
    `published` holds the published figures by name; a bare number is the accuracy. With several `seeds`, the model's
    `random_state` takes 0, 1, 2 and so on. `cell` places the first figure in a sweep, as in {"W": 3, "K": 625}.
    `remark` is shown with the results. A split with no training side tests the model as it is.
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
    """The run-by-run mean of experiments, such as Action3D's three sets. One that is also listed itself runs once."""

    name: str
    experiments: Sequence[Experiment]
    _: KW_ONLY
    published: float | Mapping[str, float] | None = None
    cell: Mapping[str, object] = field(default_factory=dict)
    remark: str = ""


Entry = Experiment | Average
