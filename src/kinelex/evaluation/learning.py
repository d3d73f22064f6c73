"""Whether more examples would help."""

import math
from dataclasses import dataclass

import numpy as np

from kinelex.evaluation.assessment import clip_model
from kinelex.evaluation.experiment import Experiment
from kinelex.evaluation.holdout import labelled_clips
from kinelex.evaluation.results import Results
from kinelex.evaluation.runner import Progress, run
from kinelex.evaluation.splits import few_examples
from kinelex.parallel import Workers

_RUNS = 5  # at each size
_WORTHWHILE = 1.0  # points of accuracy


@dataclass(frozen=True)
class LearningCurve:
    """Accuracy on clips against the number of training examples.

    Attributes
    ----------
    name : str
        Of the experiment.
    examples : list of int
        How many of each class trained, at most; rising.
    accuracy, spread : list of float
        At each size: the mean in per cent, and its standard deviation over the runs.
    """

    name: str
    examples: list[int]
    accuracy: list[float]
    spread: list[float]

    @property
    def verdict(self) -> str:
        """A sentence on whether more examples would help."""
        if len(self.examples) < 2:
            return "With one example of each action there is no curve to follow. More examples will help."
        half, whole = self.examples[-2:]
        gain = self.accuracy[-1] - self.accuracy[-2]
        step = f"going from {half} to {whole} of each action changed accuracy by {gain:+.1f} points"
        if self.accuracy[-1] > 100 - _WORTHWHILE:
            return f"There is little left for more examples to gain: accuracy is {self.accuracy[-1]:.1f}%."
        if gain >= _WORTHWHILE:
            return f"More examples would probably help: {step}."
        return f"More of the same examples would probably not help: {step}. Look at the mistakes instead."


def learning_curve(
    results: Results, *, workers: Workers | None = None, progress: Progress | None = None
) -> LearningCurve | None:
    """Train again with the examples of each class halved, down to one, and score the clips of the first few splits.

    Parameters
    ----------
    results : Results
        Of its foremost experiments, the one with most to learn from is used.
    workers : kinelex.parallel.Workers, optional
        Where to run. By default, in this process.
    progress : callable, optional
        Takes an iterable and `total=`, and yields the same items, as tqdm does.

    Returns
    -------
    LearningCurve or None
        None if nothing was trained.
    """
    candidates = [(each, *labelled_clips(each.corpus, each.splits[:_RUNS])) for each in results.foremost]
    trained = [(each, clips, splits) for each, clips, splits in candidates if splits]
    if not trained:
        return None
    experiment, clips, splits = max(trained, key=lambda candidate: len(candidate[2][0].train))
    most = max(int(np.unique(clips.labels[split.train], return_counts=True)[1].max()) for split in splits)
    sizes = sorted({math.ceil(most / 2**halvings) for halvings in range(most.bit_length() + 1)})
    model = clip_model(experiment.model)
    draws = _RUNS // len(splits)
    experiments = [
        Experiment(str(size), model, clips, few_examples(clips, splits, size, draws if size < most else 1))
        for size in sizes
    ]
    rows = run(experiments, workers=workers, progress=progress).rows
    return LearningCurve(experiment.name, sizes, [row.mean or 0.0 for row in rows], [row.spread or 0.0 for row in rows])
