"""A trained DAM: from clips to histograms over a vocabulary of movements, and from those to votes."""

from dataclasses import dataclass

import numpy as np

from kinelex._util.threads import in_chunks
from kinelex.codebooks.nearest import closeness
from kinelex.core.arrays import Bools, Floats, Ints
from kinelex.core.recording import Recording
from kinelex.descriptors import dam
from kinelex.models.base import Model
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import face_forward

_CHUNK = 32  # clips that a thread takes at a time


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The settings are described under DAMClassifier."""

    layout: Layout
    frames: int
    window: int
    smoothing: float
    power: float
    softness: float
    levels: int
    rotation_invariant: bool
    direction_invariant: bool
    axes: Floats | None  # (joints * dims, components), or None to keep the directions as they are
    centres: Floats  # (cells, features)
    cutoff: float = 5.0  # a cell that is further behind the nearest than this many times the softness gets no share

    @property
    def segments(self) -> Ints:
        """(levels, windows): the segment of the pyramid that each window of a clip falls in."""
        return np.tile(dam.pyramid_segments(self.frames - self.window, self.levels), 1 + self.direction_invariant)

    def directions(self, clips: list[Recording]) -> tuple[Floats, Floats]:
        """(clips, frames - 1, joints * dims), and how far each clip's joints reach, in bone lengths."""
        pairs = self.layout.facing_pairs if self.rotation_invariant else None
        settings = (float(self.smoothing), int(self.frames), float(self.power), self.layout.skeleton.links)

        def describe(chunk: list[Recording]) -> tuple[Floats, Floats]:
            paths = (each if pairs is None else face_forward(each, pairs) for each in map(self.layout.filled, chunk))
            directions, reaches = zip(*(dam.directions_and_reach(path, *settings) for path in paths), strict=True)
            return np.array(directions), np.array(reaches)

        return in_chunks(describe, clips, _CHUNK)

    def windows(self, directions: Floats) -> Floats:
        """(clips, windows, features), each of length 1."""
        directions = directions if self.axes is None else directions @ self.axes
        windows = dam.unit_windows(directions, int(self.window))
        if self.direction_invariant:
            return np.hstack([windows, dam.unit_windows(np.ascontiguousarray(-directions[:, ::-1]), int(self.window))])
        return windows

    def histograms(self, windows: Floats) -> tuple[Floats, Floats]:
        """(clips, segments * cells) histograms, and each clip's mean squared distance to the nearest centres."""
        points = windows.reshape(-1, windows.shape[-1])
        histograms = np.zeros((len(windows), 2**self.levels - 1, len(self.centres)), np.float32)
        errors = np.einsum("ij,ij->i", points, points)
        for rows, scores in closeness(points, self.centres):
            nearest = scores.argmax(axis=1)
            dam.add_windows(histograms, rows.start, scores, nearest, self.segments, float(self.softness), self.cutoff)
            errors[rows] -= 2 * scores[np.arange(len(scores)), nearest]
        return histograms.reshape(len(windows), -1), errors.reshape(len(windows), -1).mean(axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class DAMModel(Model):
    """ProbSOM: P(class | clip) = sum over cells of P(class | cell) * H[cell], with H the histogram (equation 5)."""

    vocabulary: Vocabulary
    posteriors: Floats  # (segments * cells, classes)
    most_error: Floats  # (classes,): these three are the limits beyond which a clip is unknown
    least_reach: Floats
    most_reach: Floats
    specialists: tuple["DAMModel", ...] = ()  # each of some confused classes; their labels index ours

    def assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        probabilities, errors, reaches = in_chunks(self._vote, clips, _CHUNK)
        first_choice = probabilities.argmax(axis=1)
        for specialist in self.specialists:
            if len(rows := np.flatnonzero(np.isin(first_choice, specialist.labels))):
                block = np.ix_(rows, specialist.labels)
                shares, _ = specialist.assess([clips[row] for row in rows])
                probabilities[block] = shares * probabilities[block].sum(axis=1, keepdims=True)
        best = probabilities.argmax(axis=1)
        usual_reach = (self.least_reach[best] <= reaches) & (reaches <= self.most_reach[best])
        return probabilities, usual_reach & (errors <= self.most_error[best])

    def _vote(self, clips: list[Recording]) -> tuple[Floats, Floats, Floats]:
        directions, reaches = self.vocabulary.directions(clips)
        histograms, errors = self.vocabulary.histograms(self.vocabulary.windows(directions))
        votes = (histograms @ self.posteriors).astype(np.float64)
        return votes / votes.sum(axis=1, keepdims=True), errors, reaches
