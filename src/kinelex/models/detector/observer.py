"""From a tracklet's tick to what the search needs of it: the network's probabilities, and the step of a swing."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.numerics import copy_into, count_true, highest
from kinelex._util.structs import Struct
from kinelex.core.arrays import Bools, Floats
from kinelex.descriptors.group import GroupFeatures, group_features
from kinelex.descriptors.posture import PostureFeatures, posture_features
from kinelex.models.detector.constants import PHASES, VerdictConstants
from kinelex.models.detector.network import MinGRU, forward
from kinelex.preprocess.postures import OnlineNormalizer, Postures, normalise

Features = PostureFeatures | GroupFeatures


class Observer(Struct):
    """What it gives for a tick speaks of the one `lag` ticks before.

    `outlasting` are the classes that go on while nobody is seen, and `favoured` those that the caller expects.
    """

    def __init__(
        self, normalizer: OnlineNormalizer, features: Features, network: MinGRU, lag: int, joints: int,
        outlasting: Bools, favoured: Bools, constants: VerdictConstants,
    ) -> None:  # fmt: skip
        self.normalizer = normalizer
        self.of_one = features if isinstance(features, PostureFeatures) else PostureFeatures.unused()
        self.of_group = features if isinstance(features, GroupFeatures) else GroupFeatures.unused()
        self.network = network
        self.lag = lag
        self.outlasting = outlasting
        self.favoured = favoured
        self.constants = constants

        # The latest tick's Postures.
        dims = len(normalizer.last_root)
        self.joints = np.zeros((1, joints, dims), np.float32)
        self.velocity = np.zeros((1, dims), np.float32)
        self.growth = np.zeros(1, np.float32)
        self.seen = np.zeros((1, joints), np.bool_)

        self.carried = np.zeros(self.of_group.bodies * len(features.mean), np.float32)
        self.hidden = network.start()
        self.recent = np.zeros(network.output_weights.shape[1], np.float32)  # probabilities, with somebody seen
        self.blind = 0  # for how many more ticks the network, which is late, speaks of nobody or of the jump after that
        super().__init__()


@kernel
def restart_observer(observer: Observer) -> None:
    observer.normalizer.begun = False
    observer.carried.fill(np.nan)
    observer.hidden.fill(0)
    observer.recent.fill(0)
    observer.blind = 0


@kernel
def observe(observer: Observer, frames: Floats, seen: Bools, tick: int) -> Floats:
    """(outputs,) probabilities on the arrival of one of these ticks. Beyond the last, the body stands still."""
    if tick < len(frames):
        joints, velocity, growth = normalise(observer.normalizer, frames[tick : tick + 1])
        copy_into(observer.joints, joints)
        copy_into(observer.velocity, velocity)
        copy_into(observer.growth, growth)
        copy_into(observer.seen, seen[tick : tick + 1])
    else:
        observer.velocity.fill(0)

    postures = Postures(observer.joints, observer.velocity, observer.growth, observer.seen)
    if observer.of_group.bodies > 1:
        features = group_features(postures, observer.of_group, observer.carried)
    else:
        features = posture_features(postures, observer.of_one, observer.carried)
    probabilities: Floats = forward(observer.network, features[0], observer.hidden)
    if count_true(observer.outlasting):
        _outlast(observer, probabilities)
    if count_true(observer.favoured):
        _favour(observer, probabilities)
    return probabilities


@kernel
def observe_tracklet(observer: Observer, frames: Floats, seen: Bools) -> Floats:
    """(ticks, classes): the probabilities of a whole tracklet, each beside the tick that it speaks of."""
    restart_observer(observer)
    classes = np.zeros((len(frames), len(observer.outlasting)), np.float32)
    for tick in range(len(frames) + observer.lag):
        outputs = observe(observer, frames, seen, tick)
        if tick >= observer.lag:
            for output in range(1, len(outputs)):
                classes[tick - observer.lag, (output - 1) // PHASES] += outputs[output]
    return classes


@kernel
def _outlast(observer: Observer, probabilities: Floats) -> None:
    """While nobody is seen, put in the `recent` probabilities, if those were for a class that outlasts that."""
    recent = observer.recent
    observer.blind = max(observer.blind - 1, 0) if count_true(observer.seen[0]) else 2 * observer.lag + 1
    if not observer.blind:
        for output in range(len(recent)):
            recent[output] += (probabilities[output] - recent[output]) / (4 * observer.lag)
        return
    likeliest = highest(recent)
    if likeliest > 0 and observer.outlasting[(likeliest - 1) // PHASES]:
        total = 0.0
        for output in range(len(recent)):
            total += recent[output]
        for output in range(len(recent)):
            probabilities[output] = recent[output] / total


@kernel
def _favour(observer: Observer, probabilities: Floats) -> None:
    """Move probability between the classes, and leave that of the background as it is."""
    constants = observer.constants
    before = 0.0
    after = 1e-30
    for phase in range(PHASES):
        of_all = 0.0
        for output in range(1 + phase, len(probabilities), PHASES):
            of_all += probabilities[output]
        for output in range(1 + phase, len(probabilities), PHASES):
            if observer.favoured[(output - 1) // PHASES]:
                probabilities[output] = constants.expected * probabilities[output] + constants.borrowed * of_all
            after += probabilities[output]
        before += of_all
    for output in range(1, len(probabilities)):
        probabilities[output] *= before / after
