"""Detecting in many files, in parallel, and so that an interrupted run loses nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.parallel import Workers
from kinelex.project.details import detailed
from kinelex.project.files import Reader
from kinelex.project.journal import Journal, fingerprint

EventsOrError = list[Event] | KinelexError


@dataclass(frozen=True)
class Search:
    """A detector, and how its files are read.

    Attributes
    ----------
    detector
        A trained model with `detect`.
    reader : Reader
        Gives the people of a file.
    identity : str
        A `fingerprint` of all that decides the events, but for the file.
    details : bool
        Whether each event comes as a `DetailedEvent`. The detector then needs `compare`.
    """

    detector: Any
    reader: Reader
    identity: str
    details: bool = False

    def key(self, file: Path) -> str:
        """What a journal knows this search of this file by."""
        return fingerprint(self.identity, self.details, file)

    def run(self, files: Sequence[Path], workers: Workers, journal: Journal) -> Iterator[tuple[Path, EventsOrError]]:
        """Search the files. Whatever goes wrong with one costs the others nothing.

        Parameters
        ----------
        files : sequence of Path
            The recordings.
        workers : Workers
            Where the work runs.
        journal : Journal
            Gives the files that are done already, and is told of each that finishes.

        Yields
        ------
        file : Path
            First those in the journal, then the others as they finish.
        outcome : list of Event, or KinelexError
            Its events in the order of their starts, or what is wrong with it.
        """
        keys = {file: self.key(file) for file in files}
        waiting = [file for file in files if keys[file] not in journal.finished]
        yield from ((file, journal.finished[keys[file]]) for file in files if keys[file] in journal.finished)
        here = workers.scheduler is None and workers.jobs == 1  # other processes may have another working folder
        paths = waiting if here else [file.absolute() for file in waiting]
        for index, outcome in workers.run(Search._of, self, paths, if_fatal=_fatal):
            if isinstance(outcome, list):
                journal.add(keys[waiting[index]], outcome)
            yield waiting[index], outcome

    def _of(self, file: Path) -> EventsOrError:
        try:
            events = [event for track in self.reader(file) for event in self._in(track)]
        except KinelexError as error:
            return error
        except MemoryError:
            return KinelexError(f"{file}: there is not enough memory for it.")
        except Exception as error:
            summary = f"{type(error).__name__}: {error}".splitlines()[0]
            return KinelexError(f"{file}: it met a fault in Kinelex ({summary}).")
        return sorted(events, key=lambda event: event.start)

    def _in(self, track: Recording) -> list[Event]:
        events = self.detector.detect(track)
        return [detailed(event, track, self.detector) if self.details else event for event in events]


def _fatal(file: Path) -> EventsOrError:
    return KinelexError(f"{file}: it kills the worker that takes it. It may be damaged, or too large for the memory.")
