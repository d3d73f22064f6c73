"""The figures of a report. Each draws on `ax` or on a new Matplotlib Figure, and returns the Figure."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from kinelex.core.arrays import Floats, Ints, Labels
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.evaluation.clips import Predictions
from kinelex.evaluation.learning import LearningCurve
from kinelex.evaluation.results import Results
from kinelex.plot.style import INK, colour, figure_of, shortened, styled

_SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f8fb", "#8db4ea", colour(0), "#1c4a8c"])
_MOST_NAMED = 60  # ticks on an axis; beyond this, only every so many is named
_MOST_NUMBERED = 30  # classes whose matrix has numbers in its cells


def confusion_matrix(predictions: Predictions, ax: Axes | None = None) -> Figure:
    """How many clips of each action (rows) got each answer (columns). The shade is the share of the row.

    Parameters
    ----------
    predictions : Predictions
        Such as `Results.predictions` gives.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
    """
    counts = predictions.confusion
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # Counts over many runs would not fit in the cells.
    numbers, across = (counts, "answer") if counts.max() < 1000 else (100 * shares, "answer (% of the row)")
    return _matrix(shares, numbers, predictions.classes, across, ax)


def probability_matrix(predictions: Predictions, ax: Axes | None = None) -> Figure:
    """The mean probability that clips of each action (rows) gave to each action (columns), in per cent.

    Parameters
    ----------
    predictions : Predictions
        Such as `Results.predictions` gives.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
    """
    means = predictions.mean_probabilities
    return _matrix(means, 100 * means, predictions.classes, "mean probability, %", ax)


def accuracy_by_subject(predictions: Predictions, ax: Axes | None = None) -> Figure:
    """A bar for the share of each person's clips that were named rightly.

    Parameters
    ----------
    predictions : Predictions
        Of clips whose `subject` is known.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not (accuracies := predictions.accuracy_by_subject):
        raise KinelexError("The subjects of these clips are not known. Set each Recording's subject.")
    with styled(ax, (5.6, 3.2), accuracies) as ax:
        ax.bar(range(len(accuracies)), [100 * each for each in accuracies.values()], 0.7, color=colour(0))
        ax.axhline(100 * predictions.accuracy, color=INK, linewidth=1, linestyle="--")
        crowded = sum(len(shortened(subject)) + 1 for subject in accuracies) > 60
        ax.set_xticks(*_ticks(list(accuracies), 35), rotation=90 if crowded else 0)
        ax.set(xlabel="subject", ylabel="accuracy, %", ylim=(0, 101))
        ax.grid(axis="y")
        return figure_of(ax)


def learning_curve(curve: LearningCurve, ax: Axes | None = None) -> Figure:
    """Accuracy against the examples of each action, with one standard deviation over the runs.

    Parameters
    ----------
    curve : LearningCurve
        Such as `kinelex.evaluation.learning_curve` gives.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
    """
    accuracy = np.array(curve.accuracy)
    spread = np.array(curve.spread)
    with styled(ax, (5.6, 3.2)) as ax:
        low, high = np.clip([accuracy - spread, accuracy + spread], 0, 100)
        ax.fill_between(curve.examples, low, high, color=colour(0), alpha=0.15, linewidth=0)
        ax.plot(curve.examples, accuracy, "o-", color=colour(0))
        ax.set(xscale="log", xlabel="training examples of each action", ylabel="accuracy, %")
        ax.set_ylim(min(low.min() - 2, 90), 101)
        ax.set_xticks(curve.examples, map(str, curve.examples))
        ax.minorticks_off()
        ax.grid(axis="y")
        return figure_of(ax)


