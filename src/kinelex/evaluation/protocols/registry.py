"""The list of benchmark protocols, to which each module of this package adds its own."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError
from kinelex.evaluation.experiment import Entry


@dataclass(frozen=True)
class Setting:
    """What a protocol is given.

    Attributes
    ----------
    corpus : Corpus
        The dataset, labelled throughout.
    dataset : str
        Its name.
    folder : Path
        Where its files are.
    method : str
    """

    corpus: Corpus
    dataset: str
    folder: Path
    method: str


Plan = Callable[[Setting], Iterable[Entry]]
AnyPlan = TypeVar("AnyPlan", bound=Plan)


@dataclass(frozen=True)
class Protocol:
    """One way to benchmark on one dataset.

    Attributes
    ----------
    dataset, name, description : str
    method : str or None
        None when it suits any.
    plan : callable
        From a Setting to Experiments and Averages.
    """

    dataset: str
    name: str
    method: str | None
    description: str
    plan: Plan


_REGISTERED: list[Protocol] = []


def protocol(name: str, *datasets: str, method: str | None = None) -> Callable[[AnyPlan], AnyPlan]:
    """Register a function from a Setting to Experiments and Averages. Its docstring's first paragraph describes it.

    @protocol("dam-sets", "msr-action3d", method="dam")
    def sets(setting: Setting) -> Iterator[Entry]:
        '''AS1-3, odd subjects train, 30 seeds.'''
        parts = [Experiment(name, DAMClassifier(), clips, odd_subjects(clips), seeds=30) for name, clips in ...]
        yield from parts
        yield Average("mean", parts, published=94.07)
    """

    def register(plan: AnyPlan) -> AnyPlan:
        description = " ".join((inspect.getdoc(plan) or "").partition("\n\n")[0].split())
        _REGISTERED.extend(Protocol(dataset, name, method, description, plan) for dataset in datasets)
        return plan

    return register


def registered(dataset: str | None = None) -> list[Protocol]:
    """The protocols of one dataset or of all; first those that suit any method.

    Parameters
    ----------
    dataset : str, optional

    Returns
    -------
    list of Protocol
    """
    for module in pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)
    found = [each for each in _REGISTERED if dataset in (None, each.dataset)]
    if not found:
        datasets = sorted({each.dataset for each in _REGISTERED})
        raise KinelexError(f"There is no dataset named {dataset!r}. The datasets are: {', '.join(datasets)}.")
    return sorted(found, key=lambda each: (each.dataset, each.method or "", each.name != "standard"))
