"""A project folder as the studio keeps it. Each step leaves files that `kinelex train` accepts, wherever it stops."""

import hashlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from itertools import chain, count, groupby
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from kinelex import io, project
from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.io.inference.joints import by_names
from kinelex.io.labels import (
    BACKGROUND,
    Mark,
    is_background,
    is_label_file,
    read_label_table,
    read_labels,
    write_labels,
)
from kinelex.io.labels.boris_export import is_boris_export
from kinelex.io.labels.editing import LabelEditor, RemovedRow
from kinelex.live import messages
from kinelex.live.studio.ledger import Ledger
from kinelex.live.studio.revision import Removals, revise
from kinelex.persistence import save
from kinelex.project.checks import misspellings
from kinelex.project.files import SKELETON_FILE, survey
from kinelex.project.folders import marks_from_folders
from kinelex.project.intervals import FileClock
from kinelex.project.matching import Directory, marks_by_track
from kinelex.project.outputs import Content, check_outputs, replacing
from kinelex.project.takes import TAKES, take_name, write_take

TABLE = "labels.csv"
MODEL = "model.klx"
TRASH = ".trash"
_SECOND_TABLE = "labels.tsv"  # where the first is an export from BORIS, which is only read
_LEDGER = ".studio.json"
_LOCK = ".studio.lock"
_ROWS = "rows.json"  # beside a take in the trash: its rows as the table had them


