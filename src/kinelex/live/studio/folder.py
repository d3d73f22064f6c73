"""A project folder as the studio keeps it. Each step leaves files that `kinelex train` accepts, wherever it stops."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from kinelex import project
from kinelex._util.atomic import atomic_write
from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError, keeping_notes
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.io.inference.joints import by_names
from kinelex.io.labels import BACKGROUND, Mark
from kinelex.io.video.files import video_of
from kinelex.live import messages
from kinelex.live.studio.actions import Actions
from kinelex.live.studio.inventory import Inventory, stamp
from kinelex.live.studio.label_store import LabelStore, version_of
from kinelex.live.studio.labelled_track import LabelledTrack, labelled_bodies
from kinelex.live.studio.ledger import Ledger
from kinelex.live.studio.model_files import ModelFiles
from kinelex.live.studio.own_labels import OwnLabels
from kinelex.live.studio.revision import Removals, first_marks, revise
from kinelex.live.studio.trash import Trash
from kinelex.project.files import SKELETON_FILE
from kinelex.project.intervals import FileClock
from kinelex.project.takes import is_take, take_name, write_take

_LEDGER = ".studio.json"
_LOCK = ".studio.lock"


class Folder:
    """The recordings of a project, each known by its name in the label table.

    Names of new files are numbers, and never a label.

    Parameters
    ----------
    root : Path
        It is made if need be.
    reader : Reader, optional
        How to read its recordings. Models remember its options.
    tiers : sequence of str, optional
        Which tiers of its ELAN and BORIS files to use.
    partial : bool, default False
        Whether only some bouts of its recordings are labelled.

    Attributes
    ----------
    files : Inventory
    labels : LabelStore
    trash : Trash
    actions : Actions
    models : ModelFiles
    """

    def __init__(
        self, root: Path, reader: project.Reader | None = None, tiers: Sequence[str] = (), partial: bool = False
    ) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()
        self.reader = reader or project.Reader()
        self.partial = partial
        self.files = Inventory(self.root)
        ledger = Ledger(self.path(_LEDGER))
        self.labels = LabelStore(self.files, ledger, OwnLabels(self.files, self.reader, partial), tiers)
        self.trash = Trash(self.files, self.labels)
        self.actions = Actions(self.files, self.labels, self.trash)
        self.models = ModelFiles(self.files, ledger)
        self._removals: dict[str, Removals] = defaultdict(dict)
        self._numbers = count(1)  # never gives a name twice, even if its take is still being recorded
        self._notes: dict[str, list[str]] = {}  # from making each take
        self._opened: tuple[str, Recording] | None = None
        self._last_read: tuple[object, list[Recording], list[str]] | None = None

    @property
    def together(self) -> bool:
        """Whether takes keep a group of bodies."""
        return bool(self.reader.together)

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
        """A file inside the folder."""
        return self.files.path(*parts)

    def new_name(self) -> str:
        """A name that no take has, or had."""
        used = {mark.file for mark in self.labels.editable()}
        used.update(file for entry in self.trash.listing() for file in entry["files"])
        names = map(take_name, self._numbers)
        return next(name for name in names if name not in used and not self.path(name).exists())

    def add(self, file: str, take: Recording, events: Sequence[Event], notes: Sequence[str] = ()) -> None:
        """Save a take, all of which is background apart from `events`. Doing it again changes nothing."""
        if not self.labels.table.exists() and self.labels.editable():
            self.labels.start_table()  # first, since videos are left out beside a take from another tracker
        self.path(file).parent.mkdir(exist_ok=True)
        self._keep_skeleton(take)
        write_take(take, self.path(file))
        self._notes[file] = list(notes)
        clock = FileClock(self.reader.everybody(self.path(file)))
        marks = [Mark(file, BACKGROUND), *(Mark(file, event.label, event.start, event.end) for event in events)]
        if not self.labels.table.exists():
            self.labels.start_table(marks)
            return
        with self.labels.editing() as editor:
            if all(mark.file != file for mark in editor.marks.values()):
                for mark in marks:
                    editor.add(mark, clock.frame_at)

    def open(self, file: str) -> LabelledTrack:
        """A recording, labelled or not."""
        marks = self.labels.marks_of(file)
        everybody, notes = self._read(self.files.locate(file))
        with keeping_notes() as on_bodies:
            recording, own = labelled_bodies(everybody, marks, self.reader)
        self._opened = file, recording
        notes = [*self._notes.get(file, []), *notes, *on_bodies]
        return LabelledTrack(recording, own, FileClock(everybody), version_of(marks), notes)

    def tracks(self, file: str) -> list[Recording]:
        """The chosen people of a recording, the main one first."""
        return self.reader.chosen(self._read(self.files.locate(file))[0])

    def recording(self, file: str) -> Recording:
        """That of `open`. Playing asks for it every few seconds, so the labels are not read again."""
        if not (self._opened and self._opened[0] == file):
            return self.open(file).recording
        return self._opened[1]

    def video(self, file: str) -> Path | None:
        """The video that a recording was tracked from. One outside the folder raises KinelexError."""
        recording = self.files.locate(file)
        found = None if is_take(recording) else video_of(recording)
        return found and self.path(found)

    def label(self, file: str, events: Sequence[Event], version: object) -> str:
        """Change the events that `open` gave to `events`, unless `version` is outdated, and give the new version."""
        track = self.open(file)
        self.labels.check_editable(file)
        others = [mark for mark in self.labels.marks() if mark.file != file]
        self.labels.check_spelling({event.label for event in events}, others)
        with self.labels.editing() as editor:
            if version_of(mark for mark in editor.marks.values() if mark.file == file) != version:
                raise KinelexError(
                    f"The labels of {file} were changed elsewhere. Here they are; make your change again."
                )
            own = set(track.marks)
            if rows := [row for row, mark in editor.marks.items() if mark in own]:
                revise(editor, rows, events, track.recording, track.clock, self._removals[file])
            else:
                for mark in first_marks(file, events, track.recording, others):
                    editor.add(mark, track.clock.frame_at)
        return version_of(self.labels.marks_of(file))

    def corpus(self) -> Corpus:
        """What `kinelex train FOLDER` learns from, with all its joints."""
        reader = replace(self.reader, joints=())
        corpus = project.load(
            self.root,
            reader,
            tiers=self.labels.tiers,
            partial=self.partial,
            progress=lambda files: map(self.path, files),
        )
        for recording in corpus.recordings:
            _ = recording.seconds  # without a rate there would be no detector
        return corpus

    def _read(self, path: Path) -> tuple[list[Recording], list[str]]:
        """The people of a file, and the notes on it. The latest is kept, since each edit and each replay needs it."""
        origin = path, stamp(path), stamp(self.path(SKELETON_FILE)), self.reader
        if not (self._last_read and self._last_read[0] == origin):
            with keeping_notes() as notes:
                self._last_read = origin, self.reader.for_folder(self.root).everybody(path), notes
        return self._last_read[1:]

    def _keep_skeleton(self, take: Recording) -> None:
        """A table holds no bones, so those of a tracker that no preset describes go in a file of their own."""
        skeleton = take.skeleton.member
        path = self.path(SKELETON_FILE)
        if (skeleton.bones or skeleton.heading) and by_names(skeleton.joints)[0] != skeleton and not path.exists():
            with atomic_write(path) as file:
                file.write(messages.encode(messages.described(skeleton)).encode())
