"""Naming clips with Stats-Calculus descriptors and one discrete HMM for each action (Behnam, algorithm 1)."""

from functools import cached_property

import numpy as np

from kinelex._util.threads import one_blas_thread
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.corpus import holdout_groups
from kinelex.core.recording import Recording
from kinelex.hmm.trellis import Trellis, log_likelihoods, side_by_side
from kinelex.models.classifier import ClipClassifier
from kinelex.models.stats_calculus_models import StatsCalculusEstimator
from kinelex.models.stats_calculus_ranges import learn_ranges
from kinelex.preprocess.ticks import visits

# Neighbouring frames are far from independent, so for probabilities a clip counts as this many, whatever its length.
_INDEPENDENT_FRAMES = 4.0


class StatsCalculusClassifier(ClipClassifier, StatsCalculusEstimator):
    """Turn each frame into a symbol of a learnt codebook, and pick the action whose HMM explains the symbols best.

    `recognize` calls a clip unknown if its joints go well outside the range of that action's examples, or if it moves
    far less than any of them. `StatsCalculusClassifier(descriptor, **LITERAL)` is the paper's text to the letter.

    descriptor: one of the seven names in `descriptors.stats_calculus.DESCRIPTORS`.
    states, topology: of each HMM, which is "left-to-right" or "full"; Baum-Welch runs for at most `iterations`.
    rate: clips are resampled to this many frames a second; None, for the frames as they are, in the paper.
    smoothing, face_forward, head_angles, dct_order: as in the descriptors.
    normalisation: "feature", "block" or "frame"; see `learn_projection`.
    components: how many principal components are kept.
    discriminant: prefer components along which an action varies little from one performance to the next.
    sample: affinity propagation sees at most this many frames.
    quantile: of their squared distances, the cost of an exemplar. A lower one gives a larger codebook.
    sharing: let each symbol pass some of its probability to its neighbours in the codebook.
    scoring: "forward" sums over all paths, and "viterbi" takes the best.
    """

    @one_blas_thread()
    def _learn(self, clips: list[Recording], targets: Ints) -> None:
        self._check_settings()
        rates = [clip.fps for clip in clips if clip.fps]
        self.fps_ = float(np.median(rates)) if rates else None  # assumed of a clip whose own rate is unknown
        positions = [self._positions(clip) for clip in clips]
        self._learn_descriptor(positions, self.layout_)
        examples = [self._signals(each) for each in positions]
        self._learn_codebook(examples, targets)
        members = [np.flatnonzero(targets == target) for target in range(len(self.classes_))]
        symbols = [[self._symbols(examples[index]) for index in own] for own in members]
        train = self._trainer()
        self.models_ = [train(sequences, self.states, self.topology) for sequences in symbols]
        self._trellis = side_by_side(self.models_)
        self.ranges_ = learn_ranges(examples, targets, holdout_groups(clips))

    def _assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        evidence, familiar = np.empty((len(clips), len(self.classes_))), np.empty(len(clips), np.bool_)
        for index, clip in enumerate(clips):
            signals = self._signals(self._positions(clip))
            symbols = self._symbols(signals)
            evidence[index] = log_likelihoods(self._trellis, symbols, self.scoring == "forward") / len(symbols)
            usable = self.ranges_.admit_frames(signals, self.descriptor_.margin).mean()
            familiar[index] = usable > 0.5 and self.ranges_.admit(signals, int(evidence[index].argmax()))
        odds = np.exp(_INDEPENDENT_FRAMES * (evidence - evidence.max(axis=1, keepdims=True)))
        return odds / odds.sum(axis=1, keepdims=True), familiar

    def _positions(self, clip: Recording) -> Floats:
        positions = self.layout_.filled(clip)
        if self.rate is None or self.fps_ is None:
            return positions
        timed = clip.replace(fps=self.fps_) if clip.times is None else clip
        return np.concatenate([visit.frames for visit in visits(timed, self.layout_, self.rate)] or [positions])

    def _signals(self, positions: Floats) -> Floats:
        return self.descriptor_.padded(self.descriptor_.signals(positions))

    @cached_property
    def _trellis(self) -> Trellis:
        return side_by_side(self.models_)
