"""Results go to standard output, and everything else to standard error. No text is ever read as markup."""

import json
import logging
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from kinelex._util.terminal import console, printable, working
from kinelex.core.errors import KinelexWarning

Item = TypeVar("Item")


def say(message: str, style: str | None = None) -> None:
    """Tell the user something, on standard error."""
    console().print(printable(message), style=style, soft_wrap=True)


def print_text(text: str = "") -> None:
    """Print part of a result, with escapes for whatever the terminal cannot show."""
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def print_json(result: object) -> None:
    """Print a result as JSON, in ASCII."""
    print(json.dumps(result, indent=2), flush=True)


def print_table(rows: Sequence[Mapping[str, object]], decimals: int = 2) -> None:
    """Print rows under their keys, less any empty column. Nothing is cut or wrapped, so it can be piped."""
    from rich.cells import cell_len

    columns = []
    for key in dict.fromkeys(key for row in rows for key in row):
        values = [row.get(key) for row in rows]
        if all(value is None for value in values):
            continue
        cells = [key, *(_cell(value, decimals) for value in values)]
        width = max(map(cell_len, cells))
        numeric = all(isinstance(value, int | float | None) for value in values)
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        columns.append([gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    if columns:
        print_text("\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True)))


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """The same items, with a progress bar while they are gone through."""
    with working(description, len(items) if isinstance(items, Sequence) else total) as advance:
        for item in items:
            yield item
            advance()


@contextmanager
def notes_shown() -> Iterator[None]:
    """Print each distinct warning as one plain line, and likewise the notice that Numba has to compile."""
    logger = logging.getLogger("kinelex._util.jit")
    handler = _FirstMessage()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)

    @cache  # Python's own filter lets a text through again when it comes from another line
    def say_once(text: str) -> None:
        say(f"Note: {text}", style="yellow")

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", KinelexWarning)
            warnings.showwarning = lambda message, *_: say_once(str(message))
            yield
    finally:
        logger.removeHandler(handler)


class _FirstMessage(logging.Handler):
    said = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.said:
            self.said = True
            say(record.getMessage(), style="dim")


def _cell(value: object, decimals: int) -> str:
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    return "" if value is None else printable(str(value)).replace("\n", " ")
