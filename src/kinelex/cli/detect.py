"""kinelex detect"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from kinelex.cli.options import AsJson, Force, Jobs, ModelFile, Reading, Scheduler
from kinelex.cli.output import print_json, print_table, progress, say
from kinelex.cli.tuning import Tuning
from kinelex.core.errors import KinelexError

if TYPE_CHECKING:
    from kinelex.core.event import Event
    from kinelex.project.batch import Search
    from kinelex.project.event_files import Found


def detect(
    model_file: ModelFile,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Long recordings, or folders of them.")],
    tuning: Tuning,
    reading: Reading,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the events: .csv, .json, .eaf or .boris.")
    ] = None,
    force: Force = False,
    counts: Annotated[bool, Option("--counts", help="Print only how often each action happens.")] = False,
    details: Annotated[
        bool, Option("--details", help="Say how each action was done: its extent, likeness and joint angles.")
    ] = False,
    as_json: AsJson = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Find and count the actions in long recordings. An interrupted run goes on where it stopped."""
    from kinelex.parallel import Workers
    from kinelex.project.event_files import targets_for, without_results, write_events
    from kinelex.project.files import recordings_in
    from kinelex.project.journal import Journal
    from kinelex.project.outputs import Content, check_outputs
    from kinelex.project.problems import Problems

    recordings = without_results(recordings_in(files, [output] if output else []), output)
    targets = targets_for(output, recordings)
    check_outputs(targets, Content.LABELS, [model_file, *recordings, reading.skeleton], force)
    search = _search(model_file, tuning, reading, details)
    journal = Journal(_journal_path(output, recordings))
    if done := sum(search.key(file) in journal.finished for file in recordings):
        say(f"Resuming: {done} of {len(recordings)} files are already done.")
    outcomes = dict(progress(search.run(recordings, Workers(jobs, scheduler), journal), "Detecting", len(recordings)))
    found: Found = {}
    problems = Problems()
    for file in recordings:
        if isinstance(outcome := outcomes[file], list):
            found[file] = outcome
        else:
            problems.add(str(outcome))
    if found:
        write_events(targets, found, journal)
        _print(found, counts or output is not None, as_json)
    problems.raise_any()
    journal.discard()


def _search(model_file: Path, tuning: Tuning, reading: Reading, details: bool) -> "Search":
    from importlib.metadata import version

    from kinelex.models.detector.model import DetectorModel
    from kinelex.project.batch import Search
    from kinelex.project.journal import fingerprint

    identity = fingerprint(version("kinelex"), model_file, tuning, reading, reading.skeleton and Path(reading.skeleton))
    model = tuning.detector(model_file)
    if details:
        if not isinstance(model, DetectorModel):
            raise KinelexError(f"The model {model_file} has no --details. The default method's detector does.")
        model.form.require_teachers()
    return Search(model, reading.reader(model), identity, details)


def _journal_path(output: Path | None, recordings: list[Path]) -> Path | None:
    from platformdirs import user_cache_path

    from kinelex.project.journal import fingerprint

    if output:
        return output.with_name(f".{output.name}.progress")
    if len(recordings) == 1:
        return None
    return user_cache_path("kinelex") / f"{fingerprint(str(recordings[0].resolve().parent))[:32]}.progress"


def _print(found: "Found", counts_only: bool, as_json: bool) -> None:
    from kinelex.project.event_files import event_rows

    if as_json:
        print_json(_counts(found) if counts_only else event_rows(found))
        return
    if not counts_only and any(found.values()):
        print_table([_row(file, event) for file, events in found.items() for event in events])
        print()
    print_table(_counts(found))


def _row(file: Path, event: "Event") -> dict[str, Any]:
    from kinelex.project.details import DetailedEvent

    row = {name: getattr(event, name) for name in ("label", "start", "end", "score", "person")}
    return {"file": str(file), **row, **(event.summary if isinstance(event, DetailedEvent) else {})}


def _counts(found: "Found") -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for file, events in found.items():
        counts = Counter((event.person, event.label) for event in events)
        own = [{"person": key[0], "label": key[1], "count": counts[key]} for key in sorted(counts, key=str)]
        rows += [{"file": str(file), **row} for row in own or [{"person": None, "label": None, "count": 0}]]
    return rows
