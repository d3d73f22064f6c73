"""Putting together what several label files say of one track."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from kinelex.core.errors import KinelexError
from kinelex.core.event import is_action
from kinelex.core.recording import Recording
from kinelex.io.labels import Mark
from kinelex.project.intervals import ROUNDING_SECONDS


class _Span(NamedTuple):
    """A label and its frames, which are the same in a label file and in its conversion."""

    label: str
    start: float
    end: float


def merged(marks: Sequence[Mark], track: Recording) -> list[Mark]:
    """The marks of one track, with those that several label files have counted once.

    Parameters
    ----------
    marks : sequence of Mark
    track : Recording

    Returns
    -------
    list of Mark

    Raises
    ------
    KinelexError
        If two files give one action different times, as a model's events do beside the labels that it learned from.
    """
    if len({mark.source for mark in marks}) == 1:
        return list(marks)
    distinct: dict[_Span, Mark] = {}
    for mark in marks:
        distinct.setdefault(_span(mark, track.fps), mark)
    for earlier, later in pairwise(sorted(span for span in distinct if is_action(span.label))):
        one = distinct[earlier]
        other = distinct[later]
        if one.source != other.source and earlier.label == later.label and later.start < earlier.end:
            raise KinelexError(
                f"{one.source} and {other.source} label the same {one.label!r} in {track.title} with different times, "
                "so it would count twice. Pick one file with --labels, or move the other away."
            )
    return list(distinct.values())


def _span(mark: Mark, fps: float | None) -> _Span:
    if mark.start is None:
        return _Span(mark.label, -math.inf, math.inf)
    bounds = (mark.start, mark.start if mark.end is None else mark.end)
    if mark.in_frames or not fps:
        return _Span(mark.label, *bounds)
    return _Span(mark.label, *(math.ceil((bound - ROUNDING_SECONDS) * fps) for bound in bounds))
