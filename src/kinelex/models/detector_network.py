"""A small recurrent network that tells, tick by tick, which phase of which action is going on.

Each layer is a minimal gated unit (after Feng et al., "Were RNNs All We Needed?", 2024) on a residual path:

    z = gate(x Wz),   h <- h + z (relu(x Wh) - h),   x <- x + h Wo

The gates see only the input, so training is matrix products over whole blocks, with one cheap scan along time.
Every matrix has its bias as the last row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.storable import Storable

WIDTH, LAYERS = 96, 2
_LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 3e-3, 0.1, 0.1
_RESTARTS = 0.1  # how often a lane forgets, as at the start of a stream


@dataclass(frozen=True, eq=False)
class PhaseNetwork(Storable):
    inlet: Floats  # (features + 1, width)
    gates: Floats  # (layers, width + 1, 2 * width): Wz and Wh
    mixes: Floats  # (layers, width + 1, width): Wo
    outlet: Floats  # (width + 1, states)

    @classmethod
    def untrained(cls, features: int, states: int, random: np.random.Generator) -> Self:
        def matrix(*shape: int) -> Floats:
            weights = random.normal(0, 0.7 / np.sqrt(shape[-2]), shape).astype(np.float32)
            weights[..., -1, :] = 0
            return weights

        gates = matrix(LAYERS, WIDTH + 1, 2 * WIDTH)
        gates[:, -1, :WIDTH] = np.linspace(-5, 2, WIDTH)  # memories from one tick to about thirty
        return cls(matrix(features + 1, WIDTH), gates, matrix(LAYERS, WIDTH + 1, WIDTH), matrix(WIDTH + 1, states))

    @property
    def matrices(self) -> list[Floats]:
        return [self.inlet, *self.gates, *self.mixes, self.outlet]

    def start(self) -> Floats:
        """The memory that `respond` carries from one block to the next."""
        return np.zeros((len(self.gates), self.inlet.shape[1]), np.float32)

    def respond(self, features: Floats, memory: Floats) -> Floats:
        """(ticks, states) probabilities. Each tick is worked out alone, so blocks of any size agree to the last bit."""
        return _respond(features, self.inlet, self.gates, self.mixes, self.outlet, memory)

    def train(self, batches: Iterator[tuple[Floats, Ints]], steps: int, random: np.random.Generator) -> None:
        """AdamW on batches of (ticks, lanes, features) and their states. Each lane goes on from the batch before."""
        moments = [np.zeros((2, matrix.size), np.float32) for matrix in self.matrices]
        for step, (features, states) in zip(range(steps), batches, strict=False):
            if step == 0:
                memory = np.repeat(self.start()[:, None], states.shape[1], axis=1)
                kept = (random.random((4 * states.size, WIDTH)) > _DROPOUT) / np.float32(1 - _DROPOUT)
            memory[:, random.random(states.shape[1]) < _RESTARTS] = 0
            masks = [kept[first : first + states.size] for first in random.integers(3 * states.size, size=LAYERS + 1)]
            rate = _LEARNING_RATE * min((step + 1) / 20, 1, 1.5 * (1 - step / steps))
            gradients = self.gradients(features, states, memory, masks)
            for matrix, gradient, moment in zip(self.matrices, gradients, moments, strict=True):
                _adam(
                    matrix.ravel(), gradient.ravel(), moment[0], moment[1], rate, 1 - 0.99 ** (step + 1), _WEIGHT_DECAY
                )

    def gradients(self, features: Floats, states: Ints, memory: Floats, masks: Sequence[Floats]) -> list[Floats]:
        """Of the mean cross-entropy, for each of `matrices`. `masks` are the dropout of each layer and of the inlet."""
        inputs = features.reshape(states.size, -1)
        entered = np.maximum(_affine(inputs, self.inlet), 0) * masks[-1]
        path, layers = entered, []
        for gate, mix, mask, start in zip(self.gates, self.mixes, masks, memory, strict=False):
            drive = _affine(path, gate).reshape(*states.shape, -1)
            history = _remember(drive, start)
            recalled = history[1:].reshape(path.shape) * mask
            layers.append((gate, mix, mask, path, drive, history, recalled))
            path = path + _affine(recalled, mix)
        top = np.maximum(path, 0)
        logits = _affine(top, self.outlet)
        error = np.exp(logits - logits.max(axis=1, keepdims=True))
        error /= error.sum(axis=1, keepdims=True)
        error[np.arange(states.size), states.ravel()] -= 1
        error /= states.size

        outlet, gates, mixes = _blame(top, error), [], []
        error = (error @ self.outlet[:-1].T) * (top > 0)
        for gate, mix, mask, path, drive, history, recalled in reversed(layers):
            mixes.append(_blame(recalled, error))
            inner = _unwind(drive, history, ((error @ mix[:-1].T) * mask).reshape(history[1:].shape))
            inner = inner.reshape(states.size, -1)
            gates.append(_blame(path, inner))
            error += inner @ gate[:-1].T
        return [_blame(inputs, error * masks[-1] * (entered > 0)), *gates[::-1], *mixes[::-1], outlet]


def _affine(inputs: Floats, matrix: Floats) -> Floats:
    outputs: Floats = inputs @ matrix[:-1]
    outputs += matrix[-1]
    return outputs


def _blame(inputs: Floats, error: Floats) -> Floats:
    """The gradient of an `_affine` matrix."""
    return np.vstack([inputs.T @ error, np.ones(len(error), error.dtype) @ error])


@kernel
def _gate(drive: np.float32) -> np.float32:
    """A sigmoid that needs no exponential, so that its loops vectorise."""
    return np.float32(np.float32(0.5) + np.float32(0.5) * drive / np.sqrt(np.float32(4) + drive * drive))


@kernel
def _remember(drive: Floats, memory: Floats) -> Floats:
    """(ticks + 1, lanes, width): the memory before and after each tick. `memory` is left as the last."""
    ticks, (lanes, width) = len(drive), memory.shape
    history = np.empty((ticks + 1, lanes, width), np.float32)
    for lane in range(lanes):
        held = memory[lane]
        for unit in range(width):
            history[0, lane, unit] = held[unit]
        for tick in range(ticks):
            gate, news, after = drive[tick, lane, :width], drive[tick, lane, width:], history[tick + 1, lane]
            for unit in range(width):
                held[unit] += _gate(gate[unit]) * (max(news[unit], np.float32(0)) - held[unit])
                after[unit] = held[unit]
    return history


@kernel
def _unwind(drive: Floats, history: Floats, error: Floats) -> Floats:
    """The gradient of `drive`, from that of the memory after each tick."""
    ticks, lanes, width = error.shape
    gradient, carried = np.empty((ticks, lanes, 2 * width), np.float32), np.zeros((lanes, width), np.float32)
    for tick in range(ticks - 1, -1, -1):
        for lane in range(lanes):
            gate, news, before = drive[tick, lane, :width], drive[tick, lane, width:], history[tick, lane]
            of_gate, of_news, later = gradient[tick, lane, :width], gradient[tick, lane, width:], carried[lane]
            for unit in range(width):
                total, opening = later[unit] + error[tick, lane, unit], _gate(gate[unit])
                root = np.float32(1) / np.sqrt(np.float32(4) + gate[unit] * gate[unit])
                change = max(news[unit], np.float32(0)) - before[unit]
                of_gate[unit] = total * change * np.float32(2) * root * root * root
                of_news[unit] = total * opening if news[unit] > 0 else np.float32(0)
                later[unit] = total - total * opening
    return gradient


@kernel
def _adam(
    weights: Floats, gradient: Floats, mean: Floats, power: Floats, rate: float, warmth: float, decay: float
) -> None:
    for index in range(len(weights)):
        mean[index] += np.float32(0.1) * (gradient[index] - mean[index])
        power[index] += np.float32(0.01) * (gradient[index] * gradient[index] - power[index])
        step = mean[index] / (np.sqrt(power[index] / np.float32(warmth)) + np.float32(1e-8))
        weights[index] -= np.float32(rate) * (step + np.float32(decay) * weights[index])


@kernel
def _apply(inputs: Floats, matrix: Floats, outputs: Floats) -> None:
    """`_affine` for one tick. Four rows at a time pass over the outputs a quarter as often."""
    rows = len(inputs)
    for column in range(len(outputs)):
        outputs[column] = matrix[rows, column]
    for row in range(rows % 4):
        for column in range(len(outputs)):
            outputs[column] += inputs[row] * matrix[row, column]
    for row in range(rows % 4, rows, 4):
        a, b, c, d = inputs[row], inputs[row + 1], inputs[row + 2], inputs[row + 3]
        first, second, third, fourth = matrix[row], matrix[row + 1], matrix[row + 2], matrix[row + 3]
        for column in range(len(outputs)):
            outputs[column] += a * first[column] + b * second[column] + c * third[column] + d * fourth[column]


@kernel
def _respond(features: Floats, inlet: Floats, gates: Floats, mixes: Floats, outlet: Floats, memory: Floats) -> Floats:
    width, zero = inlet.shape[1], np.float32(0)
    probabilities = np.empty((len(features), outlet.shape[1]), np.float32)
    path, mixed, drive = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(2 * width, np.float32)
    for tick in range(len(features)):
        _apply(features[tick], inlet, path)
        for unit in range(width):
            path[unit] = max(path[unit], zero)
        for layer in range(len(gates)):
            held, news = memory[layer], drive[width:]
            _apply(path, gates[layer], drive)
            for unit in range(width):
                held[unit] += _gate(drive[unit]) * (max(news[unit], zero) - held[unit])
                held[unit] = held[unit] if held[unit] > np.float32(1e-12) else zero  # subnormal numbers are slow
            _apply(held, mixes[layer], mixed)
            for unit in range(width):
                path[unit] += mixed[unit]
        for unit in range(width):
            path[unit] = max(path[unit], zero)
        row, highest, total = probabilities[tick], np.float32(-np.inf), zero
        _apply(path, outlet, row)
        for state in range(len(row)):
            highest = max(highest, row[state])
        for state in range(len(row)):
            row[state] = np.exp(max(row[state] - highest, np.float32(-30)))
            total += row[state]
        for state in range(len(row)):
            row[state] /= total
    return probabilities
