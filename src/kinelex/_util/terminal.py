"""Standard error, where messages and progress bars go. No text is ever read as markup."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING

from kinelex._util.names import legible

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL_CODES = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@cache
def console() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False)


@contextmanager
def working(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Show a progress bar on a terminal. Without a total, it pulses.

    This gives the function that advances the bar, by 1 or by the amount that it is given.
    """
    if not console().is_terminal:
        yield lambda *_: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console(), transient=True, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(printable(description), total=total))


def printable(text: str) -> str:
    """Control codes in a label or a file's name would be commands to the terminal."""
    return _CONTROL_CODES.sub(lambda match: repr(match[0])[1:-1], legible(text))
