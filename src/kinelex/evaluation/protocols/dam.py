"""The experiments of the DAM paper (Ronchetti, Quiroga, Lanzarini and Estrebou, section 3)."""

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any

from kinelex.core.corpus import Corpus
from kinelex.datasets import action3d, msrc12
from kinelex.evaluation import splits
from kinelex.evaluation.experiment import Average, Entry, Experiment
from kinelex.evaluation.protocols.registry import Setting, protocol
from kinelex.models.dam.estimators import DAMClassifier

_ACTION3D: dict[str, Any] = {"frames": 25, "window": 3, "grid": 25}
_MSRC12: dict[str, Any] = {"frames": 16, "window": 5, "grid": 30}
_RUNS = 30
_WINDOWS = (1, 3, 5, 7)
_GRIDS = (10, 15, 20, 25, 30)
_TABLE_2 = {1: 87.02, 3: 94.07, 5: 93.68, 7: 93.61}  # the mean of AS1-3 by window, at K = 625
_VARIANTS: dict[str, Mapping[str, Any]] = {
    "defaults": {},
    "literal equations": DAMClassifier.LITERAL,
    "k-means": {"clusterer": "kmeans"},
    "pyramid of 2 levels": {"levels": 2},
    "second layer": {"second_layer": True},
    "rotation invariant": {"rotation_invariant": True},
    "direction invariant": {"direction_invariant": True},
}


@protocol("dam-corrected", "msr-action3d", method="dam")
def corrected(setting: Setting) -> Iterator[Entry]:
    """AS1-3 of the DAM authors' 526 corrected clips; odd subjects train; 30 seeds."""
    sets = _action_sets(action3d.corrected_by_dam_authors(setting.corpus))
    parts = _on_sets(sets, DAMClassifier(**_ACTION3D), published={"AS1": 92.6, "AS2": 92.2, "AS3": 97.4})
    yield from parts
    yield Average("mean of AS1-3", parts, published=_TABLE_2[3])


@protocol("dam-usual", "msr-action3d", method="dam")
def usual(setting: Setting) -> Iterator[Entry]:
    """AS1-3 of the usual 557 clips; odd subjects train; 30 seeds."""
    parts = _on_sets(_action_sets(setting.corpus), DAMClassifier(**_ACTION3D))
    yield from parts
    yield Average("mean of AS1-3", parts)


@protocol("dam-all-splits", "msr-action3d", method="dam")
def all_splits(setting: Setting) -> Iterator[Entry]:
    """AS1-3 on each of the 252 ways to let five subjects train."""
    for corpus in (action3d.corrected_by_dam_authors(setting.corpus), setting.corpus):
        parts = _on_sets(_action_sets(corpus), DAMClassifier(**_ACTION3D), splits.all_half_splits, seeds=1)
        yield Average(f"mean of AS1-3, {len(corpus)} clips", parts)


@protocol("dam-sweep", "msr-action3d", method="dam")
def action3d_sweep(setting: Setting) -> Iterator[Entry]:
    """The mean of AS1-3 on the corrected clips, by window W and vocabulary K; odd subjects train; 30 seeds."""
    sets = _action_sets(action3d.corrected_by_dam_authors(setting.corpus))
    for window, grid in product(_WINDOWS, _GRIDS):
        parts = _on_sets(sets, DAMClassifier(_ACTION3D["frames"], window, grid))
        published = _TABLE_2[window] if grid == _ACTION3D["grid"] else None
        yield Average(f"W={window} K={grid**2}", parts, published=published, cell={"W": window, "K": grid**2})


@protocol("dam-options", "msr-action3d", method="dam")
def action3d_options(setting: Setting) -> Iterator[Entry]:
    """The mean of AS1-3 on the corrected clips with each of DAM's options; odd subjects train; 30 seeds."""
    sets = _action_sets(action3d.corrected_by_dam_authors(setting.corpus))
    for name, options in _VARIANTS.items():
        yield Average(name, _on_sets(sets, DAMClassifier(**_ACTION3D, **options)))


@protocol("dam-half", "msrc12", method="dam")
def half(setting: Setting) -> Iterator[Entry]:
    """The segments less the DAM authors' exclusions; 30 random halves of the subjects train."""
    clips = _segments(setting)
    halves = splits.random_half_splits(clips, _RUNS)
    yield Experiment("half the subjects train", DAMClassifier(**_MSRC12), clips, halves, published=91.7)


@protocol("dam-leave-one-out", "msrc12", method="dam")
def leave_one_out(setting: Setting) -> Iterator[Entry]:
    """The segments less the DAM authors' exclusions; each subject in turn is left out."""
    clips = _segments(setting)
    subjects = splits.leave_one_subject_out(clips)
    yield Experiment("leave one subject out", DAMClassifier(**_MSRC12), clips, subjects, published=93.1)


@protocol("dam-sweep", "msrc12", method="dam")
def msrc12_sweep(setting: Setting) -> Iterator[Entry]:
    """Accuracy by window W and vocabulary K; 5 random halves of the subjects train."""
    clips = _segments(setting)
    halves = splits.random_half_splits(clips, 5)
    for window, grid in product(_WINDOWS, _GRIDS):
        model = DAMClassifier(_MSRC12["frames"], window, grid)
        yield Experiment(f"W={window} K={grid**2}", model, clips, halves, cell={"W": window, "K": grid**2})


@protocol("dam-options", "msrc12", method="dam")
def msrc12_options(setting: Setting) -> Iterator[Entry]:
    """Accuracy with each of DAM's options; 5 random halves of the subjects train."""
    clips = _segments(setting)
    halves = splits.random_half_splits(clips, 5)
    for name, options in _VARIANTS.items():
        yield Experiment(name, DAMClassifier(**_MSRC12, **options), clips, halves)


def _action_sets(corpus: Corpus) -> dict[str, Corpus]:
    return {name: action3d.action_set(corpus, name) for name in action3d.ACTION_SETS}


def _on_sets(
    sets: Mapping[str, Corpus],
    model: DAMClassifier,
    divide: Callable[[Corpus], list[splits.Split]] = splits.odd_subjects,
    seeds: int = _RUNS,
    published: Mapping[str, float] | None = None,
) -> list[Experiment]:
    return [
        Experiment(name, model, clips, divide(clips), seeds=seeds, published=(published or {}).get(name))
        for name, clips in sets.items()
    ]


def _segments(setting: Setting) -> Corpus:
    return msrc12.without_dam_exclusions(setting.corpus).clips()
