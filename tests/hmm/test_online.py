from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex.hmm.model import HMM
from kinelex.hmm.network import in_parallel, viterbi, window_states
from kinelex.hmm.online import OnlineViterbi, SlidingWindow

FIRST = [0, 0, 0, 1, 1, 1]
SECOND = [2, 2, 2, 3, 3, 3]
IDLE = [4] * 5


@pytest.fixture(scope="module")
def network():
    """Action 0 emits 0 and then 1, action 1 emits 2 and then 3, and the background emits 4."""
    rows = np.eye(5) * 0.95 + 0.01
    actions = [HMM(np.array([1.0, 0]), np.array([[0.7, 0.3], [0, 1]]), rows[first : first + 2]) for first in (0, 2)]
    return in_parallel(actions, HMM(np.ones(1), np.ones((1, 1)), rows[4:]), state_cost=0.5, frame_cost=0, blank_cost=1)


def decode(network, symbols, lag, cuts=()):
    decoder = OnlineViterbi(network, lag, patience=64)
    blocks = np.split(np.array(symbols, np.int64), sorted(cuts))
    return [passage for block in blocks for passage in decoder.advance(block)] + decoder.finish()


@pytest.mark.parametrize("lag", [2, 20, 500])
def test_repetitions_back_to_back_are_separate_and_the_last_is_not_lost(network, lag):
    found = decode(network, IDLE + FIRST + FIRST + SECOND + IDLE + FIRST, lag)
    assert [passage[:3] for passage in found] == [(0, 5, 11), (0, 11, 17), (1, 17, 23), (0, 28, 34)]


def test_an_action_is_provisional_until_it_is_reported_one_lag_after_its_end(network):
    decoder = OnlineViterbi(network, lag=4, patience=64)
    assert decoder.advance(np.array(IDLE)) == [] and decoder.current() is None
    assert decoder.advance(np.array(SECOND[:4])) == [] and decoder.current()[:3] == (1, 5, 9)
    assert decoder.advance(np.array(SECOND[4:] + IDLE[:3])) == [] and decoder.current()[:3] == (1, 5, 11)
    assert decoder.advance(np.array(IDLE)) == [(1, 5, 11, pytest.approx(np.log(96)), 14)]
    assert decoder.current() is None and decoder.finish() == []


def test_half_an_action_and_blanks_are_nothing(network):
    assert decode(network, IDLE + [0] + IDLE + [5] * 50, 3) == []


@given(st.lists(st.integers(0, 5), max_size=150), st.lists(st.integers(0, 150), max_size=6), st.integers(0, 9))
def test_blocks_do_not_matter_and_passages_never_overlap(network, symbols, cuts, lag):
    found = decode(network, symbols, lag)
    assert decode(network, symbols, lag, cuts) == found
    assert all(passage.first < passage.stop for passage in found)
    assert all(before.stop <= after.first for before, after in pairwise(found))


@given(st.lists(st.integers(0, 4), max_size=100))
def test_with_a_long_lag_it_agrees_with_decoding_the_whole(network, symbols):
    symbols = np.array(symbols + IDLE)
    owners = np.full(len(symbols), 2)
    for passage in decode(network, symbols, lag=200):
        owners[passage.first : passage.stop] = passage.model
    np.testing.assert_array_equal(owners, network.trellis.owners[viterbi(network, symbols, network.trellis.start)])


def test_the_millionth_frame_is_decoded_like_the_first(network):
    cycle = IDLE + FIRST + SECOND
    found = decode(network, cycle * 60_000, lag=3)
    assert len(found) == 120_000
    assert (found[-2].first % len(cycle), found[-2].gain) == (found[0].first, found[0].gain)


def test_a_window_labels_its_centre(network):
    states = window_states(network, np.array(IDLE + FIRST + IDLE), 3)
    assert states.tolist() == [4] * 4 + [0] * 3 + [1] * 3 + [4] * 4


@given(st.lists(st.integers(1, 21), max_size=4, unique=True))
def test_a_run_of_windows_is_a_passage_in_blocks_of_any_size(network, cuts):
    decoder = SlidingWindow(network, 3)
    blocks = np.split(np.array(IDLE + FIRST + IDLE + SECOND), sorted(cuts))
    found = [passage for block in blocks for passage in decoder.advance(block)] + decoder.finish()
    assert [passage[:3] for passage in found] == [(0, 5, 11), (1, 16, 22)]
