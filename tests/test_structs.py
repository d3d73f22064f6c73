import copy
import pickle
from typing import NamedTuple

import numpy as np
import pytest

from kinelex._util.jit import kernel
from kinelex._util.structs import Struct


class Rule(NamedTuple):
    weights: np.ndarray
    gain: float


class Mark(NamedTuple):
    count: int
    total: float


class Tally(Struct):
    def __init__(self, rule):
        self.rule = rule
        self.begun = False
        self.last = Mark(0, 0.0)
        super().__init__()


class Ledger(Struct):
    def __init__(self, rule):
        self.tally = Tally(rule)
        self.rows = np.zeros((2, 3), np.float32)
        super().__init__()


@kernel
def enter(ledger, value):
    tally = ledger.tally
    weights, gain = tally.rule
    tally.begun = True
    tally.last = Mark(tally.last.count + 1, tally.last.total + gain * weights[1, 0] * value)
    ledger.rows[1, 2] += value


def test_a_kernel_changes_a_struct_in_place():
    ledger = Ledger(Rule(np.array([[1.0, 3.0], [2.0, 4.0]]).T, -0.5))
    enter(ledger, 2.0)
    enter(ledger, 4.0)
    assert ledger.tally.begun is True
    assert ledger.tally.last == Mark(2, -0.5 * 3 * 6)
    assert ledger.rows.tolist() == [[0, 0, 0], [0, 0, 6]]


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda ledger: pickle.loads(pickle.dumps(ledger))])
def test_a_copy_goes_on_from_the_same_state_and_leaves_the_original_alone(twin_of):
    ledger = Ledger(Rule(np.ones((2, 2)), 1.0))
    enter(ledger, 2.0)
    twin = twin_of(ledger)
    enter(twin, 5.0)
    assert (twin.tally.last, twin.rows[1, 2]) == (Mark(2, 7.0), 7)
    assert (ledger.tally.last, ledger.rows[1, 2]) == (Mark(1, 2.0), 2)


def test_neither_sizes_nor_the_way_a_number_is_written_need_another_compilation():
    assert Ledger(Rule(np.ones((2, 2)), 1.0))._numba_type_ == Ledger(Rule(np.ones((5, 9)), 1))._numba_type_


def test_python_cannot_set_what_kernels_would_not_see():
    with pytest.raises(AttributeError, match="only kernels"):
        Tally(Rule(np.ones((2, 2)), 1.0)).begun = True
