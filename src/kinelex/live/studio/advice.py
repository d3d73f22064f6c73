"""How well the examples teach: a score on those held out, which actions are confused, and what to record next."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from kinelex.core.corpus import Corpus, labels_of
from kinelex.core.errors import KinelexError, listing
from kinelex.evaluation.assessment import evaluate
from kinelex.evaluation.clips import Predictions
from kinelex.live.messages import Message
from kinelex.models import methods

_CONFUSED = 0.1  # the share of two actions' examples that must be swapped for the pair to be named
_ALIKE = 0.25  # and for more examples to be unlikely to help; by chance it is a half
_MOST_PAIRS = 3
_ENOUGH_EXAMPLES = 5
_LEAST_BACKGROUND = 20  # seconds
_UNBROKEN = 0.02  # the share of a recording that is left between labels which are meant to cover it
_HELD_OUT = {
    "subject": "Whole subjects were left out, in turn.",
    "file": "Whole takes were left out. Expect less of somebody new.",
    "example": "They came from the takes that it learnt from, so expect less in use.",
}


def assess(corpus: Corpus, method: str) -> Message:
    """Train the method's recogniser on some of the examples, and test it on the rest, in turn.

    Parameters
    ----------
    corpus : Corpus
    method : str

    Returns
    -------
    dict
        `right` and `tested` count examples, and `by_label` has both for each action that could be tested. `how` says
        what was held out, or why nothing was. `confused` has the `labels`, `swapped` and `tested` of the worst pairs.
        Each item of `next` has a `text`, and the label to `record`.
    """
    examples = Counter(label for annotation in corpus.annotations for label in labels_of(annotation))
    predictions, how = _held_out(corpus, method, examples)
    confused = _confused(predictions) if predictions else []
    by_label = _by_label(predictions) if predictions else {}
    return {
        "right": sum(right for right, _ in by_label.values()),
        "tested": sum(tested for _, tested in by_label.values()),
        "by_label": by_label,
        "how": how,
        "confused": confused,
        "next": list(_next_steps(corpus, examples, confused)),
    }


def _held_out(corpus: Corpus, method: str, examples: Counter[str]) -> tuple[Predictions | None, str]:
    if sum(count > 1 for count in examples.values()) < 2:
        return None, "A score needs two actions with two examples each."
    try:
        assessment = evaluate(corpus, methods.classifier(method))
    except KinelexError as error:
        return None, f"There is no score. {error}"
    predictions = assessment.predictions(next(iter(assessment.runs)))
    how = _HELD_OUT[str(assessment.held_out)]
    if predictions and (untested := sorted(set(examples) - set(predictions.classes.tolist()))):
        how += f" Too few takes to test: {listing(untested, 4)}."
    return predictions, how


def _by_label(predictions: Predictions) -> dict[str, tuple[int, int]]:
    confusion = predictions.confusion
    return {
        label: (int(confusion[index, index]), int(confusion[index].sum()))
        for index, label in enumerate(predictions.classes.tolist())
    }


def _confused(predictions: Predictions) -> list[Message]:
    confusion = predictions.confusion
    pairs = []
    for one, other in combinations(range(len(confusion)), 2):
        swapped = int(confusion[one, other] + confusion[other, one])
        tested = int(confusion[[one, other]].sum())
        if swapped and swapped >= _CONFUSED * tested:
            pairs.append({"labels": predictions.classes[[one, other]].tolist(), "swapped": swapped, "tested": tested})
    return sorted(pairs, key=lambda pair: -pair["swapped"] / pair["tested"])[:_MOST_PAIRS]


def _next_steps(corpus: Corpus, examples: Counter[str], confused: list[Message]) -> Iterator[Message]:
    """The most useful first."""
    if confused:
        rarer, other = sorted(confused[0]["labels"], key=examples.__getitem__)
        if confused[0]["swapped"] < _ALIKE * confused[0]["tested"]:
            text = f"Add examples of {rarer}, to tell it from {other}."
        else:
            text = f"Record {rarer} and {other} so that they differ more. If they are one action, give them one name."
        yield {"text": text, "record": rarer}
    if few := [label for label, count in reversed(examples.most_common()) if count < _ENOUGH_EXAMPLES]:
        yield {
            "text": f"Record more of {listing(few, 3)}, to have {_ENOUGH_EXAMPLES} examples or more.",
            "record": few[0],
        }
    if _lacks_background(corpus):
        yield {"text": "Record a minute of background: whatever else happens in front of the camera.", "record": None}
    takes = Counter(label for annotation in corpus.annotations for label in set(labels_of(annotation)))
    if single := sorted(label for label, count in takes.items() if count == 1 and label not in few):
        text = f"Record a second take of {listing(single, 3)}, from another place or by somebody else."
        yield {"text": text, "record": single[0]}


def _lacks_background(corpus: Corpus) -> bool:
    """Rests between repetitions do not count. Where one action gives way to the next, none is needed."""
    labelled = corpus.labelled()
    seconds = 0.0
    for recording, events in zip(labelled.recordings, labelled.events, strict=True):
        start, end = recording.span
        idle = end - start - sum(event.duration for event in events)
        is_mixed = len({event.label for event in events}) > 1
        if is_mixed and idle < _UNBROKEN * (end - start):
            return False
        if not events or idle > (end - start) / 2 or is_mixed:
            seconds += max(idle, 0)
    return seconds < _LEAST_BACKGROUND
