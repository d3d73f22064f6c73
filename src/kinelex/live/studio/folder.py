"""A project folder as the studio keeps it. Each step leaves files that `kinelex train` accepts, wherever it stops."""

import os
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, groupby
from pathlib import Path
from typing import Any
from uuid import uuid4

from kinelex import io, project
from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.io.inference.joints import by_names
from kinelex.io.labels import BACKGROUND, Mark, is_background, read_labels, write_labels
from kinelex.live import messages
from kinelex.models.storage import save
from kinelex.project.checks import misspellings
from kinelex.project.files import SKELETON_FILE, is_label_file, survey
from kinelex.project.folders import marks_from_folders
from kinelex.project.intervals import FileClock
from kinelex.project.matching import Directory, marks_by_track

TABLE, MODEL, TAKES, TRASH = "labels.csv", "model.klx", "takes", ".trash"


class Folder:
    """Takes are known by their name in the label table. Names of new files are numbers, and never a label."""

    def __init__(self, root: Path, reader: project.Reader | None = None, tiers: Sequence[str] = ()) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()
        self._reader, self._tiers = reader or project.Reader(), tiers
        self._written = b""  # the table as it was last written here
        self._numbers = count(1)  # never gives a name twice, even if its take is still being recorded

    def path(self, *parts: str | Path) -> Path:
        """The one way to a file, which no name and no link leads out of."""
        path = self.root.joinpath(*parts)
        if not path.resolve().is_relative_to(self.root):
            raise KinelexError(f"{Path(*parts)} lies outside {self.root}. Copy it into the folder.")
        return path

    def marks(self) -> list[Mark]:
        """The label table; without one, what the folders say, since the first table written will replace them."""
        if self.path(TABLE).exists():
            return read_labels(self.path(TABLE))
        present = [path for path in self.root.glob("[!.]*/**/[!.]*") if path.parent.name != TAKES]
        if self.label_files() or not any(map(io.is_recording, present)):
            return []
        return marks_from_folders(self.root, [file for file in survey(self.root)[0] if file.parent.name != TAKES])

    def label_files(self) -> list[Path]:
        found = (path.relative_to(self.root) for path in sorted(self.root.rglob("*")) if is_label_file(path))
        return [self.path(name) for name in found if not any(part.startswith((".", "__MACOSX")) for part in name.parts)]

    def imported(self) -> list[Mark]:
        """What the other label files say, such as ELAN's. They are never written. Each mark's place is its file."""
        if not (sources := [path for path in self.label_files() if path != self.path(TABLE)]):
            return []
        directory, found = Directory(self.root, survey(self.root)[0]), []
        for source in sources:
            for _, (first, *rest) in groupby(read_labels(source, self._tiers), lambda mark: (mark.file, mark.aliases)):
                file, place = self._name(directory.find(first, source.parent)), self._name(source)
                found += [replace(mark, file=file, place=place) for mark in (first, *rest)]
        return found

    def takes(self) -> list[dict[str, Any]]:
        """A take that another label file speaks of has that file's name as its `source`."""
        imported = self.imported()
        sources = {mark.file: mark.place for mark in imported}
        return [take | {"source": sources.get(take["file"])} for take in _summary(imported + self.marks())]

    def trash(self) -> list[dict[str, Any]]:
        binned = sorted(self.path(TRASH).glob(f"*/{TABLE}"), key=lambda table: table.stat().st_mtime_ns)
        return [{**take, "bin": table.parent.name} for table in binned for take in _summary(self._binned(table))]

    def new_name(self) -> str:
        used = {mark.file for mark in self.marks()} | {take["file"] for take in self.trash()}
        names = (f"{TAKES}/take-{number:03}.csv" for number in self._numbers)
        return next(name for name in names if name not in used and not self.path(name).exists())

    def check_labels(self, labels: Iterable[str], file: str = "") -> None:
        """Refuse now what training would refuse later."""
        others = [replace(mark, place=mark.file) for mark in self.imported() + self.marks() if mark.file != file]
        new = [Mark(file, label, place="new") for label in labels]
        for message in set(misspellings(others + new)) - set(misspellings(others)):
            raise KinelexError(message)

    def add(self, file: str, take: Recording, events: Sequence[Event]) -> None:
        """Save a take, all of which is background apart from `events`. Doing it again changes nothing."""
        self.path(file).parent.mkdir(exist_ok=True)
        self._keep_skeleton(take)
        io.write(take, self.path(file))
        self._write(file, [Mark(file, BACKGROUND)], events, self._reader.everybody(self.path(file)))

    def open(self, file: str) -> tuple[Recording, list[Event]]:
        own, track, everybody = self._read(file)
        clock = FileClock(everybody)
        events = [clock.event(mark, track) for mark in own if not is_background(mark.label)]
        return track, sorted(events, key=lambda event: event.start)

    def label(self, file: str, events: Sequence[Event]) -> None:
        own, track, everybody = self._read(file)
        self._check_editable(file)
        self.check_labels((event.label for event in events), file)
        for event in events:
            if event.start < 0 or event.end > track.span[1] + 0.01 or not len(track.between(event.start, event.end)):
                raise KinelexError(f"{event.label!r} from {event.start:g} to {event.end:g} s is not inside {file}.")
        self._write(file, own, events, everybody)

    def delete(self, file: str) -> None:
        marks = self.marks()
        own, source = self._own(file, self.imported() + marks), self._locate(file)
        self._check_editable(file)
        place = self.path(TRASH, uuid4().hex)
        place.mkdir(parents=True)
        write_labels(place / TABLE, [replace(mark, file=self._name(source)) for mark in own])
        self._write_table([mark for mark in marks if mark.file != file])
        source.rename(place / f"take{source.suffix}")

    def restore(self, bin_name: str) -> None:
        if bin_name not in {take["bin"] for take in self.trash()}:
            raise KinelexError("That take is not in the trash.")
        table = self.path(TRASH, bin_name, TABLE)
        own, marks = self._binned(table), self.marks()
        target = self.path(own[0].file)
        if (kept := self.path(TRASH, bin_name, f"take{target.suffix}")).exists():
            if target.exists():
                raise KinelexError(f"There is another {own[0].file} now. Rename it first.")
            target.parent.mkdir(parents=True, exist_ok=True)
            kept.rename(target)
        self._write_table([mark for mark in marks if mark.file != own[0].file] + own)
        shutil.rmtree(table.parent)

    def train(self, method: str) -> Any:
        """What `kinelex train FOLDER` does."""
        corpus = project.load(
            self.root, replace(self._reader, joints=()), tiers=self._tiers, progress=lambda files: map(self.path, files)
        )
        for recording in corpus.recordings:
            _ = recording.seconds  # without a rate there would be no detector
        model = project.train(corpus, method, options=self._reader.options, joints=self._reader.joints)
        save(model, self.path(MODEL))
        return model

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(self.path(path), self.root)).as_posix()

    def _check_editable(self, file: str) -> None:
        name = self._name(self._locate(file))
        if source := next((mark.place for mark in self.imported() if mark.file == name), None):
            raise KinelexError(f"The labels of {name} are in {source}, which the studio only reads. Change them there.")

    def _binned(self, table: Path) -> list[Mark]:
        return read_labels(self.path(table))

    def _own(self, file: str, marks: list[Mark]) -> list[Mark]:
        if own := [mark for mark in marks if mark.file == file]:
            return own
        raise KinelexError(f"There is no take {file!r:.80} in {TABLE}.")

    def _locate(self, file: str) -> Path:
        if self.path(file).is_file() and io.is_recording(self.path(file)):
            return self.path(file)
        return self.path(Directory(self.root, survey(self.root)[0]).find(Mark(file, "", place=TABLE), self.root))

    def _read(self, file: str) -> tuple[list[Mark], Recording, list[Recording]]:
        own = self._own(file, self.imported() + self.marks())
        everybody = self._reader.for_folder(self.root).everybody(self._locate(file))
        index, own = min(marks_by_track(own, everybody).items())
        return own, everybody[index], everybody

    def _write(self, file: str, old: list[Mark], events: Sequence[Event], everybody: list[Recording]) -> None:
        """Replace the actions among a track's marks, in the unit that the table uses."""
        marks, clock = self.marks(), FileClock(everybody)
        in_frames = any(mark.in_frames for mark in marks)
        bound = clock.frame_at if in_frames else float
        blank = replace(old[0], label=BACKGROUND, start=None, end=None, score=None, in_frames=in_frames)
        whole = not events or any(mark.start is None for mark in old)
        new = [blank] if whole else [mark for mark in old if is_background(mark.label)]
        new += [replace(blank, label=event.label, start=bound(event.start), end=bound(event.end)) for event in events]
        mine = [mark.file == file and mark.person == blank.person for mark in marks]
        first = mine.index(True) if any(mine) else len(marks)
        others = [mark for mark, replaced in zip(marks, mine, strict=True) if not replaced]
        self._write_table(others[:first] + new + others[first:])

    def _write_table(self, marks: list[Mark]) -> None:
        table = self.path(TABLE)
        if table.exists() and table.read_bytes() != self._written:  # it may have columns that are not written back
            self.path(TRASH).mkdir(exist_ok=True)
            shutil.copy(table, self.path(TRASH, f"labels-{time.strftime('%Y%m%d-%H%M%S')}-{uuid4().hex[:4]}.csv"))
        write_labels(table, marks)
        self._written = table.read_bytes()

    def _keep_skeleton(self, take: Recording) -> None:
        """A table holds no bones, so those of a tracker that no preset describes go in a file of their own."""
        skeleton, path = take.skeleton, self.path(SKELETON_FILE)
        if (skeleton.bones or skeleton.heading) and by_names(skeleton.joints)[0] != skeleton and not path.exists():
            with atomic_write(path) as file:
                file.write(messages.encode(messages.described(skeleton)).encode())


def _summary(marks: list[Mark]) -> list[dict[str, Any]]:
    labels: dict[str, list[str]] = {}
    for mark in marks:
        labels.setdefault(mark.file, []).extend([] if is_background(mark.label) else [mark.label])
    return [{"file": file, "labels": actions} for file, actions in labels.items()]
