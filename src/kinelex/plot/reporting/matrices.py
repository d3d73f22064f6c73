"""A matrix of actions as the cells of an HTML table, which keeps its letters' size and scrolls under its names."""

from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Floats, Ints, Labels
from kinelex.plot.names import short_names

_WIDEST_SPAN = 1000  # columns; HTML's limit


class Cell(NamedTuple):
    """A number and its share of the row; or, without one, a run of `span` empty cells."""

    column: int
    span: int = 1
    number: int | None = None
    share: float = 0


class Matrix(NamedTuple):
    """Rows for the true actions, and a column for each action. Only cells with a number take room in the page."""

    names: dict[str, str]  # each label's short name
    rows: list[list[Cell]]
    across: str  # what the columns stand for
    reading: str  # what a cell says, with {true}, {answer}, {number} and {share} to fill in

    @classmethod
    def of(cls, classes: Labels, numbers: Floats | Ints, shares: Floats, across: str, reading: str) -> "Matrix":
        rows = [_cells(*row) for row in zip(np.rint(numbers).astype(int), shares, strict=True)]
        return cls(short_names(map(str, classes)), rows, across, reading)


def _cells(numbers: Ints, shares: Floats) -> list[Cell]:
    cells = []
    reached = 0
    for column in np.flatnonzero(numbers).tolist():
        cells += [*_empty(reached, column), Cell(column, 1, int(numbers[column]), round(float(shares[column]), 3))]
        reached = column + 1
    return cells + _empty(reached, len(numbers))


def _empty(first: int, stop: int) -> list[Cell]:
    return [Cell(column, min(stop - column, _WIDEST_SPAN)) for column in range(first, stop, _WIDEST_SPAN)]
