import numpy as np
import pytest
from scipy.special import log_softmax

from kinelex.models.detector import backpropagation
from kinelex.models.detector.constants import LAYERS, WIDTH
from kinelex.models.detector.network import forward

TICKS = 6
BATCH = 2
BODIES = 2
FEATURES = 5
STATES = 4


@pytest.fixture
def case():
    random = np.random.default_rng(0)
    network = backpropagation.untrained(FEATURES, STATES, random)
    return (
        network,
        random.standard_normal((TICKS, BATCH, BODIES, FEATURES), np.float32),
        random.integers(STATES, size=(TICKS, BATCH)),
    )


def reference(matrices, features):
    """The module's formula in double precision: (ticks, batch, states) log probabilities."""
    entering, *inner, leaving = matrices
    memory = np.zeros((LAYERS, BATCH, WIDTH))
    rows = []
    for x in features:
        x = np.maximum(x @ entering[:-1] + entering[-1], 0).max(axis=1)
        for h, gate, mix in zip(memory, inner[:LAYERS], inner[LAYERS:], strict=True):
            z, news = np.split(x @ gate[:-1] + gate[-1], 2, axis=1)
            h += (0.5 + 0.5 * z / np.sqrt(4 + z**2)) * (np.maximum(news, 0) - h)
            x = x + h @ mix[:-1] + mix[-1]
        rows.append(log_softmax(np.maximum(x, 0) @ leaving[:-1] + leaving[-1], axis=1))
    return np.array(rows)


def test_responses_follow_the_formula(case):
    network, features, _ = case
    memory = network.start()
    responses = np.array([forward(network, tick, memory) for tick in features[:, 0].copy()])
    assert responses == pytest.approx(np.exp(reference(backpropagation.matrices(network), features)[:, 0]), abs=1e-5)


def test_gradients_match_finite_differences(case):
    network, features, states = case
    masks = [np.ones((TICKS, BATCH, WIDTH), np.float32)] * (LAYERS + 1)
    batch = backpropagation.Batch(features, states, np.ones(BATCH, bool), masks)
    gradients = backpropagation.gradients(network, batch, np.ones((LAYERS, BATCH, WIDTH), np.float32))

    def loss(index, change):
        matrices = [
            matrix.astype(float) + (change if own == index else 0)
            for own, matrix in enumerate(backpropagation.matrices(network))
        ]
        return -np.take_along_axis(reference(matrices, features), states[..., None], 2).sum()

    for index, gradient in enumerate(gradients):
        step = np.random.default_rng(index).normal(0, 1e-7, gradient.shape)
        assert (gradient * step).sum() == pytest.approx((loss(index, step) - loss(index, -step)) / 2, rel=1e-2)
