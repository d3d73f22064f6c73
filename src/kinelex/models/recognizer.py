"""The default recogniser."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext

import numpy as np

from kinelex._util.threads import in_threads, one_blas_thread, parts
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.corpus import holdout_groups
from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.descriptors.signature import Signature
from kinelex.models import ridge, sides
from kinelex.models.classifier import ClipClassifier
from kinelex.models.confidence import Confidence, Trial
from kinelex.models.readout import fit_readout
from kinelex.preprocess.alterations import altered, shaken
from kinelex.preprocess.bones import body_size

_SIGNATURE_SAMPLE = 64  # clips from which the signature is learnt
_LARGEST_KERNEL = 3200  # clips; a larger set is judged by a sample of half this, and fitted in batches
_BATCH = 1024
_CHUNK = 24  # clips that a thread takes at a time
_SMALL_KERNEL = 1000  # clips; below this, BLAS's threads cost more than they save
_ALTERED_COPIES = 40
_NOISES = 8


class Recognizer(ClipClassifier):
    """Names trimmed clips, from one example of each action upwards: ridge regression on each clip's `Signature`.

    `mirror` says whether a mirrored performance is the same action: "auto" works it out for each class, True or False
    holds for all, and a dict such as `{"wave": True}` settles some classes and leaves the rest to "auto".
    `reject` is the share of taught clips, by new people, that `recognize` may call unknown; 0 turns rejection off.
    """

    def __init__(self, mirror: sides.Mirror = "auto", reject: float = 0.04, random_state: int | None = 0) -> None:
        self.mirror = mirror
        self.reject = reject
        self.random_state = random_state

    @property
    def mirrored_(self) -> Bools:
        """For each of `classes_`, whether its mirror image counts as the same action."""
        return self.readout_.mirrored

    def familiarity(self, clips: Iterable[Recording]) -> Floats:
        """How much each clip looks like a taught action. Below `confidence_.threshold`, it is unknown."""
        clips = self._checked(clips)
        return self._judge(clips)[1] if clips else np.empty(0)

    def _learn(self, clips: list[Recording], targets: Ints) -> None:
        if not 0 <= self.reject < 1:
            raise KinelexError(f"reject is a share from 0 up to 1, not {self.reject!r}.")
        random, classes = np.random.default_rng(self.random_state), len(self.classes_)
        order = _class_by_class(targets, random)
        clips, targets = [clips[index] for index in order], targets[order]
        with one_blas_thread():
            self.signature_ = Signature.learn(clips[:_SIGNATURE_SAMPLE], self.layout_, random)
        count = len(clips) if len(clips) <= _LARGEST_KERNEL else max(_LARGEST_KERNEL // 2, classes)
        with one_blas_thread() if count < _SMALL_KERNEL else nullcontext():
            self._learn_from_kernel(clips[:count], targets[:count], random)
        if count < len(clips):
            batches = self._batches(clips, targets)
            self.readout_.weights[:classes] = ridge.solve_in_batches(batches, self.signature_.size, self.mirrored_)

    def _learn_from_kernel(self, clips: list[Recording], targets: Ints, random: np.random.Generator) -> None:
        body = self.signature_.body
        signatures, sways = self._describe(clips)
        noise, _ = self.signature_.describe(
            [self._noise(clips[index % len(clips)], random) for index in range(_NOISES)]
        )
        groups = holdout_groups(clips)
        self.readout_, tried, held_out = fit_readout(signatures, targets, groups, noise, self.classes_, self.mirror)
        # Other takes by the same person say little of how new people will differ.
        strangers = len({clip.subject for clip in clips}) > 1
        trials = [Trial(held_out, targets[tried], leeway=0.2 if strangers else 0.38)]
        if len(rest := np.flatnonzero(~tried)):
            rest = np.resize(rest, -(-_ALTERED_COPIES * len(rest) // len(clips)))
            copies, _ = self.signature_.describe(
                [altered(self._path(clips[i]), body.links, body.limbs, random) for i in rest]
            )
            trials.append(
                Trial(self.readout_(copies), targets[rest], leeway=0.35 - 0.25 / len(self.classes_), made_up=True)
            )
        self.confidence_ = Confidence.learn(trials, sways, targets, self.reject)

    def _batches(self, clips: list[Recording], targets: Ints) -> Iterator[tuple[Floats, Floats]]:
        members = np.eye(len(self.classes_), dtype=np.float32)
        for part in parts(len(clips), _BATCH):
            yield self._describe(clips[part])[0], members[targets[part]]

    def _assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        probabilities, familiarity = self._judge(clips)
        return probabilities, familiarity >= self.confidence_.threshold

    def _judge(self, clips: list[Recording]) -> tuple[Floats, Floats]:
        def judge(chunk: list[Recording]) -> tuple[Floats, Floats]:
            signatures, sways = self.signature_.describe([self._path(clip) for clip in chunk])
            return self.confidence_.judge(self.readout_(signatures), sways)

        return _in_chunks(judge, clips)

    def _describe(self, clips: list[Recording]) -> tuple[Floats, Floats]:
        return _in_chunks(lambda chunk: self.signature_.describe([self._path(clip) for clip in chunk]), clips)

    def _path(self, clip: Recording) -> Floats:
        return self.signature_.body.standard_path(self.layout_.filled(clip), clip.clock)

    def _noise(self, clip: Recording, random: np.random.Generator) -> Floats:
        body, positions = self.signature_.body, self.layout_.filled(clip)
        return body.standard_path(shaken(positions, body_size(positions, body.links[1:]), random), clip.clock)


def _in_chunks(
    work: Callable[[list[Recording]], tuple[Floats, Floats]], clips: list[Recording]
) -> tuple[Floats, Floats]:
    chunks = [clips[part] for part in parts(len(clips), _CHUNK)]
    first, second = zip(*in_threads(work, chunks), strict=True)
    return np.concatenate(first), np.concatenate(second)


def _class_by_class(targets: Ints, random: np.random.Generator) -> Ints:
    """A random order that takes one clip of every class before a second of any, so that each prefix is balanced."""
    shuffled = random.permutation(len(targets))
    by_class = shuffled[np.argsort(targets[shuffled], kind="stable")]
    rank = np.arange(len(targets)) - np.searchsorted(targets[by_class], targets[by_class])
    return np.asarray(by_class[np.argsort(rank, kind="stable")])
