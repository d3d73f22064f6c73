"""Identical recordings, which flatter a score when one trains and its copy tests."""

from collections.abc import Sequence

import numpy as np

from kinelex.core.arrays import Ints
from kinelex.core.corpus import Corpus
from kinelex.core.errors import listing
from kinelex.evaluation.splits import Split
from kinelex.project.checks import originals

__all__ = ["describe_leaks", "leaked", "originals"]


def leaked(split: Split, origins: Ints) -> Ints:
    """The training recordings that have a copy on the test side."""
    return split.train[np.isin(origins[split.train], origins[split.test])]


def describe_leaks(corpus: Corpus, splits: Sequence[Split], origins: Ints) -> str:
    """The copies that any of the splits separates, as "a = b, c = d". Empty if there are none."""
    shared = sorted({origins[index] for split in splits for index in leaked(split, origins)})
    copies = ([each.title for each in corpus.take(origins == origin).recordings] for origin in shared)
    return listing((" = ".join(names[:3]) for names in copies), 4)
