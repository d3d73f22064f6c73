"""What the Stats-Calculus classifier and detector share: their settings, and the way from frames to trained HMMs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

import numpy as np

from kinelex._util.jit import kernel
from kinelex.codebooks.affinity import MAX_POINTS, find_exemplars
from kinelex.codebooks.nearest import nearest_centre
from kinelex.core.arrays import Floats, Ints
from kinelex.descriptors.projection import NORMALISATIONS, learn_projection
from kinelex.descriptors.stats_calculus import DESCRIPTORS, StatsCalculusDescriptor
from kinelex.estimator import Estimator
from kinelex.hmm.baum_welch import TOPOLOGIES, baum_welch, from_equal_segments
from kinelex.hmm.model import HMM
from kinelex.preprocess.layout import Layout

# The settings that follow the paper's text, and add nothing to it.
LITERAL: dict[str, Any] = {
    "states": 3,
    "rate": None,
    "smoothing": 0.0,
    "face_forward": False,
    "dct_order": "written",
    "normalisation": "feature",
    "discriminant": False,
    "components": 30,
    "sample": 3000,
    "quantile": 0.5,
    "sharing": False,
    "scoring": "viterbi",
}

Trainer = Callable[[Sequence[Ints], int, str], HMM]  # from sequences, a number of states and a topology

_BLOCK = 1024  # frames whose features are held at once
_PROJECTION_FRAMES = 12_000
_PROJECTION_NUMBERS = 2**25
_PHASES = 3  # parts of an action whose frames the discriminant treats as alike
_PRIOR = 1.0  # frames' worth of count that each state spreads over all symbols, so that none is impossible
_SHARING_DECAY = 1.5
_TOLERANCE = 1e-3


@dataclass(eq=False, repr=False)
class StatsCalculusEstimator(Estimator):
    """The settings are described under StatsCalculusClassifier."""

    descriptor: str = "cartesian"
    _: KW_ONLY
    states: int = 6
    topology: str = "left-to-right"
    rate: float | None = 15.0
    smoothing: float = 1.0
    face_forward: bool = True
    head_angles: bool = False
    dct_order: str = "joint"
    normalisation: str = "frame"
    discriminant: bool = True
    components: int = 48
    sample: int = 6000
    quantile: float = 0.02
    sharing: bool = True
    iterations: int = 10
    scoring: str = "forward"
    random_state: int | None = 0

    def _learn_descriptor(self, clips: Sequence[Floats], layout: Layout) -> None:
        settings = {each.name: getattr(self, each.name) for each in fields(StatsCalculusDescriptor)}
        self.descriptor_ = DESCRIPTORS[self.descriptor](**settings).learn(clips, layout)

    def _learn_codebook(self, examples: Sequence[Floats], targets: Ints) -> None:
        """Set `projection_` and `centres_` from a sample in which all classes have the same say.

        Each example is a stretch of signals, with the descriptor's margin at both ends.
        """
        blocks = self.descriptor_.blocks
        lengths = np.array([len(example) for example in examples]) - 2 * self.descriptor_.margin
        classes = np.repeat(targets, lengths)
        # Sorting by these keys draws without replacement, a frame's chance being inverse to the size of its class.
        keys = np.random.default_rng(self.random_state).exponential(size=len(classes)) * np.bincount(classes)[classes]
        drawn = np.sort(keys.argsort()[: min(_PROJECTION_FRAMES, _PROJECTION_NUMBERS // len(blocks))])
        features, first = np.empty((len(drawn), len(blocks)), np.float32), 0
        for block in (block for example in examples for block in self._features(example)):
            rows = slice(*np.searchsorted(drawn, [first, first + len(block)]))
            features[rows] = block[drawn[rows] - first]
            first += len(block)
        phases = np.concatenate([np.arange(length) * _PHASES // length for length in lengths])
        groups = (classes * _PHASES + phases)[drawn] if self.discriminant else None
        self.projection_ = learn_projection(features, blocks, self.normalisation, self.components, groups)
        points = self.projection_(features[keys[drawn].argsort()[: self.sample]])
        self.centres_ = points[find_exemplars(points, self.quantile)]

    def _features(self, signals: Floats) -> Iterator[Floats]:
        span = 2 * self.descriptor_.margin
        for first in range(0, len(signals) - span, _BLOCK):
            yield self.descriptor_.features(signals[first : first + _BLOCK + span])

    def _symbols(self, signals: Floats) -> Ints:
        """The nearest centre of each frame but the descriptor's margin at both ends."""
        blocks = [_quantise(self.projection_(features), self.centres_) for features in self._features(signals)]
        return blocks[0] if len(blocks) == 1 else np.concatenate([np.empty(0, np.int64), *blocks])

    def _trainer(self) -> Trainer:
        """Baum-Welch on the present codebook."""
        symbols, shares = len(self.centres_), _neighbour_shares(self.centres_) if self.sharing else None

        def train(sequences: Sequence[Ints], states: int, topology: str) -> HMM:
            guess = from_equal_segments(sequences, states, symbols, topology, _PRIOR / symbols)
            model, _ = baum_welch(guess, sequences, self.iterations, _PRIOR / symbols, _TOLERANCE)
            return model if shares is None else replace(model, emissions=model.emissions @ shares)

        return train

    def _check_settings(self) -> None:
        self._check_choice("descriptor", DESCRIPTORS)
        self._check_choice("topology", TOPOLOGIES)
        self._check_choice("normalisation", NORMALISATIONS)
        self._check_choice("scoring", ("forward", "viterbi"))
        self._check_number("states", 1, 100, whole=True)
        self._check_number("components", 1, 1000, whole=True)
        self._check_number("sample", 1, MAX_POINTS, whole=True)
        self._check_number("iterations", 0, 10_000, whole=True)
        self._check_number("quantile", 0, 1)
        if self.rate is not None:
            self._check_number("rate", 1, 1000)


def _neighbour_shares(centres: Floats) -> Floats:
    """(symbols, symbols): how one symbol's probability is shared with others, by the rank of their nearness."""
    from scipy.spatial.distance import cdist

    weights = (1.0 + cdist(centres, centres).argsort(axis=1).argsort(axis=1)) ** -_SHARING_DECAY
    weights += weights.T
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


@kernel
def _quantise(points: Floats, centres: Floats) -> Ints:
    """Frame by frame, so that a stream's symbols do not depend on how its frames arrive."""
    symbols = np.empty(len(points), np.int64)
    for frame in range(len(points)):
        symbols[frame] = nearest_centre(points[frame], centres)[0]
    return symbols
