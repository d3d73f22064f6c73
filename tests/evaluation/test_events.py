from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from kinelex import Corpus, Event, Recording, Skeleton
from kinelex.evaluation.events import LOOSE, Outcome, StreamScores, Tally, match, match_points

MINUTE = Recording(np.zeros((600, 1, 2)), Skeleton(["point"]), fps=10)
TRUTH = [Event("a", 0, 4), Event("b", 10, 14), Event("a", 20, 24), Event("b", 30, 34)]
FOUND = [Event("a", 0, 2), Event("a", 10, 14), Event("a", 23, 24), Event("b", 30, 35), Event("b", 50, 51)]

events = st.lists(
    st.builds(
        lambda label, start, length: Event(label, start, start + length),
        st.sampled_from("ab"),
        *[st.integers(1, 6)] * 2,
    ),
    max_size=4,
)


def test_a_worked_example():
    scores = StreamScores([Outcome(MINUTE, TRUTH, FOUND, [3, 14, 24, 35.5, 51])])
    assert scores.events() == (2, 5, 4)
    assert scores.events(LOOSE) == (3, 5, 4)
    assert scores.events().f1 == pytest.approx(4 / 9)
    assert scores.frames() == (70, 130, 160)
    assert scores.frames(by_label=False) == (110, 130, 160)
    assert scores.by_label() == {"a": (1, 3, 2), "b": (1, 2, 2)}
    assert scores.false_alarms_per_minute == pytest.approx(2)
    assert (scores.delay(0), scores.delay(100)) == (-1, 1.5)
    assert (scores.counted_within(0), scores.counted_within(1)) == (0, 1)


def test_scores_are_pooled_and_not_averaged():
    scores = StreamScores([Outcome(MINUTE, TRUTH, TRUTH), Outcome(MINUTE, TRUTH[:1], [])])
    assert scores.events().recall == 4 / 5


def test_a_share_of_nothing_is_no_figure():
    assert np.isnan([Tally().f1, Tally(0, 0, 3).precision, Tally(0, 2, 0).recall]).all()
    assert Tally(0, 0, 3).f1 == Tally(0, 0, 3).recall == Tally(0, 2, 0).f1 == Tally(0, 2, 0).precision == 0


@given(events, events, st.sampled_from([0.2, 0.5]))
def test_matching_is_as_large_as_a_full_search_finds(truth, found, least):
    def fit(a, b):
        shared = min(a.end, b.end) - max(a.start, b.start)
        return a.label == b.label and shared / (a.duration + b.duration - shared) >= least

    few, many = sorted([truth, found], key=len)
    pairs = match(truth, found, least)
    assert len(pairs) == max(sum(map(fit, few, order)) for order in permutations(many))
    assert all(fit(truth[true], found[own]) for true, own in pairs)
    assert len({true for true, _ in pairs}) == len({own for _, own in pairs}) == len(pairs)


def test_action_points_match_once_within_the_tolerance():
    found = [("a", 1.3), ("a", 0.9), ("a", 5.34), ("a", 9.0)]
    assert match_points([("a", 1.0), ("a", 5.0), ("b", 9.0)], found, 0.333) == (1, 4, 3)


def scored(annotation, detected, reported=None):
    return StreamScores.of(Corpus([MINUTE], [annotation]), [detected], reported and [reported])


def test_time_and_frame_scores_by_label():
    scores = StreamScores([Outcome(MINUTE, TRUTH, FOUND)])
    assert scores.frames_by_label() == {"a": (30, 70, 80), "b": (40, 60, 80)}
    assert scores.seconds_by_label() == {"a": (8, 7), "b": (8, 6)}
    assert scores.macro_f1 == pytest.approx((60 / 150 + 80 / 140) / 2)


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "background", "ignore"]), st.sampled_from("abc-")), min_size=1))
def test_macro_f1_is_that_of_scikit_learn_on_the_labelled_frames(seconds):
    seconds = [("a", "a"), *seconds[:50]]
    truth = [Event(true, at, at + 1) for at, (true, _) in enumerate(seconds)]
    detected = [Event(found, at, at + 1) for at, (_, found) in enumerate(seconds) if found != "-"]
    true, found = zip(*(pair for pair in seconds if pair[0] != "ignore"), strict=True)
    expected = f1_score(true, found, labels=sorted({"a", "b"} & set(true)), average="macro")
    assert scored(truth, detected).macro_f1 == pytest.approx(expected)


def test_nothing_in_ignored_time_is_scored():
    truth = [Event("a", 0, 4), Event("ignore", 10, 40), Event("b", 56, 60)]
    detected = [Event("a", 0, 4), Event("b", 9, 15), Event("a", 20, 24), Event("a", 39, 44), Event("b", 56, 60)]
    scores = scored(truth, detected)
    assert scores.events() == (2, 3, 2)
    assert (scores.minutes, scores.false_alarms_per_minute) == pytest.approx((0.5, 2))
    assert scores.frames_by_label() == {"a": (40, 80, 40), "b": (40, 50, 40)}


def test_a_state_that_goes_on_through_ignored_time_is_right_in_each_labelled_bout():
    truth = [Event("a", 5, 10), Event("ignore", 10, 30), Event("a", 30, 35), Event("b", 35, 50)]
    scores = scored(truth, [Event("a", 0, 35), Event("b", 35, 52)], [35.5, 52.5])
    assert scores.events() == (3, 3, 3)
    assert scores.macro_f1 == pytest.approx(1)
    assert scores.outcomes[0].delays() == [2.5]


def test_a_recording_that_is_ignored_throughout_changes_no_score():
    alone = StreamScores.of(Corpus([MINUTE], [TRUTH]), [FOUND], [range(5)])
    both = StreamScores.of(Corpus([MINUTE] * 2, [TRUTH, "ignore"]), [FOUND] * 2, [range(5)] * 2)
    assert both.summary() == alone.summary()