class Folder:
    """The takes, labels and model of a project.

    Takes are known by their name in the label table. Names of new files are numbers, and never a label.

    Parameters
    ----------
    root : Path
        It is made if need be.
    reader : Reader, optional
        How to read its recordings. Models remember its options.
    tiers : sequence of str, optional
        Which tiers of its ELAN and BORIS files to use.
    """

    def __init__(self, root: Path, reader: project.Reader | None = None, tiers: Sequence[str] = ()) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()
        self.reader = reader or project.Reader()
        self._tiers = tiers
        self._ledger = Ledger(self.path(_LEDGER))
        self._removals: dict[str, Removals] = defaultdict(dict)
        self._numbers = count(1)  # never gives a name twice, even if its take is still being recorded
        self._table_name = _SECOND_TABLE if _is_export(self.path(TABLE)) else TABLE

    @property
    def table(self) -> Path:
        """The label table that the studio edits. It need not exist."""
        return self.path(self._table_name)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other studios out. The lock goes with the process, so a crash leaves none behind."""
        try:
            lock = FileLock(self.path(_LOCK)).acquire(timeout=0) if os.access(self.root, os.W_OK) else nullcontext()
        except Timeout:
            raise KinelexError(f"Another studio has {self.root} open. Use its page, or stop it first.") from None
        with lock:
            yield

    def path(self, *parts: str | Path) -> Path:
        """The one way to a file, which no name and no link leads out of."""
        path = self.root.joinpath(*parts)
        if not path.resolve().is_relative_to(self.root):
            raise KinelexError(f"{Path(*parts)} lies outside {self.root}. Copy it into the folder.")
        return path

    def marks(self) -> list[Mark]:
        """The label table; without one, what the folders say, since the first table written will replace them."""
        if self.table.exists():
            return read_labels(self.table)
        present = [path for path in self.root.glob("[!.]*/**/[!.]*") if path.parent.name != TAKES]
        if self.label_files() or not any(map(io.is_recording, present)):
            return []
        return marks_from_folders(self.root, [file for file in survey(self.root)[0] if file.parent.name != TAKES])

    def label_files(self) -> list[Path]:
        """Those at any depth that are not hidden."""
        found = (path.relative_to(self.root) for path in sorted(self.root.rglob("*")) if is_label_file(path))
        return [self.path(name) for name in found if not any(part.startswith((".", "__MACOSX")) for part in name.parts)]

    def imported(self) -> list[Mark]:
        """What the other label files say, such as ELAN's. They are never written. Each mark's place is its file."""
        if not (sources := [path for path in self.label_files() if path != self.table]):
            return []
        directory = Directory(self.root, survey(self.root)[0])
        found = []
        for source in sources:
            for _, (first, *rest) in groupby(read_labels(source, self._tiers), lambda mark: (mark.file, mark.aliases)):
                file = self._name(directory.find(first, source.parent))
                found += [replace(mark, file=file, place=self._name(source)) for mark in (first, *rest)]
        return found

    def takes(self) -> list[dict[str, Any]]:
        """The `file`, `labels` and `version` of each. One that another label file speaks of has it as its `source`."""
        imported = self.imported()
        sources = {mark.file: mark.place for mark in imported}
        return [take | {"source": sources.get(take["file"])} for take in _summary(imported + self.marks())]

    def version(self, file: str) -> str:
        """A short text that changes whenever the take's labels do."""
        return _version(self._own(file, self.imported() + self.marks()))

    def trash(self) -> list[dict[str, Any]]:
        """The deleted takes, oldest first, each with the `bin` that `restore` takes."""
        binned = sorted(self.path(TRASH).glob(f"*/{TABLE}"), key=lambda table: table.stat().st_mtime_ns)
        return [{**take, "bin": table.parent.name} for table in binned for take in _summary(self._binned(table))]

    def new_name(self) -> str:
        """A name that no take has, or had."""
        used = {mark.file for mark in self.marks()} | {take["file"] for take in self.trash()}
        names = map(take_name, self._numbers)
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
        write_take(take, self.path(file))
        clock = FileClock(self.reader.everybody(self.path(file)))
        marks = [Mark(file, BACKGROUND), *(Mark(file, event.label, event.start, event.end) for event in events)]
        if not self.table.exists():
            self._start_table(marks)
            return
        with self._editing() as editor:
            if all(mark.file != file for mark in editor.marks.values()):
                for mark in marks:
                    editor.add(mark, clock.frame_at)

    def open(self, file: str) -> tuple[Recording, list[Event]]:
        """The labelled person of a take, and their actions in order."""
        own, track, clock = self._read(file)
        events = [clock.event(mark, track) for mark in own if not is_background(mark.label)]
        return track, sorted(events, key=lambda event: event.start)

    def label(self, file: str, events: Sequence[Event], version: object) -> str:
        """Change the actions that `open` gave to `events`, unless `version` is outdated, and give the new version."""
        own, track, clock = self._read(file)
        self._check_editable(file)
        self.check_labels((event.label for event in events), file)
        with self._editing() as editor:
            if _version(self._own(file, list(editor.marks.values()))) != version:
                raise KinelexError(
                    f"The labels of {file} were changed elsewhere. Here they are; make your change again."
                )
            rows = [row for row, mark in editor.marks.items() if mark in own]
            revise(editor, rows, events, track, clock, self._removals[file])
        return _version(self._own(file, self.marks()))

    def delete(self, file: str) -> None:
        """Move a take, with its rows, to the trash."""
        own = self._own(file, self.imported() + self.marks())
        source = self._locate(file)
        self._check_editable(file)
        place = self.path(TRASH, uuid4().hex)
        with self._editing() as editor:
            removed = [editor.remove(row) for row, mark in list(editor.marks.items()) if mark.file == file]
            place.mkdir(parents=True)
            with atomic_write(place / _ROWS) as output:
                output.write(json.dumps([asdict(row) for row in removed]).encode())
            write_labels(place / TABLE, [replace(mark, file=self._name(source)) for mark in own])
        source.rename(place / f"take{source.suffix}")

    def restore(self, bin_name: str) -> None:
        """Undo `delete`."""
        if bin_name not in {take["bin"] for take in self.trash()}:
            raise KinelexError("That take is not in the trash.")
        place = self.path(TRASH, bin_name)
        own = self._binned(place / TABLE)
        target = self.path(own[0].file)
        if (kept := self.path(place, f"take{target.suffix}")).exists():
            if target.exists():
                raise KinelexError(f"There is another {own[0].file} now. Rename it first.")
            target.parent.mkdir(parents=True, exist_ok=True)
            kept.rename(target)
        with self._editing() as editor:
            present = set(editor.marks.values())  # a crash may have kept them from being removed
            if self.path(place, _ROWS).exists():
                rows = [RemovedRow(**fields) for fields in json.loads(self.path(place, _ROWS).read_bytes())]
                for mark, row in reversed(list(zip(own, rows, strict=True))):
                    if mark not in present:
                        editor.put_back(mark, row)
            else:
                for mark in own:
                    if mark not in present:
                        editor.add(mark)
        shutil.rmtree(place)

    def train(self, method: str) -> tuple[Any, Path]:
        """Do what `kinelex train FOLDER` does, and give the model and its file. Only the studio's own is replaced."""
        reader = replace(self.reader, joints=())
        corpus = project.load(self.root, reader, tiers=self._tiers, progress=lambda files: map(self.path, files))
        for recording in corpus.recordings:
            _ = recording.seconds  # without a rate there would be no detector
        estimator = project.train(corpus, method, options=self.reader.options, joints=self.reader.joints)
        candidates = (self.root / name for name in chain([MODEL], (f"model-{number}.klx" for number in count(2))))
        path = self.path(next(path for path in candidates if path in self._ledger or not os.path.lexists(path)))
        check_outputs([path], Content.MODEL)
        save(estimator, path)
        self._ledger.add(path)
        return estimator.model_, path

    def latest_model(self) -> Path | None:
        """The newest of model.klx and the files that `train` wrote instead of it."""
        found = [path for path in self.root.glob("model*.klx") if path.name == MODEL or path in self._ledger]
        return max((self.path(path) for path in found), key=lambda path: path.stat().st_mtime_ns, default=None)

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
        raise KinelexError(f"There is no take {file!r:.80} in {self._table_name}.")

    def _locate(self, file: str) -> Path:
        if self.path(file).is_file() and io.is_recording(self.path(file)):
            return self.path(file)
        directory = Directory(self.root, survey(self.root)[0])
        return self.path(directory.find(Mark(file, "", place=self._table_name), self.root))

    def _read(self, file: str) -> tuple[list[Mark], Recording, FileClock]:
        own = self._own(file, self.imported() + self.marks())
        everybody = self.reader.for_folder(self.root).everybody(self._locate(file))
        index, own = min(marks_by_track(own, everybody).items())
        return own, everybody[index], FileClock(everybody)

    def _start_table(self, marks: Sequence[Mark] = ()) -> None:
        write_labels(self.table, [*self.marks(), *marks])
        self._ledger.add(self.table)

    @contextmanager
    def _editing(self) -> Iterator[LabelEditor]:
        """The table as it is on disk now. One that is not as the studio left it is kept as a backup."""
        table = self.table
        if not table.exists():
            self._start_table()
        editor = LabelEditor(table)
        yield editor
        if editor.changed:
            check_outputs([table], Content.LABELS)
            with nullcontext() if table in self._ledger else replacing(table):
                editor.save()
            self._ledger.add(table)

    def _keep_skeleton(self, take: Recording) -> None:
        """A table holds no bones, so those of a tracker that no preset describes go in a file of their own."""
        skeleton = take.skeleton
        path = self.path(SKELETON_FILE)
        if (skeleton.bones or skeleton.heading) and by_names(skeleton.joints)[0] != skeleton and not path.exists():
            with atomic_write(path) as file:
                file.write(messages.encode(messages.described(skeleton)).encode())


def _is_export(table: Path) -> bool:
    return table.is_file() and is_boris_export(read_label_table(table).keys)


def _summary(marks: list[Mark]) -> list[dict[str, Any]]:
    by_file: dict[str, list[Mark]] = {}
    for mark in marks:
        by_file.setdefault(mark.file, []).append(mark)
    return [
        {
            "file": file,
            "labels": [mark.label for mark in own if not is_background(mark.label)],
            "version": _version(own),
        }
        for file, own in by_file.items()
    ]


def _version(marks: list[Mark]) -> str:
    fields = [(mark.label, mark.start, mark.end, mark.in_frames, mark.person) for mark in marks]
    return hashlib.sha256(repr(fields).encode()).hexdigest()[:16]
