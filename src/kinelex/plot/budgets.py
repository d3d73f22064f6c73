"""When each behaviour went on, and for how long. Each figure draws on `ax` or on a new Figure, and returns that."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.typing import ColorType

from kinelex.core.arrays import Floats
from kinelex.core.corpus import Span
from kinelex.core.errors import KinelexError
from kinelex.evaluation.events import Outcome, StreamScores
from kinelex.plot.names import short_names
from kinelex.plot.style import FAINT, colour, figure_of, styled

MOST_ROWS = 40  # labels in one figure; those that last longest are kept
_COLUMNS = 900  # of an ethogram, however long the recording is
_FAINTEST = 0.6  # the opacity of a bout that is much shorter than a column
_IN_MINUTES = 300  # seconds from which an axis counts minutes
_LANES = {"labelled": colour(0), "detected": colour(1)}
_UNLABELLED = "#7f8c99"
_UNLABELLED_OPACITY = 0.3  # so that it suits a light page and a dark one
_LANE_HEIGHT = 3  # in rows of the picture, with one more above and below each label's two lanes


def ethogram(outcome: Outcome, ax: Axes | None = None) -> Figure:
    """A row for each label of one recording, with its labelled bouts above its detected ones.

    A bout that is too short for the scale is drawn paler, and time that nobody labelled is grey. Of more than 40
    labels, those that last longest are shown.

    Parameters
    ----------
    outcome : Outcome
        One of the `outcomes` that `Results.streams` gives.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
    """
    labels = _longest({label: max(tally.true, tally.found) for label, tally in outcome.frames_by_label.items()})
    start, end = outcome.recording.span
    edges = np.linspace(start, end, _COLUMNS + 1)
    ignored = (1 - _coverage(outcome.labelled, edges)).round(6)
    paper = _tinted(_UNLABELLED, _UNLABELLED_OPACITY * ignored)
    picture = []
    for label in labels:
        picture.append(paper)
        for events, shade in zip((outcome.truth, outcome.detected), _LANES.values(), strict=True):
            shares = _coverage([(event.start, event.end) for event in events if event.label == label], edges)
            opacity = np.where(shares > 1e-6, np.maximum(shares, _FAINTEST), 0)
            bouts = _tinted(shade, opacity * (1 - ignored / 2))
            picture += [np.where(opacity[:, None] > 0, bouts, paper)] * _LANE_HEIGHT
        picture.append(paper)
    unit, seconds = _unit(end - start)
    with styled(ax, (11, 0.95 + 0.27 * len(labels)), labels) as ax:
        extent = (start / seconds, end / seconds, len(labels) - 0.5, -0.5)
        ax.imshow(np.array(picture), extent=extent, aspect="auto", interpolation="none")
        ax.hlines(np.arange(1, len(labels)) - 0.5, extent[0], extent[1], color=FAINT, linewidth=0.5)
        grey = {"not labelled": to_rgba(_UNLABELLED, _UNLABELLED_OPACITY)} if ignored.max() > 0.5 else {}
        _name_rows(ax, labels, _LANES | grey)
        ax.set_xlabel(unit)
        return figure_of(ax)


def time_by_action(scores: StreamScores, ax: Axes | None = None) -> Figure:
    """For each label, a bar for how long it truly lasts and one for how long it was found, in the labelled time.

    Parameters
    ----------
    scores : StreamScores
        Such as `Results.streams` gives. Of more than 40 labels, those that last longest are shown.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
    """
    times = scores.seconds_by_label()
    labels = _longest({label: max(pair) for label, pair in times.items()})
    lengths = np.array([times[label] for label in labels])
    unit, seconds = _unit(lengths.max())
    with styled(ax, (5.6, max(0.95 + 0.27 * len(labels), 2)), labels) as ax:
        for own, shade, offset in zip(lengths.T, _LANES.values(), (-0.19, 0.19), strict=True):
            ax.barh(np.arange(len(labels)) + offset, own / seconds, 0.38, color=shade)
        _name_rows(ax, labels, _LANES)
        ax.set(xlabel=unit, ylim=(len(labels) - 0.5, -0.5))
        ax.grid(axis="x")
        return figure_of(ax)


def _longest(lengths: dict[Any, float]) -> list[Any]:
    if not lengths:
        raise KinelexError("There is nothing to draw: no action is labelled or detected.")
    return sorted((label for label, _ in Counter(lengths).most_common(MOST_ROWS)), key=str)


def _coverage(spans: Iterable[Span], edges: Floats) -> Floats:
    """The share of each column that the spans cover."""
    covered = np.zeros(len(edges) - 1)
    for start, end in spans:
        covered += np.diff(edges.clip(start, end))
    return np.asarray((covered / np.diff(edges)).clip(max=1))


def _tinted(shade: str, opacity: Floats) -> Floats:
    """(columns, RGBA): one colour, as opaque as given in each column."""
    return np.asarray(to_rgba_array(shade, opacity.clip(0, 1)))


def _unit(longest: float) -> tuple[str, float]:
    return ("minutes", 60) if longest >= _IN_MINUTES else ("seconds", 1)


def _name_rows(ax: Axes, labels: list[Any], keys: Mapping[str, ColorType]) -> None:
    ax.set_yticks(range(len(labels)), short_names(labels).values())
    ax.tick_params(axis="y", length=0)
    patches = [Patch(color=shade) for shade in keys.values()]
    above: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
    ax.legend(patches, keys, ncols=3, handlelength=1, columnspacing=1, **above)
