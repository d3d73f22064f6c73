"""Training a MinGRU. Its gates see only the input, so this is matrix products over whole blocks and one cheap scan."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import islice
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import aligned, kernel
from kinelex._util.threads import SpareThreads, parts
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.models.detector import constants
from kinelex.models.detector.constants import DROPOUT, LAYERS, LEARNING_RATE, WEIGHT_DECAY, WIDTH
from kinelex.models.detector.network import MinGRU, gate, remember


class Batch(NamedTuple):
    """What one step learns from: streams side by side, which go on from those of the step before."""

    features: Floats  # (ticks, streams, bodies, features)
    states: Ints  # (ticks, streams)
    restarts: Bools  # (streams,): which forget all that came before
    masks: Sequence[Floats]  # (ticks, streams, width): the dropout of each layer, and last of the input

    def take(self, streams: slice) -> "Batch":
        masks = [mask[:, streams] for mask in self.masks]
        return Batch(self.features[:, streams], self.states[:, streams], self.restarts[streams], masks)


def untrained(features: int, states: int, random: np.random.Generator) -> MinGRU:
    def matrix(*shape: int) -> Floats:
        weights = random.normal(0, 0.7 / np.sqrt(shape[-2]), shape).astype(np.float32)
        weights[..., -1, :] = 0
        return aligned(weights)

    gates = matrix(LAYERS, WIDTH + 1, 2 * WIDTH)
    gates[:, -1, :WIDTH] = np.linspace(-5, 2, WIDTH)  # memories from one tick to about thirty
    return MinGRU(matrix(features + 1, WIDTH), gates, matrix(LAYERS, WIDTH + 1, WIDTH), matrix(WIDTH + 1, states))


def matrices(network: MinGRU) -> list[Floats]:
    return [network.input_weights, *network.gate_weights, *network.mixing_weights, network.output_weights]


def train(
    network: MinGRU, examples: Iterator[tuple[Floats, Ints]], steps: int, random: np.random.Generator,
    spare: SpareThreads,
) -> None:  # fmt: skip
    """AdamW, in place, on the `features` and `states` of each Batch.

    Spare threads make the coming batches, and take a shard of the present one when they have time. The shards are
    the same whoever takes them, and so is the outcome.
    """
    moments = [np.zeros((2, matrix.size), np.float32) for matrix in matrices(network)]
    hidden = np.zeros((LAYERS, constants.BATCH, WIDTH), np.float32)
    shards = parts(constants.BATCH, constants.SHARD)

    def of_shard(batch: Batch, streams: slice) -> list[Floats]:
        return gradients(network, batch.take(streams), hidden[:, streams])

    batches = _with_forgetting(islice(examples, steps), random)
    for step, batch in enumerate(spare.ahead(batches, constants.STEPS_AT_ONCE)):
        by_matrix = zip(*spare.map(partial(of_shard, batch), shards), strict=True)
        rate = LEARNING_RATE * min((step + 1) / 20, 1, 1.5 * (1 - step / steps))
        for matrix, by_shard, (mean, power) in zip(matrices(network), by_matrix, moments, strict=True):
            gradient = reduce(np.add, by_shard) / batch.states.size
            _adam(matrix.ravel(), gradient.ravel(), mean, power, rate, 1 - 0.99 ** (step + 1), WEIGHT_DECAY)


def _with_forgetting(examples: Iterator[tuple[Floats, Ints]], random: np.random.Generator) -> Iterator[Batch]:
    """Add the restarts and the dropout. Masks are windows on one table, since drawing each anew is slow."""
    for step, (features, states) in enumerate(examples):
        if step == 0:
            kept = (random.random((4 * states.size, WIDTH)) > DROPOUT) / np.float32(1 - DROPOUT)
        restarts = random.random(states.shape[1:]) < constants.RESTARTS
        firsts = random.integers(3 * states.size, size=LAYERS + 1)
        masks = [kept[first : first + states.size].reshape(*states.shape, WIDTH) for first in firsts]
        yield Batch(features, states, restarts, masks)


def gradients(network: MinGRU, batch: Batch, hidden: Floats) -> list[Floats]:
    """Of the summed cross-entropy, for each of `matrices`. The (layers, streams, width) `hidden` state moves on."""
    features = batch.features
    states = batch.states
    masks = [mask.reshape(-1, WIDTH) for mask in batch.masks]
    hidden[:, batch.restarts] = 0
    inputs = features.reshape(-1, features.shape[-1])
    by_body = _affine(inputs, network.input_weights).reshape(states.size, -1, WIDTH)
    entered = by_body.max(axis=1, initial=0)
    path = entered * masks[-1]
    layers = []
    for gating, mixing, mask, start in zip(network.gate_weights, network.mixing_weights, masks, hidden, strict=False):
        drive = _affine(path, gating).reshape(*states.shape, -1)
        history = _scan_forward(drive, start)
        recalled = history[1:].reshape(path.shape) * mask
        layers.append((gating, mixing, mask, path, drive, history, recalled))
        path = path + _affine(recalled, mixing)
    top = np.maximum(path, 0)

    error = _cross_entropy_gradient(_affine(top, network.output_weights), states.ravel())
    of_output = _weight_gradient(top, error)
    error = (error @ network.output_weights[:-1].T) * (top > 0)
    of_gates: list[Floats] = []
    of_mixing: list[Floats] = []
    for gating, mixing, mask, path, drive, history, recalled in reversed(layers):
        of_mixing.insert(0, _weight_gradient(recalled, error))
        of_hidden = ((error @ mixing[:-1].T) * mask).reshape(history[1:].shape)
        of_drive = _scan_backward(drive, history, of_hidden).reshape(states.size, -1)
        of_gates.insert(0, _weight_gradient(path, of_drive))
        error += of_drive @ gating[:-1].T
    of_bodies = (error * masks[-1])[:, None] * (by_body == entered[:, None])
    return [_weight_gradient(inputs, of_bodies.reshape(-1, WIDTH)), *of_gates, *of_mixing, of_output]


def _affine(inputs: Floats, matrix: Floats) -> Floats:
    outputs: Floats = inputs @ matrix[:-1]
    outputs += matrix[-1]
    return outputs


def _weight_gradient(inputs: Floats, error: Floats) -> Floats:
    """Of an `_affine` matrix, from the gradient of its outputs."""
    return np.vstack([inputs.T @ error, np.ones(len(error), error.dtype) @ error])


def _cross_entropy_gradient(logits: Floats, states: Ints) -> Floats:
    """In place of the logits."""
    logits -= logits.max(axis=1, keepdims=True)
    error: Floats = np.exp(logits, out=logits)
    error /= error.sum(axis=1, keepdims=True)
    error[np.arange(len(states)), states] -= 1
    return error


@kernel
def _scan_forward(drive: Floats, hidden: Floats) -> Floats:
    """(ticks + 1, streams, width): the hidden state before and after each tick. `hidden` is left as the last."""
    streams, width = hidden.shape
    history = np.empty((len(drive) + 1, streams, width), np.float32)
    for tick in range(len(history)):
        for stream in range(streams):
            if tick:
                remember(hidden[stream], drive[tick - 1, stream])
            for unit in range(width):
                history[tick, stream, unit] = hidden[stream, unit]
    return history


@kernel
def _scan_backward(drive: Floats, history: Floats, error: Floats) -> Floats:
    """The gradient of `drive`, from that of the hidden state after each tick."""
    ticks, streams, width = error.shape
    gradient = np.empty((ticks, streams, 2 * width), np.float32)
    carried = np.zeros((streams, width), np.float32)
    for tick in range(ticks - 1, -1, -1):
        for stream in range(streams):
            gating = drive[tick, stream, :width]
            candidate = drive[tick, stream, width:]
            of_gating = gradient[tick, stream, :width]
            of_candidate = gradient[tick, stream, width:]
            total = carried[stream]
            for unit in range(width):
                total[unit] += error[tick, stream, unit]
                root = np.float32(1) / np.sqrt(np.float32(4) + gating[unit] * gating[unit])
                change = max(candidate[unit], np.float32(0)) - history[tick, stream, unit]
                of_gating[unit] = total[unit] * change * np.float32(2) * root * root * root
            for unit in range(width):  # a loop that writes both halves of a row may not vectorise
                through = total[unit] * gate(gating[unit])
                of_candidate[unit] = through if candidate[unit] > 0 else np.float32(0)
                total[unit] -= through
    return gradient


@kernel
def _adam(weights: Floats, slope: Floats, mean: Floats, power: Floats, rate: float, bias: float, decay: float) -> None:
    """One step on flat arrays. `bias` is how far `power` has grown from its start at 0."""
    for index in range(len(weights)):
        mean[index] += np.float32(0.1) * (slope[index] - mean[index])
        power[index] += np.float32(0.01) * (slope[index] * slope[index] - power[index])
        step = mean[index] / (np.sqrt(power[index] / np.float32(bias)) + np.float32(1e-8))
        weights[index] -= np.float32(rate) * (step + np.float32(decay) * weights[index])
