"""Training the detector: an HMM for each action as a stream sees it, and one for the background."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from kinelex._util.settings import Between
from kinelex._util.threads import in_threads, one_blas_thread
from kinelex.core.arrays import Floats, Ints
from kinelex.core.corpus import Corpus, holdout_groups
from kinelex.hmm.model import HMM
from kinelex.models.estimators import ActionDetector
from kinelex.models.stats_calculus import constants
from kinelex.models.stats_calculus.classifier import StatsCalculusClassifier, StatsCalculusSettings, Trainer
from kinelex.models.stats_calculus.detection import Lag, Penalty, StatsCalculusStreamModel, Width
from kinelex.models.stats_calculus.model import StatsCalculusModel
from kinelex.models.stats_calculus.ranges import learn_ranges
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.resampling import labelled_tracklets


class _Excerpt(NamedTuple):
    signals: Floats  # with the descriptor's margin at both ends
    target: int  # the background comes after the classes
    recording: int


@dataclass(eq=False, repr=False, kw_only=True)
class StatsCalculusDetector(StatsCalculusSettings, ActionDetector[StatsCalculusStreamModel]):
    """One HMM for each action and one for the background, connected in parallel and decoded as frames arrive.

    Parameters
    ----------
    descriptor : str, default "cartesian"
        As for `StatsCalculusClassifier`, whose other settings it takes too.
    states : int, default 12
        Of each HMM, at most. An action gets one for every 2.5 frames of its median length.
    lag : float, default 0.3
        The seconds that the best path must have been out of an action before it is reported. It can be changed after
        `fit`, as can the next two.
    penalty : float, default 1.25
        The log-likelihood that an action pays for each of its states, and a third of it for each frame. A higher one
        gives fewer events.
    window : int or None, default None
        None for Viterbi over the whole stream, or the width in frames of the paper's sliding window.

    Attributes
    ----------
    LITERAL : dict
        As for `StatsCalculusClassifier`. The paper's detector also has a `window`, and a `penalty` of 0.
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    recognizer_ : StatsCalculusClassifier
        Names trimmed clips. It was trained on the same examples.
    model_ : StreamModel
        All that was learnt, frozen. It runs without scikit-learn.

    References
    ----------
    Behnam, "Stats-Calculus Pose Descriptor Feeding A Discrete HMM Low-latency Detection And Recognition System For
    3D Skeletal Actions", algorithm 2.
    """

    states: Annotated[int, Between(1, 100)] = 12
    lag: Lag = 0.3
    penalty: Penalty = 1.25
    window: Width = None

    def new_recognizer(self) -> StatsCalculusClassifier:
        """An unfitted estimator for clips, like the one that `fit` trains as `recognizer_`."""
        shared = StatsCalculusClassifier(**self._settings_for(StatsCalculusSettings))
        return replace(shared, states=min(self.states, StatsCalculusClassifier.states))

    @one_blas_thread()
    def _learn(self, corpus: Corpus, layout: Layout, recognizer: StatsCalculusClassifier) -> StatsCalculusStreamModel:
        clips = recognizer.model_
        descriptor = clips.codebook.descriptor
        classes = len(clips.labels)
        rate = float(self.rate or clips.fps or 1)  # single frames alone give no rate

        excerpts = list(_excerpts(corpus, layout, clips, rate))
        actions = [each for each in excerpts if each.target < classes]
        signals, targets, recordings = zip(*actions, strict=True)
        ranges = learn_ranges(signals, np.array(targets), holdout_groups(corpus.recordings)[list(recordings)])
        movements = [each.signals for each in actions if ranges.least_reach[each.target] > 0]
        rests = list(self._rests(movements, descriptor.margin))

        examples = [each.signals for each in excerpts] + rests
        owners = np.array([each.target for each in excerpts] + [classes] * len(rests))
        codebook = self._learn_codebook(descriptor, examples, owners)
        sequences = codebook.by_class(examples, owners)
        symbols = len(codebook.centres)
        train = self._trainer(codebook)
        hmms = tuple(in_threads(lambda own: train(own, self._states_for(own), self.topology), sequences[:classes]))
        background = _background(train, sequences[:-1], sequences[-1]) if classes in owners else _uniform(symbols)
        learnt = (codebook, hmms, background, ranges)
        return StatsCalculusStreamModel(layout, clips.labels, clips, rate, *learnt, self.lag, self.penalty, self.window)

    def _rests(self, movements: list[Floats], margin: int) -> Iterator[Floats]:
        """Background that even trimmed clips provide: stillness in the poses that a movement starts and ends in."""
        random = np.random.default_rng(self.random_state)
        frames = constants.RESTING_FRAMES + 2 * margin
        for index in random.permutation(len(movements))[: constants.RESTING_EXAMPLES]:
            for pose in movements[index][[margin, -margin - 1]]:
                tremor = random.normal(0, random.choice(constants.TREMORS), (frames, len(pose)))
                yield (pose + tremor).astype(np.float32)

    def _states_for(self, sequences: list[Ints]) -> int:
        room = int(np.median([len(sequence) for sequence in sequences]) / constants.FRAMES_PER_STATE)
        return min(max(room, 1), self.states)


def _excerpts(corpus: Corpus, layout: Layout, clips: StatsCalculusModel, rate: float) -> Iterator[_Excerpt]:
    """Each action and each gap between actions, as a stream would see them."""
    descriptor = clips.codebook.descriptor
    following = (StatsCalculusStreamModel.memory * rate, StatsCalculusStreamModel.glitch)
    for recording, tracklet, spans, targets in labelled_tracklets(corpus, clips.labels, layout, rate):
        signals = descriptor.padded_signals(tracklet.frames, *following)
        idle = tracklet.seen.max(axis=1)
        for (start, end), target in zip(spans, targets, strict=True):
            first = min(max(round(start), 0), len(idle) - 1)
            stop = max(round(end), first + 1)
            idle[first:stop] = False
            yield _Excerpt(signals[first : stop + 2 * descriptor.margin], target, recording)
        for first, stop in np.flatnonzero(np.diff(idle, prepend=False, append=False)).reshape(-1, 2):
            yield _Excerpt(signals[first : stop + 2 * descriptor.margin], len(clips.labels), recording)


def _background(train: Trainer, actions: list[list[Ints]], gaps: list[Ints]) -> HMM:
    """A few states for what goes on between actions, and one for their poses in no particular order."""
    poses = np.array([train(sequences, 1, "full").emissions[0] for sequences in actions])
    idle = train(gaps, constants.IDLE_STATES, "full")
    share = min(1 / (len(poses) + 1), constants.MOST_SHARE)
    other = share * poses.sum(axis=0) + (1 - share * len(poses)) * idle.emissions.mean(axis=0)
    states = constants.IDLE_STATES + 1
    transitions = np.eye(states)
    transitions[:-1, :-1] = idle.transitions
    transitions = (1 - constants.SWITCH) * transitions + constants.SWITCH / states
    return HMM(np.full(states, 1 / states), transitions, np.vstack([idle.emissions, other]))


def _uniform(symbols: int) -> HMM:
    """The background when only held poses were taught, so that most of what else happens is not in the codebook."""
    return HMM(np.ones(1), np.ones((1, 1)), np.full((1, symbols), constants.MOST_SHARE / symbols))
