"""Training the classifier, and what the detector shares with it: the settings, the codebook and Baum-Welch."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Annotated, Any, ClassVar

import numpy as np

from kinelex._util.settings import Between, OneOf
from kinelex._util.threads import in_threads, one_blas_thread
from kinelex.codebooks.affinity import MAX_POINTS, find_exemplars
from kinelex.codebooks.nearest import neighbour_shares
from kinelex.core.arrays import Floats, Ints, Labels
from kinelex.core.corpus import holdout_groups
from kinelex.core.recording import Recording
from kinelex.descriptors.stats_calculus.descriptor import PoseDescriptor
from kinelex.descriptors.stats_calculus.projection import NORMALISATIONS, learn_projection
from kinelex.descriptors.stats_calculus.spectrum import DCT_ORDERS
from kinelex.descriptors.stats_calculus.transformers import DESCRIPTORS, StatsCalculusDescriptor
from kinelex.hmm.baum_welch import TOPOLOGIES, baum_welch, from_equal_segments
from kinelex.hmm.model import HMM
from kinelex.models.estimators import ClipClassifier
from kinelex.models.stats_calculus import constants
from kinelex.models.stats_calculus.model import Codebook, StatsCalculusModel, feature_blocks, resampled
from kinelex.models.stats_calculus.ranges import learn_ranges
from kinelex.preprocess.layout import Layout

Trainer = Callable[[Sequence[Ints], int, str], HMM]  # from sequences, a number of states and a topology


@dataclass(eq=False, repr=False)
class StatsCalculusSettings:
    """They are described under StatsCalculusClassifier."""

    descriptor: Annotated[str, OneOf(*DESCRIPTORS)] = "cartesian"
    _: KW_ONLY
    states: Annotated[int, Between(1, 100)] = 6
    topology: Annotated[str, OneOf(*TOPOLOGIES)] = "left-to-right"
    rate: Annotated[float | None, Between(1, 1000)] = 15.0
    smoothing: Annotated[float, Between(0, 100)] = 1.0
    face_forward: bool = True
    head_angles: bool = False
    dct_order: Annotated[str, OneOf(*DCT_ORDERS)] = "joint"
    normalisation: Annotated[str, OneOf(*NORMALISATIONS)] = "frame"
    discriminant: bool = True
    components: Annotated[int, Between(1, 1000)] = 48
    sample: Annotated[int, Between(1, MAX_POINTS)] = 6000
    quantile: Annotated[float, Between(0, 1)] = 0.02
    sharing: bool = True
    iterations: Annotated[int, Between(0, 10_000)] = 10
    scoring: Annotated[str, OneOf("forward", "viterbi")] = "forward"
    random_state: int | None = 0

    LITERAL: ClassVar[dict[str, Any]] = {
        "states": 3, "rate": None, "smoothing": 0.0, "face_forward": False, "dct_order": "written",
        "normalisation": "feature", "discriminant": False, "components": 30, "sample": 3000, "quantile": 0.5,
        "sharing": False, "scoring": "viterbi",
    }  # fmt: skip

    def _settings_for(self, kind: Any) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(kind)}

    def _learn_codebook(self, descriptor: PoseDescriptor, examples: Sequence[Floats], targets: Ints) -> Codebook:
        """From a sample in which all classes have the same say. Each example is signals, with margins at both ends."""
        blocks = descriptor.blocks
        lengths = np.array([len(example) for example in examples]) - 2 * descriptor.margin
        classes = np.repeat(targets, lengths)
        # Sorting by these keys draws without replacement, a frame's chance being inverse to the size of its class.
        keys = np.random.default_rng(self.random_state).exponential(size=len(classes)) * np.bincount(classes)[classes]
        drawn = np.sort(keys.argsort()[: min(constants.PROJECTION_FRAMES, constants.PROJECTION_NUMBERS // len(blocks))])
        features = _features_of(drawn, descriptor, examples)
        phases = np.concatenate([np.arange(length) * constants.PHASES // length for length in lengths])
        groups = (classes * constants.PHASES + phases)[drawn] if self.discriminant else None
        projection = learn_projection(features, blocks, self.normalisation, self.components, groups)
        points = projection(features[keys[drawn].argsort()[: self.sample]])
        return Codebook(descriptor, projection, points[find_exemplars(points, self.quantile)])

    def _trainer(self, codebook: Codebook) -> Trainer:
        """Baum-Welch on this codebook's symbols."""
        prior = constants.PRIOR / len(codebook.centres)
        shares = neighbour_shares(codebook.centres, constants.SHARING_DECAY) if self.sharing else None

        def train(sequences: Sequence[Ints], states: int, topology: str) -> HMM:
            guess = from_equal_segments(sequences, states, len(codebook.centres), topology, prior)
            model, _ = baum_welch(guess, sequences, self.iterations, prior, constants.TOLERANCE)
            return model if shares is None else replace(model, emissions=model.emissions @ shares)

        return train


