"""Labels cut to fit beside an axis, and still told apart."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from kinelex._util.names import legible

_LONGEST = 28  # letters
_OPENING = 8  # letters that stay of a start that several labels share
_PART_OF_A_WORD = re.compile(r"[^\W_]{0,8}\Z")


def short_names(labels: Iterable[Any]) -> dict[Any, str]:
    """For each label, one short line that is no other label's.

    A long label loses its middle, unless that is where it differs from another. Any that are alike even then are
    numbered.
    """
    texts = {label: one_line(label) for label in labels}
    names = {label: _without_middle(text, _LONGEST) for label, text in texts.items()}
    for alike in _clashes(names):
        names.update(zip(alike, _differences([texts[label] for label in alike]), strict=True))
    while clashes := _clashes(names):
        for alike in clashes:
            names |= {label: f"{names[label]} ({number})" for number, label in enumerate(alike, 1)}
    return names


def one_line(label: object) -> str:
    """The label in printable letters."""
    return "".join(each if each.isprintable() else " " for each in legible(str(label)))


def _clashes(names: dict[Any, str]) -> list[list[Any]]:
    """The groups of labels that share a name."""
    bearers = defaultdict(list)
    for label, name in names.items():
        bearers[name].append(label)
    return [labels for labels in bearers.values() if len(labels) > 1]


def _differences(texts: list[str]) -> list[str]:
    """Of each text, its first letters and the words in which it differs from the others."""
    if len(set(texts)) == 1:
        return [_without_middle(text, _LONGEST) for text in texts]
    start = _shared_start(texts)
    rests = [text[start:] for text in texts]
    end = _shared_start([rest[::-1] for rest in rests])
    middles = [_without_middle(rest[: len(rest) - end], _LONGEST - _OPENING - 2) for rest in rests]
    return [f"{texts[0][:_OPENING]}…{middle}…" for middle in middles]


def _shared_start(texts: list[str]) -> int:
    """How many letters they all begin with, less those of a word that goes on differently."""
    return len(_PART_OF_A_WORD.sub("", os.path.commonprefix(texts)))  # noqa: RUF071, letters are meant


def _without_middle(text: str, length: int) -> str:
    half = length // 2
    return text if len(text) <= length else f"{text[: length - half - 1]}…{text[-half:]}"
