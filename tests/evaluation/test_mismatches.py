import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinelex as kx
from kinelex.evaluation.events import Outcome
from kinelex.evaluation.mismatches import mismatches

MINUTE = kx.Recording(np.ones((600, 1, 2)), kx.Skeleton(["point"]), fps=10)


def events(*spans):
    return [kx.Event(label, start, end) for label, start, end in spans]


@pytest.mark.parametrize(
    ("truth", "found", "expected"),
    [
        ([("a", 0, 2)], [("a", 0.5, 2)], []),
        ([("a", 0, 2), ("a", 2, 4), ("a", 4, 6)], [("a", 0, 6)], [("Merged", 3, 1, 1 / 3)]),
        ([("a", 0, 4), ("a", 4, 5)], [("a", 0, 5)], [("Merged", 2, 1, 0.8)]),
        ([("a", 0, 10)], [("a", 0, 1), ("a", 2, 3), ("a", 5, 8)], [("Split", 1, 3, 0.3)]),
        ([("a", 0, 10)], [("a", 0, 8), ("a", 9, 10)], [("Split", 1, 2, 0.8)]),
        ([("a", 0, 10)], [("a", 4, 5)], [("Mistimed", 1, 1, 0.1)]),
        ([("a", 0, 2), ("a", 2, 4)], [("a", 0.8, 2.8), ("a", 2.8, 4.8)], [("Mistimed", 1, 1, 3 / 7)] * 2),
        ([("a", 0, 2)], [("b", 0, 2)], [("Confused", 1, 1, 1)]),
        ([("a", 0, 9), ("b", 9, 10)], [("a", 0, 10)], [("Confused", 1, 1, 0.1)]),
        ([("a", 0, 2)], [("b", 1.9, 4)], [("Missed", 1, 0, 0), ("False alarm", 0, 1, 0)]),
        ([], [("b", 1, 4)], [("False alarm", 0, 1, 0)]),
    ],
)
def test_each_error_is_called_what_it_is(truth, found, expected):
    errors = mismatches(Outcome(MINUTE, events(*truth), events(*found)))
    told = [(each.kind.title, len(each.truth), len(each.found), pytest.approx(each.overlap)) for each in errors]
    assert told == expected


spans = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 30), st.integers(1, 9)), max_size=8, unique=True)


@given(spans, spans)
def test_every_event_without_a_match_is_explained_and_every_error_has_one(truth, found):
    truth, found = (
        events(*((label, start, start + length) for label, start, length in sorted(side, key=lambda span: span[1])))
        for side in (truth, found)
    )
    outcome = Outcome(MINUTE, truth, found)
    lone_truth = set(truth) - {truth[true] for true, _ in outcome.matches}
    lone_found = set(found) - {found[own] for _, own in outcome.matches}
    errors = mismatches(outcome)
    assert lone_truth <= {event for error in errors for event in error.truth}
    assert lone_found <= {event for error in errors for event in error.found}
    assert all(lone_truth & set(error.truth) or lone_found & set(error.found) for error in errors)
