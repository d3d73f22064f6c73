"""The default detector's running state over one tracklet: it has the search's candidates judged and measured.

The search's `start` and `end` count the ticks at which the network speaks. An action's `first` and `stop` count those
that it speaks of, which are the observer's `lag` earlier.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinelex._util.jit import kernel
from kinelex._util.numerics import copy_into, count_true
from kinelex._util.structs import Struct
from kinelex.core.arrays import Bools, Floats
from kinelex.models.detector import viterbi
from kinelex.models.detector.constants import PHASES
from kinelex.models.detector.observer import Observer, observe, restart_observer
from kinelex.models.detector.swing import SwingFollower, follow_swing, restart_swing
from kinelex.models.detector.verdict import Judge, unchecked, verdict
from kinelex.models.detector.viterbi import UNDER_WAY, PhaseViterbi
from kinelex.models.form.extent import measure_extent
from kinelex.models.form.model import Form

_REST = 4 * PHASES  # ticks of background that follow a tracklet, in which the search ends all that is under way


class TickEvent(NamedTuple):
    """An action, with its bounds in ticks."""

    target: int  # its class, or -1 for none
    first: int
    stop: int  # exclusive
    score: float


NO_ACTION = TickEvent(-1, 0, 0, 0.0)


class Admission(NamedTuple):
    """What becomes an event. The arrays are (classes,)."""

    thresholds: Floats
    reported: Bools
    checked: Bools  # whether the judge is asked, and not the network alone
    exhaustive: bool


class PhaseDecoder(Struct):
    """See `decode_tick`. With no `ticks` it starts afresh."""

    def __init__(
        self, observer: Observer, swing: SwingFollower, search: PhaseViterbi, judge: Judge, admission: Admission,
        form: Form,
    ) -> None:  # fmt: skip
        self.observer = observer
        self.swing = swing
        self.search = search
        self.judge = judge
        self.admission = admission
        self.cleaning = form.cleaning
        self.reaches = form.reaches
        self.measurable = form.reaches.weights.sum(axis=1) > 0
        self.closing_ticks = observer.lag + _REST  # that must follow a tracklet's last, for all of it to be settled

        # Rings, by tick.
        memory = len(search.history)
        self.frames = np.zeros((max(memory, form.reaches.memory), *observer.joints.shape[1:]), np.float32)
        self.seen = np.zeros(self.frames.shape[:2], np.bool_)
        self.probabilities = np.zeros((memory, len(observer.recent)), np.float32)

        self.ticks = 0
        self.sighted = 0  # the tick after the last one that showed somebody
        self.reported = 0  # the stop of the last action
        self.confirmed = NO_ACTION  # the state under way, once it is sure to become an event
        self.doubted = 0  # a state is judged only on what came after this, since it was found wanting before
        super().__init__()


@kernel
def decode_tick(decoder: PhaseDecoder, frames: Floats, seen: Bools, tick: int) -> TickEvent:
    """Take one of these ticks, or beyond the last one of the `closing_ticks`. Gives the action that it settles."""
    search = decoder.search
    closing = tick - len(frames)
    if closing < 0:
        _remember(decoder, frames[tick], seen[tick])
    probabilities = decoder.probabilities[search.tick % len(decoder.probabilities)]
    step = 0.0
    if closing < decoder.observer.lag:
        copy_into(probabilities, observe(decoder.observer, frames, seen, tick))
        step = follow_swing(decoder.swing, decoder.observer.joints[0], probabilities)
    else:
        viterbi.wind_up(search)
        probabilities.fill(0)
        probabilities[0] = 1

    target, start, end = viterbi.advance(search, probabilities, step)
    action = NO_ACTION if target < 0 else _decide(decoder, target, start, end)
    if action.target < 0 or not decoder.admission.reported[action.target]:
        return NO_ACTION
    return action if closing < 0 else _in_sight(decoder, action)


@kernel
def action_extent(decoder: PhaseDecoder, action: TickEvent) -> float:
    """Of one that has just been settled; NaN if it has none."""
    stop = min(action.stop, decoder.ticks)
    # Its end alone may hold none of the movement.
    if not (decoder.measurable[action.target] and decoder.ticks - decoder.reaches.memory <= action.first < stop):
        return np.nan
    frames = _recalled(decoder.frames, action.first, stop)
    seen = _recalled(decoder.seen, action.first, stop)
    return measure_extent(frames, seen, decoder.cleaning, decoder.reaches, action.target)


@kernel
def action_under_way(decoder: PhaseDecoder) -> TickEvent:
    thresholds, reported, _, _ = decoder.admission
    states = decoder.judge.states
    confirmed = decoder.confirmed
    if not decoder.ticks:
        return NO_ACTION
    if confirmed.target >= 0:
        so_far = TickEvent(confirmed.target, confirmed.first, decoder.ticks, confirmed.score)
        return so_far if reported[confirmed.target] else NO_ACTION
    target, start, end = viterbi.under_way(decoder.search)
    if target < 0 or states[target]:
        return NO_ACTION
    beliefs = _beliefs(decoder, start, end)
    for other in range(len(beliefs)):
        target = other if beliefs[other] > beliefs[target] and not states[other] else target
    first, stop = _bounds(decoder, start, end)
    stop = decoder.ticks if end == decoder.search.tick else stop
    shown = first < stop and beliefs[target] > max(decoder.judge.constants.shown, 2 * thresholds[target] - 1)
    return TickEvent(target, first, stop, beliefs[target]) if shown and reported[target] else NO_ACTION


@kernel
def latest_scores(decoder: PhaseDecoder) -> Floats:
    """For each class, from 0 to 1, how much the latest movement looks like it."""
    now = decoder.search.tick
    return _beliefs(decoder, now - 1, now) if decoder.ticks else np.zeros(len(decoder.measurable))


@kernel
def _remember(decoder: PhaseDecoder, frame: Floats, seen: Bools) -> None:
    if not decoder.ticks:
        restart_observer(decoder.observer)
        restart_swing(decoder.swing)
        viterbi.restart(decoder.search)
        decoder.sighted = decoder.reported = decoder.doubted = 0
        decoder.confirmed = NO_ACTION
    place = decoder.ticks % len(decoder.frames)
    copy_into(decoder.frames[place], frame)
    copy_into(decoder.seen[place], seen)
    decoder.ticks += 1
    if count_true(seen):
        decoder.sighted = decoder.ticks


@kernel
def _recalled(ring: NDArray[Any], first: int, stop: int) -> NDArray[Any]:
    ticks = np.empty((stop - first, *ring.shape[1:]), ring.dtype)
    for tick in range(first, stop):
        copy_into(ticks[tick - first], ring[tick % len(ring)])
    return ticks


@kernel
def _decide(decoder: PhaseDecoder, target: int, start: int, end: int) -> TickEvent:
    """What a candidate turns out to be: one action, or nothing yet."""
    search = decoder.search
    if end == UNDER_WAY:  # a state is judged while it lasts, so that whoever listens can act on its start
        decoder.confirmed = _admitted(decoder, target, max(start, decoder.doubted), search.tick)
        if decoder.confirmed.target >= 0:
            viterbi.confirm(search)
        else:
            decoder.doubted = search.tick - decoder.judge.evidence
        return NO_ACTION

    action = NO_ACTION
    if decoder.confirmed.target >= 0:
        action = _completed(decoder, target, start, end)
    elif decoder.admission.exhaustive or not decoder.judge.states[target]:
        action = _admitted(decoder, target, start, end)
    elif start >= decoder.reported:  # or else it is another reading of time that has its event already
        action = _admitted(decoder, target, max(start, decoder.doubted), end)
    decoder.confirmed = NO_ACTION
    viterbi.settle(search, end, action.target >= 0)
    if action.target >= 0:
        decoder.reported = action.stop
    return action


@kernel
def _completed(decoder: PhaseDecoder, target: int, start: int, end: int) -> TickEvent:
    """The confirmed state, now that it has ended."""
    confirmed = decoder.confirmed
    stop = max(_bounds(decoder, start, end)[1], confirmed.first + 1)
    belief = 0.0 if decoder.admission.checked[target] else _beliefs(decoder, start, end)[target]
    return TickEvent(confirmed.target, confirmed.first, stop, max(confirmed.score, unchecked(decoder.judge, belief)))


@kernel
def _admitted(decoder: PhaseDecoder, target: int, start: int, end: int) -> TickEvent:
    thresholds, _, checked, exhaustive = decoder.admission
    first, stop = _bounds(decoder, start, end)
    if first >= stop:
        return NO_ACTION
    beliefs = _beliefs(decoder, start, end)
    score = unchecked(decoder.judge, beliefs[target])
    # Of a very long gesture the start is forgotten, and only the network can vouch for it.
    if checked[target] and first >= decoder.search.tick - len(decoder.probabilities):
        edge = int(stop - first > 2 * PHASES)  # the outermost ticks often belong to what came before or after
        target, score = verdict(decoder.judge, _recalled(decoder.frames, first + edge, stop - edge), target, beliefs)
    passes = thresholds[target] < 1 if exhaustive else thresholds[target] < score
    return TickEvent(target, first, stop, score) if passes else NO_ACTION


@kernel
def _in_sight(decoder: PhaseDecoder, action: TickEvent) -> TickEvent:
    """A state that was waiting for somebody to come back ends when they were last seen."""
    if decoder.admission.exhaustive or not decoder.judge.states[action.target]:
        return action
    stop = max(min(action.stop, decoder.sighted), action.first + 1)
    return TickEvent(action.target, action.first, stop, action.score)


@kernel
def _bounds(decoder: PhaseDecoder, start: int, end: int) -> tuple[int, int]:
    """The `first` and `stop` of a candidate. Where there is always a label, it begins as the last one ended."""
    lag = decoder.observer.lag
    first = decoder.reported if decoder.admission.exhaustive else max(start - lag, decoder.reported)
    return first, min(end - lag, decoder.ticks)


@kernel
def _beliefs(decoder: PhaseDecoder, start: int, end: int) -> Floats:
    """Each class's mean probability in the ticks that the ring holds. Later ones have seen more, and count more."""
    ring = decoder.probabilities
    start = min(max(start, decoder.search.tick - len(ring)), end - 1)
    beliefs = np.zeros(ring.shape[1] // PHASES)
    for tick in range(start, end):
        row = ring[tick % len(ring)]
        weight = 2 * (tick - start + 1) / ((end - start) * (end - start + 1))
        for output in range(1, len(row)):
            beliefs[(output - 1) // PHASES] += weight * row[output]
    for target in range(len(beliefs)):
        beliefs[target] = min(beliefs[target], 1.0)
    return beliefs
