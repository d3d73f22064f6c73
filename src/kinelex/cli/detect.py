"""kinelex detect"""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from kinelex.cli.options import AsJson, Force, Jobs, ModelFile, Reading, Scheduler
from kinelex.cli.output import print_json, print_table, progress, say
from kinelex.cli.tuning import Tuning
from kinelex.core.errors import KinelexError

if TYPE_CHECKING:
    from kinelex.core.event import Event
    from kinelex.models.stream import StreamModel
    from kinelex.project.batch import Search
    from kinelex.project.findings import Found


@dataclass(frozen=True)
class Tables:
    """The tables that go in a paper."""

    summary: Annotated[
        bool, Option("--summary", help="Print each action's count, seconds, share, mean length and time to the first.")
    ] = False
    bin: Annotated[float | None, Option(metavar="SECONDS", help="Summarise each bin of this length.")] = None
    summary_file: Annotated[Path | None, Option(metavar="OUT.csv", help="Write the summary as a table.")] = None
    frames: Annotated[Path | None, Option(metavar="OUT.csv", help="Write each frame's probabilities.")] = None

    def __post_init__(self) -> None:
        if self.bin is not None and not 0 < self.bin < math.inf:
            raise KinelexError(f"--bin is a positive number of seconds, not {self.bin:g}.")
        for path in self.paths:
            if path.suffix.lower() not in (".csv", ".tsv"):
                raise KinelexError(f"Cannot write {path}: the name should end in .csv or .tsv.")

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.frames, self.summary_file) if path]

    @property
    def summarised(self) -> bool:
        return bool(self.summary or self.bin or self.summary_file)

    def check(self, others: list[Path], inputs: list[Path | str | None], force: bool) -> None:
        """Before any work, refuse to destroy something, or to write where the `others` are going to be written."""
        from kinelex.project.outputs import Content, check_outputs

        for path, content in ((self.frames, Content.FRAMES), (self.summary_file, Content.SUMMARY)):
            check_outputs([path] if path else [], content, inputs, force)
        places = Counter(str(path.resolve()).casefold() for path in [*others, *self.paths])
        if twice := [path for path in self.paths if places[str(path.resolve()).casefold()] > 1]:
            raise KinelexError(f"{twice[0]} is named for two results. Give each a file of its own.")

    def rows(self, found: "Found", model: "StreamModel") -> list[dict[str, Any]]:
        """The summary of the actions that the model looks for."""
        from kinelex.models.stream import expected
        from kinelex.project.summary import summary_rows

        labels = model.labels[expected(getattr(model, "only", None), model.labels)]
        return summary_rows(found, labels.tolist(), self.bin)


def detect(
    model_file: ModelFile,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Long recordings or videos, or folders of them.")],
    tables: Tables,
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
    from kinelex.project.event_files import targets_for, without_results, write_events, write_targets
    from kinelex.project.files import recordings_in
    from kinelex.project.frame_table import write_frames
    from kinelex.project.journal import Journal
    from kinelex.project.outputs import Content, check_outputs
    from kinelex.project.problems import Problems
    from kinelex.project.summary import write_summary

    if counts and tables.summarised:
        raise KinelexError("--counts and --summary each choose what is printed. The summary has the counts too.")
    outputs = [output, *tables.paths] if output else tables.paths
    recordings = without_results(recordings_in(files, outputs), outputs)
    targets = targets_for(output, recordings)
    inputs = [model_file, *recordings, reading.skeleton]
    check_outputs(targets, Content.LABELS, inputs, force)
    tables.check(list(targets), inputs, force)
    search = _search(model_file, tuning, reading, details, tables.frames is not None)
    journal = Journal(_journal_path(outputs, recordings))
    if done := sum(search.key(file) in journal.finished for file in recordings):
        say(f"Resuming: {done} of {len(recordings)} files are already done.")
    workers = Workers(jobs, scheduler)
    search.reader.track(recordings, workers)
    outcomes = dict(progress(search.run(recordings, workers, journal), "Detecting", len(recordings)))
    found: Found = {}
    problems = Problems()
    for file in recordings:
        if isinstance(outcome := outcomes[file], KinelexError):
            problems.add(str(outcome))
        else:
            found[file] = outcome
    if found:
        write_targets(targets, write_events, found, journal)
        if tables.frames:
            write_targets({tables.frames: recordings}, write_frames, found, journal)
        if tables.summarised:
            rows = tables.rows(found, search.detector)
            summaries = {tables.summary_file: recordings} if tables.summary_file else {}
            write_targets(summaries, lambda path, _: write_summary(path, rows), found, journal)
            (print_json if as_json else print_table)(rows)
        else:
            _print(found, counts or output is not None, as_json)
    problems.raise_any()
    journal.discard()


def _search(model_file: Path, tuning: Tuning, reading: Reading, details: bool, frames: bool) -> "Search":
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
    return Search(model, reading.reader(model), identity, details, frames)


def _journal_path(outputs: list[Path], recordings: list[Path]) -> Path | None:
    from kinelex._util.cache_folder import cache_folder
    from kinelex.project.journal import fingerprint

    if outputs:
        return outputs[0].with_name(f".{outputs[0].name}.progress")
    if len(recordings) == 1:
        return None
    return cache_folder() / f"{fingerprint(str(recordings[0].resolve().parent))[:32]}.progress"


def _print(found: "Found", counts_only: bool, as_json: bool) -> None:
    from kinelex.project.event_files import event_rows

    if as_json:
        print_json(_counts(found) if counts_only else event_rows(found))
        return
    if not counts_only and any(findings.events for findings in found.values()):
        print_table([_row(file, event) for file in found for event in found[file].events])
        print()
    print_table(_counts(found))


def _row(file: Path, event: "Event") -> dict[str, Any]:
    from kinelex.project.details import DetailedEvent

    row = {name: getattr(event, name) for name in ("label", "start", "end", "score", "person")}
    return {"file": str(file), **row, **(event.summary if isinstance(event, DetailedEvent) else {})}


def _counts(found: "Found") -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for file, findings in found.items():
        counts = Counter((event.person, event.label) for event in findings.events)
        own = [{"person": key[0], "label": key[1], "count": counts[key]} for key in sorted(counts, key=str)]
        rows += [{"file": str(file), **row} for row in own or [{"person": None, "label": None, "count": 0}]]
    return rows
