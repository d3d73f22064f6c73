"""What a search finds in one file."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from kinelex.core.corpus import Span
from kinelex.core.event import Event


@dataclass(frozen=True)
class Findings:
    """The events of a file, and what else its tables need.

    Attributes
    ----------
    events : list of Event
        In the order of their starts.
    people : list
        The id of each track that was searched, even if it has no event.
    span : (float, float)
        Seconds from the file's first frame to the end of its last, whoever is in them.
    frames : polars.DataFrame, Path or None
        The probabilities of each frame, or the Parquet file that they are kept in; None if they were not asked for.
    """

    events: list[Event] = field(default_factory=list)
    people: list[str | int | None] = field(default_factory=list)
    span: Span = (0.0, 0.0)
    frames: pl.DataFrame | Path | None = None


Found = dict[Path, Findings]  # by recording
