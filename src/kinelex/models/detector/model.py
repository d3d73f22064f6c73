"""The trained detector."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from kinelex._util.settings import Between
from kinelex.core.arrays import Bools, Floats
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.models.detector.constants import PHASES, SearchConstants, SwingConstants, VerdictConstants
from kinelex.models.detector.decoder import Admission, PhaseDecoder
from kinelex.models.detector.network import MinGRU
from kinelex.models.detector.observer import Features, Observer, observe_tracklet
from kinelex.models.detector.step import DetectorStream, StreamState
from kinelex.models.detector.swing import SwingFollower
from kinelex.models.detector.verdict import Judge
from kinelex.models.detector.viterbi import PhaseViterbi, Prices
from kinelex.models.form.model import Comparison, Form
from kinelex.models.recognizer.model import RecognizerModel
from kinelex.models.stream import (
    GESTURE,
    STATE,
    Only,
    Sensitivity,
    Stream,
    StreamModel,
    expected,
    thresholds,
)
from kinelex.preprocess.postures import Normalisation, OnlineNormalizer
from kinelex.preprocess.resampling import CausalResampler, Tracklet

LateLookahead = Annotated[float, Between(0.3, 10)]  # the network's lag, and a tick to see that an action is over

_FORBIDDEN = -1000.0  # nats a tick


@dataclass(frozen=True, eq=False, repr=False)
class DetectorModel(StreamModel):
    """Names each tick's phase with a network, strings phases into candidates, and has the recogniser check those."""

    recognizer: RecognizerModel
    normalisation: Normalisation
    features: Features
    network: MinGRU
    lag: int  # ticks that the network sees beyond the one that it names
    shares: Floats  # (outputs,): how common each was in training
    states: Bools  # (classes,): which last any time
    exhaustive: bool  # whether there is a label at every moment, and so no background
    checked: Bools  # (classes,): which the recogniser must find familiar
    swinging: Bools  # (classes,): which go out and come back
    durations: Floats  # (classes, 2): the mean and spread of each action's log length in ticks
    form: Form
    familiar: Floats  # (classes,): the recogniser's familiarity at which a candidate is as likely as not
    sensitivity: Sensitivity
    lookahead: LateLookahead
    only: Only
    swing: SwingConstants = field(default_factory=SwingConstants)
    search: SearchConstants = field(default_factory=SearchConstants)
    verdict: VerdictConstants = field(default_factory=VerdictConstants)

    tunable = ("sensitivity", "lookahead", "only")

    def new_stream(self, skeleton: Skeleton, up: str | None, person: Any) -> Stream:
        return DetectorStream(self, skeleton, up, person, self.new_state())

    def new_state(self) -> StreamState:
        """All that the kernels of one stream work on, before its first frame."""
        limits = thresholds(self.sensitivity, self.labels)
        reported = expected(self.only, self.labels)
        favoured = reported & (self.only is not None and not self.exhaustive)
        coordinates = len(self.layout.skeleton) * self.layout.dims
        wait = max(0, round(self.lookahead * self.rate) - self.lag - 1)
        decoder = PhaseDecoder(
            self._new_observer(favoured),
            SwingFollower(self.swing, coordinates, self.rate, self.lag, needed=bool(self.swinging.any())),
            PhaseViterbi(self.prices(limits), self.search, wait, round(self.search.patience * self.rate)),
            Judge(self.recognizer, self.rate, self.states, self.durations, self.familiar, favoured, self.verdict),
            Admission(limits, reported, self.checked, self.exhaustive),
            self.form,
        )
        return StreamState(CausalResampler(self.layout, self.rate, block=1), decoder)

    @property
    def kinds(self) -> dict[Any, str]:
        return {
            label: STATE if lasts else GESTURE for label, lasts in zip(self.labels.tolist(), self.states, strict=True)
        }

    def tick_probabilities(self, tracklet: Tracklet) -> Floats:
        """The network's, of the tick that it speaks of."""
        observer = self._new_observer(favoured=np.zeros_like(self.states))
        classes = observe_tracklet(observer, tracklet.frames, tracklet.seen)
        return np.asarray(classes / classes.sum(axis=1, keepdims=True) if self.exhaustive else classes.clip(0, 1))

    def compare(self, clip: Recording, label: Any) -> Comparison:
        """How the one repetition in a clip was done, beside the teachers' repetitions of `label`."""
        return self.form.compare(clip, label, self)

    def prices(self, thresholds: Floats) -> Prices:
        """A class that must pass a lower threshold is also cheaper to start."""
        search = self.search
        gains = -search.rarity * np.log(self.shares)
        by_class = gains[1:].reshape(-1, PHASES)
        by_class[:, 0] += search.early
        by_class[:, -1] -= search.late
        by_class[self.states] = (
            -search.rarity * np.log(self.shares[1:].reshape(-1, PHASES).sum(axis=1))[self.states, None]
        )
        tempo = self.rate / 10
        lasting = np.minimum(1, np.exp(self.durations[:, 0]) / self.rate / search.brief)
        entry = np.where(self.states, search.state_entry * lasting, search.entry) * (0.5 + thresholds) * tempo
        leaving = self.states * search.state_exit * lasting * tempo
        if self.exhaustive:  # nothing is rejected, so a label's sensitivity can only take time from the others
            gains[0] = _FORBIDDEN
            by_class += search.leaning * np.log(2 * (1 - thresholds) + 1e-30)[:, None]
            entry[:] = search.change * tempo
            leaving[:] = 0
        reversal = self.swinging * search.reversal * tempo
        haste = np.where(self.swinging, search.swing_haste, search.haste) * ~self.states
        durations = self.durations.copy()
        durations[self.states | self.swinging, 1] = np.inf  # these take as long as they like
        return Prices(gains, self.states, entry, leaving, reversal, haste, durations)

    def _new_observer(self, favoured: Bools) -> Observer:
        normalizer = OnlineNormalizer(self.layout, self.normalisation, self.rate)
        joints = len(self.layout.skeleton)
        # Bodies hide each other, but a lone one that vanishes has usually stopped, as a hand that is lowered has.
        outlasting = self.states & (self.exhaustive or self.layout.skeleton.bodies > 1)
        return Observer(normalizer, self.features, self.network, self.lag, joints, outlasting, favoured, self.verdict)
