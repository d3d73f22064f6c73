"""Training a hidden Markov model on many sequences by expectation-maximisation."""

from collections.abc import Sequence

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.hmm.model import HMM

TOPOLOGIES = ("left-to-right", "full")

_RESCALE_BELOW = 1e-60
_NEGLIGIBLE = 1e-280  # smaller numbers would soon be subnormal, which is slow and has no finite inverse


def from_equal_segments(sequences: Sequence[Ints], states: int, symbols: int, topology: str, prior: float) -> HMM:
    """A first guess: each state emits what one equal part of every sequence holds, plus `prior` of each symbol."""
    counts = np.full((states, symbols), prior)
    parts = np.concatenate([np.arange(len(sequence)) * states // len(sequence) for sequence in sequences])
    np.add.at(counts, (parts, np.concatenate(sequences)), 1)
    stay = max(len(parts) / (len(sequences) * states) - 1, 1)
    start = np.eye(states)[0]
    transitions = stay * np.eye(states) + np.eye(states, k=1)
    if topology == "full":
        start = start + 1 / states
        transitions = transitions + 1 / states
    return HMM(*(each / each.sum(axis=-1, keepdims=True) for each in (start, transitions, counts)))


def baum_welch(
    model: HMM, sequences: Sequence[Ints], iterations: int, prior: float = 0.0, tolerance: float = -np.inf
) -> tuple[HMM, list[float]]:
    """The improved model, and the log-likelihood of the sequences before each step.

    `prior` is added to the expected count of every symbol in every state, so that none is impossible. Training stops
    early once a step gains less than `tolerance` per frame. Transitions that are impossible stay so.
    """
    symbols = np.concatenate(sequences, dtype=np.int64)
    bounds = np.cumsum([0, *map(len, sequences)])
    chain = not (np.tril(model.transitions, -1) + np.triu(model.transitions, 2)).any()
    # Fully connected states are taken three at a time, so the last three are filled up with unreachable ones.
    states = len(model.start)
    room = states if chain else -(-states // 3) * 3
    start = np.zeros(room)
    transitions = np.zeros((room, room))
    by_symbol = np.zeros((model.emissions.shape[1], room))
    start[:states] = model.start
    transitions[:states, :states] = model.transitions
    by_symbol[:, :states] = model.emissions.T
    history: list[float] = []
    for _ in range(iterations):
        history.append(_improve(symbols, bounds, start, transitions, chain, by_symbol, float(prior)))
        if len(history) > 1 and history[-1] - history[-2] < tolerance * len(symbols):
            break
    return HMM(start[:states], transitions[:states, :states].copy(), by_symbol.T[:states].copy()), history


@kernel
def _improve(
    symbols: Ints, bounds: Ints, start: Floats, transitions: Floats, chain: bool, by_symbol: Floats, prior: float
) -> float:
    """One step in place, from the expected starts, moves and emissions. Returns the log-likelihood before it.

    With b_t the emissions times frame t's rescaling, alpha_t = (alpha_t-1 A) b_t and ahead_t = (A ahead_t+1) b_t.
    A state's posterior is alpha_t (A ahead_t+1), and a move's is alpha_t(i) A_ij ahead_t+1(j).
    """
    states = len(start)
    longest = 0
    log_likelihood = 0.0
    for sequence in range(len(bounds) - 1):
        longest = max(longest, bounds[sequence + 1] - bounds[sequence])
    alpha = np.empty((states, longest))
    ahead = np.empty((states, longest + 1))
    scales = np.empty(longest)
    starts = np.zeros(states)
    moves = np.zeros((states, states))
    emitted = np.zeros(by_symbol.shape)
    for sequence in range(len(bounds) - 1):
        own = symbols[bounds[sequence] : bounds[sequence + 1]]
        log_likelihood += _forward(own, start, transitions, chain, by_symbol, alpha, scales)
        _backward(own, transitions, chain, by_symbol, alpha, scales, ahead, emitted)
        for i in range(states):
            starts[i] += start[i] * ahead[i, 0]
            for j in range(states):
                total = 0.0
                for frame in range(len(own) - 1 if transitions[i, j] > 0 else 0):
                    total += alpha[i, frame] * ahead[j, frame + 1]
                moves[i, j] += total * transitions[i, j]
    _share_out(starts, 0.0, start)
    for i in range(states):
        _share_out(moves[i], 0.0, transitions[i])
        _share_out(emitted[:, i], prior, by_symbol[:, i])
    return log_likelihood


@kernel
def _share_out(counts: Floats, prior: float, shares: Floats) -> None:
    """Write shares that sum to 1. A state that was never visited keeps those that it had."""
    total = prior * len(counts)
    for count in counts:
        total += count
    for index in range(len(counts) if total > _NEGLIGIBLE else 0):
        shares[index] = (counts[index] + prior) / total


@kernel
def _forward(
    symbols: Ints, start: Floats, transitions: Floats, chain: bool, by_symbol: Floats, alpha: Floats, scales: Floats
) -> float:
    """Fill `alpha`, whose last frame sums to 1, and return the log-likelihood. A `chain` only stays or moves on one."""
    log_likelihood = 0.0
    states = len(start)
    for frame in range(len(symbols)):
        # Unsigned indices skip a wraparound check.
        symbol = np.uint64(symbols[frame])
        before = np.uint64(frame - 1)
        total = 0.0
        passed_on = 0.0
        if frame == 0:
            for j in range(states):
                alpha[j, frame] = start[j] * by_symbol[symbol, j]
                total += alpha[j, frame]
        elif chain:
            for j in range(states):
                arriving = alpha[j, before] * transitions[j, j] + passed_on * transitions[j - 1, j]
                alpha[j, frame] = arriving * by_symbol[symbol, j]
                passed_on = alpha[j, before]
                total += alpha[j, frame]
        else:
            for triple in range(states // 3):  # three sums side by side wait less for each other
                a, b, c = np.uint64(3 * triple), np.uint64(3 * triple + 1), np.uint64(3 * triple + 2)
                to_a = to_b = to_c = 0.0
                for i in range(states):
                    to_a += alpha[i, before] * transitions[i, a]
                    to_b += alpha[i, before] * transitions[i, b]
                    to_c += alpha[i, before] * transitions[i, c]
                for state, arriving in ((a, to_a), (b, to_b), (c, to_c)):
                    alpha[state, frame] = arriving * by_symbol[symbol, state]
                    total += alpha[state, frame]
        scales[frame] = 1.0
        if total < _RESCALE_BELOW or frame == len(symbols) - 1:  # only now and then, since logarithms are slow
            log_likelihood += np.log(total)
            scales[frame] = 1 / (total + _NEGLIGIBLE)
            for j in range(states):
                alpha[j, frame] *= scales[frame] if alpha[j, frame] > _NEGLIGIBLE else 0.0
    return log_likelihood


@kernel
def _backward(
    symbols: Ints,
    transitions: Floats,
    chain: bool,
    by_symbol: Floats,
    alpha: Floats,
    scales: Floats,
    ahead: Floats,
    emitted: Floats,
) -> None:
    """Fill `ahead`, and add each frame's posteriors to `emitted`. Where alpha has vanished, `ahead` would overflow."""

    def settle(i: np.uint64, frame: np.uint64, symbol: np.uint64, onward: float) -> None:
        reached = alpha[i, frame]
        emission = by_symbol[symbol, i] * scales[frame]
        emitted[symbol, i] += reached * onward
        ahead[i, frame] = onward * (emission if reached > _NEGLIGIBLE else 0.0)

    states = len(transitions)
    for i in range(states):
        ahead[i, len(symbols)] = 1.0
    for step in range(len(symbols)):
        frame = np.uint64(len(symbols) - 1 - step)
        after = np.uint64(len(symbols) - step)
        symbol = np.uint64(symbols[frame])
        if chain:
            for i in range(states):
                onward = transitions[i, i] * ahead[i, after]
                if i + 1 < states:
                    onward += transitions[i, i + 1] * ahead[i + 1, after]
                settle(np.uint64(i), frame, symbol, onward)
        else:
            for triple in range(states // 3):
                a, b, c = np.uint64(3 * triple), np.uint64(3 * triple + 1), np.uint64(3 * triple + 2)
                from_a = from_b = from_c = 0.0
                for j in range(states):
                    from_a += transitions[a, j] * ahead[j, after]
                    from_b += transitions[b, j] * ahead[j, after]
                    from_c += transitions[c, j] * ahead[j, after]
                settle(a, frame, symbol, from_a)
                settle(b, frame, symbol, from_b)
                settle(c, frame, symbol, from_c)
