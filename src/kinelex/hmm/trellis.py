"""Scoring and decoding in logarithms, which no length of input can underflow. Blocks of frames may be of any size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.hmm.model import HMM

_LOST_IN_ROUNDING = 37.0  # exp(-37) is below the precision of a float64


class Trellis(NamedTuple):
    """Models side by side, with their states numbered through and only their possible moves listed."""

    owners: Ints  # (states,): the model that each state belongs to
    start: Floats  # (states,) log-probabilities
    moves: Ints  # (moves, 2): source and target
    weights: Floats  # (moves,) log-probabilities
    emissions: Floats  # (symbols, states) log-probabilities


def side_by_side(models: Sequence[HMM]) -> Trellis:
    sizes = [len(model.start) for model in models]
    firsts = np.cumsum([0, *sizes])
    moves = [np.argwhere(model.transitions > 0) + first for model, first in zip(models, firsts, strict=False)]
    with np.errstate(divide="ignore"):
        return Trellis(
            np.repeat(np.arange(len(models)), sizes),
            np.log(np.concatenate([model.start for model in models])),
            np.ascontiguousarray(np.concatenate(moves)),
            np.log(np.concatenate([model.transitions[model.transitions > 0] for model in models])),
            np.log(np.concatenate([model.emissions for model in models]).T, order="C"),
        )


@kernel
def advance(trellis: Trellis, symbol: int, ahead: Floats, scores: Floats, sources: Ints, summed: bool) -> None:
    """One frame of the forward algorithm if `summed`, else of Viterbi's.

    `ahead` is the state that passes from frame to frame, and begins as `trellis.start`: the log-probability of being
    in each state before it emits. `scores` receives the same after `symbol`, and `sources` the likeliest state of
    this frame to come from, for each state of the next.
    """
    for state in range(len(ahead)):
        scores[state] = ahead[state] + trellis.emissions[symbol, state]
        ahead[state] = -np.inf
        sources[state] = state
    for move in range(len(trellis.weights)):
        source, target = trellis.moves[move, 0], trellis.moves[move, 1]
        offer = scores[source] + trellis.weights[move]
        if offer > ahead[target]:
            sources[target] = source
        ahead[target] = _combine(ahead[target], offer, summed)


@kernel
def log_likelihoods(trellis: Trellis, symbols: Ints, summed: bool) -> Floats:
    """(models,): the log-probability of one or more symbols, over all paths if `summed`, else along the best."""
    ahead = trellis.start.copy()
    scores = np.empty(len(trellis.start))
    sources = np.empty(len(trellis.start), np.int64)
    for symbol in symbols:
        advance(trellis, symbol, ahead, scores, sources, summed)
    totals = np.full(trellis.owners[-1] + 1, -np.inf)
    for state in range(len(scores)):
        totals[trellis.owners[state]] = _combine(totals[trellis.owners[state]], scores[state], summed)
    return totals


@kernel
def _combine(a: float, b: float, summed: bool) -> float:
    gap = abs(a - b)
    return max(a, b) + (float(np.log(1 + np.exp(-gap))) if summed and gap < _LOST_IN_ROUNDING else 0.0)
