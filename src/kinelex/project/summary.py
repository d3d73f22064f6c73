"""How often and how long each action goes on: the table that goes in a paper."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kinelex._util.names import legible
from kinelex.core.arrays import Floats
from kinelex.core.corpus import Span
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import TIME_TOLERANCE
from kinelex.io.tables import write_table
from kinelex.project.findings import Found
from kinelex.project.intervals import ROUNDING_SECONDS

MOST_ROWS = 1_000_000  # a spreadsheet holds few more
_DECIMALS = 6


def summary_rows(found: Found, labels: Sequence[Any], bin_seconds: float | None = None) -> list[dict[str, Any]]:
    """A row for each file, person, bin and label, whether or not the label occurs.

    A bout is counted in the bin where it starts, with its whole length. Its seconds are shared among the bins that it
    runs through. So the bins' counts and seconds add up to those of the whole file.

    Parameters
    ----------
    found : dict
        The findings of each recording.
    labels : sequence
        The actions that were looked for.
    bin_seconds : float, optional
        The length of the bins, which start at a file's first frame. By default each file is taken whole.

    Returns
    -------
    list of dict
        With `file`, `person`, for bins `bin_start` and `bin_end`, and then `label`, `count`, `seconds`, `share` of the
        bin, `mean_length` and `time_to_first` from the bin's start. The last two are None where no bout starts.
    """
    bins = sum(len(each.people) * _bin_count(each.span, bin_seconds) for each in found.values())
    if bin_seconds and bins * len(labels) > MOST_ROWS:
        raise KinelexError(f"--bin {bin_seconds:g} gives more than {MOST_ROWS:,} rows, the limit. Take longer bins.")
    rows = []
    for file, findings in found.items():
        start, end = findings.span
        edges = np.append(start + np.arange(_bin_count(findings.span, bin_seconds)) * (bin_seconds or 0), end)
        bouts = defaultdict(list)
        for event in findings.events:
            bouts[event.person, event.label].append(event)
        for person in findings.people:
            figures = {label: _figures(bouts[person, label], edges) for label in labels}
            for index in range(len(edges) - 1):
                place: dict[str, Any] = {"file": str(file), "person": person}
                if bin_seconds:
                    place |= {"bin_start": _rounded(edges[index]), "bin_end": _rounded(edges[index + 1])}
                rows += [{**place, "label": label, **figures[label][index]} for label in labels]
    return rows


def write_summary(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    """Write the rows of `summary_rows` as a table in which names stay text in a spreadsheet.

    Parameters
    ----------
    path : Path
        Ends in .csv or .tsv.
    rows : sequence of dict
        At least one.
    """
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    for name in ("file", "person", "label"):
        columns[name] = [None if cell is None else legible(str(cell)) for cell in columns[name]]
    write_table(path, columns)


def _bin_count(span: Span, bin_seconds: float | None) -> int:
    if not bin_seconds:
        return 1
    # A remainder that only the rounding of timestamps leaves goes to the last bin.
    bins = (span[1] - span[0] - ROUNDING_SECONDS) / bin_seconds
    return math.ceil(min(max(bins, 1), MOST_ROWS + 1))


def _figures(bouts: Sequence[Event], edges: Floats) -> list[dict[str, Any]]:
    """For each bin, the figures of one label's bouts, which are in the order of their starts."""
    starting: list[list[Event]] = [[] for _ in edges[1:]]
    for bout in bouts:
        starting[edges[1:-1].searchsorted(bout.start + TIME_TOLERANCE)].append(bout)
    seconds = np.diff(_seconds_until(edges, bouts))
    return [
        {
            "count": len(own),
            "seconds": _rounded(spent),
            "share": _rounded(spent / (end - start)) if end > start else 0.0,
            "mean_length": _rounded(sum(bout.duration for bout in own) / len(own)) if own else None,
            "time_to_first": _rounded(max(own[0].start - start, 0)) if own else None,
        }
        for own, spent, start, end in zip(starting, seconds, edges[:-1], edges[1:], strict=True)
    ]


def _seconds_until(moments: Floats, bouts: Sequence[Event]) -> Floats:
    """The time spent in the bouts before each moment. Where they overlap, it counts once."""
    if not bouts:
        return np.zeros(len(moments))
    ends = np.maximum.accumulate([bout.end for bout in bouts])
    starts = np.maximum([bout.start for bout in bouts], np.r_[-np.inf, ends[:-1]])
    totals = np.cumsum(ends - starts)
    corners = np.column_stack([starts, ends]).ravel()
    return np.asarray(np.interp(moments, corners, np.column_stack([totals - (ends - starts), totals]).ravel()))


def _rounded(value: float) -> float:
    return round(float(value), _DECIMALS)
