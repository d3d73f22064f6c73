"""Detecting in many files, in parallel, and so that an interrupted run loses nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.parallel import Workers
from kinelex.project.files import Reader
from kinelex.project.journal import Journal, fingerprint

Outcome = list[Event] | KinelexError


@dataclass(frozen=True)
class Search:
    """A detector and how its files are read. `identity` is a `fingerprint` of all that decides the events."""

    detector: Any
    reader: Reader
    identity: str

    def key(self, file: Path) -> str:
        return fingerprint(self.identity, file)

    def run(self, files: Sequence[Path], workers: Workers, journal: Journal) -> Iterator[tuple[Path, Outcome]]:
        """Each file with its events, or with what is wrong with it: first those in the journal, then as they finish."""
        keys = {file: self.key(file) for file in files}
        waiting = [file for file in files if keys[file] not in journal.finished]
        yield from ((file, journal.finished[keys[file]]) for file in files if keys[file] in journal.finished)
        here = workers.scheduler is None and workers.jobs == 1  # other processes may have another working folder
        for index, outcome in workers.run(Search._of, self, waiting if here else [each.absolute() for each in waiting]):
            if isinstance(outcome, list):
                journal.add(keys[waiting[index]], outcome)
            yield waiting[index], outcome

    def _of(self, file: Path) -> Outcome:
        try:
            events = [event for track in self.reader(file) for event in self.detector.detect(track)]
        except KinelexError as error:
            return error
        return sorted(events, key=lambda event: event.start)
