"""Results as one self-contained HTML file."""

import os
import warnings
from typing import NamedTuple

from kinelex.evaluation import events
from kinelex.evaluation.assessment import Assessment
from kinelex.evaluation.experiment import ACCURACY, FALSE_ALARMS, MACRO_F1, UNKNOWN, Experiment
from kinelex.evaluation.holdout import labels_in
from kinelex.evaluation.learning import LearningCurve
from kinelex.evaluation.mismatches import mismatches
from kinelex.evaluation.results import Results, Row, experiments_of
from kinelex.plot import figures
from kinelex.plot.pages import with_names_isolated, write_page
from kinelex.plot.reporting import mistakes
from kinelex.plot.reporting.cards import Card, Drawing
from kinelex.plot.reporting.clips import clip_cards
from kinelex.plot.reporting.streams import stream_cards

_MOST_TILES = 7
_HEADLINES = (ACCURACY, f"event F1 at {events.STRICT}", MACRO_F1, FALSE_ALARMS, "median delay s", UNKNOWN)


class _Section(NamedTuple):
    title: str
    cards: list[Card]
    mistakes: list[mistakes.Mistake]


def report(
    results: Results,
    path: str | os.PathLike[str],
    curve: LearningCurve | None = None,
    *,
    title: str = "Evaluation",
    subtitle: str = "",
) -> None:
    """Write an HTML page with every figure of `results`, and the detail of its foremost experiments.

    Parameters
    ----------
    results : Results
        Such as `evaluate`, `score`, `benchmark` and `run` give.
    path : str or path
        The page to write. It needs no other file.
    curve : LearningCurve, optional
        Adds a figure of accuracy against the number of examples.
    title, subtitle : str
        The page's heading, and a line below it.
    """
    featured = results.foremost
    with warnings.catch_warnings():
        # The browser, not Matplotlib, will write the letters.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        sections = [_section(results, experiment, curve) for experiment in featured]
        sweep = Drawing.of(figures.sweep(results)) if any(entry.cell for entry in results.entries) else None
    write_page(
        "report",
        path,
        title=title,
        subtitle=subtitle,
        notes=results.notes,
        labels=_labels(results, featured),
        headline=_headline(results.rows),
        sweep=sweep,
        sections=sections,
        rows=results.table,
    )


def _headline(rows: list[Row]) -> list[Row]:
    """The main figures, or none where so many compete that only the table is fair."""
    main = [row for figure in _HEADLINES for row in rows if row.figure == figure and row.mean is not None]
    return main if len(main) <= _MOST_TILES else []


def _labels(results: Results, experiments: list[Experiment]) -> list[str]:
    """All that need a colour. A trained model may detect actions that are labelled nowhere."""
    labels = {label for experiment in experiments for label in labels_in(experiment.corpus)}
    labels |= {label for scores in map(results.streams, experiments) if scores for label in scores.by_label()}
    return sorted(map(str, labels))


def _section(results: Results, experiment: Experiment, curve: LearningCurve | None) -> _Section:
    cards = []
    worst = []
    tables = results.breakdown(experiment)
    if predictions := results.predictions(experiment):
        cards += clip_cards(predictions, tables["by_action"], _source(results, experiment))
        clips = [experiment.corpus.recordings[index] for split, _ in results.runs[experiment] for index in split.test]
        worst += mistakes.in_clips(predictions, clips)
    if scores := results.streams(experiment):
        tested = [index for split, measured in results.runs[experiment] if measured.detections for index in split.test]
        outcomes = list(dict(zip(tested, scores.outcomes, strict=True)).values())  # each once, of however many runs
        errors = [(outcome, error) for outcome in outcomes for error in mismatches(outcome)]
        cards += stream_cards(scores, outcomes, tables, [error for _, error in errors])
        worst += mistakes.in_streams(errors)
    if curve and curve.name == experiment.name:
        drawings = [Drawing.of(figures.learning_curve(curve))] if len(curve.examples) > 1 else []
        cards.append(Card("Learning curve", with_names_isolated(curve.verdict), drawings))
    owners = [entry.name for entry in results.entries if experiment in experiments_of(entry)]
    title = experiment.name if experiment in results.entries else f"{owners[0]}: {experiment.name}"
    return _Section(title[:1].upper() + title[1:], cards, worst)


def _source(results: Results, experiment: Experiment) -> str:
    """How many models gave the answers. The runs of one that is already trained are only batches."""
    fits = sum(len(split.train) > 0 for split, _ in results.runs[experiment])
    return f" from {fits} {'folds' if isinstance(results, Assessment) else 'runs'}" if fits > 1 else ""
