"""Remembering the finished files of a long run, so that it can go on after an interruption."""

import hashlib
import io
import json
import shutil
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import polars as pl

from kinelex.core.errors import note
from kinelex.core.event import Event
from kinelex.project.details import DetailedEvent
from kinelex.project.findings import Findings


def fingerprint(*facts: object) -> str:
    """A short text that changes with any of the facts.

    Parameters
    ----------
    *facts
        Values with a lasting `repr`. A Path stands for its contents too, by their size and when they last changed.

    Returns
    -------
    str
        64 hexadecimal digits.
    """
    described = [_state(fact) if isinstance(fact, Path) else fact for fact in facts]
    return hashlib.sha256(repr(described).encode()).hexdigest()


class Journal:
    """Findings by fingerprint, a line of JSON for each. A line cut short is ignored.

    The probabilities of their frames are files in a folder beside it.

    Parameters
    ----------
    path : Path or None
        The journal's file, which need not exist. With None, nothing is kept.

    Attributes
    ----------
    finished : dict
        What earlier runs found, by fingerprint.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._failed = False
        self.finished: dict[str, Findings] = {}
        if path is None:
            return
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError, OSError):
                    key, *parts = json.loads(line)
                    self.finished[key] = _restored(_frames_file(path, key), *parts)

    def add(self, key: str, findings: Findings) -> Findings:
        """Keep the findings for the next run, and give them back with their frames on disk and no longer in memory.

        If that cannot be done, a note says so and the work goes on.
        """
        if self.path is None or self._failed:
            return findings
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            size = None
            if isinstance(findings.frames, pl.DataFrame):
                file = _frames_file(self.path, key)
                file.parent.mkdir(exist_ok=True)
                packed = io.BytesIO()
                findings.frames.write_parquet(packed)
                size = file.write_bytes(packed.getvalue())
                findings = replace(findings, frames=file)
            line = [key, [asdict(event) for event in findings.events], findings.people, findings.span, size]
            with self.path.open("a", encoding="utf-8") as lines:
                lines.write("\n" + json.dumps(line))
        except OSError as error:
            note(f"Cannot write {self.path} ({error.strerror}), so this run could not be resumed.")
            self._failed = True
        return findings

    @property
    def was_interrupted(self) -> bool:
        """Whether an earlier run began, and did not end well."""
        return bool(self.finished)

    def mark_begun(self) -> None:
        """Leave a trace of this run, even if it crashes on its first file."""
        if not self.was_interrupted:
            self.add(fingerprint("begun"), Findings())

    def mark_incomplete(self, output: Path) -> None:
        """Remember that this file, as it is now, is the result of a run that partly failed."""
        self.add(fingerprint("incomplete", output), Findings())

    def is_incomplete(self, output: Path) -> bool:
        """Whether an earlier run marked this file, and nobody has changed it since."""
        return fingerprint("incomplete", output) in self.finished

    def discard(self) -> None:
        """Delete the journal's files."""
        if self.path:
            shutil.rmtree(_frames_file(self.path, "").parent, ignore_errors=True)
            with suppress(OSError):
                self.path.unlink()


def _frames_file(journal: Path, key: str) -> Path:
    return journal.with_name(f"{journal.name}-frames") / f"{key}.parquet"


def _restored(
    frames: Path, events: list[dict[str, Any]], people: list[Any], span: list[float], size: int | None
) -> Findings:
    """The findings of a line. `size` is that of the file with their frames, if they have one."""
    if size is not None and frames.stat().st_size != size:
        raise ValueError("The frames are incomplete.")
    start, end = span
    restored = [(DetailedEvent if "angles" in each else Event)(**each) for each in events]
    return Findings(restored, people, (start, end), None if size is None else frames)


def _state(path: Path) -> list[tuple[object, ...]]:
    """Hidden files do not count, since the journal itself may lie in a folder of frames."""
    state: list[tuple[object, ...]] = []
    with suppress(OSError):  # reading it will say what is wrong
        for file in sorted(path.glob("[!.]*")) if path.is_dir() else [path]:
            if file.exists():
                status = file.stat()
                state.append((file.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return state
