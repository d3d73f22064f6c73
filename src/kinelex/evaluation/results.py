"""What experiments found."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kinelex.core.errors import listing
from kinelex.evaluation import events
from kinelex.evaluation.clips import Predictions
from kinelex.evaluation.experiment import ACCURACY, Entry, Experiment, Measurement
from kinelex.evaluation.splits import Split

TAKEN_FOR = "most often taken for"
_FOREMOST = 3
_MOST_TIED = 3  # actions that are named where several are equally often mistaken for one


class Run(NamedTuple):
    """One fit and its test."""

    split: Split
    measurement: Measurement


class Row(NamedTuple):
    """One figure over the runs in which it was defined. `spread` is their standard deviation, or None for one run."""

    name: str
    figure: str
    mean: float | None
    spread: float | None
    runs: int
    published: float | None


@dataclass(frozen=True)
class Results:
    """What `run` found.

    Attributes
    ----------
    entries : list of Experiment or Average
        As they were given to `run`.
    runs : dict of Experiment to list of Run
    notes : list of str
        What to bear in mind when reading the figures.
    """

    entries: list[Entry]
    runs: dict[Experiment, list[Run]]
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        """Each figure of each entry."""
        return [row for entry in self.entries for row in self.rows_of(entry)]

    @property
    def table(self) -> list[dict[str, object]]:
        """The rows for reading, without the columns that say nothing."""
        rows = self.rows
        spare = {"spread", "runs"} if all(row.spread is None for row in rows) else set()
        spare |= {"published"} if all(row.published is None for row in rows) else set()
        return [{key: value for key, value in row._asdict().items() if key not in spare} for row in rows]

    @property
    def foremost(self) -> list[Experiment]:
        """The first few experiments that kept detail, but in a sweep those of the best setting first."""
        swept = [entry for entry in self.entries if entry.cell]
        best = [max(swept, key=lambda entry: self.rows_of(entry)[0].mean or 0)] if swept else []
        experiments = dict.fromkeys(each for entry in best + self.entries for each in experiments_of(entry))
        detailed = [each for each in experiments if any(m.predictions or m.detections for _, m in self.runs[each])]
        return detailed[:_FOREMOST]

    def rows_of(self, entry: Entry) -> list[Row]:
        """The figures of one entry, as means over its runs."""
        published = entry.published if isinstance(entry.published, Mapping) else {ACCURACY: entry.published}
        parts = [self.runs[experiment] for experiment in experiments_of(entry)]
        rows = []
        for figure in dict.fromkeys(figure for run in parts[0] for figure in run.measurement.figures):
            means = [
                float(np.mean([run.measurement.figures.get(figure, math.nan) for run in together]))
                for together in zip(*parts, strict=True)
            ]
            values = [value for value in means if not math.isnan(value)]
            mean = float(np.mean(values)) if values else None
            spread = float(np.std(values, ddof=1)) if len(values) > 1 else None
            rows.append(Row(entry.name, figure, mean, spread, len(values), published.get(figure)))
        return rows

    def mean(self, name: str, figure: str = ACCURACY) -> float | None:
        """One figure of the entry with this name, or None if no run defined it."""
        return {(row.name, row.figure): row.mean for row in self.rows}[name, figure]

    def predictions(self, experiment: Experiment) -> Predictions | None:
        """The test clips of all its runs, pooled."""
        parts = [run.measurement.predictions for run in self.runs[experiment] if run.measurement.predictions]
        return Predictions.pooled(parts) if parts else None

    def streams(self, experiment: Experiment) -> events.StreamScores | None:
        """The test recordings of all its runs, pooled."""
        if experiment not in self._streams:
            outcomes: list[events.Outcome] = []
            for split, measured in self.runs[experiment]:
                if measured.detections:
                    test = experiment.corpus.take(split.test)
                    outcomes += events.StreamScores.of(test, measured.detections, measured.reported).outcomes
            self._streams[experiment] = events.StreamScores(outcomes) if outcomes else None
        return self._streams[experiment]

    def breakdown(self, experiment: Experiment) -> dict[str, list[dict[str, Any]]]:
        """Those of the tables "by_action", "by_subject", "events_by_action" and "time_by_action" that apply.

        The worst action comes first. A share of nothing, such as the recall of an action without labels, is None.
        """
        tables = {}
        if predictions := self.predictions(experiment):
            by_subject = predictions.accuracy_by_subject.items()
            tables["by_action"] = _by_action(predictions)
            tables["by_subject"] = [{"subject": str(who), ACCURACY: 100 * share} for who, share in by_subject]
        if scores := self.streams(experiment):
            tables["events_by_action"] = _events_by_action(scores)
            tables["time_by_action"] = _time_by_action(scores)
        return {name: table for name, table in tables.items() if table}

    @cached_property
    def _streams(self) -> dict[Experiment, events.StreamScores | None]:
        """Kept, since every table and figure asks for them, and they hold their matches."""
        return {}


def experiments_of(entry: Entry) -> list[Experiment]:
    """An Experiment itself, or the parts of an Average."""
    return [entry] if isinstance(entry, Experiment) else list(entry.experiments)


def defined(figure: float) -> float | None:
    """None in place of NaN, as tables and JSON need it."""
    return None if math.isnan(figure) else figure


def _events_by_action(scores: events.StreamScores) -> list[dict[str, Any]]:
    return [
        {"action": str(label), "labelled": tally.true, "detected": tally.found, "matched": tally.hits}
        | {"precision": defined(tally.precision), "recall": defined(tally.recall), "F1": tally.f1}
        for label, tally in _worst_first(scores.by_label())
    ]


def _time_by_action(scores: events.StreamScores) -> list[dict[str, Any]]:
    seconds = scores.seconds_by_label()
    return [
        {"action": str(label), "labelled s": seconds[label][0], "detected s": seconds[label][1]}
        | {"precision": defined(tally.precision), "recall": defined(tally.recall), "frame F1": tally.f1}
        for label, tally in _worst_first(scores.frames_by_label())
    ]


def _worst_first(tallies: dict[Any, events.Tally]) -> list[tuple[Any, events.Tally]]:
    return sorted(tallies.items(), key=lambda item: item[1].f1)


def _by_action(predictions: Predictions) -> list[dict[str, Any]]:
    table: list[dict[str, Any]] = []
    for index, (label, counts) in enumerate(zip(predictions.classes, predictions.confusion, strict=True)):
        wrong = np.where(np.arange(len(counts)) == index, 0, counts)
        likeliest = predictions.classes[(wrong == wrong.max()) & (wrong > 0)]
        if clips := int(counts.sum()):
            table.append(
                {"action": str(label), "clips": clips, ACCURACY: 100 * int(counts[index]) / clips}
                | {TAKEN_FOR: listing(likeliest, _MOST_TIED)}
            )
    return sorted(table, key=lambda row: row[ACCURACY])
