"""The cards about detection in long recordings."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from markupsafe import Markup

from kinelex.core.corpus import Span
from kinelex.core.event import Event
from kinelex.evaluation.events import STRICT, Outcome, StreamScores
from kinelex.evaluation.mismatches import Mismatch
from kinelex.plot import budgets
from kinelex.plot.pages import isolated
from kinelex.plot.reporting.cards import Card, Drawing, sentences, weakest
from kinelex.plot.scene import packed_tracks

_MOST_TIMELINES = 12
_STRETCH_SECONDS = 150
_MOST_ETHOGRAMS = 6
_ETHOGRAM_ROWS = 60  # in all of them together, if there are more than two

Table = list[dict[str, Any]]


@dataclass(frozen=True)
class _Stretch:
    """A part of a recording, with the events that reach into it."""

    outcome: Outcome
    start: float
    end: float
    truth: list[Event]
    found: list[Event]
    missed: list[Event]  # those of `truth` that have no match
    extra: list[Event]  # and those of `found`

    @property
    def errors(self) -> list[Event]:
        return self.missed + self.extra

    @property
    def unlabelled(self) -> list[Span]:
        edges = np.clip([self.start, *np.ravel(self.outcome.labelled), self.end], self.start, self.end)
        frame = 1 / (self.outcome.recording.fps or 1)  # by which the edge of a label may miss that of a recording
        return [(start, end) for start, end in edges.reshape(-1, 2).tolist() if end - start > 1.5 * frame]

    @property
    def caption(self) -> Markup:
        place = Markup("{}, {:.0f} to {:.0f} s").format(isolated(self.outcome.recording.title), self.start, self.end)
        if not self.truth:
            return place + f": no event labelled, and {len(self.found)} detected"
        matched = len(self.truth) - len(self.missed)
        return place + f": {matched} of {len(self.truth)} matched, and {len(self.extra)} extra"


def stream_cards(
    scores: StreamScores, outcomes: list[Outcome], tables: dict[str, Table], errors: list[Mismatch]
) -> list[Card]:
    """`scores` pool all runs, while `outcomes` and their `errors` have each recording once."""
    cards = []
    if "events_by_action" in tables:
        cards.append(_events_card(tables["events_by_action"]))
    if errors:
        cards.append(_errors_card(errors))
    if "time_by_action" in tables:
        cards += [*_time_cards(scores, tables["time_by_action"]), _ethograms_card(outcomes)]
    return [*cards, _timelines_card(outcomes)]


def _events_card(table: Table) -> Card:
    labelled = {row["action"]: row["F1"] for row in table if row["labelled"]}
    table = [{"action": row["action"], "F1": row["F1"]} | row for row in table]  # a phone shows the first columns
    matching = f"Events are matched one to one at an overlap of {STRICT}."
    return Card("Events by action", sentences(weakest(labelled, "action", "an F1 of {:.2f}"), matching), table=table)


def _errors_card(errors: list[Mismatch]) -> Card:
    counts = Counter(error.kind for error in errors)
    table = [{"kind": kind.title, "errors": count, "meaning": kind.value} for kind, count in counts.most_common()]
    return Card("Kinds of error", "What happened to the events that have no match.", table=table)


def _time_cards(scores: StreamScores, table: Table) -> list[Card]:
    which = f" These are the {budgets.MOST_ROWS} longest of {len(table)}." if len(table) > budgets.MOST_ROWS else ""
    bars = Drawing.of(budgets.time_by_action(scores))
    table = [{key: row[key] for key in ("action", "frame F1", "labelled s", "detected s")} for row in table]
    caption = "Over the labelled frames."
    if not math.isnan(scores.macro_f1):
        caption += f" The mean F1 of the labelled actions is {scores.macro_f1:.2f}."
    return [
        Card("Frames by action", caption, table=table),
        Card("Time by action", f"In the {scores.minutes:.1f} minutes that are labelled.{which}", [bars]),
    ]


def _ethograms_card(outcomes: list[Outcome]) -> Card:
    """Recordings from the worst to the best, evenly spaced in that order if there is no room for all."""
    ranked = sorted((each for each in outcomes if each.frames_by_label), key=lambda each: each.frames().f1)
    rows = max((len(each.frames_by_label) for each in ranked), default=1)
    count = min(max(_ETHOGRAM_ROWS // rows, 2), _MOST_ETHOGRAMS, len(ranked))
    shown = [ranked[round(place)] for place in np.linspace(0, len(ranked) - 1, count).tolist()]
    caption = sentences(
        f"{count} of {len(ranked)} recordings, by rising frame F1." if len(ranked) > 1 else "",
        "Very short bouts are paler.",
        f"Each has the {budgets.MOST_ROWS} actions that last longest in it." if rows > budgets.MOST_ROWS else "",
    )
    return Card("Ethograms", caption, list(map(_ethogram, shown)), wide=True)


def _ethogram(outcome: Outcome) -> Drawing:
    score = f"frame F1 {outcome.frames().f1:.2f}" if outcome.truth else "no event labelled"
    return Drawing.of(budgets.ethogram(outcome), isolated(outcome.recording.title) + f": {score}")


def _timelines_card(outcomes: list[Outcome]) -> Card:
    stretches = [stretch for outcome in outcomes for stretch in _stretches(outcome)]
    worst = sorted(stretches, key=lambda stretch: -len(stretch.errors))[:_MOST_TIMELINES]
    faulty = sum(bool(stretch.errors) for stretch in stretches)
    caption = sentences(
        f"{len(worst)} of {len(stretches)} stretches." if len(worst) < len(stretches) else "",
        "Those with most errors come first." if faulty and len(worst) > 1 else "",
        f"An outlined event has no match at an overlap of {STRICT}." if faulty else "There are no errors.",
        "Hatched time is not labelled." if any(stretch.unlabelled for stretch in worst) else "",
    )
    labels = {str(event.label) for stretch in worst for event in stretch.truth + stretch.found}
    return Card("Timelines", caption, timelines=list(map(_timeline, worst)), legend=sorted(labels), wide=True)


def _timeline(stretch: _Stretch) -> dict[str, Any]:
    tracks = packed_tracks({"labelled": stretch.truth, "detected": stretch.found}, stretch.errors)
    drawing = {"start": stretch.start, "end": stretch.end, "tracks": tracks, "hatched": stretch.unlabelled}
    return {"caption": stretch.caption, "drawing": drawing, "has_errors": bool(stretch.errors)}


def _stretches(outcome: Outcome) -> list[_Stretch]:
    """A recording in equal parts, short enough for single events to show, less those that nobody labelled."""
    start, end = outcome.recording.span
    cuts = np.linspace(start, end, 1 + math.ceil((end - start) / _STRETCH_SECONDS)).tolist()
    spans = list(pairwise(cuts))

    def reaching(events: Sequence[Event], but: Collection[int] = ()) -> list[list[Event]]:
        """For each stretch, those of the events that reach into it, but for some by index."""
        shares: list[list[Event]] = [[] for _ in spans]
        for index, event in enumerate(events):
            reached = shares[max(bisect_right(cuts, event.start) - 1, 0) : bisect_left(cuts, event.end)]
            for share in [] if index in but else reached:
                share.append(event)
        return shares

    missed = reaching(outcome.truth, but={true for true, _ in outcome.matches})
    extra = reaching(outcome.found, but={own for _, own in outcome.matches})
    parts = zip(spans, reaching(outcome.truth), reaching(outcome.found), missed, extra, strict=True)
    stretches = [_Stretch(outcome, start, end, *events) for (start, end), *events in parts]
    return [stretch for stretch in stretches if stretch.unlabelled != [(stretch.start, stretch.end)]]
