"""Whether more examples would help."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median_low, stdev
from typing import Any, NamedTuple

from kinelex.core.corpus import Corpus
from kinelex.core.errors import listing
from kinelex.evaluation.assessment import clip_model
from kinelex.evaluation.clips import Predictions
from kinelex.evaluation.experiment import Experiment
from kinelex.evaluation.holdout import labelled_clips
from kinelex.evaluation.results import Results, Run
from kinelex.evaluation.runner import Progress, run
from kinelex.evaluation.splits import Split, few_examples
from kinelex.parallel import Workers

_RUNS = 5  # at each size
_WORTHWHILE = 1.0  # points of accuracy
_ENOUGH = 5  # examples of an action; with fewer, a flat curve says little about it


@dataclass(frozen=True)
class LearningCurve:
    """Accuracy on clips against the number of training examples. Each step doubles those of every action.

    Attributes
    ----------
    name : str
        Of the experiment.
    examples : list of int
        At each size, how many examples the median action had to train on; rising.
    accuracy, spread : list of float
        At each size: the mean of the actions' accuracies in per cent, so that a rare action weighs as much as any,
        and its standard deviation over the runs.
    ranges : list of (fewest, most)
        At each size, the examples of the smallest action and of the largest. Empty if all actions have equally many.
    scarce : list
        The actions that have fewer than five examples and are not always named rightly, the worst first.
    """

    name: str
    examples: list[int]
    accuracy: list[float]
    spread: list[float]
    ranges: Sequence[tuple[int, int]] = ()
    scarce: Sequence[Any] = ()

    @property
    def verdict(self) -> str:
        """A sentence or two on whether more examples would help."""
        if len(self.examples) < 2:
            which = "half of the actions or more" if self.ranges else "each action"
            return f"With one example of {which} there is no curve to follow. More examples will help."
        if self.accuracy[-1] > 100 - _WORTHWHILE and not self.scarce:
            return f"There is little left for more examples to gain: accuracy is {self.accuracy[-1]:.1f}%."
        gain = self.accuracy[-1] - self.accuracy[-2]
        step = f"going from {self._last_step} changed accuracy by {gain:+.1f} points"
        first = f"Record these first, which have fewer than {_ENOUGH} to learn from: {listing(self.scarce, 6)}."
        if gain >= _WORTHWHILE and self.accuracy[-1] == max(self.accuracy):
            return f"More examples would probably help: {step}." + (f" {first}" if self.scarce else "")
        if self.scarce:
            return f"There are too few examples to tell: {step}. {first}"
        if gain >= _WORTHWHILE:
            return f"The curve is too uneven to tell: {step}, but still fewer examples did better."
        return f"More of the same examples would probably not help: {step}. Look at the mistakes instead."

    @property
    def _last_step(self) -> str:
        if not self.ranges:
            return f"{self.examples[-2]} to {self.examples[-1]} of each action"
        fewest, most = self.ranges[-1]
        return f"half of each action's examples to all ({fewest} to {most}, by action)"


class _CurveSource(NamedTuple):
    """An experiment's first runs, and its labelled clips as those runs divided them."""

    experiment: Experiment
    runs: list[Run]
    clips: Corpus
    splits: list[Split]


def learning_curve(
    results: Results, *, workers: Workers | None = None, progress: Progress | None = None
) -> LearningCurve | None:
    """Train again with the examples of every action halved, until the median action has one, and score the clips.

    Parameters
    ----------
    results : Results
        Of its foremost experiments, the one with most to learn from is used, in its first five splits.
    workers : kinelex.parallel.Workers, optional
        Where to run. By default, in this process.
    progress : callable, optional
        Takes an iterable and `total=`, and yields the same items, as tqdm does.

    Returns
    -------
    LearningCurve or None
        None if nothing was trained.
    """
    sources = [source for each in results.foremost if (source := _source(results, each)).splits]
    if not sources:
        return None
    source = max(sources, key=lambda each: len(each.splits[0].train))
    counts = _examples_by_action(source.clips, source.splits)
    usual = median_low(counts.values())
    shares = [0.5**halvings for halvings in range((usual - 1).bit_length(), -1, -1)]
    sizes = _predictions_by_size(source, shares, workers, progress)
    pooled = [Predictions.pooled(runs) for runs in sizes]
    shares_right = pooled[-1].accuracy_by_action
    scarce = [label for label, right in shares_right.items() if right < 1 and counts[label] < _ENOUGH]
    fewest = min(counts.values())
    most = max(counts.values())
    return LearningCurve(
        source.experiment.name,
        examples=[math.ceil(usual * share) for share in shares],
        accuracy=[_mean_accuracy(each) for each in pooled],
        spread=[stdev(map(_mean_accuracy, runs)) if len(runs) > 1 else 0.0 for runs in sizes],
        ranges=[(math.ceil(fewest * share), math.ceil(most * share)) for share in shares if fewest < most],
        scarce=sorted(scarce, key=shares_right.__getitem__),
    )


def _source(results: Results, experiment: Experiment) -> _CurveSource:
    runs = results.runs[experiment][: min(_RUNS, len(experiment.splits))]
    return _CurveSource(experiment, runs, *labelled_clips(experiment.corpus, [each.split for each in runs]))


def _examples_by_action(clips: Corpus, splits: list[Split]) -> Counter[Any]:
    """The most that each action has to train on in any of the splits."""
    counts: Counter[Any] = Counter()
    for split in splits:
        counts |= Counter(clips.labels[split.train].tolist())
    return counts


def _predictions_by_size(
    source: _CurveSource, shares: list[float], workers: Workers | None, progress: Progress | None
) -> list[list[Predictions]]:
    """For each share of the examples, those of every run. The last share is all, which may have been run already."""
    known = _predictions_in(source.runs)
    model = clip_model(source.experiment.model)
    draws = _RUNS // len(source.splits)
    splits = [few_examples(source.clips, source.splits, share, draws) for share in shares[:-1]]
    experiments = [Experiment("", model, source.clips, own) for own in splits + ([] if known else [source.splits])]
    runs = run(experiments, workers=workers, progress=progress).runs
    return [_predictions_in(runs[each]) for each in experiments] + ([known] if known else [])


def _predictions_in(runs: list[Run]) -> list[Predictions]:
    return [each.measurement.predictions for each in runs if each.measurement.predictions]


def _mean_accuracy(predictions: Predictions) -> float:
    return 100 * fmean(predictions.accuracy_by_action.values())
