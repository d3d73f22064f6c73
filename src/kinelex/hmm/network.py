"""Action HMMs connected in parallel with a background model, and Viterbi decoding of them (Behnam, section 10.4)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.hmm.model import HMM
from kinelex.hmm.trellis import Trellis, advance, side_by_side


class ParallelHMM(NamedTuple):
    """A path may leave any model for a junction, and from there enter any, so the order of actions means nothing."""

    trellis: Trellis  # the actions, then the background
    entries: Floats  # (states,) log-probabilities of the step from the junction
    exits: Floats  # (states,) log-probabilities of the step to it
    gains: Floats  # (symbols, states): each log-emission less the background's best


def in_parallel(
    actions: Sequence[HMM], background: HMM, state_cost: float, frame_cost: float, blank_cost: float
) -> ParallelHMM:
    """An action is left from its last state, and the background from any.

    The network knows one more symbol than its models: a blank, for a frame that tells only against every action.
    The costs are what an action pays, in log-likelihood, for each state that it has, each frame, and each blank.
    """
    trellis = side_by_side([*map(_leavable, actions), background])
    owners = trellis.owners
    acting = owners < len(actions)
    last = np.diff(owners, append=-1) != 0
    entries = trellis.start - state_cost * np.bincount(owners)[owners] * acting
    emissions = np.vstack([trellis.emissions, -blank_cost * acting]) - frame_cost * acting
    exits = np.where(last | ~acting, 0, -np.inf)
    gains = emissions - emissions[:, ~acting].max(axis=1, keepdims=True)
    return ParallelHMM(trellis._replace(start=entries, emissions=emissions), entries, exits, gains)


def _leavable(model: HMM) -> HMM:
    """Training on clips never shows the last state being left, so it is taken to last as long as the others do."""
    stays = model.transitions.diagonal()
    transitions = model.transitions.copy()
    transitions[-1] *= max(stays[:-1].mean(), 0.5) if len(stays) > 1 else 1
    return replace(model, transitions=transitions)


@kernel
def step(network: ParallelHMM, symbol: int, ahead: Floats, scores: Floats, sources: Ints) -> int:
    """`advance` by Viterbi's rule, junction included. Returns the best state to leave a model from.

    A state that is best reached through the junction gets the source -1. `ahead` is kept near 0, so that it is as
    precise after hours as at first.
    """
    advance(network.trellis, symbol, ahead, scores, sources, False)
    leaver = 0
    junction = best = -np.inf
    for state in range(len(scores)):
        best = max(best, scores[state])
        if scores[state] + network.exits[state] > junction:
            leaver = state
            junction = scores[state] + network.exits[state]
    for state in range(len(scores)):
        if junction + network.entries[state] > ahead[state]:
            ahead[state] = junction + network.entries[state]
            sources[state] = -1
        ahead[state] -= best
    return leaver


@kernel
def viterbi(network: ParallelHMM, symbols: Ints, start: Floats) -> Ints:
    """The likeliest path of states for one or more symbols, from the log-probabilities `start`."""
    ahead = start.copy()
    scores = np.empty(len(start))
    sources = np.empty((len(symbols), len(start)), np.int64)
    path = np.empty(len(symbols), np.int64)
    for frame in range(len(symbols)):
        path[frame] = step(network, symbols[frame], ahead, scores, sources[frame])
    path[-1] = scores.argmax()
    for frame in range(len(symbols) - 2, -1, -1):
        if sources[frame, path[frame + 1]] >= 0:  # otherwise the path came from the leaver, which is already there
            path[frame] = sources[frame, path[frame + 1]]
    return path


@kernel
def window_states(network: ParallelHMM, symbols: Ints, width: int) -> Ints:
    """The paper's sliding window: decode each run of `width` symbols by itself, and keep the state of its centre."""
    anywhere = np.zeros(len(network.entries))
    states = np.empty(max(len(symbols) - width + 1, 0), np.int64)
    for first in range(len(states)):
        states[first] = viterbi(network, symbols[first : first + width], anywhere)[width // 2]
    return states
