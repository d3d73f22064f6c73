import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from kinelex.hmm.model import HMM


@pytest.fixture(scope="session")
def random_model():
    def make(seed, states=4, symbols=6, topology="full"):
        random = np.random.default_rng(seed)
        start = random.dirichlet(np.ones(states))
        transitions = random.dirichlet(np.ones(states), states)
        if topology == "left-to-right":
            start = np.eye(states)[0]
            transitions = np.triu(np.tril(transitions + np.eye(states), 1))
        transitions /= transitions.sum(axis=1, keepdims=True)
        return HMM(start, transitions, random.dirichlet(np.ones(symbols), states))

    return make


@pytest.fixture(scope="session")
def oracle():
    def make(model, **options):
        peer = CategoricalHMM(len(model.start), n_features=model.emissions.shape[1], init_params="", **options)
        peer.startprob_ = model.start
        peer.transmat_ = model.transitions
        peer.emissionprob_ = model.emissions
        return peer

    return make