class StatsCalculusClassifier(StatsCalculusSettings, ClipClassifier[StatsCalculusModel]):
    """Turn each frame into a symbol of a learnt codebook, and pick the action whose HMM explains the symbols best.

    `recognize` calls a clip unknown if its joints go well outside the range of that action's examples, or if it moves
    far less than any of them.

    Parameters
    ----------
    descriptor : str, default "cartesian"
        Or "angular", "mixed", "centro", "rela-centro", "rela-centro-dct" or "rela-centro-dct-amdf". Each is a
        transformer in `kinelex.descriptors` too.
    states : int, default 6
        Of each HMM.
    topology : {"left-to-right", "full"}, default "left-to-right"
    rate : float or None, default 15
        Clips are resampled to this many frames a second; None, for the frames as they are, in the paper.
    smoothing : float, default 1
        The standard deviation, in frames, of a Gaussian filter on the signals.
    face_forward : bool, default True
        Undo the camera's angle around the body, where the skeleton shows which way it faces.
    head_angles : bool, default False
        Add the two angles that the paper proposes, to a descriptor that has angles.
    dct_order : {"written", "axis", "joint", "first"}, default "joint"
        How a descriptor that has a cosine transform lists the features for it.
    normalisation : {"feature", "block", "frame"}, default "frame"
        Unit variance for each feature, or for each measure as a whole, or that and unit length for each frame.
    discriminant : bool, default True
        Prefer components along which an action varies little from one performance to the next.
    components : int, default 48
        How many principal components are kept.
    sample : int, default 6000
        Affinity propagation sees at most this many frames. The limit is 10,000.
    quantile : float, default 0.02
        Of their squared distances, the cost of an exemplar. A lower one gives a larger codebook.
    sharing : bool, default True
        Let each symbol pass some of its probability to its neighbours in the codebook.
    iterations : int, default 10
        The most steps of Baum-Welch.
    scoring : {"forward", "viterbi"}, default "forward"
        The sum over all paths, or the best path.
    random_state : int or None, default 0
        Seeds the sample of frames.

    Attributes
    ----------
    LITERAL : dict
        The settings that add nothing to the paper's text: `StatsCalculusClassifier(**StatsCalculusClassifier.LITERAL)`.
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    model_ : Model
        All that was learnt, frozen. It runs without scikit-learn.

    References
    ----------
    Behnam, "Stats-Calculus Pose Descriptor Feeding A Discrete HMM Low-latency Detection And Recognition System For
    3D Skeletal Actions", algorithm 1.
    """

    @one_blas_thread()
    def _learn(self, clips: list[Recording], layout: Layout, labels: Labels, targets: Ints) -> StatsCalculusModel:
        rates = [clip.fps for clip in clips if clip.fps]
        fps = float(np.median(rates)) if rates else None
        positions = [resampled(clip, layout, self.rate, fps) for clip in clips]
        steps = DESCRIPTORS[self.descriptor].steps
        descriptor = PoseDescriptor.learn(positions, layout, steps, **self._settings_for(StatsCalculusDescriptor))
        examples = in_threads(descriptor.padded_signals, positions)
        codebook = self._learn_codebook(descriptor, examples, targets)
        train = self._trainer(codebook)
        sequences = codebook.by_class(examples, targets)
        hmms = tuple(in_threads(lambda own: train(own, self.states, self.topology), sequences))
        ranges = learn_ranges(examples, targets, holdout_groups(clips))
        return StatsCalculusModel(layout, labels, codebook, hmms, ranges, self.rate, fps, self.scoring == "forward")


def _features_of(frames: Ints, descriptor: PoseDescriptor, examples: Sequence[Floats]) -> Floats:
    """Of some frames, which are numbered through all examples and sorted. The others' are never held at once."""
    features = np.empty((len(frames), len(descriptor.blocks)), np.float32)
    first = 0
    for block in (block for example in examples for block in feature_blocks(descriptor, example)):
        rows = slice(*np.searchsorted(frames, [first, first + len(block)]))
        features[rows] = block[frames[rows] - first]
        first += len(block)
    return features
