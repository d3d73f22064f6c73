import numpy as np
import pytest

import kinelex as kx
from kinelex.models import methods


@pytest.mark.parametrize("method", ["auto", "dam", "stats-calculus"])
def test_what_happens_in_ignored_time_changes_nothing_that_is_learnt(method, streams, new_streams):
    corpus = kx.Corpus(streams.recordings[:3], [events[:3] + events[6:] for events in streams.events[:3]])
    annotations = []
    scrambled = []
    for recording, events in corpus.examples:
        ignored = kx.Event("ignore", events[2].end + 0.04, events[3].start)
        annotations.append([*events, ignored])
        scrambled.append(recording.replace())
        positions = scrambled[-1].between(ignored.start, ignored.end).positions
        positions[:] = np.random.default_rng(0).normal(size=positions.shape)
    plain = methods.detector(method).fit(corpus.recordings, annotations)
    other = methods.detector(method).fit([*scrambled, streams.recordings[3]], [*annotations, "ignore"])
    assert "ignore" not in plain.classes_
    assert plain.detect(new_streams.recordings[0]) == other.detect(new_streams.recordings[0]) != []


def test_nothing_but_ignored_time_is_refused(streams):
    with pytest.raises(kx.KinelexError, match=r"No action is labelled|no recordings"):
        kx.Detector().fit(streams.recordings[:1], ["ignore"])
