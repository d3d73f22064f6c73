"""`--report`, for `evaluate` and `benchmark`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kinelex._util.terminal import working
from kinelex.cli.output import progress, say
from kinelex.core.errors import KinelexError, without_notes

if TYPE_CHECKING:
    from kinelex.evaluation import Results
    from kinelex.parallel import Workers


def _page(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise KinelexError(f"Cannot write the report as {path}: its name should end in .html.")
    return path


Report = Annotated[
    Path | None, Option(metavar="FILE.html", callback=_page, help="Also write a page with figures and replays.")
]


def check_report(path: Path | None, inputs: Iterable[Path | str | None], force: bool) -> None:
    """Before any work, refuse a report that would destroy something."""
    from kinelex.project.outputs import Content, check_outputs

    if path is not None:
        check_outputs([path], Content.PAGE, inputs, force)


def write_report(results: "Results", path: Path | None, title: str, subtitle: str, workers: "Workers") -> None:
    """If a report was asked for, measure its learning curve and draw it."""
    from kinelex import evaluation, plot
    from kinelex.project.outputs import replacing

    if path is None:
        return
    bar = partial(progress, description="Learning curve")
    with without_notes():  # they would be about samples of the data, which the user never sees
        curve = evaluation.learning_curve(results, workers=workers, progress=bar)
    with working("Drawing"), replacing(path):
        plot.report(results, path, curve, title=title, subtitle=subtitle)
    say(f"Wrote {path}")
