"""The trained classifier: from signals to symbols, and from symbols to the action whose HMM explains them best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kinelex._util.threads import in_chunks, in_threads
from kinelex.codebooks.nearest import quantise
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.recording import Recording
from kinelex.descriptors.stats_calculus.descriptor import PoseDescriptor
from kinelex.descriptors.stats_calculus.projection import Projection
from kinelex.hmm.model import HMM
from kinelex.hmm.trellis import Trellis, log_likelihoods, side_by_side
from kinelex.models.base import Model
from kinelex.models.stats_calculus.ranges import Ranges
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.resampling import tracklets

_BLOCK = 1024  # frames whose features are held at once
_CHUNK = 16  # clips that a thread takes at a time


class Codebook(NamedTuple):
    descriptor: PoseDescriptor
    projection: Projection
    centres: Floats  # (symbols, components)

    def symbols(self, signals: Floats) -> Ints:
        """The nearest centre of each frame but the descriptor's margin at both ends."""
        blocks = [quantise(self.projection(each), self.centres) for each in feature_blocks(self.descriptor, signals)]
        return blocks[0] if len(blocks) == 1 else np.concatenate([np.empty(0, np.int64), *blocks])

    def by_class(self, examples: Sequence[Floats], targets: Ints) -> list[list[Ints]]:
        """The `symbols` of each class's examples."""
        sequences: list[list[Ints]] = [[] for _ in range(targets.max() + 1)]
        for target, symbols in zip(targets, in_threads(self.symbols, examples), strict=True):
            sequences[target].append(symbols)
        return sequences


def feature_blocks(descriptor: PoseDescriptor, signals: Floats) -> Iterator[Floats]:
    span = 2 * descriptor.margin
    return (descriptor.features(signals[at : at + _BLOCK + span]) for at in range(0, len(signals) - span, _BLOCK))


def resampled(clip: Recording, layout: Layout, rate: float | None, fps: float | None) -> Floats:
    """A clip's positions at `rate`, or as they are without one. A clip of unknown rate is taken to have `fps`."""
    if rate is None or fps is None:
        return layout.filled(clip)
    timed = clip.replace(fps=fps) if clip.times is None else clip
    return np.concatenate([each.frames for each in tracklets(timed, layout, rate)] or [layout.filled(clip)])


@dataclass(frozen=True, eq=False, repr=False)
class StatsCalculusModel(Model):
    """One HMM for each action, over the symbols of a codebook."""

    codebook: Codebook
    hmms: tuple[HMM, ...]
    ranges: Ranges
    rate: float | None  # these two as `resampled` takes them
    fps: float | None
    summed: bool  # whether a likelihood is over all paths, or along the best
    independent_frames: float = 4.0  # neighbours are far from independent, so any clip counts as this many
    usable_share: float = 0.5  # of its frames, which `ranges` must admit

    def assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        return in_chunks(self._assess_chunk, clips, _CHUNK)

    def _assess_chunk(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        descriptor = self.codebook.descriptor
        evidence = np.empty((len(clips), len(self.labels)))
        familiar = np.empty(len(clips), np.bool_)
        for index, clip in enumerate(clips):
            signals = descriptor.padded_signals(resampled(clip, self.layout, self.rate, self.fps))
            symbols = self.codebook.symbols(signals)
            evidence[index] = log_likelihoods(self._trellis, symbols, self.summed) / len(symbols)
            usable = self.ranges.admit_frames(signals, descriptor.margin).mean() > self.usable_share
            familiar[index] = usable and self.ranges.admit(signals, int(evidence[index].argmax()))
        odds = np.exp(self.independent_frames * (evidence - evidence.max(axis=1, keepdims=True)))
        return odds / odds.sum(axis=1, keepdims=True), familiar

    @cached_property
    def _trellis(self) -> Trellis:
        return side_by_side(self.hmms)
