"""Examples from a table that has the class in a column of every row."""

from itertools import pairwise

import numpy as np

from kinelex.core.arrays import Ints
from kinelex.core.corpus import THROUGHOUT, Example, annotate
from kinelex.core.event import Event, FrameEvent
from kinelex.core.recording import Recording
from kinelex.io.poses import RowLabels

_LONGEST_PAUSE = 2.0  # seconds between two rows of one take


def examples_of(track: Recording, labels: RowLabels, rows: Ints, timed: bool) -> list[Example]:
    """A track as its takes, in each of which a run of rows with one class is an action. `rows` has each frame's row.

    Unless the file is `timed`, nothing says that one run led on to the next, so each is a take of its own.
    """
    classes = labels.classes[rows]
    cuts = np.diff(labels.takes[rows]) != 0
    if not timed:
        cuts |= classes[1:] != classes[:-1]
    elif track.times is not None:
        cuts |= np.diff(track.times) > _LONGEST_PAUSE
    examples: list[Example] = []
    for start, stop in pairwise([0, *(np.flatnonzero(cuts) + 1).tolist(), len(track)]):
        take = track.part(start, stop)
        if labels.subjects is not None:
            take.subject = str(labels.subjects[rows[start]]) or None
        if take.seen.any():
            examples.append(_annotated(take, classes[start:stop].tolist()))
    return examples


def _annotated(take: Recording, classes: list[str]) -> Example:
    changes = [at for at in range(1, len(classes)) if classes[at] != classes[at - 1]]
    if not changes:
        return take, classes[0] or []
    bounds = np.arange(len(take) + 1) if take.times is None else np.r_[take.times, take.span[1]]
    kind = FrameEvent if take.times is None else Event
    events = [
        kind(classes[start], bounds[start].item(), bounds[stop].item())
        for start, stop in pairwise([0, *changes, len(classes)])
        if classes[start] and take.part(start, stop).seen.any()
    ]
    return take, annotate(take, events, THROUGHOUT)
