"""Teaching from a few labels, one after another or scattered among bouts that nobody labelled."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from kinelex.core.corpus import Corpus, labels_of
from kinelex.core.event import BACKGROUND, Event
from kinelex.evaluation.experiment import Entry, Experiment, measure_streams
from kinelex.evaluation.holdout import with_labels
from kinelex.evaluation.protocols.registry import Setting, protocol
from kinelex.evaluation.protocols.standard import standard_splits
from kinelex.evaluation.splits import Split
from kinelex.models.methods import detector

_CLASSES = 3
_LABELS = 27  # about
_EVERY = 3  # one bout in this many is labelled
_DRAWS = 5


@protocol("detection-partial", "msrc12", "ipn-hand")
def partial(setting: Setting) -> Iterator[Entry]:
    """About 27 labels of three actions teach: consecutive ones, scattered ones, and those with `--partial`."""
    (usual,) = standard_splits(setting.dataset, setting.corpus)[1]
    yield from few_labels(setting.corpus.take(usual.train), setting.corpus.take(usual.test), setting.method)


def few_labels(train: Corpus, test: Corpus, method: str = "auto") -> Iterator[Experiment]:
    """An experiment for each way to label a third of the bouts of the commonest actions, in seeded draws of recordings.

    The other actions are background.
    """
    counts = Counter(label for annotation in train.annotations for label in labels_of(annotation))
    taught = [label for label, _ in counts.most_common(_CLASSES)]
    train = _showing(train, taught)
    test = _showing(test, taught)
    draws = [_draw(train, taught, seed) for seed in range(_DRAWS)]
    tested = len(train) + np.arange(len(test))
    consecutive = Corpus(train.recordings, [events[: len(events[::_EVERY])] for events in train.events])
    scattered = Corpus(train.recordings, [events[::_EVERY] for events in train.events])
    with_background = Corpus(train.recordings, map(_scattered_with_background, train.events))
    ways = {
        "consecutive": consecutive,
        "scattered": scattered,
        "scattered, partial": scattered.partly_labelled(),
        "with background, partial": with_background.partly_labelled(),
    }
    for name, labelled in ways.items():
        corpus = Corpus.of(labelled.examples + test.examples)
        splits = [Split(np.array(draw), tested) for draw in draws]
        yield Experiment(name, detector(method), corpus, splits, measure=measure_streams)


def _scattered_with_background(events: list[Event]) -> list[Event]:
    """With the time from each labelled bout to the next bout as background: as much as consecutive labels show."""
    pairs = list(pairwise(events))[::_EVERY]
    gaps = [Event(BACKGROUND, bout.end, following.start) for bout, following in pairs if bout.end < following.start]
    return events[::_EVERY] + gaps


def _showing(corpus: Corpus, labels: list[str]) -> Corpus:
    """The recordings that show any of these actions, with no other labelled."""
    corpus = with_labels(corpus, labels)
    return corpus.take([bool(events) for events in corpus.events])


def _draw(corpus: Corpus, labels: list[str], seed: int) -> list[int]:
    """Recordings with enough bouts. Each next one shows the action that has the fewest so far."""
    waiting = np.random.default_rng(seed).permutation(len(corpus)).tolist()
    counts = Counter(dict.fromkeys(labels, 0))
    drawn = []
    while waiting and counts.total() < _LABELS * _EVERY:
        rarest = min(labels, key=counts.__getitem__)
        index = next((each for each in waiting if rarest in labels_of(corpus.annotations[each])), waiting[0])
        counts.update(labels_of(corpus.annotations[index]))
        waiting.remove(index)
        drawn.append(index)
    return drawn
