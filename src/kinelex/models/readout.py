"""The linear map from signatures to class scores, and how well it does on clips that it has not seen."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Floats, Ints, Labels
from kinelex.models import ridge, sides
from kinelex.storable import Storable

_FEWEST_GROUPS = 3  # with fewer, holding one out leaves too little of a class to say how well it is known


class Response(NamedTuple):
    """What a Readout makes of some clips."""

    scores: Floats  # (clips, classes): near 1 for the clip's class and near 0 for the others
    likeness: Floats  # (clips, classes + 1): about the cosine with each class's mean, and last with that of noise


@dataclass(frozen=True)
class Readout(Storable):
    weights: Floats  # (2 * classes + 1, 2 * size): the rows that give a Response, in its order
    mirrored: Bools  # (classes,)

    def __call__(self, signatures: Floats) -> Response:
        values, classes = signatures.reshape(len(signatures), -1) @ self.weights.T, len(self.mirrored)
        return Response(values[:, :classes], values[:, classes:])


def fit_readout(
    signatures: Floats, targets: Ints, groups: Ints, noise: Floats, classes: Labels, mirror: sides.Mirror
) -> tuple[Readout, Bools, Response]:
    """Learn from (clips, 2, size) signatures. Also gives which clips could be held out, and the Response to those."""
    halves = signatures.transpose(1, 0, 2)
    products = np.array([half @ half.T for half in halves])
    members = np.eye(len(classes), dtype=np.float32)[targets]
    averaging = members / members.sum(axis=0)
    tried = np.bincount(np.unique([targets, groups], axis=1)[0])[targets] >= _FEWEST_GROUPS

    sided, either = (ridge.solve(products, members, groups, symmetry) for symmetry in (ridge.SIDED, ridge.EITHER_SIDE))
    kept, reversed_ = by_class = averaging.T @ products
    paired = sides.mirror_pairs(((1 + ridge.SIDED) * kept - (1 - ridge.SIDED) * reversed_) @ sided.coefficients)
    harmed = sides.harmed_by_mirroring(sided.held_out[tried], either.held_out[tried], members[tried], paired)
    mirrored = sides.with_choices(~(paired | harmed), mirror, classes)

    shares = ridge.half_weights(mirrored)
    clip_lengths = np.sqrt(np.einsum("hnn,hc->c", products, shares[:, 0]) / len(targets))
    to_cosine = shares / (clip_lengths * np.sqrt(np.einsum("hcn,nc,hc->c", by_class, averaging, shares[:, 0])))
    columns = np.dstack([np.where(mirrored, either.coefficients, sided.coefficients) * shares, averaging * to_cosine])
    mean_noise = np.append(noise[:, 0].mean(axis=0), np.zeros_like(noise[0, 1]))
    mean_noise /= np.linalg.norm(mean_noise)
    weights = np.vstack([np.hstack(list(columns.transpose(0, 2, 1) @ halves)), mean_noise])

    products *= (strangers := groups[:, None] != groups)
    likeness = (products @ members * to_cosine).sum(axis=0) / np.maximum(strangers @ members, 1)
    likeness = np.column_stack([likeness, signatures.reshape(len(targets), -1) @ mean_noise])
    held_out = Response(np.where(mirrored, either.held_out, sided.held_out)[tried], likeness[tried])
    return Readout(weights, mirrored), tried, held_out
