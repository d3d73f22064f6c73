"""A small recurrent network that tells, tick by tick, which phase of which action is going on.

Each layer is a minimal gated unit (after Feng et al., "Were RNNs All We Needed?", 2024) on a residual path:

    z = gate(x Wz),   h <- h + z (relu(x Wh) - h),   x <- x + h Wo

The input is a row for each body, and x starts as the highest relu(row Wi) of them, so their order cannot count.
Every matrix has its bias as the last row.
"""

from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.numerics import highest
from kinelex.core.arrays import Floats


class MinGRU(NamedTuple):
    input_weights: Floats  # (features + 1, width)
    gate_weights: Floats  # (layers, width + 1, 2 * width): Wz and Wh
    mixing_weights: Floats  # (layers, width + 1, width): Wo
    output_weights: Floats  # (width + 1, states)

    def start(self) -> Floats:
        """(layers, width): the hidden state that `forward` carries from one tick to the next."""
        return np.zeros_like(self.mixing_weights[:, 0])


@kernel
def forward(network: MinGRU, features: Floats, hidden: Floats) -> Floats:
    """From one tick's (bodies, features), its (states,) probabilities."""
    entering, gating, mixing, out = network
    layers, width = hidden.shape
    path = np.zeros(width, np.float32)
    mixed = np.empty(width, np.float32)
    drive = np.empty(2 * width, np.float32)
    for body in range(len(features)):
        _affine(features[body], entering, mixed)
        for unit in range(width):
            path[unit] = max(path[unit], mixed[unit])
    for layer in range(layers):
        held = hidden[layer]
        _affine(path, gating[layer], drive)
        remember(held, drive)
        for unit in range(width):
            held[unit] = held[unit] if held[unit] > np.float32(1e-12) else np.float32(0)  # subnormals are slow
        _affine(held, mixing[layer], mixed)
        for unit in range(width):
            path[unit] += mixed[unit]
    _rectify(path)
    probabilities = np.empty(out.shape[1], np.float32)
    _affine(path, out, probabilities)
    _softmax(probabilities)
    return probabilities


@kernel
def gate(drive: np.float32) -> np.float32:
    """A sigmoid that needs no exponential, so that its loops vectorise."""
    return np.float32(np.float32(0.5) + np.float32(0.5) * drive / np.sqrt(np.float32(4) + drive * drive))


@kernel
def remember(hidden: Floats, drive: Floats) -> None:
    """One tick of one layer's (width,) hidden state. `drive` is x Wz and then x Wh."""
    candidate = drive[len(hidden) :]
    for unit in range(len(hidden)):
        hidden[unit] += gate(drive[unit]) * (max(candidate[unit], np.float32(0)) - hidden[unit])


@kernel
def _affine(inputs: Floats, matrix: Floats, outputs: Floats) -> None:
    """Four rows at a time pass over the outputs a quarter as often."""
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
def _rectify(values: Floats) -> None:
    for unit in range(len(values)):
        values[unit] = max(values[unit], np.float32(0))


@kernel
def _softmax(row: Floats) -> None:
    greatest = row[highest(row)]
    total = np.float32(0)
    for state in range(len(row)):
        row[state] = np.exp(max(row[state] - greatest, np.float32(-30)))
        total += row[state]
    for state in range(len(row)):
        row[state] /= total
