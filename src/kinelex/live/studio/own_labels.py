"""The labels of a project that has no label file: those in its recordings' rows, or else its folders' names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kinelex.core.errors import without_notes
from kinelex.core.read_options import ReadOptions
from kinelex.io import Contents
from kinelex.io.labels import Mark
from kinelex.io.video.files import is_video
from kinelex.live.studio.inventory import Inventory, is_readable, stamp
from kinelex.project import Reader
from kinelex.project.columns import examples_in, have_classes, marks_of_examples, without_blanks
from kinelex.project.folders import marks_from_folders
from kinelex.project.problems import Problems
from kinelex.project.takes import TAKES

_ANY_RATE = 30  # frames a second, by which to find rows in a file that has no clock


class OwnLabels:
    """What training takes from a folder without label files, as the marks of a table.

    Parameters
    ----------
    files : Inventory
    reader : Reader
    partial : bool
        Whether rows without a class are unlabelled, rather than background.
    """

    def __init__(self, files: Inventory, reader: Reader, partial: bool) -> None:
        self._files = files
        self._reader = replace(reader, remembered=ReadOptions(fps=_ANY_RATE))
        self._partial = partial
        self._in_rows: list[Mark] = []
        self._read_from: object = None

    def marks(self) -> list[Mark]:
        """Those of all recordings but the studio's takes."""
        root = self._files.root
        files = [file for file in self._files.recordings() if file.parent.name != TAKES]
        tables = [file for file in files if not is_video(file) and file.resolve().is_relative_to(root)]
        if (origin := [(file, stamp(file)) for file in tables]) != self._read_from:
            with without_notes():  # they are told when a recording is opened or trained on
                self._in_rows = self._marks_in_rows(tables)
            self._read_from = origin
        if self._in_rows:
            return self._in_rows
        in_folders = (file for file in files if file.parent != root)
        return marks_from_folders(root, files) if any(map(is_readable, in_folders)) else []

    def _marks_in_rows(self, tables: Sequence[Path]) -> list[Mark]:
        """Reading every file takes long, so it is done only if the first or the last in some folder has classes."""
        root = self._files.root
        firsts = {file.parent: file for file in reversed(tables)}
        lasts = {file.parent: file for file in tables}
        if not any(self._with_classes([file]) for file in {*firsts.values(), *lasts.values()}):
            return []
        labelled = self._with_classes(tables)
        if not have_classes(root, labelled):
            return []
        marks = []
        for file, contents in labelled.items():
            examples = examples_in(root, {file: contents}, self._reader, Problems())
            if self._partial:
                examples = [(take, without_blanks(annotation)) for take, annotation in examples]
            marks += marks_of_examples(self._files.name(file), examples, contents.people)
        return marks

    def _with_classes(self, tables: Sequence[Path]) -> dict[Path, Contents]:
        read = self._reader.for_folder(self._files.root).contents_of_all(tables)
        return {file: each for file, each in read.items() if isinstance(each, Contents) and each.examples}
