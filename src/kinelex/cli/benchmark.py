"""`kinelex benchmark`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinelex._util.terminal import working
from kinelex.cli.options import AsJson, Force, Jobs, Scheduler
from kinelex.cli.output import print_json, print_table, print_text, progress
from kinelex.cli.report import Report, check_report, write_report
from kinelex.core.errors import KinelexError


def benchmark(
    dataset: Annotated[str | None, Argument(metavar="DATASET", help="A public dataset; see --list.")] = None,
    data: Annotated[Path | None, Option(metavar="DIR", help="The dataset's folder, or the one above it.")] = None,
    protocol: Annotated[str | None, Option(metavar="NAME", help="By default the paper's, or 'standard'.")] = None,
    method: Annotated[str | None, Option(metavar="NAME", help="auto (the default), dam or stats-calculus.")] = None,
    listed: Annotated[bool, Option("--list", help="List the protocols, of DATASET or of all.")] = False,
    download: Annotated[bool, Option("--download", help="Fetch the files that have a direct address.")] = False,
    max_runs: Annotated[int | None, Option(metavar="N", min=1, help="Only the first N runs of each row.")] = None,
    as_json: AsJson = False,
    report: Report = None,
    force: Force = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Run a published protocol, and show the result beside the published figure."""
    from kinelex.evaluation.benchmarking import choose_protocol, plan, with_caveats
    from kinelex.evaluation.runner import run
    from kinelex.parallel import Workers

    if listed or dataset is None:
        _list_protocols(dataset, method, as_json)
        return
    chosen = choose_protocol(dataset, protocol, method)
    workers = Workers(jobs, scheduler)
    if data is None:
        raise KinelexError(f"Say where {dataset} is, or where --download should put it: --data DIR")
    check_report(report, [data], force)
    title = f"{dataset}: {chosen.name}, method {chosen.method}"
    with working(f"Reading {dataset}"):
        entries = plan(chosen, data, download=download)
    bar = partial(progress, description=title)
    results = with_caveats(run(entries, workers=workers, max_runs=max_runs, progress=bar))
    head = {"dataset": dataset, "protocol": chosen.name, "method": chosen.method, "description": chosen.description}
    try:  # first, since a reader such as `head` may end the command at any line that is printed
        write_report(results, report, title, chosen.description, workers)
    finally:
        if as_json:
            print_json(head | {"rows": [row._asdict() for row in results.rows], "notes": results.notes})
        else:
            print_text(f"{title}\n{chosen.description}\n")
            print_table(results.table)


def _list_protocols(dataset: str | None, method: str | None, as_json: bool) -> None:
    from kinelex.evaluation.protocols import registered

    rows = [
        {"dataset": each.dataset, "protocol": each.name, "method": each.method or "any", "what": each.description}
        for each in registered(dataset)
        if method is None or each.method in (None, method)
    ]
    (print_json if as_json else print_table)(rows)
