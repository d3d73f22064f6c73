"""Remembering the finished files of a long run, so that it can go on after an interruption."""

import hashlib
import json
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from kinelex.core.errors import note
from kinelex.core.event import Event


def fingerprint(*facts: object) -> str:
    """Changes with any fact. A Path stands for its contents too, by their size and when they last changed."""
    return hashlib.sha256(
        repr([_state(fact) if isinstance(fact, Path) else fact for fact in facts]).encode()
    ).hexdigest()


class Journal:
    """Events by fingerprint, a line of JSON for each. A line cut short is ignored. Without a path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.finished: dict[str, list[Event]] = {}
        if path is None:
            return
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError):
                    key, events = json.loads(line)
                    self.finished[key] = [Event(*fields) for fields in events]

    def add(self, key: str, events: list[Event]) -> None:
        if self.path is None:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as lines:
                lines.write("\n" + json.dumps([key, [astuple(event) for event in events]]))
        except OSError as error:
            note(f"Cannot write {self.path} ({error.strerror}), so this run could not be resumed.")
            self.path = None

    def discard(self) -> None:
        if self.path:
            with suppress(OSError):
                self.path.unlink()


def _state(path: Path) -> list[tuple[object, ...]]:
    files = [file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.exists()]
    stats = [(file.resolve(), file.stat()) for file in files]
    return [(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats]
