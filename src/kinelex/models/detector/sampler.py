"""Endless training streams: the segments in random order, each performed a little differently.

Shuffling leaves nothing to learn from the order of actions, and makes streams even of trimmed clips.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.models.detector import constants
from kinelex.models.detector.constants import BACKGROUND, PHASES
from kinelex.models.detector.segments import Segments
from kinelex.preprocess.augmentation import Playback, draw_variations, vary_stream
from kinelex.preprocess.postures import Postures

# The stages in which a segment is played. It stands still at rest, in the pause, and when it settles.
_REST, _LEAD, _RISE, _PAUSE, _FALL, _TAIL, _SETTLE, _STAGES = range(8)


class SyntheticStream(NamedTuple):
    postures: Postures
    states: Ints  # (ticks,): what the network should say
    spans: Ints  # (actions, 2): the first tick and the stop of each whole action
    targets: Ints  # (actions,)


class _Slot(NamedTuple):
    segment: int
    follows: bool = False  # whether the performer of the slot before goes on
    idle: bool = False  # whether somebody stands still instead
    ticks: float = 0.0  # how long the action takes, if it is one of a set
    opens: bool = True  # whether what was recorded before the action is played
    closes: bool = True  # and what came after


class _Script(NamedTuple):
    """What is played in each slot of a stream."""

    segments: Ints
    runs: Ints  # the slots of one run follow each other as recorded
    idle: Bools
    cuts: Bools  # whether the slot starts elsewhere than the last one stopped
    sources: Floats  # (slots, stages + 1): the recorded ticks between which each stage plays
    durations: Floats  # (slots, stages), in ticks


class StreamSampler:
    """Makes up streams from `segments`.

    `mirrored` says which classes may be performed on the other side, and `sets` how often an action that swings is
    repeated quickly and without a rest.
    """

    def __init__(self, segments: Segments, mirrored: Bools, random: np.random.Generator, sets: float = 0.0) -> None:
        self.segments = segments
        self.skeleton = segments.layout.skeleton
        self.random = random
        self.both_sides = Postures.joined([segments.postures, segments.postures.mirrored(self.skeleton.mirror_order)])
        self.mirrored = np.r_[mirrored, mirrored.all()][segments.targets]
        self.lasting = segments.lasting
        self.lottery = _chances(segments).cumsum()[:-1].tolist()
        self.lengths = np.ptp(segments.bounds, axis=1).clip(1)
        self.set_chances = _set_chances(segments, sets)
        exhaustive = segments.kinds.exhaustive  # there is no background, and what came before is part of the evidence
        first, start, end, stop = segments.bounds.T
        gestures = ((segments.targets != BACKGROUND) & ~self.lasting) | segments.made_up
        continued = segments.tracklets[:-1] == segments.tracklets[1:]
        # A clip that starts or ends with its action shows no resting, so its edges stand in for that.
        resting = gestures & (not exhaustive)
        self.bare_start = np.r_[True, ~continued] & (start - first < 1) & resting
        self.bare_end = np.r_[~continued, True] & (stop - end < 1) & resting
        self.following = np.r_[continued * (constants.UNBROKEN if exhaustive else _following(gestures)), 0]
        self.poses = segments.poses & (not exhaustive)
        self.idling = (0.0 if exhaustive else constants.IDLERS) * ~self.poses
        self.retiming = constants.AS_RECORDED if exhaustive else 1.0
        self.pausing = 0.0 if exhaustive else constants.PAUSES

    def sample(self, ticks: int) -> SyntheticStream:
        """A new stream of this length."""
        script = self._script(ticks)
        starts = np.cumsum(script.durations) - script.durations.ravel()

        # For each tick: the stage under way, counted through all slots, and the recorded tick that it has come to.
        stage = np.searchsorted(starts, np.arange(ticks), "right") - 1
        slot, part = np.divmod(stage, _STAGES)
        pace = (np.diff(script.sources, axis=1) / script.durations).ravel()[stage]
        at = script.sources[slot, part] + pace * (np.arange(ticks) - starts[stage])

        targets = np.where(script.idle, BACKGROUND, self.segments.targets[script.segments])
        acting = (targets[slot] != BACKGROUND) & (part >= _RISE) & (part <= _FALL)
        phases = _phases(at, *script.sources[slot][:, [_RISE, _TAIL]].T) * ~self.lasting[script.segments[slot]]
        states = acting * (1 + targets[slot] * PHASES + phases)
        spans = np.ceil(starts.reshape(-1, _STAGES)[:, [_RISE, _TAIL]]).astype(np.int64)
        whole = (targets != BACKGROUND) & (spans[:, 1] <= ticks) & (spans[:, 1] > spans[:, 0])
        return SyntheticStream(self._perform(script, stage, at, pace), states, spans[whole], targets[whole])

    def _slots(self, ticks: int) -> Iterator[_Slot]:
        """What is played in somewhat more than `ticks`."""
        draw = self.random.random
        left = 1.3 * ticks + 100
        segment = 0
        idle = True
        while left > 0:
            follows = not idle and draw() < self.following[segment]
            segment = segment + 1 if follows else bisect_left(self.lottery, draw())
            idle = not follows and draw() < self.idling[segment]
            chance = 0 if idle or follows else self.set_chances[segment]
            for slot in self._set(segment) if chance and draw() < chance else [_Slot(segment, follows, idle)]:
                left -= slot.ticks or self.lengths[segment]
                yield slot

    def _set(self, segment: int) -> Iterator[_Slot]:
        count = 1 + self.random.geometric(1 / (constants.SET_LENGTH - 1))
        seconds = np.exp(self.random.uniform(np.log(constants.QUICKEST), np.log(constants.SLOWEST)))
        for number in range(count):
            yield _Slot(segment, number > 0, False, seconds * self.segments.rate, number == 0, number == count - 1)

    def _script(self, ticks: int) -> _Script:
        random = self.random
        order, follows, idle, set_ticks, opens, closes = map(np.array, zip(*self._slots(ticks), strict=True))
        count = len(order)
        first, start, end, stop = self.segments.bounds[order].T
        first = np.where(opens, first, start)
        stop = np.where(closes, stop, end)
        middle = start + (end - start) * random.uniform(0.2, 0.8, count)
        sources = np.column_stack([first, first, start, middle, middle, end, stop, stop])
        sources[idle] = first[idle, None]
        tempo = random.normal(0, self.retiming * constants.TEMPO, count)
        in_set = set_ticks > 0
        tempo[in_set] = np.log(set_ticks[in_set] / np.maximum(end - start, 1)[in_set])
        tempo = tempo[:, None] + random.normal(0, self.retiming * constants.UNEVENNESS, (count, _STAGES))
        durations = np.diff(sources, axis=1) * np.exp(tempo) + 1e-6
        rests, pauses, settlings = random.lognormal(np.log(0.8 * self.segments.rate), 0.7, (3, count))
        pauses[random.random(count) < constants.LONG_PAUSES] *= 6
        durations[:, _REST] += rests * opens * self.bare_start[order] * (random.random(count) < constants.RESTS)
        durations[:, _PAUSE] += pauses * (self.poses[order] | (random.random(count) * (1 + in_set) < self.pausing))
        settles = closes * self.bare_end[order] * (random.random(count) < constants.RESTS)
        durations[:, _SETTLE] += settlings * (settles + 4 * idle)
        durations[-1, _SETTLE] += ticks  # in case the script fell short
        return _Script(order, np.cumsum(~follows) - 1, idle, ~follows | ~opens, sources, durations)

    def _perform(self, script: _Script, stage: Ints, at: Floats, pace: Floats) -> Postures:
        """The postures at the fractional ticks `at`, each run of them varied in its own way and perhaps mirrored."""
        draw = self.random.random
        slots = len(script.runs)
        vanished = (pace == 0) & (draw(slots * _STAGES) < constants.VANISHINGS)[stage]
        flipped = (np.bincount(script.runs, ~self.mirrored[script.segments]) == 0) & (draw(script.runs[-1] + 1) < 0.5)
        recorded, _, dims = self.segments.postures.joints.shape
        variations = draw_variations(self.skeleton, dims, self.segments.rate, len(flipped), self.random)
        slot = stage // _STAGES
        runs = script.runs[slot]
        rows = np.minimum(at.astype(np.int64), recorded - 2)
        cuts = np.diff(script.cuts.cumsum()[slot], prepend=1) > 0
        shares = (at - rows).astype(np.float32)
        playback = Playback(rows + recorded * flipped[runs], shares, pace, runs, cuts, vanished)
        postures = vary_stream(self.both_sides, playback, variations)
        if self.skeleton.bodies > 1:
            self._lose_sight(postures.seen)
        return postures

    def _lose_sight(self, seen: Bools) -> None:
        """Bodies that act together hide each other, in part or wholly."""
        ticks, joints = seen.shape
        seconds = (np.arange(ticks) / self.segments.rate).astype(np.int64)
        lost_joints = self.random.random((seconds[-1] + 1, joints)) < constants.LOST_JOINTS
        lost_bodies = self.random.random((seconds[-1] + 1, self.skeleton.bodies)) < constants.LOST_BODIES
        seen &= ~lost_joints[seconds]
        seen &= ~lost_bodies.repeat(len(self.skeleton.member), axis=1)[seconds // 4]


def _phases(at: Floats, start: Floats, end: Floats) -> Ints:
    return np.asarray(((at - start) / np.maximum(end - start, 1e-9) * PHASES).clip(0, PHASES - 1), np.int64)


def _following(gestures: Bools) -> Floats:
    """How often each segment but the last is followed by the next, if they were recorded so."""
    return np.where(gestures[:-1] & gestures[1:], constants.CHAINING, constants.FOLLOWING)


def _set_chances(segments: Segments, sets: float) -> Floats:
    """How often each segment is repeated as a set."""
    if not sets:
        return np.zeros(len(segments.targets))
    sets *= 1 + constants.UNTAUGHT * segments.scarcity  # or made-up movements would crowd them out
    return np.asarray(sets * np.append(segments.swinging, False)[segments.targets])


def _chances(segments: Segments) -> Floats:
    """How often to draw each segment: each class by the root of its count, and background no more than all actions.

    Made-up movements come on top of that, and count for less the more real background there is.
    """
    made_up = segments.made_up
    places = segments.targets[~made_up] + 1
    counts = np.bincount(places)
    shares = np.sqrt(counts)
    shares[0] = min(shares[0], shares[1:].sum())
    untaught = constants.UNTAUGHT * segments.scarcity / max(made_up.sum(), 1)
    chances = np.r_[(shares / shares.sum())[places] / counts[places], np.full(made_up.sum(), untaught)]
    return np.asarray(chances / chances.sum())
