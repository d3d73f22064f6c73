"""The figures of a report. Each draws on `ax` or on a new Matplotlib Figure, and returns the Figure."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from kinelex.core.arrays import Floats, Ints, Labels
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.evaluation.clips import Predictions
from kinelex.evaluation.learning import LearningCurve
from kinelex.evaluation.results import Results
from kinelex.plot.names import short_names
from kinelex.plot.style import INK, colour, figure_of, styled

_SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f8fb", "#8db4ea", colour(0), "#1c4a8c"])
_MOST_NAMED = 120  # labels; beyond this, an axis names only every so many, and there are no numbers and no legend
_MOST_SLANTED = 30  # names under a matrix; more stand upright
_MOST_SUBJECTS = 24  # names under the bars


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
    shares = predictions.confusion_shares
    if counts.max() < 1000:
        return _matrix(shares, counts, predictions.classes, "answer", ax)
    # Counts over many runs would not fit in the cells.
    return _matrix(shares, 100 * shares, predictions.classes, "answer (% of the row)", ax)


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
    """A bar for the share of each subject's clips that were named rightly.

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
        places, names = _ticks(list(accuracies), _MOST_SUBJECTS)
        crowded = len(names) * max(map(len, names)) > 26
        ax.set_xticks(places, names, rotation=90 if crowded else 0)
        ax.set(xlabel="subject", ylabel="accuracy, %", ylim=(0, 101))
        ax.grid(axis="y")
        return figure_of(ax)


def learning_curve(curve: LearningCurve, ax: Axes | None = None) -> Figure:
    """The actions' mean accuracy against their examples, with one standard deviation over the runs.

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
        whose = "the median action" if curve.ranges else "each action"
        ax.set(xscale="log", xlabel=f"training examples of {whose}", ylabel="mean accuracy of the actions, %")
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
    named = labels if legend and len(labels) <= _MOST_NAMED else []
    with styled(ax, (9, 0.9 + 0.35 * len(tracks) + 0.07 * len(named)), [*tracks, *labels]) as ax:
        colours = {label: colour(index) for index, label in enumerate(labels)}
        for row, events in enumerate(tracks.values()):
            spans = [(event.start, 0.97 * event.duration) for event in events]  # so that repetitions stay apart
            shades = [colours[event.label] for event in events]
            ax.broken_barh(spans, (row - 0.38, 0.76), facecolors=shades, linewidth=0)
        ax.set_yticks(*_ticks(list(tracks)))
        ax.spines["left"].set_visible(False)
        ax.set(xlabel="seconds", ylim=(max(len(tracks), 1) - 0.5, -0.5))
        if named:
            keys = [Patch(color=shade) for shade in colours.values()]
            names = [f" {name}" for name in short_names(named).values()]
            ax.legend(keys, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, handlelength=1, handletextpad=0.2)
        return figure_of(ax)


def _matrix(shades: Floats, numbers: Floats | Ints, classes: Labels, across: str, ax: Axes | None) -> Figure:
    places, names = _ticks(classes.tolist())
    side = max(0.24 * len(names), 3.5) + 0.07 * max(map(len, names)) + 0.4
    slant = 45 if len(classes) <= _MOST_SLANTED else 90
    with styled(ax, (side + 0.7, side * 0.95), classes) as ax:
        picture = ax.imshow(shades, cmap=_SHADES, vmin=0, vmax=1, interpolation="none")
        key = figure_of(ax).colorbar(picture, ax.inset_axes((1.02, 0, 0.025, 1)), format=PercentFormatter(1))
        key.set_label("share of the row")
        ax.set_xticks(places, names, rotation=slant, ha="right", va="center", rotation_mode="anchor")
        ax.set_yticks(places, names)
        ax.set(xlabel=across, ylabel="true action")
        ax.tick_params(length=0, pad=5)
        ax.spines[:].set_visible(False)
        if len(classes) <= _MOST_NAMED:
            for row, column in np.argwhere(numbers >= 0.5):
                ink = "white" if shades[row, column] > 0.5 else INK
                number = f"{numbers[row, column]:.0f}"
                ax.text(column, row, number, color=ink, size=8, ha="center", va="center", in_layout=False)
        return figure_of(ax)


def _ticks(labels: Sequence[object], most: int = _MOST_NAMED) -> tuple[range, list[str]]:
    places = range(0, len(labels), 1 + len(labels) // (most + 1))
    names = short_names(labels)
    return places, [names[labels[place]] for place in places]
