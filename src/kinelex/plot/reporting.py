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
from kinelex.evaluation.experiment import ACCURACY, FALSE_ALARMS, MACRO_F1, Experiment
from kinelex.evaluation.holdout import labels_in
from kinelex.evaluation.learning import LearningCurve
from kinelex.evaluation.results import Results, Row, experiments_of
from kinelex.plot import budgets, figures, mistakes
from kinelex.plot.pages import write_page
from kinelex.plot.scene import packed_tracks

_MOST_TIMELINES = 12
_STRETCH_SECONDS = 150
_MOST_ETHOGRAMS = 6
_ETHOGRAM_ROWS = 60  # in all of them together, if there are more than two
_MOST_TILES = 7
_LEGIBLE_CLASSES = 22  # in a matrix that takes half the page
_HEADLINES = (ACCURACY, f"event F1 at {events.STRICT}", MACRO_F1, FALSE_ALARMS, "median delay s", "called unknown %")


@dataclass(frozen=True)
class _Card:
    title: str
    caption: str
    svg: str = ""
    table: Sequence[dict[str, Any]] = ()
    timelines: Sequence[dict[str, Any]] = ()
    ethograms: Sequence[dict[str, str]] = ()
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
        if times := tables.get("time_by_action"):
            cards += _time_cards(scores, times)
            cards.append(_ethograms_card(once_each))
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


def _time_cards(scores: events.StreamScores, table: list[dict[str, Any]]) -> list[_Card]:
    which = f" These are the {budgets.MOST_ROWS} longest of {len(table)}." if len(table) > budgets.MOST_ROWS else ""
    figure = _svg(budgets.time_by_action(scores))
    table = [{key: row[key] for key in ("action", "frame F1", "labelled s", "detected s")} for row in table]
    caption = "Over the labelled frames."
    if not math.isnan(scores.macro_f1):
        caption += f" The mean F1 of the labelled actions is {scores.macro_f1:.2f}."
    return [
        _Card("Time by action", f"In the {scores.minutes:.1f} minutes that are labelled.{which}", figure),
        _Card("Frames by action", caption, table=table),
    ]


def _ethograms_card(outcomes: list[events.Outcome]) -> _Card:
    """Recordings from the worst to the best, evenly spaced in that order if there is no room for all."""
    ranked = sorted((each for each in outcomes if each.frames_by_label), key=lambda each: each.frames().f1)
    rows = max(len(each.frames_by_label) for each in ranked)
    count = min(max(_ETHOGRAM_ROWS // rows, 2), _MOST_ETHOGRAMS, len(ranked))
    shown = [ranked[round(place)] for place in np.linspace(0, len(ranked) - 1, count).tolist()]
    ethograms = [
        {"caption": f"{each.recording.title}: frame F1 {each.frames().f1:.2f}", "svg": _svg(budgets.ethogram(each))}
        for each in shown
    ]
    caption = f"{count} of {len(ranked)} recordings, from the worst to the best. Very short bouts are paler."
    if rows > budgets.MOST_ROWS:
        caption += f" Each has the {budgets.MOST_ROWS} actions that last longest in it."
    return _Card("Ethograms", caption, ethograms=ethograms, wide=True)


def _timelines_card(outcomes: list[events.Outcome]) -> _Card:
    stretches = [stretch for outcome in outcomes for stretch in _stretches(outcome) if _is_labelled(stretch)]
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


def _is_labelled(stretch: _Stretch) -> bool:
    return any(start < stretch.end and end > stretch.start for start, end in stretch.outcome.labelled)


def _svg(figure: Figure) -> Markup:
    """Matplotlib escapes the lettering and leaves it as text, for the browser to set in any script."""
    text = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "kinelex"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return Markup("<svg" + text.getvalue().partition("<svg")[2])
