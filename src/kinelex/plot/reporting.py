"""Results as one self-contained HTML file."""

import io
import math
import os
import warnings
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from kinelex.core.event import Event
from kinelex.evaluation import events
from kinelex.evaluation.clips import Predictions
from kinelex.evaluation.experiment import ACCURACY, FALSE_ALARMS, Experiment
from kinelex.evaluation.holdout import labels_in
from kinelex.evaluation.learning import LearningCurve
from kinelex.evaluation.results import Results, Row, experiments_of
from kinelex.plot import figures, mistakes
from kinelex.plot.pages import write_page
from kinelex.plot.scene import packed_tracks

_MOST_TIMELINES = 12
_STRETCH_SECONDS = 150
_MOST_TILES = 6
_LEGIBLE_CLASSES = 22  # in a matrix that takes half the page
_HEADLINES = (ACCURACY, f"event F1 at {events.STRICT}", FALSE_ALARMS, "median delay s", "called unknown %")


@dataclass(frozen=True)
class _Card:
    title: str
    caption: str
    svg: str = ""
    table: Sequence[dict[str, Any]] = ()
    timelines: Sequence[dict[str, Any]] = ()
    legend: Sequence[str] = ()
    wide: bool = False


class _Section(NamedTuple):
    title: str
    cards: list[_Card]
    mistakes: list[mistakes.Mistake]


class _Stretch(NamedTuple):
    outcome: events.Outcome
    start: float
    end: float
    unmatched: list[Event]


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
        sweep = _svg(figures.sweep(results)) if any(entry.cell for entry in results.entries) else ""
    write_page(
        "report",
        path,
        title=title,
        subtitle=subtitle,
        notes=results.notes,
        labels=sorted({str(label) for experiment in featured for label in labels_in(experiment.corpus)}),
        headline=_headline(results.rows),
        sweep=sweep,
        sections=sections,
        rows=results.table,
    )


def _headline(rows: list[Row]) -> list[Row]:
    """The main figures, or none where so many compete that only the table is fair."""
    main = [row for figure in _HEADLINES for row in rows if row.figure == figure and row.mean is not None]
    return main if len(main) <= _MOST_TILES else []


def _section(results: Results, experiment: Experiment, curve: LearningCurve | None) -> _Section:
    cards = []
    worst = []
    runs = results.runs[experiment]
    tables = results.breakdown(experiment)
    curve = curve if curve and curve.name == experiment.name else None
    if predictions := results.predictions(experiment):
        cards += _clip_cards(predictions, len(runs))
        if len(predictions.classes) > _LEGIBLE_CLASSES:
            hardest = sorted(tables["by_action"], key=lambda row: row[ACCURACY])[:8]
            cards.append(_Card("The hardest actions", "Those with the lowest accuracy.", table=hardest))
        clips = [experiment.corpus.recordings[index] for split, _ in runs for index in split.test]
        worst += mistakes.in_clips(predictions, clips)
    if scores := results.streams(experiment):
        once_each = list({outcome.recording: outcome for outcome in scores.outcomes}.values())
        table = tables.get("events_by_action", [])
        caption = f"Matched one to one at an overlap of {events.STRICT}."
        cards += [_timelines_card(once_each), _Card("Events by action", caption, table=table, wide=not curve)]
        worst += mistakes.in_streams(once_each)
    if curve:
        cards.append(_Card("Learning curve", curve.verdict, _svg(figures.learning_curve(curve))))
    owners = [entry.name for entry in results.entries if experiment in experiments_of(entry)]
    title = experiment.name if experiment in results.entries else f"{owners[0]}: {experiment.name}"
    return _Section(title[:1].upper() + title[1:], cards, worst)


def _clip_cards(predictions: Predictions, runs: int) -> list[_Card]:
    wide = len(predictions.classes) > _LEGIBLE_CLASSES
    tested = f"{len(predictions.targets):,} answers" + (f" from {runs} runs" if runs > 1 else "")
    cards = [
        _Card(
            "Confusion matrix",
            f"{tested}. Those off the diagonal are wrong.",
            _svg(figures.confusion_matrix(predictions)),
            wide=wide,
        ),
        _Card(
            "Mean probability matrix",
            "Shows which actions look alike, even where the answers were right.",
            _svg(figures.probability_matrix(predictions)),
            wide=wide,
        ),
    ]
    if by_subject := predictions.accuracy_by_subject:
        worst = min(by_subject, key=by_subject.__getitem__)
        lowest = f" Subject {worst} has the lowest, {by_subject[worst]:.1%}." if by_subject[worst] < 1 else ""
        caption = f"The dashed line is the accuracy over everyone.{lowest}"
        cards.append(_Card("Accuracy by subject", caption, _svg(figures.accuracy_by_subject(predictions))))
    return cards


def _timelines_card(outcomes: list[events.Outcome]) -> _Card:
    stretches = [stretch for outcome in outcomes for stretch in _stretches(outcome)]
    worst = sorted(stretches, key=lambda stretch: -len(stretch.unmatched))[:_MOST_TIMELINES]
    which = f"The {len(worst)} of {len(stretches)} stretches with most errors. " if len(worst) < len(stretches) else ""
    timelines = []
    labels = set()
    for outcome, start, end, unmatched in worst:
        tracks = mistakes.tracks_between(outcome, start, end)
        tally = outcome.events()
        labels |= {str(event.label) for track in tracks.values() for event in track}
        caption = f"{outcome.recording.title}: {tally.hits} of {tally.true} found, and {tally.found - tally.hits} extra"
        drawing = {"start": start, "end": end, "tracks": packed_tracks(tracks, unmatched)}
        timelines.append({"caption": caption, "drawing": drawing})
    caption = f"{which}An outlined event has no match at an overlap of {events.STRICT}."
    return _Card("Timelines", caption, timelines=timelines, legend=sorted(labels), wide=True)


def _stretches(outcome: events.Outcome) -> list[_Stretch]:
    """A recording in equal parts, short enough for single events to show."""
    matched = {event for true, found in outcome.matches for event in (outcome.truth[true], outcome.found[found])}
    start, end = outcome.recording.span
    cuts = np.linspace(start, end, 1 + math.ceil((end - start) / _STRETCH_SECONDS)).tolist()
    stretches = [_Stretch(outcome, *span, []) for span in pairwise(cuts)]
    for event in {*outcome.truth, *outcome.found} - matched:
        for stretch in stretches[max(bisect(cuts, event.start) - 1, 0) : bisect(cuts, event.end)]:
            stretch.unmatched.append(event)
    return stretches


def _svg(figure: Figure) -> Markup:
    """Matplotlib escapes the lettering and leaves it as text, for the browser to set in any script."""
    text = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "kinelex"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return Markup("<svg" + text.getvalue().partition("<svg")[2])
