"""Running experiments, one fit to a task."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import islice, product
from typing import Any, NamedTuple

from sklearn.base import clone

from kinelex.evaluation.experiment import Entry, Experiment, Measurement
from kinelex.evaluation.holdout import labels_in
from kinelex.evaluation.results import Results, Run, experiments_of
from kinelex.models.base import Model
from kinelex.parallel import Workers
from kinelex.preprocess.layout import note_unseen

Progress = Callable[..., Iterable[Any]]  # like tqdm: takes an iterable and `total=`, and gives the same items


class _Task(NamedTuple):
    """One run, as indices into the experiments that every worker holds."""

    experiment: int
    seed: int
    split: int


class _Attempt(NamedTuple):
    """What one run measured, and by title the model's joints that a test recording never shows."""

    measurement: Measurement
    unseen: dict[str, list[str]]


def run(
    entries: Iterable[Entry],
    *,
    workers: Workers | None = None,
    max_runs: int | None = None,
    progress: Progress | None = None,
) -> Results:
    """Run every split and seed of the experiments.

    Parameters
    ----------
    entries : iterable of Experiment or Average
    workers : kinelex.parallel.Workers, optional
        Where to run. By default, in this process.
    max_runs : int, optional
        Make only the first runs of each experiment.
    progress : callable, optional
        Takes an iterable and `total=`, and yields the same items, as tqdm does.

    Returns
    -------
    Results
    """
    entries = list(entries)
    experiments = list(dict.fromkeys(experiment for entry in entries for experiment in experiments_of(entry)))
    tasks = [
        _Task(number, seed, split)
        for number, experiment in enumerate(experiments)
        for seed, split in islice(product(range(experiment.seeds), range(len(experiment.splits))), max_runs)
    ]
    finished = (workers or Workers()).run(_attempt, experiments, tasks)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The model uses joints that are never seen")  # said below, once for all runs
        attempts = dict(progress(finished, total=len(tasks)) if progress else finished)
    note_unseen({title: joints for index in sorted(attempts) for title, joints in attempts[index].unseen.items()})
    runs: dict[Experiment, list[Run]] = {experiment: [] for experiment in experiments}
    for index, task in enumerate(tasks):
        experiment = experiments[task.experiment]
        runs[experiment].append(Run(experiment.splits[task.split], attempts[index].measurement))
    return Results(entries, runs)


def clone_without(model: Any, labels: Collection[Any]) -> Any:
    """An unfitted copy whose settings by label, such as `kinds`, say nothing of labels that it will not be taught."""
    model = clone(model)
    for name, setting in model.get_params().items():
        if isinstance(setting, Mapping) and any(label in setting for label in labels):
            model.set_params(**{name: {label: value for label, value in setting.items() if label not in labels}})
    return model


def _attempt(experiments: list[Experiment], task: _Task) -> _Attempt:
    experiment = experiments[task.experiment]
    train, test = map(experiment.corpus.take, experiment.splits[task.split])
    model = experiment.model
    if len(train):
        model = clone_without(model, labels_in(experiment.corpus) - labels_in(train))
        if experiment.seeds > 1:
            model.set_params(**{name: task.seed for name in model.get_params() if name.endswith("random_state")})
        model.fit(train.recordings, train.annotations)
    frozen = getattr(model, "model_", model)
    unseen = frozen.layout.unseen(test.recordings) if isinstance(frozen, Model) else {}
    return _Attempt(experiment.measure(model, test), unseen)
