from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import Event, KinelexError
from kinelex.project.findings import Findings
from kinelex.project.summary import summary_rows

FIGURES = ("count", "seconds", "share", "mean_length", "time_to_first")
BOUTS = [Event("groom", 20, 30), Event("groom", 50, 130), Event("rear", 130, 132)]


def summary(events, bin_seconds=None, span=(0, 150), people=(None,)):
    return summary_rows({Path("a.csv"): Findings(events, list(people), span)}, ["groom", "rear", "sniff"], bin_seconds)


def figures(rows, label):
    return [tuple(row[name] for name in FIGURES) for row in rows if row["label"] == label]


def test_a_worked_example():
    assert figures(summary(BOUTS), "groom") == [(2, 90, 0.6, 45, 20)]
    assert figures(summary(BOUTS), "sniff") == [(0, 0, 0, None, None)]
    rows = summary(BOUTS, 60)
    assert [(row["bin_start"], row["bin_end"]) for row in rows[::3]] == [(0, 60), (60, 120), (120, 150)]
    assert figures(rows, "groom") == [(2, 20, 0.333333, 45, 20), (0, 60, 1, None, None), (0, 10, 0.333333, None, None)]
    assert figures(rows, "rear")[2] == (1, 2, 0.066667, 2, 10)


def test_time_counts_from_the_first_frame_and_each_person_has_rows():
    rows = summary([Event("rear", 610, 615, person="b")], span=(600, 700), people="ab")
    assert figures(rows, "rear") == [(0, 0, 0, None, None), (1, 5, 0.05, 5, 10)]


def test_rounded_timestamps_open_no_further_bin():
    assert len(summary([], 60, span=(0, 120.0003))) == 2 * 3


def test_a_file_without_frames_has_rows_of_nothing():
    assert figures(summary([], 60, span=(0, 0)), "rear") == [(0, 0, 0, None, None)]


def test_too_many_bins_are_refused():
    with pytest.raises(KinelexError, match="longer bins"):
        summary(BOUTS, 1e-300)


@given(st.lists(st.tuples(st.integers(0, 140), st.integers(1, 60)), max_size=6), st.integers(1, 200))
def test_bins_hold_what_counting_second_by_second_gives(bouts, size):
    events = [Event("groom", start, start + length) for start, length in sorted(bouts)]
    grooming = np.array([any(event.start <= second < event.end for event in events) for second in range(150)])
    expected = [
        (sum(first <= start < first + size for start, _ in bouts), grooming[first : first + size].sum())
        for first in range(0, 150, size)
    ]
    assert [each[:2] for each in figures(summary(events, size), "groom")] == expected
