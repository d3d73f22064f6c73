"""Naming and scoring a candidate, by the network's beliefs and the recogniser's look at its frames."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex._util.numerics import ascending, copy_into, count_true, highest
from kinelex._util.structs import Struct
from kinelex.core.arrays import Bools, Floats
from kinelex.descriptors.signature import describe_paths
from kinelex.descriptors.signature.path import standard_path
from kinelex.models.detector.constants import VerdictConstants
from kinelex.models.recognizer.model import RecognizerModel, judge_signatures
from kinelex.preprocess.gaps import fill_gaps
from kinelex.preprocess.layout import mend


class Judge(Struct):
    """The arguments are fields of a `DetectorModel`, and the classes that the caller expects."""

    def __init__(
        self, recognizer: RecognizerModel, rate: float, states: Bools, durations: Floats, familiar: Floats,
        favoured: Bools, constants: VerdictConstants,
    ) -> None:  # fmt: skip
        self.signature = recognizer.signature
        self.scoring = recognizer.scoring
        self.mending = recognizer.layout.mending(rate)
        # These three are in ticks.
        self.longest_gap = float(recognizer.layout.longest_gap * rate)
        self.evidence = round(constants.evidence * rate)
        self.usual = np.exp(durations[:, 0], dtype=np.float64)
        self.states = states
        self.familiar = familiar.astype(np.float64)
        self.favoured = favoured
        self.constants = constants
        super().__init__()


@kernel
def verdict(judge: Judge, frames: Floats, target: int, beliefs: Floats) -> tuple[int, float]:
    """The class and the score of the ticks that the search took for `target`."""
    constants = judge.constants
    expecting = count_true(judge.favoured) > 0
    chances, familiarity = _recognise(judge, _typical(judge, frames, target))
    for each in range(len(chances)):
        chances[each] *= beliefs[each] + constants.doubt
        if expecting and not judge.favoured[each]:
            chances[each] /= constants.expected
    named = highest(chances)
    if judge.states[named] != judge.states[target]:  # its bounds were found for the other kind
        return target, 0.0
    odds = constants.by_familiarity * (familiarity - judge.familiar[named])
    odds += constants.by_belief * (beliefs[named] - constants.usual_belief)
    odds += constants.by_expectation * expecting
    return named, 0.5 + 0.5 * np.tanh(odds / 2)


@kernel
def unchecked(judge: Judge, belief: float) -> float:
    """The score of what only the network can vouch for."""
    return float(belief / (belief + (1 - belief) * np.exp(judge.constants.wariness)))


@kernel
def _recognise(judge: Judge, clip: Floats) -> tuple[Floats, float]:
    """What `RecognizerModel.judge` gives for a clip of these ticks."""
    signature = judge.signature
    bodies, interchangeable, glitch = judge.mending
    mend(clip, bodies, interchangeable, glitch)
    clock = np.empty(len(clip))
    for tick in range(len(clip)):
        clock[tick] = tick
    filled = fill_gaps(clip, clock, judge.longest_gap)
    pacing = signature.constants
    path = standard_path(filled, clock, signature.anatomy, pacing.fine_frames, pacing.effort_share)
    signatures, amplitudes, shapes = describe_paths(path.reshape((1, *path.shape)), signature)
    probabilities, familiarity = judge_signatures(signatures, amplitudes, shapes, judge.scoring)
    return probabilities[0], familiarity[0]


@kernel
def _typical(judge: Judge, frames: Floats, target: int) -> Floats:
    """An action's frames as its examples would show them: a pose's middle, or a movement without long holds.

    They are among `frames`, which is overwritten.
    """
    usual = judge.usual[target]
    if judge.states[target]:
        margin = max(len(frames) // 4, int(len(frames) - usual) // 2)
        return frames[margin : len(frames) - margin]
    spare = len(frames) - int(judge.constants.long * usual) - 3
    if spare <= 0:
        return frames
    speeds = _speeds(frames)
    still = judge.constants.still * speeds[highest(speeds)]
    speeds[0] = speeds[-1] = np.inf
    stillest = ascending(speeds)
    for rank in range(spare):
        if speeds[stillest[rank]] < still:
            speeds[stillest[rank]] = np.nan
    kept = 0
    for tick in range(len(frames)):
        if not np.isnan(speeds[tick]):
            copy_into(frames[kept], frames[tick])
            kept += 1
    return frames[:kept]


@kernel
def _speeds(frames: Floats) -> Floats:
    """How far all coordinates move from the tick before to the tick after; 0 at both ends."""
    rows = frames.reshape(len(frames), -1)
    speeds = np.zeros(len(rows))
    for tick in range(1, len(rows) - 1):
        for column in range(rows.shape[1]):
            step = abs(rows[tick + 1, column] - rows[tick - 1, column])
            speeds[tick] += 0 if np.isnan(step) else step
    return speeds
