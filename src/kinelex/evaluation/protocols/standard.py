"""The usual splits of each dataset's labelled clips, for any method."""

from collections.abc import Iterator

from kinelex.core.corpus import Corpus
from kinelex.datasets import DATASETS, action3d, sbu
from kinelex.evaluation import splits
from kinelex.evaluation.experiment import Average, Entry, Experiment
from kinelex.evaluation.protocols.registry import Setting, protocol
from kinelex.models.methods import classifier

_PUBLISHED = {"utkinect": 97.78, "msr-daily-activity": 87.5}


def standard_splits(dataset: str, corpus: Corpus) -> tuple[str, list[splits.Split]]:
    """How the literature divides this dataset's clips or recordings, in words and as Splits."""
    if dataset == "utkinect":
        return "subjects 1-5 train", splits.given_subjects(corpus, range(1, 6))
    if dataset == "florence3d":
        return "leave one actor out", splits.leave_one_subject_out(corpus)
    if dataset == "sbu":
        pairs = set(corpus.subjects.tolist())
        return "five folds", [splits.given_subjects(corpus, pairs - set(fold))[0] for fold in sbu.FOLDS]
    return "odd subjects train", splits.odd_subjects(corpus)


@protocol("standard", *DATASETS)
def standard(setting: Setting) -> Iterator[Entry]:
    """Name the labelled clips of all classes, on the dataset's usual split by subject."""
    clips = setting.corpus.clips()
    name, usual = standard_splits(setting.dataset, clips)
    published = _PUBLISHED.get(setting.dataset)
    remark = "The published figure is the best in the Stats-Calculus paper." if published else ""
    yield Experiment(name, classifier(setting.method), clips, usual, published=published, remark=remark)


@protocol("sets", "msr-action3d")
def action_sets(setting: Setting) -> Iterator[Entry]:
    """The action sets AS1-3 of the usual 557 clips; odd subjects train."""
    sets = {name: action3d.action_set(setting.corpus, name) for name in action3d.ACTION_SETS}
    parts = [Experiment(name, classifier(setting.method), sets[name], splits.odd_subjects(sets[name])) for name in sets]
    yield from parts
    remark = "The published figure is the DAM paper's, on its 526 corrected clips and not on these 557."
    yield Average("mean of AS1-3", parts, published=94.07, remark=remark)


@protocol("all-splits", "msr-action3d")
def all_splits(setting: Setting) -> Iterator[Entry]:
    """All 20 classes, on each of the 252 ways to let five subjects train."""
    clips = setting.corpus
    yield Experiment("half the subjects train", classifier(setting.method), clips, splits.all_half_splits(clips))


@protocol("few-examples", *DATASETS)
def few_examples(setting: Setting) -> Iterator[Entry]:
    """One and three examples of each class: five seeded draws from the training side of the usual split."""
    clips = setting.corpus.clips()
    _, usual = standard_splits(setting.dataset, clips)
    for examples, name in ((1, "one example per class"), (3, "three examples per class")):
        yield Experiment(name, classifier(setting.method), clips, splits.few_examples(clips, usual, examples))
