"""Running a protocol on a public dataset."""

import os
from dataclasses import replace
from typing import Any

from kinelex.core.errors import KinelexError, note
from kinelex.datasets.catalogue import DATASETS, locate
from kinelex.evaluation import duplicates
from kinelex.evaluation.experiment import Entry
from kinelex.evaluation.protocols import Protocol, Setting, registered
from kinelex.evaluation.results import Results
from kinelex.evaluation.runner import run
from kinelex.models.methods import check_method


def choose_protocol(dataset: str, name: str | None = None, method: str | None = None) -> Protocol:
    """The protocol with its method settled. By default it is the first one of a paper's method, else "standard"."""
    protocols = {protocol.name: protocol for protocol in registered(dataset)}
    if name is None:
        own = (each.name for each in protocols.values() if each.method == method and method not in (None, "auto"))
        name = next(own, "standard")
    if name not in protocols:
        raise KinelexError(f"{dataset} has no protocol named {name!r}. It has: {', '.join(protocols)}.")
    fixed = protocols[name].method
    if method and fixed and check_method(method) != fixed:
        general = ", ".join(each.name for each in protocols.values() if each.method is None)
        raise KinelexError(f"The protocol {name} is for the method {fixed}. These take any method: {general}.")
    return replace(protocols[name], method=check_method(fixed or method or "auto"))


def benchmark(
    dataset: str,
    data: str | os.PathLike[str],
    protocol: str | None = None,
    method: str | None = None,
    *,
    download: bool = False,
    **options: Any,
) -> Results:
    """Run a protocol on a public dataset.

    Parameters
    ----------
    dataset : str
        A key of `kinelex.datasets.DATASETS`.
    data : path-like
        The dataset's folder, or one that holds a folder of its name.
    protocol : str, optional
        One of `protocols.registered(dataset)`. By default the first of the method's paper, or else "standard".
    method : {"auto", "dam", "stats-calculus"}, optional
    download : bool
        Fetch missing files, where the publisher allows that.
    **options
        `workers`, `max_runs` and `progress`, as for `run`.

    Returns
    -------
    Results
    """
    return with_caveats(run(plan(choose_protocol(dataset, protocol, method), data, download=download), **options))


def plan(protocol: Protocol, data: str | os.PathLike[str], *, download: bool = False) -> list[Entry]:
    """Read the protocol's dataset, and set up its experiments. A public dataset is labelled throughout."""
    folder = locate(protocol.dataset, data, download=download)
    corpus = DATASETS[protocol.dataset].load(folder).labelled_throughout()
    return list(protocol.plan(Setting(corpus, protocol.dataset, folder, protocol.method or "auto")))


def with_caveats(results: Results) -> Results:
    """Tell the user what to bear in mind, and keep it in the results' notes."""
    notes = [entry.remark for entry in results.entries if entry.remark]
    if any(len(runs) < len(each.splits) * each.seeds for each, runs in results.runs.items()):
        notes.append("Only the first runs were made, so these are not the protocol's full figures.")
    origins = {corpus: duplicates.originals(corpus) for corpus in {each.corpus for each in results.runs}}
    for each, runs in results.runs.items():
        if leaks := duplicates.describe_leaks(each.corpus, [split for split, _ in runs], origins[each.corpus]):
            notes.append(f"The dataset has duplicates on both sides of a split: {leaks}.")
    notes = list(dict.fromkeys(notes))
    for message in notes:
        note(message)
    return replace(results, notes=notes)
