"""`--report`, for `evaluate` and `benchmark`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kinelex.cli.output import progress, say, working
from kinelex.core.errors import KinelexError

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


def write_report(results: "Results", path: Path | None, title: str, subtitle: str, workers: "Workers") -> None:
    from kinelex import evaluation, plot

    if path is None:
        return
    curve = evaluation.learning_curve(
        results, workers=workers, progress=partial(progress, description="Learning curve")
    )
    with working("Drawing"):
        plot.report(results, path, curve, title=title, subtitle=subtitle)
    say(f"Wrote {path}")
