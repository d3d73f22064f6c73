"""The trained recogniser."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.threads import in_chunks
from kinelex.core.arrays import Bools, Floats
from kinelex.core.recording import Recording
from kinelex.descriptors.signature import Signature
from kinelex.models.base import Model

CHUNK = 24  # clips that a thread takes at a time


class Calibration(NamedTuple):
    """How the readout's responses become probabilities, and a verdict on whether a clip was taught at all."""

    inverse_temperature: float  # the scale of scores in the softmax
    threshold: float  # the least familiarity of a taught action
    least_amplitude: Floats  # (classes,): a clip that moves less than this is too still to be that class
    rivalry: float = 0.4  # how much the other classes' scores lower the familiarity


@dataclass(frozen=True, eq=False, repr=False)
class RecognizerModel(Model):
    """A linear readout of each clip's signature.

    Its response to a clip is first a score for each class, near 1 for the right one and near 0 for the others; then
    about the cosine with each class's mean, called likeness; and last the likeness to noise.
    """

    signature: Signature
    readout: Floats  # (2 * classes + 1, 2 * signature size)
    mirrored: Bools  # (classes,): whether the mirror image counts as the same action
    calibration: Calibration

    def assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        probabilities, familiarity = self.judge(clips)
        return probabilities, familiarity >= self.calibration.threshold

    def judge(self, clips: list[Recording]) -> tuple[Floats, Floats]:
        """(clips, classes) probabilities, and (clips,) familiarity, which unlike them can be low for every class."""

        def judge_chunk(chunk: list[Recording]) -> tuple[Floats, Floats]:
            signatures, amplitudes = self.signature.describe(self.signature.paths(chunk, self.layout))
            return calibrated(signatures.reshape(len(chunk), -1) @ self.readout.T, amplitudes, self.calibration)

        return in_chunks(judge_chunk, clips, CHUNK)


@kernel
def calibrated(responses: Floats, amplitudes: Floats, calibration: Calibration) -> tuple[Floats, Floats]:
    """Probabilities and familiarity: the likeness to the best class, plus that class's score, less some of the others'.

    Familiarity is lowered by 1 for a clip that is more like noise than like the class, or far stiller than it.
    """
    classes = len(calibration.least_amplitude)
    probabilities = np.empty((len(responses), classes))
    familiarity = np.empty(len(responses))
    for clip in range(len(responses)):
        scores, likeness = responses[clip, :classes], responses[clip, classes:]
        best = scores.argmax()
        total = rivals = 0.0
        for target in range(classes):
            probabilities[clip, target] = np.exp(calibration.inverse_temperature * (scores[target] - scores[best]))
            total += probabilities[clip, target]
            rivals += scores[target] ** 2 * (target != best)
        for target in range(classes):
            probabilities[clip, target] /= total
        implausible = likeness[-1] > likeness[best] or amplitudes[clip] < calibration.least_amplitude[best]
        familiarity[clip] = likeness[best] + scores[best] - calibration.rivalry * np.sqrt(rivals) - implausible
    return probabilities, familiarity
