"""Label files, in and out: Kinelex's own table, ELAN and BORIS."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from kinelex._util.deputy import despite_fork
from kinelex._util.names import legible
from kinelex.core.errors import KinelexError
from kinelex.core.event import BACKGROUND, is_background
from kinelex.io.labels.boris import read_boris
from kinelex.io.labels.boris_export import is_boris_export, marks_of_export
from kinelex.io.labels.boris_writing import write_boris
from kinelex.io.labels.columns import LABEL
from kinelex.io.labels.elan import read_elan, write_elan
from kinelex.io.labels.mark import Mark
from kinelex.io.labels.table import marks_of_table, write_label_table
from kinelex.io.tables import Table, read_table
from kinelex.io.text import check_size

__all__ = ["BACKGROUND", "SUFFIXES", "Mark", "is_background", "is_label_file", "read_labels", "write_labels"]

SUFFIXES = (".csv", ".tsv", ".eaf", ".boris")  # of the files that can be written
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
ANNOTATOR_SUFFIXES = (".eaf", ".boris", ".boris.gz")
READ_SUFFIXES = TABLE_SUFFIXES + ANNOTATOR_SUFFIXES
TABLE_NAMES = tuple(f"labels{suffix}" for suffix in TABLE_SUFFIXES)


def is_label_file(path: str | os.PathLike[str]) -> bool:
    """Whether a file's name alone shows that it holds labels.

    Parameters
    ----------
    path : path-like
        It need not exist.

    Returns
    -------
    bool
        True for ELAN's and BORIS's files, and for labels.csv, .tsv, .xlsx and .parquet.
    """
    name = Path(path).name.lower()
    return name in TABLE_NAMES or name.endswith(ANNOTATOR_SUFFIXES)


@despite_fork
def read_labels(path: str | os.PathLike[str], tiers: Sequence[str] = ()) -> list[Mark]:
    """What a label file says.

    Parameters
    ----------
    path : path-like
        A label table (.csv, .tsv, .xlsx or .parquet), an ELAN document (.eaf), a BORIS project (.boris or .boris.gz)
        or a table of events that BORIS exported.
    tiers : sequence of str, optional
        Which of ELAN's tiers, or of BORIS's subjects and behavioural categories, to read.

    Returns
    -------
    list of Mark
        For a label table, one for each row, in order.
    """
    source = os.fspath(path)
    return [replace(mark, source=source) for mark in _marks_in(Path(path), tiers)]


def _marks_in(path: Path, tiers: Sequence[str]) -> list[Mark]:
    check_size(path)
    if path.suffix.lower() == ".eaf":
        return read_elan(path, tiers)
    if path.name.lower().endswith(ANNOTATOR_SUFFIXES):
        return read_boris(path, tiers)
    if path.suffix.lower() == ".json":
        raise KinelexError(f"{path}: JSON is not read as labels. A label file ends in {', '.join(READ_SUFFIXES)}.")
    table = read_label_table(path)
    return marks_of_export(table, tiers) if is_boris_export(table.keys) else marks_of_table(table)


def read_label_table(path: Path) -> Table:
    """The cells of a label table, under its header. `columns.LabelColumns` tells what they hold."""
    return read_table(path, lambda keys: is_boris_export(keys) or (len(keys) > 1 and not set(LABEL).isdisjoint(keys)))


def write_labels(path: str | os.PathLike[str], marks: Sequence[Mark], files: Iterable[str] = ()) -> None:
    """Write a label file, in the format that its suffix names.

    Parameters
    ----------
    path : path-like
        Ends in .csv, .tsv, .eaf or .boris. A file that exists is replaced.
    marks : sequence of Mark
        For ELAN and BORIS, each needs a start and an end in seconds. An ELAN document is about one recording.
    files : iterable of str, optional
        Recordings to include even if they have no marks.
    """
    path = Path(path)
    marks = [_legible(mark) for mark in marks]
    files = list(dict.fromkeys([*map(legible, files), *(mark.file for mark in marks)]))
    match path.suffix.lower():
        case ".csv" | ".tsv":
            write_label_table(path, marks)
        case ".boris":
            write_boris(path, marks, files)
        case ".eaf" if len(files) == 1:
            write_elan(path, marks, files[0])
        case ".eaf":
            raise KinelexError(f"Cannot write {path}: an ELAN document is about one recording, not {len(files)}.")
        case _:
            raise KinelexError(f"Cannot write {path}: a label file ends in {', '.join(SUFFIXES)}.")


def _legible(mark: Mark) -> Mark:
    """Labels and subjects may be the names of folders, so they too can hold bytes that are no text."""
    subject = mark.subject and legible(mark.subject)
    return replace(mark, file=legible(mark.file), label=legible(mark.label), subject=subject)
