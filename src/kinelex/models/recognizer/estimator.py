"""Training the default recogniser."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np

from kinelex._util.threads import in_chunks, one_blas_thread, parts
from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import holdout_groups, occupied
from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.descriptors.signature import Signature
from kinelex.descriptors.signature.constants import FRAMES
from kinelex.models.estimators import ClipClassifier
from kinelex.models.recognizer import constants, ridge
from kinelex.models.recognizer.background import background_of, whitening_axes
from kinelex.models.recognizer.calibration import CalibrationSet, learn_calibration
from kinelex.models.recognizer.constants import BATCH, LARGEST_KERNEL
from kinelex.models.recognizer.model import CHUNK, RecognizerModel, compare_with_background
from kinelex.models.recognizer.readout import Examples, Mirror, fit_readout
from kinelex.preprocess.augmentation import noise_clip
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import body_size
from kinelex.preprocess.synthesis import made_up_movements


@dataclass(eq=False, repr=False)
class Recognizer(ClipClassifier[RecognizerModel]):
    """Name trimmed clips, from one example of each action upwards.

    A clip's signature is the covariance of its limbs' postures and velocities, with a histogram of the typical frames
    that each limb passes. Ridge regression on signatures gives a score for each class. The scores that each subject
    would get if left out settle left and right, the scale of the softmax and the threshold for unknown movement.
    Movements made up for the same skeleton show what all movement has in common, which does not make a clip familiar.

    Parameters
    ----------
    mirror : "auto", bool or dict, default "auto"
        Whether a mirrored performance is the same action. "auto" works it out for each class, True or False holds
        for all, and a dict such as `{"wave": True}` settles some classes and leaves the rest to "auto".
    reject : float, default 0.04
        The share of taught clips, by new people, that `recognize` may call unknown. 0 turns rejection off.
        That holds when three or more subjects show each class. With fewer, both errors are larger and depend on the
        actions; a higher value names fewer untaught clips, and calls more taught ones unknown.
    random_state : int or None, default 0
        Seeds the sample from which the signature is learnt, and the made-up movements.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    mirrored_ : ndarray of shape (classes,)
        Whether each class's mirror image counts as the same action.
    threshold_ : float
        The `familiarity` below which a clip is unknown.
    model_ : Model
        All that was learnt, frozen. It runs without scikit-learn.
    """

    mirror: Mirror = "auto"
    reject: float = 0.04
    random_state: int | None = 0

    _repairing = True

    @property
    def mirrored_(self) -> Bools:
        """For each of `classes_`, whether its mirror image counts as the same action."""
        return self.model_.mirrored

    @property
    def threshold_(self) -> float:
        """The `familiarity` below which a clip is unknown."""
        return self.model_.calibration.threshold

    def familiarity(self, clips: Iterable[Recording]) -> Floats:
        """How much each clip looks like a taught action. Unlike a probability, it can be low for every class.

        Parameters
        ----------
        clips : list of Recording

        Returns
        -------
        ndarray of shape (clips,)
            About 1 for a copy of an example, and 0 or less for unrelated movement. Below `threshold_`, a clip is
            unknown.
        """
        clips = occupied(clips)
        return self.model_.judge(clips)[1] if clips else np.empty(0)

    @one_blas_thread()  # so that the same data gives the same model on any number of cores
    def _learn(self, clips: list[Recording], layout: Layout, labels: Labels, targets: Ints) -> RecognizerModel:
        if not (isinstance(self.reject, Real) and 0 <= self.reject < 1):
            raise KinelexError(f"reject is a share from 0 up to 1, not {self.reject!r}.")
        random = np.random.default_rng(self.random_state)
        order = _class_by_class(targets, random)
        clips = [clips[index] for index in order]
        targets = targets[order]
        people = _people(clips)
        scarcity = float(np.interp(len(clips) / len(labels), [constants.SCARCE, constants.AMPLE], [1, 0]))
        signature, made_up, made_up_shapes, noise = _learn_signature(clips, layout, scarcity, random)
        whitening = whitening_axes(made_up)
        background = background_of(made_up, whitening)

        def describe(chunk: list[Recording]) -> tuple[Floats, Floats, Floats, Floats]:
            signatures, amplitudes, shapes = signature.describe(signature.paths(chunk, layout))
            _, nearest = compare_with_background(signatures[:, 0] @ background.axes.T, background.movements)
            return signatures, nearest, amplitudes, shapes

        count = len(clips) if len(clips) <= LARGEST_KERNEL else max(LARGEST_KERNEL // 2, len(labels))
        sample = clips[:count]
        own = targets[:count]
        signatures, nearest, amplitudes, shapes = in_chunks(describe, sample, CHUNK)
        examples = Examples(own, holdout_groups(sample), people[:count])
        readout = fit_readout(signatures, examples, whitening, noise, labels, self.mirror)
        measured = CalibrationSet(nearest, amplitudes, shapes, own, examples.people)
        calibration = learn_calibration(measured, readout, made_up_shapes, scarcity, self.reject)

        def batches() -> Iterator[tuple[Floats, Floats]]:
            members = np.eye(len(labels), dtype=np.float32)
            yield signatures, members[own]
            for part in parts(len(clips) - count, BATCH):
                yield in_chunks(describe, clips[count:][part], CHUNK)[0], members[targets[count:][part]]

        if count < len(clips):
            readout.weights[: len(labels)] = ridge.solve_in_batches(batches(), signature.size, readout.mirrored)
        return RecognizerModel(layout, labels, signature, background, readout.weights, readout.mirrored, calibration)


def _learn_signature(
    clips: list[Recording], layout: Layout, scarcity: float, random: np.random.Generator
) -> tuple[Signature, Floats, Floats, Floats]:
    """The Signature; the signatures and shapes of made-up movements; and the signatures of noise."""
    clips = clips[: constants.SIGNATURE_SAMPLE]
    signature = Signature.learn(clips, layout, scarcity, random)
    examples = [layout.filled(clip) for clip in clips]
    movements = list(made_up_movements(examples, layout, constants.MADE_UP, FRAMES, random))
    for index in range(constants.NOISES):
        example = examples[index % len(examples)]
        movements.append(noise_clip(example, body_size(example, layout.skeleton.links), random))

    def describe(chunk: list[Floats]) -> tuple[Floats, Floats, Floats]:
        return signature.describe([signature.path(each, np.arange(len(each), dtype=float)) for each in chunk])

    signatures, _, shapes = in_chunks(describe, movements, CHUNK)
    return signature, signatures[: constants.MADE_UP], shapes[: constants.MADE_UP], signatures[constants.MADE_UP :]


def _people(clips: list[Recording]) -> Ints:
    """A number for each clip's subject. Clips without one count as one person's."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(clip.subject, len(numbers)) for clip in clips])


def _class_by_class(targets: Ints, random: np.random.Generator) -> Ints:
    """A random order that takes one clip of every class before a second of any, so that each prefix is balanced."""
    shuffled = random.permutation(len(targets))
    by_class = shuffled[np.argsort(targets[shuffled], kind="stable")]
    rank = np.arange(len(targets)) - np.searchsorted(targets[by_class], targets[by_class])
    return np.asarray(by_class[np.argsort(rank, kind="stable")])
