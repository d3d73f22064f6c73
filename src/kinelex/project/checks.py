"""Mistakes that show only when recordings or labels are compared with each other."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from kinelex.core.arrays import Ints
from kinelex.core.corpus import Corpus
from kinelex.core.errors import listing, note
from kinelex.io.labels import Mark


def originals(corpus: Corpus) -> Ints:
    """For each recording, the index of the first with exactly the same positions."""
    first: dict[bytes, int] = {}
    digests = (hashlib.sha256(recording.positions.tobytes()).digest() for recording in corpus.recordings)
    return np.array([first.setdefault(digest, index) for index, digest in enumerate(digests)])


def note_duplicates(corpus: Corpus) -> None:
    """Tell the user which recordings are copies of each other."""
    titles = [recording.title for recording in corpus.recordings]
    if copies := [f"{titles[first]} = {titles[at]}" for at, first in enumerate(originals(corpus)) if first != at]:
        note(f"Some recordings are duplicates, and count twice: {listing(copies, 4)}.")


def misspellings(marks: Iterable[Mark]) -> list[str]:
    """A message for each set of labels that differ only in case, spaces or the way that accents are encoded."""
    firsts: dict[str, Mark] = {}
    for mark in marks:
        firsts.setdefault(mark.label, mark)
    spellings: dict[str, list[str]] = {}
    for label, mark in firsts.items():
        plain = re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", label).casefold())
        spellings.setdefault(plain, []).append(f"{label!r} ({mark.place})")
    return [
        f"These labels differ only in case or spaces: {' and '.join(group)}. Spell them one way."
        for group in spellings.values()
        if len(group) > 1
    ]
