"""kinelex detect"""

import os
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from kinelex.cli.guard import check_output
from kinelex.cli.options import AsJson, Jobs, ModelFile, Reading, Scheduler
from kinelex.cli.output import print_json, print_table, progress, say
from kinelex.cli.startup import without_scikit_learn
from kinelex.cli.tuning import Tuning
from kinelex.core.errors import KinelexError

if TYPE_CHECKING:
    from kinelex.core.event import Event
    from kinelex.project.batch import Search

Found = dict[Path, list["Event"]]

_SUFFIXES = (".csv", ".tsv", ".json", ".eaf", ".boris")


def detect(
    model_file: ModelFile,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Long recordings, or folders of them.")],
    tuning: Tuning,
    reading: Reading,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the events: .csv, .json, .eaf or .boris.")
    ] = None,
    counts: Annotated[bool, Option("--counts", help="Print only how often each action happens.")] = False,
    as_json: AsJson = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Find and count the actions in long recordings. An interrupted run goes on where it stopped."""
    from kinelex.parallel import Workers
    from kinelex.project.files import is_label_file, recordings_in
    from kinelex.project.journal import Journal
    from kinelex.project.problems import Problems

    recordings = recordings_in(files)
    targets = _targets(output, recordings)
    label_files = (path for folder in files for path in folder.rglob("*") if is_label_file(path))
    check_output(list(targets), [model_file, *recordings, *label_files, reading.skeleton])
    search = _search(model_file, tuning, reading)
    journal, problems = Journal(_journal_path(output, recordings) if len(recordings) > 1 else None), Problems()
    if done := sum(search.key(file) in journal.finished for file in recordings):
        say(f"Resuming: {done} of {len(recordings)} files are already done.")
    outcomes = dict(progress(search.run(recordings, Workers(jobs, scheduler), journal), "Detecting", len(recordings)))
    found: Found = {}
    for file in recordings:
        if isinstance(outcome := outcomes[file], list):
            found[file] = outcome
        else:
            problems.add(str(outcome))
    if found:
        for target, covered in targets.items():
            _write(target, {file: found[file] for file in covered if file in found})
        _print(found, counts or output is not None, as_json)
    problems.raise_any()
    journal.discard()


def _search(model_file: Path, tuning: Tuning, reading: Reading) -> "Search":
    from importlib.metadata import version

    from kinelex.project.batch import Search
    from kinelex.project.journal import fingerprint

    identity = fingerprint(version("kinelex"), model_file, tuning, reading, reading.skeleton and Path(reading.skeleton))
    with without_scikit_learn():
        model = tuning.detector(model_file)
    return Search(model, reading.reader(model), identity)


def _journal_path(output: Path | None, recordings: list[Path]) -> Path:
    from platformdirs import user_cache_path

    from kinelex.project.journal import fingerprint

    if output:
        return output.with_name(f".{output.name}.progress")
    return user_cache_path("kinelex") / f"{fingerprint(str(recordings[0].resolve().parent))[:32]}.progress"


def _targets(output: Path | None, recordings: list[Path]) -> dict[Path, list[Path]]:
    """The files to write, and the recordings that each is about. ELAN needs one for each."""
    if output is None:
        return {}
    if output.suffix.lower() not in _SUFFIXES:
        raise KinelexError(f"Cannot write {output}: the name should end in {', '.join(_SUFFIXES)}.")
    if output.suffix.lower() != ".eaf" or len(recordings) == 1:
        return {output: recordings}
    targets, seen = {}, Counter[str]()
    for file in recordings:
        seen[file.stem.casefold()] += 1
        number = f".{count}" if (count := seen[file.stem.casefold()]) > 1 else ""
        targets[output.with_suffix(f".{file.stem}{number}.eaf")] = [file]
    return targets


def _write(target: Path, found: Found) -> None:
    import json

    from kinelex._util.atomic import atomic_write
    from kinelex.io.labels import Mark, write_labels

    if target.suffix.lower() == ".json":
        with atomic_write(target) as file:
            file.write(json.dumps(_events(found), indent=2).encode())
    elif found:
        names = {file: _seen_from(target.parent, file) for file in found}
        write_labels(target, [Mark.of(names[file], event) for file in found for event in found[file]], names.values())


def _seen_from(folder: Path, file: Path) -> str:
    """A label file names its recordings from where it lies, so that it can be trained on wherever that is done."""
    try:
        return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return file.resolve().as_posix()


def _print(found: Found, counts_only: bool, as_json: bool) -> None:
    if as_json:
        print_json(_counts(found) if counts_only else _events(found))
        return
    if not counts_only and any(found.values()):
        print_table(_events(found))
        print()
    print_table(_counts(found))


def _events(found: Found) -> list[dict[str, Any]]:
    return [{"file": str(file), **asdict(event)} for file, events in found.items() for event in events]


def _counts(found: Found) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for file, events in found.items():
        counts = Counter((event.person, event.label) for event in events)
        own = [{"person": key[0], "label": key[1], "count": counts[key]} for key in sorted(counts, key=str)]
        rows += [{"file": str(file), **row} for row in own or [{"person": None, "label": None, "count": 0}]]
    return rows
