"""What the text in a table's cell means: a number, a time, or text that a spreadsheet must not run."""

import re

import numpy as np
import polars as pl

NO_VALUE = ["", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "-nan(ind)", "none", "null", "nil", "-", "--", "?"]

_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_GROUPED = r"^[-+]?[1-9]\d{0,2}(%s\d{3})+$"
_CLOCK = r"^(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d*)?)$"
_ZONE = r" ?(?:Z|UTC|([-+]\d\d):?(\d\d))$"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TIME_OF_DAY = r"^(?:(\d+[-/.]\d+[-/.]\d+),? |0 days )?(\d+:\d\d:\d\d(?:[.,:]\d+)?)\s?(?:([AaPp])[Mm])?$"
_DATE_ORDERS = ("%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d/%m/%y", "%m/%d/%y")
_HALF_A_DAY = 12 * 3600
_FORMULA = r"('*[=+\-@\t\r])"


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def decimal_marks(cells: pl.Series) -> set[str]:
    """Which of "." and "," these cells show to be a decimal mark. "1,234" shows nothing: it may be a thousand."""
    numbers = cells.filter(cells.str.contains(r"^[-+\u2212]?[\d.,:]*\d([eE][-+]?\d+)?$"))
    marks = set()
    for mark in ".,":
        last = numbers.str.contains(rf"^[^{mark}]*[{mark}][^.,]*$")
        if (last & ~numbers.str.contains(_GROUPED % f"[{mark}]")).any():
            marks.add(mark)
    return marks


def may_be_thousands(cells: pl.Series) -> pl.Series:
    return cells.str.contains(_GROUPED % ",")


def to_numbers(cells: pl.Series, marks: set[str]) -> pl.Series:
    """Float64, and null where the text is no number. A mark that is not among `marks` may group thousands."""
    plain = cells if "." in marks else cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    if (numbers := plain.cast(pl.Float64, strict=False)).null_count() == cells.null_count():
        return numbers
    text = pl.first().str.replace("\u2212", "-").str.replace_all(r"\b[ '\u2019\u00a0\u202f](\d{3})", "${1}")
    for mark in {".", ","} - marks:
        grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^{mark}\d]\d*)?$")
        text = pl.when(grouped).then(text.str.replace_all(mark, "", literal=True)).otherwise(text)
    return cells.to_frame().select(text.str.replace(",", ".").cast(pl.Float64, strict=False)).to_series()


def to_seconds(cells: pl.Series, marks: set[str]) -> pl.Series:
    """Like `to_numbers`, and also "1.5 s", mm:ss.f and hh:mm:ss.f."""
    numbers = to_numbers(cells.str.replace(r"(\d) ?(s|secs?|seconds?)$", "${1}"), marks)
    if numbers.null_count() == cells.null_count():
        return numbers
    cells = cells.str.replace(r"^(\d+:\d\d:\d\d):(\d{3})$", "${1}.${2}")  # as .NET programs write milliseconds
    parts = cells.str.extract_groups(_CLOCK).struct.unnest()
    hours, minutes, seconds = (part.str.replace(",", ".").cast(pl.Float64, strict=False) for part in parts)
    return numbers.fill_null((hours.fill_null(0) * 3600 + minutes * 60 + seconds).round(9))


def is_moment(cell: str) -> bool:
    """Whether it is an ISO date, or a time as a clock shows it."""
    return bool(_ISO_DATE.match(cell) or re.match(_CLOCK, cell) or re.match(_TIME_OF_DAY, cell))


def moments_to_seconds(cells: pl.Series) -> pl.Series:
    """Seconds for the cells that pass `is_moment`, and null for others."""
    if (dated := _dates_to_seconds(cells)).count():
        return dated
    date, clock, half = cells.str.extract_groups(_TIME_OF_DAY).struct.unnest()
    seconds = to_seconds(clock.fill_null(cells), {".", ","})
    noon = half.is_in(["P", "p"]).cast(pl.Float64) * _HALF_A_DAY
    seconds = (seconds % _HALF_A_DAY + noon).fill_null(seconds)
    days = _days_since_1970(date)
    hours = seconds // 3600
    if ((days.diff() == 1) & (hours.shift() == 11) & (hours == 12)).any():  # a 12-hour clock without AM and PM
        return seconds
    return seconds + 2 * _HALF_A_DAY * days


def _days_since_1970(dates: pl.Series) -> pl.Series:
    """03/04 may be in March or in April, so take the order of day and month in which the dates lie closest together.

    It is 0 if there are no dates, or no order fits all of them.
    """
    plain = dates.str.replace_all(r"[-.]", "/")
    readings = [plain.str.to_date(order, strict=False).cast(pl.Int64) for order in _DATE_ORDERS]
    fitting = [days for days in readings if 0 < days.count() == dates.count() and (days >= 0).all()]
    if not fitting:
        return pl.zeros(len(dates), pl.Int64, eager=True)
    days = min(fitting, key=lambda days: int(np.ptp(days.drop_nulls().to_numpy())))
    return days.fill_null(strategy="forward").fill_null(strategy="backward")


def _dates_to_seconds(cells: pl.Series) -> pl.Series:
    """Seconds since 1970 for ISO dates with a time of day and perhaps a zone, and null for anything else."""
    text = cells.str.replace("T", " ").str.replace(",", ".")
    local = text.str.replace(_ZONE, "").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    hours, minutes = (part.cast(pl.Int64).fill_null(0) for part in text.str.extract_groups(_ZONE).struct.unnest())
    return local.dt.epoch("us") / 1e6 - hours * 3600 - hours.sign() * minutes * 60


def defused(cells: pl.Series) -> pl.Series:
    """With an apostrophe before whatever a spreadsheet would take for a formula."""
    return cells.str.replace(f"^{_FORMULA}", "'${1}")


def restored(cell: str) -> str:
    """The inverse of `defused`."""
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA, cell) else cell
