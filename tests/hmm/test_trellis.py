import numpy as np
import pytest

from kinelex.hmm.baum_welch import TOPOLOGIES
from kinelex.hmm.model import HMM
from kinelex.hmm.network import ParallelHMM, viterbi
from kinelex.hmm.trellis import log_likelihoods, side_by_side


def best_path(model, symbols):
    """Of one model by itself, with the junction closed."""
    trellis = side_by_side([model])
    closed = np.full_like(trellis.start, -np.inf)
    return viterbi(ParallelHMM(trellis, closed, closed, trellis.emissions), symbols, trellis.start)


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("length", [1, 25, 50_000])
def test_likelihoods_and_paths_equal_hmmlearns(random_model, oracle, topology, length):
    models = [random_model(seed, states, topology=topology) for seed, states in enumerate((1, 3, 5))]
    symbols = np.random.default_rng(0).integers(6, size=length)
    trellis = side_by_side(models)
    decoded = [oracle(model).decode(symbols[:, None]) for model in models]
    summed = [oracle(model).score(symbols[:, None]) for model in models]
    np.testing.assert_allclose(log_likelihoods(trellis, symbols, True), summed)
    np.testing.assert_allclose(log_likelihoods(trellis, symbols, False), [score for score, _ in decoded])
    # Long input is left out because it holds paths of equal probability, between which rounding decides.
    for model, (_, path) in zip(models, decoded, strict=True) if length < 100 else ():
        np.testing.assert_array_equal(best_path(model, symbols), path)


def test_a_worked_example():
    model = HMM(np.array([0.6, 0.4]), np.array([[0.7, 0.3], [0.4, 0.6]]), np.array([[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]]))
    symbols = np.arange(3)
    trellis = side_by_side([model])
    assert np.exp(log_likelihoods(trellis, symbols, True)) == pytest.approx([0.03628])
    assert np.exp(log_likelihoods(trellis, symbols, False)) == pytest.approx([0.6 * 0.5 * 0.7 * 0.4 * 0.3 * 0.6])
    assert best_path(model, symbols).tolist() == [0, 0, 1]


def test_a_path_that_falls_far_behind_can_still_win(oracle):
    model = HMM(np.array([1.0, 0]), np.array([[0.9, 0.1], [0, 1]]), np.array([[0.99, 0.01], [0.01, 0.99]]))
    symbols = np.repeat([1, 0], [1000, 3000])
    assert log_likelihoods(side_by_side([model]), symbols, True) == pytest.approx(
        [oracle(model).score(symbols[:, None])]
    )
