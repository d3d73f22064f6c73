"""Label files, in and out: Kinelex's own table, ELAN and BORIS."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from kinelex.core.errors import KinelexError
from kinelex.io.labels.boris import read_boris, write_boris
from kinelex.io.labels.boris_export import is_boris_export, marks_of_export
from kinelex.io.labels.elan import read_elan, write_elan
from kinelex.io.labels.mark import BACKGROUND, Mark, is_background
from kinelex.io.labels.table import LABEL, marks_of_table, write_label_table
from kinelex.io.tables import read_table
from kinelex.io.text import check_size

__all__ = ["BACKGROUND", "SUFFIXES", "Mark", "is_background", "read_labels", "write_labels"]

SUFFIXES = (".csv", ".tsv", ".eaf", ".boris")


def read_labels(path: str | os.PathLike[str], tiers: Sequence[str] = ()) -> list[Mark]:
    """What a label file says. `tiers` picks among ELAN's tiers, or BORIS's subjects and behavioural categories."""
    path = Path(path)
    check_size(path)
    match path.suffix.lower():
        case ".eaf":
            return read_elan(path, tiers)
        case ".boris":
            return read_boris(path, tiers)
    table = read_table(path, lambda keys: is_boris_export(keys) or (len(keys) > 1 and not set(LABEL).isdisjoint(keys)))
    return marks_of_export(table, tiers) if is_boris_export(table.keys) else marks_of_table(table)


def write_labels(path: str | os.PathLike[str], marks: Sequence[Mark], files: Iterable[str] = ()) -> None:
    """Write the format that the suffix names. `files` are recordings to include even if they have no marks."""
    path, files = Path(path), list(dict.fromkeys([*files, *(mark.file for mark in marks)]))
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
