"""Training the default detector."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinelex._util.threads import SpareThreads, one_blas_thread, spare_threads
from kinelex.core.arrays import Floats, Ints
from kinelex.core.corpus import Corpus
from kinelex.core.recording import Recording
from kinelex.descriptors.group import GroupFeatures
from kinelex.descriptors.posture import PostureFeatures
from kinelex.models.detector import backpropagation, constants
from kinelex.models.detector.kinds import KindChoices
from kinelex.models.detector.model import DetectorModel, LateLookahead
from kinelex.models.detector.network import MinGRU
from kinelex.models.detector.observer import Features
from kinelex.models.detector.sampler import StreamSampler
from kinelex.models.detector.segments import Segments
from kinelex.models.detector.untaught import untaught_movements
from kinelex.models.estimators import ActionDetector
from kinelex.models.form.learning import learn_form
from kinelex.models.form.model import Comparison
from kinelex.models.recognizer.estimator import Recognizer
from kinelex.models.recognizer.readout import Mirror
from kinelex.models.stream import Only, Sensitivity, expected, thresholds
from kinelex.preprocess.layout import Layout


@dataclass(eq=False, repr=False)
class Detector(ActionDetector[DetectorModel]):
    """Find taught actions in recordings and streams. It learns from labelled recordings, trimmed clips, or both.

    A small recurrent network gives each tick a probability for background, for each state and for each quarter of
    each gesture. An online Viterbi search strings them into candidates, which a `Recognizer` then names or rejects.

    Parameters
    ----------
    sensitivity : float or dict, default 0.5
        From 0 (never fire) to 1, for all labels or by label. An event needs a score above 1 - `sensitivity`.
        It can be changed after `fit`.
    lookahead : float, default 0.3
        How many seconds of what follows an action are seen before it is reported, from 0.3 to 10. It can be
        changed after `fit`.
    mirror : "auto", bool or dict, default "auto"
        Which actions are the same on the other side, as for `Recognizer`.
    random_state : int or None, default 0
        Seeds the made-up streams and the network.
    only : label, list of labels or None, default None
        The actions that can occur, when the caller knows: as in a set of squats. No other is reported, and these are
        found more surely. It can be changed after `fit`.
    kinds : "auto" or dict, default "auto"
        A "gesture" has a course and is counted. A "state", such as a held pose, walking or grooming, lasts any time
        and is one event however long. "auto" works it out from the examples, and a dict such as `{"walk": "state"}`
        settles some labels.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    kinds_ : dict
        For each label, "gesture" or "state".
    recognizer_ : Recognizer
        Names trimmed clips. It was trained on the same examples.
    model_ : StreamModel
        All that was learnt, frozen. It runs without scikit-learn.

    References
    ----------
    The network follows Feng et al., "Were RNNs All We Needed?", 2024.
    """

    sensitivity: Sensitivity = 0.5
    lookahead: LateLookahead = 0.3
    mirror: Mirror = "auto"
    random_state: int | None = 0
    only: Only = None
    kinds: KindChoices = "auto"

    _repairing = True

    def compare(self, clip: Recording, label: Any) -> Comparison:
        """Say how one repetition was done, beside the training examples of the same action.

        Parameters
        ----------
        clip : Recording
            One repetition, with `fps` or `times`. For an event, it is `recording.between(event.start, event.end)`.
        label : str or int
            The action that it was meant to be; one of `classes_`.

        Returns
        -------
        Comparison
            Its `extent` is 1 for the teachers' usual size, its `likeness` runs from 0 to 1, and its `angles` are by
            joint, with the most unlike first.
        """
        return self.model_.compare(clip, label)

    def new_recognizer(self) -> Recognizer:
        """An unfitted estimator for clips, like the one that `fit` trains as `recognizer_`."""
        return Recognizer(mirror=self.mirror, random_state=self.random_state)

    @one_blas_thread()  # so that the same data gives the same model, however busy the other threads are
    def _learn(self, corpus: Corpus, layout: Layout, recognizer: Recognizer) -> DetectorModel:
        labels = recognizer.classes_
        thresholds(self.sensitivity, labels)  # refuse a wrong one before the slow part
        expected(self.only, labels)
        random = np.random.default_rng(self.random_state)
        clips = corpus.clips()
        segments = Segments.of(corpus, labels, layout, self.kinds)
        kinds = segments.kinds
        if segments.scarcity:
            segments = segments.with_untaught(untaught_movements(clips, segments, recognizer.model_, random))
        lag = round(constants.LAG * segments.rate)
        sampler = StreamSampler(segments, recognizer.mirrored_, random, constants.SETS)
        with spare_threads() as spare:
            learning_form = spare.start(
                learn_form, clips, labels, layout, segments.rate, recognizer.mirrored_, kinds.states
            )
            features, network, shares = _train(sampler, lag, spare)
            form = learning_form.answer()

        # A clip can show a gesture or a pose, but only a chance part of a state that moves.
        checked = (kinds.held | ~kinds.states) & (not kinds.exhaustive)
        # A stream offers many stretches that only resemble a gesture, so it asks for more than a clip does.
        familiar = np.where(kinds.states, recognizer.threshold_, recognizer.model_.calibration.wary_threshold)
        familiar = np.minimum(familiar, (familiar + constants.STRICT) / 2)
        search = constants.EXHAUSTIVE_SEARCH if kinds.exhaustive else constants.SearchConstants()
        verdict = constants.VerdictConstants(wariness=constants.WARINESS * segments.scarcity)
        return DetectorModel(
            segments.layout, labels, recognizer.model_, segments.rate, segments.normalisation, features, network, lag,
            shares, kinds.states, kinds.exhaustive, checked, segments.swinging, segments.log_durations(), form,
            familiar, self.sensitivity, self.lookahead, self.only, search=search, verdict=verdict,
        )  # fmt: skip


def _train(sampler: StreamSampler, lag: int, spare: SpareThreads) -> tuple[Features, MinGRU, Floats]:
    """The features, the network, and how common each of its outputs was."""
    segments = sampler.segments
    sample = sampler.sample(constants.SAMPLE)
    describer = PostureFeatures if segments.layout.skeleton.bodies == 1 else GroupFeatures
    features = describer.learn(sample.postures.take(slice(constants.SAMPLE // 3)), segments.layout)
    counts = np.bincount(sample.states, minlength=1 + segments.classes * constants.PHASES)

    network = backpropagation.untrained(len(features.mean), len(counts), sampler.random)
    effort = constants.EXHAUSTIVE_STEPS if segments.kinds.exhaustive else constants.STEPS
    steps = int(np.clip(effort * np.sum(~segments.made_up) ** 0.32, 250, 3000))
    backpropagation.train(network, _batches(sampler, features, lag), steps, sampler.random, spare)
    return features, network, (counts / constants.SAMPLE).clip(0.01 / segments.classes)


def _batches(sampler: StreamSampler, features: Features, lag: int) -> Iterator[tuple[Floats, Ints]]:
    """Endlessly, (ticks, batch, bodies, features) and the states of `lag` ticks before."""
    shape = (constants.BATCH, constants.STEPS_AT_ONCE, constants.TICKS)
    while True:
        stream = sampler.sample(int(np.prod(shape)))
        inputs = features.of(stream.postures).reshape(*shape, -1, len(features.mean))
        states = np.roll(stream.states, lag).reshape(shape)
        yield from zip(inputs.transpose(1, 2, 0, 3, 4), states.transpose(1, 2, 0), strict=True)
