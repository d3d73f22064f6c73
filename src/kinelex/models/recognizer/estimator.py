"""Training the default recogniser."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from kinelex._util.threads import in_chunks, one_blas_thread, parts
from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.core.corpus import holdout_groups, occupied
from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.descriptors.signature import Signature
from kinelex.models.estimators import ClipClassifier
from kinelex.models.recognizer import constants, ridge
from kinelex.models.recognizer.calibration import CalibrationSet, learn_calibration
from kinelex.models.recognizer.constants import BATCH, LARGEST_KERNEL
from kinelex.models.recognizer.model import CHUNK, RecognizerModel
from kinelex.models.recognizer.readout import Mirror, fit_readout
from kinelex.preprocess.augmentation import noise_clip, vary_clip
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import body_size


@dataclass(eq=False, repr=False)
class Recognizer(ClipClassifier[RecognizerModel]):
    """Name trimmed clips, from one example of each action upwards.

    A clip's signature is the covariance of its limbs' postures and velocities, with a histogram of the typical frames
    that each limb passes. Ridge regression on signatures gives a score for each class. The scores that each subject
    would get if left out settle left and right, the scale of the softmax and the threshold for unknown movement.

    Parameters
    ----------
    mirror : "auto", bool or dict, default "auto"
        Whether a mirrored performance is the same action. "auto" works it out for each class, True or False holds
        for all, and a dict such as `{"wave": True}` settles some classes and leaves the rest to "auto".
    reject : float, default 0.04
        The share of taught clips, by new people, that `recognize` may call unknown. 0 turns rejection off.
    random_state : int or None, default 0
        Seeds the sample from which the signature is learnt.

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
            Below `threshold_`, a clip is unknown.
        """
        clips = occupied(clips)
        return self.model_.judge(clips)[1] if clips else np.empty(0)

    def _learn(self, clips: list[Recording], layout: Layout, labels: Labels, targets: Ints) -> RecognizerModel:
        if not 0 <= self.reject < 1:
            raise KinelexError(f"reject is a share from 0 up to 1, not {self.reject!r}.")
        random = np.random.default_rng(self.random_state)
        order = _class_by_class(targets, random)
        clips = [clips[index] for index in order]
        targets = targets[order]
        with one_blas_thread():
            signature = Signature.learn(clips[: constants.SIGNATURE_SAMPLE], layout, random)

        def describe(some: list[Recording]) -> tuple[Floats, Floats]:
            return in_chunks(lambda chunk: signature.describe(signature.paths(chunk, layout)), some, CHUNK)

        count = len(clips) if len(clips) <= LARGEST_KERNEL else max(LARGEST_KERNEL // 2, len(labels))
        sample = clips[:count]
        own = targets[:count]
        with one_blas_thread() if count < constants.SMALL_KERNEL else nullcontext():
            signatures, amplitudes = describe(sample)
            noise = _noise(sample, signature, layout, random)
            readout = fit_readout(signatures, own, holdout_groups(sample), noise, labels, self.mirror)
            leeway = constants.STRANGERS_LEEWAY if len({clip.subject for clip in sample}) > 1 else constants.OWN_LEEWAY
            sets = [CalibrationSet(readout.held_out, own[readout.tried], leeway)]
            if len(untried := np.flatnonzero(~readout.tried)):
                untried = np.resize(untried, -(-constants.VARIED_COPIES * len(untried) // count))
                responses = _varied([sample[index] for index in untried], signature, layout, random) @ readout.weights.T
                sets.append(CalibrationSet(responses, own[untried], 0.35 - 0.25 / len(labels), made_up=True))
            calibration = learn_calibration(sets, amplitudes, own, self.reject)
        if count < len(clips):
            members = np.eye(len(labels), dtype=np.float32)
            batches = ((describe(clips[part])[0], members[targets[part]]) for part in parts(len(clips), BATCH))
            readout.weights[: len(labels)] = ridge.solve_in_batches(batches, signature.size, readout.mirrored)
        return RecognizerModel(layout, labels, signature, readout.weights, readout.mirrored, calibration)


def _class_by_class(targets: Ints, random: np.random.Generator) -> Ints:
    """A random order that takes one clip of every class before a second of any, so that each prefix is balanced."""
    shuffled = random.permutation(len(targets))
    by_class = shuffled[np.argsort(targets[shuffled], kind="stable")]
    rank = np.arange(len(targets)) - np.searchsorted(targets[by_class], targets[by_class])
    return np.asarray(by_class[np.argsort(rank, kind="stable")])


def _noise(clips: list[Recording], signature: Signature, layout: Layout, random: np.random.Generator) -> Floats:
    """The signatures of what a broken tracker might send in place of the first few clips."""
    paths = []
    for clip in (clips[index % len(clips)] for index in range(constants.NOISES)):
        positions = layout.filled(clip)
        bone = body_size(positions, signature.anatomy.links[1:])
        paths.append(signature.path(noise_clip(positions, bone, random), clip.clock))
    return signature.describe(paths)[0]


def _varied(clips: list[Recording], signature: Signature, layout: Layout, random: np.random.Generator) -> Floats:
    """The flat signatures of the clips as other people might have done them."""
    anatomy = signature.anatomy
    paths = [vary_clip(path, anatomy.links, anatomy.limbs, random) for path in signature.paths(clips, layout)]
    return signature.describe(paths)[0].reshape(len(clips), -1)
