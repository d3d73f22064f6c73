"""Detecting in many files, in parallel, and so that an interrupted run loses nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.io.video.files import is_video
from kinelex.parallel import Workers
from kinelex.project.details import detailed
from kinelex.project.files import Reader
from kinelex.project.findings import Findings
from kinelex.project.frame_table import frames_of
from kinelex.project.intervals import FileClock
from kinelex.project.journal import Journal, fingerprint

FindingsOrError = Findings | KinelexError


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
    frames : bool
        Whether the probabilities of each frame are wanted too.
    """

    detector: Any
    reader: Reader
    identity: str
    details: bool = False
    frames: bool = False

    def key(self, file: Path) -> str:
        """What a journal knows this search of this file by."""
        return fingerprint(self.identity, self.details, self.frames, file)

    def run(self, files: Sequence[Path], workers: Workers, journal: Journal) -> Iterator[tuple[Path, FindingsOrError]]:
        """Search the files. Whatever goes wrong with one costs the others nothing.

        Parameters
        ----------
        files : sequence of Path
            The recordings. `Reader.track` should have had their videos.
        workers : Workers
            Where the work runs.
        journal : Journal
            Gives the files that are done already, and is told of each that finishes.

        Yields
        ------
        file : Path
            First those in the journal, then the others as they finish.
        outcome : Findings or KinelexError
            What is in it, or what is wrong with it.
        """
        keys = {file: self.key(file) for file in files}
        waiting = [file for file in files if keys[file] not in journal.finished]
        yield from ((file, journal.finished[keys[file]]) for file in files if keys[file] in journal.finished)
        shielded = journal.was_interrupted  # one of these files may be why
        journal.mark_begun()
        for file, outcome in self._outcomes(waiting, workers, shielded):
            yield file, journal.add(keys[file], outcome) if isinstance(outcome, Findings) else outcome

    def _outcomes(self, files: list[Path], workers: Workers, shielded: bool) -> Iterator[tuple[Path, FindingsOrError]]:
        if workers.scheduler and any(map(is_video, files)):  # their tracks are in this machine's cache
            yield from self._outcomes(list(filter(is_video, files)), Workers(), shielded)
            if not (files := [file for file in files if not is_video(file)]):
                return
        paths = [file.absolute() for file in files] if workers.scheduler else files  # its working folders are others
        for index, outcome in workers.run(Search._of, self, paths, _fatal, shielded):
            yield files[index], outcome

    def _of(self, file: Path) -> FindingsOrError:
        try:
            return self._findings(file)
        except KinelexError as error:
            return error
        except MemoryError:
            return KinelexError(f"{file}: there is not enough memory for it.")
        except Exception as error:
            summary = f"{type(error).__name__}: {error}".splitlines()[0]
            return KinelexError(f"{file}: it met a fault in Kinelex ({summary}).")

    def _findings(self, file: Path) -> Findings:
        everybody = self.reader.everybody(file)
        tracks = self.reader.joined(self.reader.chosen(everybody))
        events = sorted((event for track in tracks for event in self._in(track)), key=lambda event: event.start)
        spans = [track.span for track in everybody if len(track)] or [(0.0, 0.0)]
        span = min(start for start, _ in spans), max(end for _, end in spans)
        frames = self._frames(tracks, FileClock(everybody)) if self.frames else None
        return Findings(events, [track.person for track in tracks], span, frames)

    def _frames(self, tracks: list[Recording], clock: FileClock) -> pl.DataFrame:
        labels = self.detector.labels.tolist()
        return pl.concat(frames_of(track, self.detector.probabilities(track), labels, clock) for track in tracks)

    def _in(self, track: Recording) -> list[Event]:
        events = self.detector.detect(track)
        return [detailed(event, track, self.detector) if self.details else event for event in events]


def _fatal(file: Path) -> FindingsOrError:
    return KinelexError(f"{file}: it kills the worker that takes it. It may be damaged, or too large for the memory.")
