"""A project's labels: the one table that the studio edits, and the other label files, which it only reads."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from kinelex.core.errors import KinelexError
from kinelex.core.event import is_action
from kinelex.io.labels import Mark, is_background, read_label_table, read_labels, write_labels
from kinelex.io.labels.boris_export import is_boris_export
from kinelex.io.labels.editing import LabelEditor
from kinelex.live.studio.inventory import Inventory, stamp
from kinelex.live.studio.ledger import Ledger
from kinelex.live.studio.own_labels import OwnLabels
from kinelex.project.checks import misspellings
from kinelex.project.outputs import Content, check_outputs, replacing

TABLE = "labels.csv"
_SECOND_TABLE = "labels.tsv"  # where the first is an export from BORIS, which is only read


class LabelStore:
    """Reads all the labels of a folder, and edits its table.

    Parameters
    ----------
    files : Inventory
    ledger : Ledger
        It tells whether the table is as the studio left it.
    own : OwnLabels
    tiers : sequence of str
        Which tiers of the ELAN and BORIS files to use.
    """

    def __init__(self, files: Inventory, ledger: Ledger, own: OwnLabels, tiers: Sequence[str]) -> None:
        self.tiers = tiers
        self._files = files
        self._ledger = ledger
        self._own = own
        self._table_name = _SECOND_TABLE if _is_export(files.path(TABLE)) else TABLE
        self._imported: list[Mark] = []
        self._imported_from: object = None

    @property
    def table(self) -> Path:
        """The label table that the studio edits. It need not exist."""
        return self._files.path(self._table_name)

    def marks(self) -> list[Mark]:
        """What all the label files say."""
        return self.imported() + self.editable()

    def marks_of(self, file: str) -> list[Mark]:
        """Those of one recording."""
        return [mark for mark in self.marks() if mark.file == file]

    def editable(self) -> list[Mark]:
        """The label table; without any label file, the recordings' own labels, which the first table will replace."""
        if self.table.exists():
            return read_labels(self.table)
        return [] if self._files.label_files() else self._own.marks()

    def imported(self) -> list[Mark]:
        """What the other label files say, such as ELAN's. Each mark's place is its label file."""
        sources = [path for path in self._files.label_files() if path != self.table]
        if not sources:
            return []
        origin = [(source, stamp(source)) for source in sources], self._files.recordings()
        if origin != self._imported_from:
            self._imported = [mark for source in sources for mark in self._import(source)]
            self._imported_from = origin
        return self._imported

    def check_spelling(self, labels: Iterable[str], others: Iterable[Mark]) -> None:
        """Refuse now the `labels` that training would refuse later, beside the `others`."""
        present = [replace(mark, place=mark.file) for mark in others if is_action(mark.label)]
        new = [Mark("", label, place="new") for label in labels if is_action(label)]
        for message in set(misspellings(present + new)) - set(misspellings(present)):
            raise KinelexError(message)

    def check_editable(self, file: str) -> None:
        """Refuse a recording whose labels are in another program's file."""
        name = self._files.name(self._files.locate(file))
        if source := next((mark.place for mark in self.imported() if mark.file == name), None):
            raise KinelexError(f"The labels of {name} are in {source}, which the studio only reads. Change them there.")

    def start_table(self, marks: Sequence[Mark] = ()) -> None:
        """Write the first table, with the recordings' own labels and then `marks`."""
        write_labels(self.table, [*self.editable(), *marks])
        self._ledger.add(self.table)

    @contextmanager
    def editing(self) -> Iterator[LabelEditor]:
        """The table as it is on disk now. One that is not as the studio left it is kept as a backup."""
        table = self.table
        if not table.exists():
            self.start_table()
        editor = LabelEditor(table)
        yield editor
        if editor.changed:
            check_outputs([table], Content.LABELS)
            with nullcontext() if table in self._ledger else replacing(table):
                editor.save()
            self._ledger.add(table)

    def _import(self, source: Path) -> Iterator[Mark]:
        directory = self._files.directory()
        for _, (first, *rest) in groupby(read_labels(source, self.tiers), lambda mark: (mark.file, mark.aliases)):
            file = self._files.name(self._files.path(directory.find(first, source.parent)))
            for mark in (first, *rest):
                yield replace(mark, file=file, place=self._files.name(source))


def by_file(marks: Iterable[Mark]) -> dict[str, list[Mark]]:
    """The marks of each recording."""
    grouped: dict[str, list[Mark]] = {}
    for mark in marks:
        grouped.setdefault(mark.file, []).append(mark)
    return grouped


def shown_labels(marks: Iterable[Mark]) -> list[str]:
    """The label of each mark that the page draws, which is all but background."""
    return [mark.label for mark in marks if not is_background(mark.label)]


def version_of(marks: Iterable[Mark]) -> str:
    """A short text that changes whenever these labels do."""
    fields = [(mark.label, mark.start, mark.end, mark.in_frames, mark.person) for mark in marks]
    return hashlib.sha256(repr(fields).encode()).hexdigest()[:16]


def _is_export(table: Path) -> bool:
    return table.is_file() and is_boris_export(read_label_table(table).keys)
