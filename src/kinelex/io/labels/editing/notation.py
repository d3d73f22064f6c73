"""Writing a time the way that its column has the others."""

import re
from collections.abc import Iterable

import polars as pl

from kinelex.io.labels.columns import Unit
from kinelex.io.tables.cells import decimal_marks

_TIME = re.compile(r"(?P<clock>\d+(?::\d\d?){0,2})(?:(?P<mark>[.,:])(?P<decimals>\d+))?(?P<suffix> ?s\w*)?")
_NEEDED_DECIMALS: dict[Unit, int] = {"seconds": 3, "milliseconds": 0, "minutes": 5, "frames": 0}  # for a millisecond
_MOST_DECIMALS = 6


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The one decimal mark that these cells show, if there is one."""
    marks = decimal_marks(pl.Series(list(cells), dtype=pl.String))
    return marks.pop() if len(marks) == 1 else None


def written_like(value: float, example: str, unit: Unit, mark: str, separator: str) -> str:
    """A time as text, exact to a millisecond.

    Parameters
    ----------
    value : float
        In `unit`, and not negative.
    example : str
        A cell to follow, such as "12,40", "1.5 s", "01:02.5" or "0:01:02:500". It may be empty.
    unit : {"seconds", "milliseconds", "minutes", "frames"}
    mark : str
        The table's decimal mark, for an example that has none.
    separator : str
        The table's, which decides whether "1,234" can be told from a thousand.

    Returns
    -------
    str
    """
    match = _TIME.fullmatch(example)
    style = match.groupdict("") if match else {"clock": "0", "mark": "", "decimals": "", "suffix": ""}
    if unit in ("seconds", "minutes") or style["mark"] == mark:
        mark = style["mark"] or mark
        shown = min(len(style["decimals"]), _MOST_DECIMALS)
    else:  # the example is whole, and any mark in it groups thousands
        shown = 0
    whole, _, decimals = f"{value:.{max(_NEEDED_DECIMALS[unit], shown)}f}".partition(".")
    decimals = decimals.rstrip("0").ljust(shown, "0")
    clock = _on_clock(int(whole), style["clock"].split(":"))
    if mark == "," and separator != ";" and len(decimals) == 3 and ":" not in clock:
        decimals += "0"
    return clock + (mark + decimals if decimals else "") + style["suffix"]


def _on_clock(whole: int, example: list[str]) -> str:
    """A whole number in as many sexagesimal places as the example has: plain, mm:ss or hh:mm:ss."""
    places: list[str] = []
    for _ in example[1:]:
        whole, place = divmod(whole, 60)
        places.insert(0, f"{place:02}")
    width = len(example[0]) if places or example[0].startswith("0") else 1
    return ":".join([f"{whole:0{width}}", *places])
