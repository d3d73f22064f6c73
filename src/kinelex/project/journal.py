"""Remembering the finished files of a long run, so that it can go on after an interruption."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from kinelex.core.errors import note
from kinelex.core.event import Event
from kinelex.project.details import DetailedEvent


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
    """Events by fingerprint, a line of JSON for each. A line cut short is ignored.

    Parameters
    ----------
    path : Path or None
        The journal's file, which need not exist. With None, nothing is kept.

    Attributes
    ----------
    finished : dict
        The events that earlier runs found, by fingerprint.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.finished: dict[str, list[Event]] = {}
        if path is None:
            return
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError):
                    key, events = json.loads(line)
                    self.finished[key] = [(DetailedEvent if "angles" in each else Event)(**each) for each in events]

    def add(self, key: str, events: list[Event]) -> None:
        """Keep the events for the next run. If that cannot be done, a note says so and the work goes on."""
        if self.path is None:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as lines:
                lines.write("\n" + json.dumps([key, [asdict(event) for event in events]]))
        except OSError as error:
            note(f"Cannot write {self.path} ({error.strerror}), so this run could not be resumed.")
            self.path = None

    def mark_incomplete(self, output: Path) -> None:
        """Remember that this file, as it is now, is the result of a run that partly failed."""
        self.add(fingerprint("incomplete", output), [])

    def is_incomplete(self, output: Path) -> bool:
        """Whether an earlier run marked this file, and nobody has changed it since."""
        return fingerprint("incomplete", output) in self.finished

    def discard(self) -> None:
        """Delete the journal's file."""
        if self.path:
            with suppress(OSError):
                self.path.unlink()


def _state(path: Path) -> list[tuple[object, ...]]:
    """Hidden files do not count, since the journal itself may lie in a folder of frames."""
    state: list[tuple[object, ...]] = []
    with suppress(OSError):  # reading it will say what is wrong
        for file in sorted(path.glob("[!.]*")) if path.is_dir() else [path]:
            if file.exists():
                status = file.stat()
                state.append((file.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return state