def sweep(results: Results, ax: Axes | None = None) -> Figure:
    """The first figure of each entry that has a `cell`: its first setting across, and a line for each of the others.

    Parameters
    ----------
    results : Results
        Of experiments that have a `cell`, such as {"W": 3, "K": 625}.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.figure.Figure
    """
    entries = [entry for entry in results.entries if entry.cell]
    if not entries:
        raise KinelexError("These results hold no sweep. Give their experiments a `cell`.")
    across = next(iter(entries[0].cell))
    places = list(dict.fromkeys(str(entry.cell[across]) for entry in entries))
    lines: dict[str, list[tuple[int, float | None]]] = {}
    for entry in entries:
        name = ", ".join(f"{key} = {value}" for key, value in entry.cell.items() if key != across)
        lines.setdefault(name, []).append((places.index(str(entry.cell[across])), results.rows_of(entry)[0].mean))
    with styled(ax, (7.5, 3.4), [*places, *lines]) as ax:
        for index, (name, points) in enumerate(lines.items()):
            ax.plot(*zip(*points, strict=True), "o-", color=colour(index), label=name)
        ax.set_xticks(range(len(places)), places)
        ax.set(xlabel=across, ylabel=results.rows_of(entries[0])[0].figure)
        ax.grid(axis="y")
        if len(lines) > 1:
            ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        return figure_of(ax)


def timeline(tracks: Mapping[str, Sequence[Event]], ax: Axes | None = None, *, legend: bool = True) -> Figure:
    """A row of events for each name, against time.

    Parameters
    ----------
    tracks : dict of str to list of Event
        Such as {"labelled": truth, "detected": found}.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    legend : bool, default True
        Whether to say which label has which colour.

    Returns
    -------
    matplotlib.figure.Figure
    """
    labels = sorted({event.label for events in tracks.values() for event in events}, key=str)
    with styled(ax, (9, 0.9 + 0.35 * len(tracks) + 0.07 * min(len(labels), _MOST_NUMBERED)), [*tracks, *labels]) as ax:
        colours = {label: colour(index) for index, label in enumerate(labels)}
        for row, events in enumerate(tracks.values()):
            spans = [(event.start, 0.97 * event.duration) for event in events]  # so that repetitions stay apart
            shades = [colours[event.label] for event in events]
            ax.broken_barh(spans, (row - 0.38, 0.76), facecolors=shades, linewidth=0)
        ax.set_yticks(*_ticks(list(tracks)))
        ax.spines["left"].set_visible(False)
        ax.set(xlabel="seconds", ylim=(max(len(tracks), 1) - 0.5, -0.5))
        if legend and 0 < len(labels) <= _MOST_NUMBERED:
            keys = [Patch(color=shade) for shade in colours.values()]
            names = [f" {shortened(each)}" for each in labels]
            ax.legend(keys, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, handlelength=1, handletextpad=0.2)
        return figure_of(ax)


def _matrix(shades: Floats, numbers: Floats | Ints, classes: Labels, across: str, ax: Axes | None) -> Figure:
    side = min(max(0.3 * len(classes), 3.5), 8) + 0.07 * max(len(shortened(label)) for label in classes) + 0.4
    slant = 45 if len(classes) <= _MOST_NUMBERED else 90
    with styled(ax, (side, side * 0.95), classes) as ax:
        ax.imshow(shades, cmap=_SHADES, vmin=0, vmax=1, interpolation="none")
        ax.set_xticks(*_ticks(classes.tolist()), rotation=slant, ha="right", va="center", rotation_mode="anchor")
        ax.set_yticks(*_ticks(classes.tolist()))
        ax.set(xlabel=across, ylabel="true action")
        ax.tick_params(length=0, pad=5)
        ax.spines[:].set_visible(False)
        if len(classes) <= _MOST_NUMBERED:
            for row, column in np.argwhere(numbers >= 0.5):
                ink = "white" if shades[row, column] > 0.5 else INK
                number = f"{numbers[row, column]:.0f}"
                ax.text(column, row, number, color=ink, size=8, ha="center", va="center", in_layout=False)
        return figure_of(ax)


def _ticks(labels: Sequence[object], most: int = _MOST_NAMED) -> tuple[range, list[str]]:
    places = range(0, len(labels), 1 + len(labels) // (most + 1))
    return places, [shortened(labels[place]) for place in places]
