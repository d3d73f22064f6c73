"""Finding actions in streams with the parallel network of Stats-Calculus HMMs (Behnam, algorithm 2)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kinelex._util.threads import one_blas_thread
from kinelex.core.arrays import Floats, Ints
from kinelex.core.corpus import Corpus, holdout_groups
from kinelex.hmm.model import HMM
from kinelex.hmm.network import Network, in_parallel
from kinelex.models.action_detector import ActionDetector
from kinelex.models.stats_calculus import StatsCalculusClassifier
from kinelex.models.stats_calculus_decoders import MEMORY, LaggedDecoder, WindowDecoder
from kinelex.models.stats_calculus_models import StatsCalculusEstimator, Trainer
from kinelex.models.stats_calculus_ranges import learn_ranges
from kinelex.models.stream import Decoder
from kinelex.preprocess.ticks import visits

_FRAMES_PER_STATE = 2.5  # a path spends a frame in every state, so an action can be this much faster than was taught
_IDLE_STATES = 6
_SWITCH = 0.1  # the chance that the background changes between idling and other movement
_MOST_SHARE = 0.1  # of one action in the background's other movement, or an action taught alone could never win
_RESTING_EXAMPLES, _RESTING_FRAMES = 300, 4
_TREMORS = (0.0, 0.003, 0.01, 0.03)  # of a still body, in bone lengths or radians


class _Stretch(NamedTuple):
    signals: Floats  # with the descriptor's margin at both ends
    target: int  # the background comes after the classes
    group: int


@dataclass(eq=False, repr=False, kw_only=True)
class StatsCalculusDetector(ActionDetector, StatsCalculusEstimator):
    """One HMM for each action and one for the background, connected in parallel and decoded as frames arrive.

    The settings are those of StatsCalculusClassifier, except that a brief action gets fewer `states`, and these:

    lag: the seconds that the best path must have been out of an action before it is reported.
    penalty: the log-likelihood that an action pays for each of its states, and a third of it for each frame.
        A higher one gives fewer events.
    window: None for Viterbi over the whole stream, or the width in frames of the paper's sliding window.
    """

    states: int = 12
    lag: float = 0.3
    penalty: float = 1.25
    window: int | None = None

    def _new_recognizer(self) -> StatsCalculusClassifier:
        self._check_number("states", 1, 100, whole=True)
        self._check_number("lag", 0, 600)
        self._check_number("penalty", 0, 1000)
        if self.window is not None:
            self._check_number("window", 1, 1000, whole=True)
        shared = {each.name: getattr(self, each.name) for each in fields(StatsCalculusEstimator)}
        shared["states"] = min(self.states, StatsCalculusClassifier.states)
        return StatsCalculusClassifier(**shared)

    @one_blas_thread()
    def _learn(self, corpus: Corpus) -> None:
        assert isinstance(self.recognizer_, StatsCalculusClassifier)
        self.rate_ = float(self.rate or self.recognizer_.fps_ or 1)  # single frames alone give no rate
        self.descriptor_ = self.recognizer_.descriptor_
        stretches, count = list(self._stretches(corpus)), len(self.classes_)
        actions = [each for each in stretches if each.target < count]
        signals, targets, groups = zip(*actions, strict=True)
        self.ranges_ = learn_ranges(signals, np.array(targets), np.array(groups))
        stretches += self._rests(actions)
        self._learn_codebook([each.signals for each in stretches], np.array([each.target for each in stretches]))
        classes: list[list[Ints]] = [[] for _ in range(count + 1)]
        for each in stretches:
            classes[each.target].append(self._symbols(each.signals))
        train = self._trainer()
        self.models_ = [train(sequences, self._states_for(sequences), self.topology) for sequences in classes[:count]]
        self.background_ = _background_model(train, classes[:count], classes[count]) if classes[count] else None

    def _new_decoder(self) -> Decoder:
        network = _network(tuple(self.models_), self.background_, float(self.penalty))
        return LaggedDecoder(self, network) if self.window is None else WindowDecoder(self, network)

    def _stretches(self, corpus: Corpus) -> Iterator[_Stretch]:
        """Each action and each gap between actions, as a stream would see them."""
        targets = {label: target for target, label in enumerate(self.classes_.tolist())}
        span, groups = 2 * self.descriptor_.margin, holdout_groups(corpus.recordings)
        for recording, events, group in zip(corpus.recordings, corpus.events, groups, strict=True):
            bounds = np.array([(event.start, event.end) for event in events]).reshape(-1, 2)
            for visit in visits(recording, self.layout_, self.rate_):
                signals = self.descriptor_.padded(self.descriptor_.signals(visit.frames, memory=MEMORY * self.rate_))
                ticks, idle = (bounds - visit.origin) * self.rate_, visit.seen.max(axis=1)
                for index in np.flatnonzero((ticks[:, 0] < len(idle)) & (ticks[:, 1] > 0)):
                    first = min(max(round(ticks[index, 0]), 0), len(idle) - 1)
                    stop = max(round(ticks[index, 1]), first + 1)
                    idle[first:stop] = False
                    yield _Stretch(signals[first : stop + span], targets[events[index].label], group)
                for first, stop in np.flatnonzero(np.diff(idle, prepend=False, append=False)).reshape(-1, 2):
                    yield _Stretch(signals[first : stop + span], len(targets), group)

    def _rests(self, actions: list[_Stretch]) -> Iterator[_Stretch]:
        """Background that even trimmed clips provide: stillness in the poses that a movement starts and ends in."""
        margin, random = self.descriptor_.margin, np.random.default_rng(self.random_state)
        moving = [each for each in actions if self.ranges_.least_reach[each.target] > 0]
        for index in random.permutation(len(moving))[:_RESTING_EXAMPLES]:
            for pose in moving[index].signals[[margin, -margin - 1]]:
                tremor = random.normal(0, random.choice(_TREMORS), (_RESTING_FRAMES + 2 * margin, len(pose)))
                yield _Stretch((pose + tremor).astype(np.float32), len(self.classes_), moving[index].group)

    def _states_for(self, sequences: Sequence[Ints]) -> int:
        room = int(np.median([len(sequence) for sequence in sequences]) / _FRAMES_PER_STATE)
        return min(max(room, 1), self.states)


@lru_cache(maxsize=4)  # all of a detector's streams share one
def _network(actions: tuple[HMM, ...], background: HMM | None, penalty: float) -> Network:
    if background is None:  # only held poses were taught, so most of what else happens is not in the codebook
        symbols = actions[0].emissions.shape[1]
        background = HMM(np.ones(1), np.ones((1, 1)), np.full((1, symbols), _MOST_SHARE / symbols))
    return in_parallel(actions, background, state_cost=penalty, frame_cost=penalty / 3)


def _background_model(train: Trainer, actions: list[list[Ints]], gaps: list[Ints]) -> HMM:
    """A few states for what goes on between actions, and one for their poses in no particular order."""
    poses = np.array([train(sequences, 1, "full").emissions[0] for sequences in actions])
    idle = train(gaps, _IDLE_STATES, "full")
    share, states = min(1 / (len(poses) + 1), _MOST_SHARE), len(idle.start) + 1
    other = share * poses.sum(axis=0) + (1 - share * len(poses)) * idle.emissions.mean(axis=0)
    transitions = np.eye(states)
    transitions[:-1, :-1] = idle.transitions
    transitions = (1 - _SWITCH) * transitions + _SWITCH / states
    return HMM(np.full(states, 1 / states), transitions, np.vstack([idle.emissions, other]))
