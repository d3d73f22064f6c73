"""The files that a search's events are written to: a label table, JSON, ELAN documents or a BORIS project."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError, note
from kinelex.core.event import Event
from kinelex.io.labels import Mark, write_labels
from kinelex.project.details import DetailedEvent
from kinelex.project.findings import Found
from kinelex.project.journal import Journal
from kinelex.project.outputs import Content, content_of, replacing

Targets = dict[Path, list[Path]]  # each file to write, and the recordings that it is about

_SUFFIXES = (".csv", ".tsv", ".json", ".eaf", ".boris")


def without_results(files: list[Path], outputs: list[Path]) -> list[Path]:
    """Leave out what an earlier run wrote for these outputs, and its backups, which a pattern like *.csv brings in.

    Parameters
    ----------
    files : list of Path
        What was given as recordings.
    outputs : list of Path
        The names that the user gave for the results.

    Returns
    -------
    list of Path
        The rest; but all of `files` if nothing else was given.
    """

    def is_result(file: Path) -> bool:
        beside = (output for output in outputs if file.parent.resolve() == output.parent.resolve())
        named_alike = any(file.name.startswith(f"{output.stem}.") for output in beside)
        return named_alike and content_of(file) in (Content.LABELS, Content.FRAMES, Content.SUMMARY)

    return [file for file in files if not is_result(file)] or files


def targets_for(output: Path | None, recordings: list[Path]) -> Targets:
    """Name the files to write. ELAN needs one for each recording, named OUTPUT.RECORDING.eaf.

    Parameters
    ----------
    output : Path or None
        The name that the user gave. Its suffix picks the format.
    recordings : list of Path
        What is going to be searched.

    Returns
    -------
    dict
        For each file to write, the recordings that it is about.
    """
    if output is None:
        return {}
    if output.suffix.lower() not in _SUFFIXES:
        raise KinelexError(f"Cannot write {output}: the name should end in {', '.join(_SUFFIXES)}.")
    if output.suffix.lower() != ".eaf" or len(recordings) == 1:
        return {output: recordings}
    targets = {}
    taken = set()
    last_number: dict[str, int] = {}
    for file in recordings:
        name = file.stem
        while name.casefold() in taken:
            last_number[file.stem] = last_number.get(file.stem, 1) + 1
            name = f"{file.stem}.{last_number[file.stem]}"
        taken.add(name.casefold())
        targets[output.with_suffix(f".{name}.eaf")] = [file]
    return targets


def write_targets(targets: Targets, write: Callable[[Path, Found], None], found: Found, journal: Journal) -> None:
    """Write each target. One that lacks some of its recordings replaces only a result that lacked some too.

    Parameters
    ----------
    targets : dict
        From `targets_for`.
    write : callable
        Writes one file from the findings of its recordings, as `write_events` does.
    found : dict
        The findings of each recording that was searched without an error.
    journal : Journal
        Remembers which targets are incomplete, and holds the events that are not written.
    """
    for target, recordings in targets.items():
        own = {file: found[file] for file in recordings if file in found}
        if len(own) == len(recordings):
            with replacing(target):
                write(target, own)
        elif not own:
            continue
        elif content_of(target) is Content.NOTHING or journal.is_incomplete(target):
            with replacing(target):
                write(target, own)
            journal.mark_incomplete(target)
        else:
            note(
                f"{target} is left as it was, since {len(recordings) - len(own)} of {len(recordings)} files failed. "
                "The others' events are saved: mend or leave out those files, and run this again to write them."
            )


def event_rows(found: Found) -> list[dict[str, Any]]:
    """The events as JSON has them.

    Parameters
    ----------
    found : dict
        The findings of each recording.

    Returns
    -------
    list of dict
        For each event, `file` and its fields.
    """
    return [{"file": str(file), **asdict(event)} for file in found for event in found[file].events]


def write_events(target: Path, found: Found) -> None:
    """Write events in the format that the target's suffix names.

    Parameters
    ----------
    target : Path
    found : dict
        The findings of each recording.
    """
    if target.suffix.lower() == ".json":
        with atomic_write(target) as output:
            output.write(json.dumps(event_rows(found), indent=2).encode())
        return
    names = {file: seen_from(target.parent, file) for file in found}
    write_labels(target, [_mark(names[file], event) for file in found for event in found[file].events], names.values())


def _mark(file: str, event: Event) -> Mark:
    mark = Mark.of(file, event)
    return replace(mark, remarks=event.remarks) if isinstance(event, DetailedEvent) else mark


def seen_from(folder: Path, file: Path) -> str:
    """A label file names its recordings from where it lies, so that it can be trained on wherever that is done.

    Parameters
    ----------
    folder : Path
        Where the label file lies.
    file : Path
        A recording.

    Returns
    -------
    str
        The way from one to the other, with forward slashes.
    """
    try:
        return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return file.resolve().as_posix()
