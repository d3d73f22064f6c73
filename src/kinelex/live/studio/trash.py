"""What was deleted, kept so that it can come back whole."""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError
from kinelex.io.labels import Mark, read_labels, write_labels
from kinelex.io.labels.editing import LabelEditor, RemovedRow
from kinelex.live.studio.inventory import Inventory
from kinelex.live.studio.label_store import TABLE, LabelStore, by_file, shown_labels

TRASH = ".trash"
_ROWS = "rows.json"  # the rows as the table had them
_RENAMED = "renamed.json"  # the present name of each action that was renamed since


class Trash:
    """A folder, or *bin*, for each deletion. It holds the rows that left the label table, and perhaps their recording.

    Parameters
    ----------
    files : Inventory
    labels : LabelStore
    """

    def __init__(self, files: Inventory, labels: LabelStore) -> None:
        self._files = files
        self._labels = labels

    def listing(self) -> list[dict[str, Any]]:
        """The `files` and `labels` of each bin, oldest first, with the name of the `bin` that `restore` takes."""
        entries = []
        for place in self._bins():
            marks = self._marks(place)
            renamed = self._renamed(place)
            labels = [renamed.get(label, label) for label in shown_labels(marks)]
            entries.append({"bin": place.name, "files": list(by_file(marks)), "labels": labels})
        return entries

    def delete_take(self, file: str) -> None:
        """Move a recording to the trash, with its rows."""
        if not self._labels.marks_of(file):
            raise KinelexError(f"There is no take {file!r:.80} in {self._labels.table.name}.")
        source = self._files.locate(file)
        self._labels.check_editable(file)
        place = self._remove(lambda mark: mark.file == file, self._files.name(source))
        source.rename(place / f"take{source.suffix}")

    def delete_rows(self, chosen: Callable[[Mark], bool]) -> None:
        """Move some rows of the table to the trash. Their recordings stay."""
        self._remove(chosen)

    def restore(self, name: str) -> None:
        """Undo the deletion that made this bin."""
        place = next((place for place in self._bins() if place.name == name), None)
        if not place:
            raise KinelexError("That take is not in the trash.")
        marks = self._marks(place)
        target = self._files.path(marks[0].file)
        if (kept := self._files.path(place, f"take{target.suffix}")).exists():
            if target.exists():
                raise KinelexError(f"There is another {marks[0].file} now. Rename it first.")
            target.parent.mkdir(parents=True, exist_ok=True)
            kept.rename(target)
        for file in by_file(marks):
            self._check_present(file)
        with self._labels.editing() as editor:
            self._put_back(editor, place, marks)
        shutil.rmtree(place)

    def rename(self, old: str, new: str) -> None:
        """Have the examples of an action come back under its new name."""
        for place in self._bins():
            renamed = self._renamed(place)
            present = {label: renamed.get(label, label) for label in shown_labels(self._marks(place))}
            if changes := {label: new for label, name in present.items() if name == old}:
                _write_json(place / _RENAMED, renamed | changes)

    def _remove(self, chosen: Callable[[Mark], bool], file: str | None = None) -> Path:
        """The bin is written before the table, so that a crash between them loses nothing."""
        place = self._files.path(TRASH, uuid4().hex)
        with self._labels.editing() as editor:
            marks = {row: mark for row, mark in editor.marks.items() if chosen(mark)}
            removed = [editor.remove(row) for row in marks]
            place.mkdir(parents=True)
            _write_json(place / _ROWS, [asdict(row) for row in removed])
            write_labels(place / TABLE, [replace(mark, file=file or mark.file) for mark in marks.values()])
        return place

    def _put_back(self, editor: LabelEditor, place: Path, marks: list[Mark]) -> None:
        earlier = set(editor.marks)
        present = set(editor.marks.values())  # a crash may have kept them from being removed
        if (path := self._files.path(place, _ROWS)).exists():
            rows = [RemovedRow(**fields) for fields in json.loads(path.read_bytes())]
            for mark, removed in reversed(list(zip(marks, rows, strict=True))):
                if mark not in present:
                    editor.put_back(mark, removed)
        else:  # a bin of 0.1.0
            for mark in marks:
                if mark not in present:
                    editor.add(mark)
        renamed = self._renamed(place)
        for row in set(editor.marks) - earlier:
            label = editor.marks[row].label
            editor.relabel(row, renamed.get(label, label))

    def _check_present(self, file: str) -> None:
        """Rows about a recording that is gone would stop all training."""
        if not self._files.directory().candidates(Mark(file, ""), self._files.root):
            raise KinelexError(f"These labels are about {file}, which is gone. Restore it first.")

    def _bins(self) -> list[Path]:
        tables = sorted(self._files.path(TRASH).glob(f"*/{TABLE}"), key=lambda table: table.stat().st_mtime_ns)
        return [table.parent for table in tables]

    def _marks(self, place: Path) -> list[Mark]:
        return read_labels(self._files.path(place, TABLE))

    def _renamed(self, place: Path) -> dict[str, str]:
        path = self._files.path(place, _RENAMED)
        return json.loads(path.read_bytes()) if path.exists() else {}


def _write_json(path: Path, value: object) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps(value).encode())
