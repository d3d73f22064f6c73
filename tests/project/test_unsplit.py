"""How training notices takes of several repetitions that were not split."""

import numpy as np
import pytest

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.project.unsplit import note_unsplit_takes

pytestmark = pytest.mark.filterwarnings("error::kinelex.KinelexWarning")


def whole(takes, label="squat"):
    return kx.Corpus(takes, [label] * len(takes))


@pytest.fixture(scope="module")
def sets():
    return simulated.takes(["squat"]).recordings


@pytest.mark.parametrize("kinds", [{}, {"squat": "gesture"}])
def test_takes_that_repeat_get_one_note(sets, kinds):
    with pytest.warns(kx.KinelexWarning, match="several repetitions of 'squat'.*--repetitions auto") as notes:
        note_unsplit_takes(kx.Corpus(sets, ["squat", "dip"]), kinds)
    assert len(notes) == 1


def test_states_single_performances_and_timed_labels_get_none(sets):
    note_unsplit_takes(whole(sets), {"squat": "state"})
    note_unsplit_takes(simulated.clips(), {})
    note_unsplit_takes(simulated.takes(["squat"]), {})


def test_takes_with_little_to_search_get_none(sets):
    take = sets[0]
    late = np.concatenate([np.full((2000, *take.positions.shape[1:]), np.nan), take.positions[:1]])
    for positions, clock in [
        (take.positions, {}),
        (late, {"fps": 30}),
        (late[-200:], {"fps": 30}),
        (take.positions[:2], {"times": [0, 9]}),
        (take.positions[[0] * 200], {"fps": 30}),
    ]:
        note_unsplit_takes(whole([kx.Recording(positions, take.skeleton, **clock)]), {})
