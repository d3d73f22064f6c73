import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import Corpus, Event, KinelexError, Recording, Skeleton
from kinelex.core.corpus import THROUGHOUT, annotate, holdout_groups
from kinelex.core.event import FrameEvent


def take(name=None, subject=None):
    return Recording(np.zeros((10, 1, 2)), Skeleton(["point"]), fps=1, name=name, subject=subject)


def test_clips_are_cut_in_time_order_and_background_gives_none():
    events = [Event("late", 6, 9), Event("early", 1, 3)]
    corpus = Corpus([take("a", 1), take("b", 2), take("c", 3)], [events, [], "whole"])
    clips = corpus.clips()
    assert (corpus.trimmed, clips.trimmed) == (False, True)
    assert clips.labels.tolist() == ["early", "late", "whole"]
    assert [(clip.name, len(clip)) for clip in clips.recordings] == [("a", 2), ("a", 3), ("c", 10)]
    assert clips.subjects.tolist() == [1, 1, 3]
    assert corpus.events[1:] == [[], [Event("whole", 0, 10)]]


@pytest.mark.parametrize(("which", "labels"), [([True, False, True], [5, 7]), ([2, 0], [7, 5]), ([], [])])
def test_take_accepts_masks_and_indices(which, labels):
    assert Corpus([take()] * 3, np.array([5, 6, 7])).take(which).labels.tolist() == labels


@pytest.mark.parametrize(
    ("keys", "groups"),
    [
        ([("a", "x"), ("b", 2), ("c", "x")], [0, 1, 0]),
        ([("a", 0), ("b", None), ("b", None), ("c", 0)], [0, 1, 1, 0]),
        ([("a", 1), ("b", 1), ("a", 1)], [0, 1, 0]),
        ([("a", 1), ("a", 1)], [0, 1]),
        ([(None, None), (None, None)], [0, 1]),
    ],
)
def test_groups_are_subjects_else_files_else_clips(keys, groups):
    assert holdout_groups([take(*key) for key in keys]).tolist() == groups


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Corpus([take()], ["a", "b"]), "1 recordings but 2"),
        (lambda: Corpus(take(), ["a"]), r"\[clip\]"),
        (lambda: Corpus([[take()]], ["a"]), "one per person"),
        (lambda: Corpus([np.zeros((5, 1, 2))], ["a"]), "Item 0 is of type ndarray"),
        (lambda: Corpus([take()], [None]), "one label or a list of Events"),
        (lambda: Corpus([take()] * 4, "wave"), "one for each recording"),
        (lambda: Corpus([take()], None), "one for each recording"),
        (lambda: Corpus([take()], [[("a", 0, 1)]]), "one label or a list of Events"),
        (lambda: Corpus([take()], [[FrameEvent("a", 0, 1)]]), "labels in frames"),
        (lambda: Corpus([take().replace(fps=None)], [[Event("a", 0, 1)]]).clips(), "frame rate is unknown"),
        (lambda: Corpus([take()], [[Event("wave", 30, 60)]]).labelled(), "0 to 10 s"),
        (lambda: Corpus([take()], [[]]).labels, r"clips\(\)"),
        (lambda: Corpus([take("a.csv")], [[Event("wave", 30, 60)]]).clips(), r"a\.csv.*'wave'.*0 to 10 s"),
    ],
)
def test_bad_input_is_explained(make, message):
    with pytest.raises(KinelexError, match=message):
        make()


EVENTS = st.builds(
    lambda label, start, length: Event(label, start / 2, (start + length) / 2),
    st.sampled_from(["wave", "background", " Background"]),
    st.integers(0, 18),
    st.integers(2, 6),
)


@given(st.lists(EVENTS, min_size=1, max_size=4))
def test_the_labelled_span_runs_from_the_first_event_to_the_last(events):
    corpus = Corpus([take()], [events])
    frames = [t for t in range(10) if any(e.start <= t for e in events) and any(t < e.end for e in events)]
    actions = sorted((event for event in events if event.label == "wave"), key=lambda event: event.start)
    for labelled in (corpus.labelled(), corpus.labelled().labelled()):
        assert labelled.recordings[0].times.tolist() == frames
        assert labelled.events == corpus.events == [actions]
    assert corpus.clips().annotations == ["wave"] * len(actions)
    assert len(corpus.labelled_throughout().labelled().recordings[0]) == 10


def test_a_recording_labelled_background_has_no_action():
    corpus = Corpus([take(), take()], ["background", "wave"])
    assert corpus.labelled().annotations == [[], "wave"]
    assert corpus.clips().annotations == ["wave"]
    assert corpus.events[0] == []


def test_background_is_added_only_where_it_adds_frames():
    wave = Event("wave", 2, 4)
    assert annotate(take(), [wave], (1.5, 4)) == [wave]
    assert annotate(take(), [], THROUGHOUT) == []
    assert annotate(take(), [wave], THROUGHOUT) == [wave, Event("background", 0, 10)]
    assert annotate(take(), [], (2, 4)) == [Event("background", 2, 4)]


def frames_by_part(corpus):
    return [part.times.tolist() for part in corpus.labelled().recordings]


@pytest.mark.parametrize(
    ("events", "parts"),
    [
        ([("wave", 1, 2), ("ignore", 3, 6), ("wave", 7, 9)], [[1, 2], [6, 7, 8]]),
        ([("wave", 1, 2), (" Ignore", 5, 8)], [[1]]),  # it adds no time
        ([("ignore", 0, 10), ("wave", 1, 3), ("background", 5, 7)], [[1, 2], [5, 6]]),
        ([("background", 0, 10), ("ignore", 2, 8), ("wave", 7, 9)], [[0, 1], [7, 8, 9]]),
        ([("ignore", 0, 10), ("background", 1, 8), ("ignore", 2, 7)], [[1], [7]]),
        ([("wave", 1, 5), ("ignore", 2, 3)], [[1, 2, 3, 4]]),
        ([("ignore", 0, 8)], [[8, 9]]),
        ([("ignore", 0, 10), ("background", 0, 10)], []),
    ],
)
def test_ignore_takes_time_out_but_never_an_action(events, parts):
    corpus = Corpus([take()], [[Event(*event) for event in events]])
    waves = [Event(*event) for event in events if event[0] == "wave"]
    assert frames_by_part(corpus) == frames_by_part(corpus.labelled()) == parts
    assert [event for own in corpus.labelled().events for event in own] == corpus.events[0] == waves


def test_a_recording_labelled_ignore_gives_nothing():
    corpus = Corpus([take(), take()], ["ignore", "wave"])
    assert corpus.labelled().annotations == corpus.clips().annotations == ["wave"]


@given(st.lists(EVENTS, min_size=1, max_size=5))
def test_partly_labelled_keeps_just_the_frames_that_have_a_label(events):
    partial = Corpus([take()], [events]).partly_labelled()
    frames = [t for t in range(10) if any(event.start <= t < event.end for event in events)]
    for corpus in (partial, partial.partly_labelled(), partial.labelled()):
        assert [t for part in frames_by_part(corpus) for t in part] == frames


def test_partly_labelled_leaves_clips_and_background_recordings_whole():
    assert Corpus([take(), take()], ["wave", []]).partly_labelled().annotations == ["wave", []]


def test_ignored_time_stays_so_when_the_rest_becomes_background():
    corpus = Corpus([take()], [[Event("wave", 1, 2), Event("ignore", 3, 9)]])
    assert frames_by_part(corpus.labelled_throughout()) == [[0, 1, 2], [9]]
