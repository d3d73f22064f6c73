"""The trained recogniser."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import kernel, shared_kernel
from kinelex._util.numerics import highest, project
from kinelex._util.threads import in_chunks
from kinelex.core.arrays import Bools, Floats
from kinelex.core.recording import Recording
from kinelex.descriptors.signature import Signature
from kinelex.models.base import Model

CHUNK = 24  # clips that a thread takes at a time


class Background(NamedTuple):
    """The made-up movements, as far as they bear on the first half of a signature."""

    axes: Floats  # (axes, size): scaled so that a squared projection is what whitening takes off the squared length
    movements: Floats  # (movements, axes): from those projections to the product with each whitened movement


class Calibration(NamedTuple):
    """How the readout's responses become probabilities, and a verdict on whether a clip was taught at all."""

    inverse_temperature: float  # the scale of scores in the softmax
    threshold: float  # the least familiarity of a taught action
    wary_threshold: float  # that for about twice the `reject`
    least_amplitude: Floats  # (classes,): a clip that moves less than this is too still to be that class
    usual_shapes: Floats  # (classes, spans)
    strictness: Floats  # (classes, spans): 1 / their standard deviations, or 0 for a span that may be anything
    likeness_weight: float  # in the softmax, beside 1 for the score
    rivalry: float = 0.35  # how much the other classes' scores lower the familiarity
    by_score: float = 0.15  # how much the class's own raises it
    by_background: float = 0.6  # how much the likeness to the nearest made-up movement lowers it
    shape_tolerance: float = 3.0  # standard deviations
    by_shape: float = 0.3  # how much each one beyond those lowers it
    veto: float = 0.5  # the most that is taken off for being implausible


class Scoring(NamedTuple):
    """Those fields of a `RecognizerModel` that turn a signature into its answer."""

    background: Background
    readout: Floats
    calibration: Calibration


@dataclass(frozen=True, eq=False, repr=False)
class RecognizerModel(Model):
    """A linear readout of each clip's signature.

    Its response to a clip is first a score for each class, near 1 for the right one and near 0 for the others; then
    about the cosine with each class's mean after whitening, called likeness; and last the likeness to noise.
    """

    signature: Signature
    background: Background
    readout: Floats  # (2 * classes + 1, 2 * signature size); a likeness is yet to be divided by the whitened length
    mirrored: Bools  # (classes,): whether the mirror image counts as the same action
    calibration: Calibration

    def assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        probabilities, familiarity = self.judge(clips)
        return probabilities, familiarity >= self.calibration.threshold

    @property
    def scoring(self) -> Scoring:
        return Scoring(self.background, self.readout, self.calibration)

    def judge(self, clips: list[Recording]) -> tuple[Floats, Floats]:
        """(clips, classes) probabilities, and (clips,) familiarity, which unlike them can be low for every class."""

        def judge_chunk(chunk: list[Recording]) -> tuple[Floats, Floats]:
            return judge_signatures(*self.signature.describe(self.signature.paths(chunk, self.layout)), self.scoring)

        return in_chunks(judge_chunk, clips, CHUNK)


@shared_kernel
def judge_signatures(signatures: Floats, amplitudes: Floats, shapes: Floats, scoring: Scoring) -> tuple[Floats, Floats]:
    """`RecognizerModel.judge`, from what `Signature.describe` gives."""
    background, readout, calibration = scoring
    rows = signatures.reshape(len(signatures), -1)
    lengths, nearest = compare_with_background(project(rows, background.axes), background.movements)
    responses = project(rows, readout)
    for clip in range(len(rows)):
        for likeness in range(len(readout) // 2, len(readout)):
            responses[clip, likeness] /= lengths[clip]
    return calibrated(responses, nearest, amplitudes, shapes, calibration)


@shared_kernel
def compare_with_background(projections: Floats, movements: Floats) -> tuple[Floats, Floats]:
    """From (clips, axes) projections: each whitened signature's length, and its likeness to the nearest movement."""
    lengths = np.empty(len(projections), np.float32)
    nearest = np.zeros(len(projections), np.float32)
    for clip in range(len(projections)):
        squared = np.float32(1)
        for axis in range(projections.shape[1]):
            squared -= projections[clip, axis] ** 2
        lengths[clip] = np.sqrt(squared)
        for movement in range(len(movements)):
            product = np.float32(0)
            for axis in range(projections.shape[1]):
                product += movements[movement, axis] * projections[clip, axis]
            nearest[clip] = max(nearest[clip], product / lengths[clip])
    return lengths, nearest


@shared_kernel
def calibrated(
    responses: Floats, nearest: Floats, amplitudes: Floats, shapes: Floats, calibration: Calibration
) -> tuple[Floats, Floats]:
    """Probabilities, and familiarity: how much more a clip is like its best class than like any made-up movement.

    That class's score adds to it, and the others' take from it. It is lowered further for a clip that is more like
    noise than like the class, far stiller than it, or of quite another shape.
    """
    classes = len(calibration.least_amplitude)
    probabilities = np.empty((len(responses), classes))
    familiarity = np.empty(len(responses))
    evidence = np.empty(classes, np.float32)
    for clip in range(len(responses)):
        scores = responses[clip, :classes]
        likeness = responses[clip, classes:]
        for target in range(classes):
            evidence[target] = scores[target] + np.float32(calibration.likeness_weight) * likeness[target]
        best = highest(evidence)
        total = rivals = 0.0
        for target in range(classes):
            probabilities[clip, target] = np.exp(calibration.inverse_temperature * (evidence[target] - evidence[best]))
            total += probabilities[clip, target]
            rivals += scores[target] ** 2 * (target != best)
        for target in range(classes):
            probabilities[clip, target] /= total
        penalty = min(_misshapen(shapes[clip], best, calibration), calibration.veto)
        if likeness[-1] > likeness[best] or amplitudes[clip] < calibration.least_amplitude[best]:
            penalty = calibration.veto
        lead = calibration.by_score * scores[best] - calibration.rivalry * np.sqrt(rivals)
        familiarity[clip] = likeness[best] - calibration.by_background * nearest[clip] + lead - penalty
    return probabilities, familiarity


@kernel
def _misshapen(shape: Floats, target: int, calibration: Calibration) -> float:
    """The penalty for the span that is farthest from the class's usual one."""
    farthest = calibration.shape_tolerance
    for span in range(len(shape)):
        deviation = abs(shape[span] - calibration.usual_shapes[target, span]) * calibration.strictness[target, span]
        farthest = max(farthest, deviation)
    return calibration.by_shape * (farthest - calibration.shape_tolerance)
