"""Whether more examples would help."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, harmonic_mean, median_low, stdev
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
_SLIGHT = 2.0  # points; more examples are said not to help only if a gain as large as this is ruled out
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
    tested : float
        How many clips were tested. If the actions have unequal numbers, the even total that would be as precise.
    """

    name: str
    examples: list[int]
    accuracy: list[float]
    spread: list[float]
    ranges: Sequence[tuple[int, int]] = ()
    scarce: Sequence[Any] = ()
    tested: float = 0

    @property
    def verdict(self) -> str:
        """A few sentences on whether more examples would help."""
        if len(self.examples) < 2:
            which = "half of the actions or more" if self.ranges else "each action"
            return f"With one example of {which} there is no curve to follow. More examples will help."
        sentences = [self._finding]
        if self.ranges:
            fewest, most = self.ranges[-1]
            sentences.append(
                f"The curve ends at the {self.examples[-1]} training examples of the median action; "
                f"the rarest has {fewest} and the commonest {most}."
            )
        if self.scarce:
            first = listing(self.scarce, 6)
            sentences.append(f"Record these first, which have fewer than {_ENOUGH} to learn from: {first}.")
        return " ".join(sentences)

    @property
    def _finding(self) -> str:
        gains = [after - before for before, after in pairwise(self.accuracy)]
        gain = gains[-1]
        last = self.accuracy[-1]
        sizes = "half of the examples to all" if self.ranges else "{} to {} of each action".format(*self.examples[-2:])
        step = f"going from {sizes} changed accuracy by {gain:+.1f} points"
        people = "Examples from more people may still help."
        if not self.scarce and 100 - last + self._margin(last) < _SLIGHT:
            return f"There is little left for more of the same examples to gain: accuracy is {last:.1f}%. {people}"
        is_rising = gain >= _WORTHWHILE and last <= 100 - _WORTHWHILE
        if is_rising and last == max(self.accuracy):
            return f"More examples would probably help: {step}."
        if is_rising:
            return f"The curve is too uneven to tell: {step}, but still fewer examples did better."
        is_flat = len(gains) > 1 and max(gains[-2:]) < _WORTHWHILE
        # A fall is chance, and no evidence against a gain.
        if is_flat and not self.scarce and max(gain, 0) + self._margin(*self.accuracy[-2:]) < _SLIGHT:
            return f"More of the same examples would probably not help: {step}. Look at the mistakes. {people}"
        return f"There are too few examples to tell whether more would help: {step}. {people}"

    def _margin(self, *accuracies: float) -> float:
        """Two standard errors of an accuracy, or of the difference between two, in points.

        Two right and two wrong answers are added (Agresti and Coull), or 100% of a few clips would seem certain.
        """
        clips = self.tested + 4
        shares = [(accuracy / 100 * self.tested + 2) / clips for accuracy in accuracies]
        return 200 * math.sqrt(sum(share * (1 - share) for share in shares) / clips)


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
        tested=_tested(source),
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


def _tested(source: _CurveSource) -> float:
    """Each clip counts once, in however many splits. The actions weigh alike, so the rare ones limit the precision."""
    clips = {index for split in source.splits for index in split.test.tolist()}
    counts = Counter(source.clips.labels[sorted(clips)].tolist())
    return len(counts) * harmonic_mean(counts.values())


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
