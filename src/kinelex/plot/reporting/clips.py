"""The cards about labelled clips."""

from typing import Any

from kinelex.evaluation.clips import Predictions
from kinelex.evaluation.results import TAKEN_FOR
from kinelex.plot import figures
from kinelex.plot.pages import with_names_isolated
from kinelex.plot.reporting.cards import Card, Drawing, sentences, weakest
from kinelex.plot.reporting.matrices import Matrix

_HALF_PAGE_CLASSES = 14  # as many as a matrix has room for in half the page


def clip_cards(predictions: Predictions, by_action: list[dict[str, Any]], source: str) -> list[Card]:
    """`source` goes after the number of answers, to say where they come from."""
    caption = weakest(predictions.accuracy_by_action, "action", "{:.1%} of the clips right")
    table = [row | {TAKEN_FOR: with_names_isolated(row[TAKEN_FOR])} for row in by_action]
    return [
        Card("Accuracy by action", caption, table=table),
        *_subjects(predictions),
        *_matrices(predictions, source),
    ]


def _subjects(predictions: Predictions) -> list[Card]:
    if len(by_subject := predictions.accuracy_by_subject) < 2:
        return []
    caption = sentences(weakest(by_subject, "subject", "{:.1%}"), "The dashed line is the accuracy over all clips.")
    return [Card("Accuracy by subject", caption, [Drawing.of(figures.accuracy_by_subject(predictions))])]


def _matrices(predictions: Predictions, source: str) -> list[Card]:
    classes = predictions.classes
    means = predictions.mean_probabilities
    confusion = Matrix.of(
        classes,
        predictions.confusion,
        predictions.confusion_shares,
        across="answer",
        reading="{true} was called {answer} in {number} of its clips ({share}).",
    )
    probabilities = Matrix.of(
        classes,
        100 * means,
        means,
        across="mean probability, %",
        reading="Clips of {true} gave {answer} a mean probability of {share}.",
    )
    wide = len(classes) > _HALF_PAGE_CLASSES
    tested = f"{len(predictions.targets):,} answers{source}. Those off the diagonal are wrong."
    tested += f" Scroll for all {len(classes)} actions." if wide else ""
    alike = "Shows which actions look alike, even where the answers were right."
    return [
        Card("Confusion matrix", tested, matrix=confusion, wide=wide),
        Card("Mean probability matrix", alike, matrix=probabilities, wide=wide),
    ]
