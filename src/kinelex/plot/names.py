"""Labels cut to fit beside an axis, and still told apart."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from kinelex._util.names import legible

_LONGEST = 28  # letters
_OPENING = 8  # letters that stay of a start that several labels share
_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian, Indic scripts and emoji
_PART_OF_A_WORD = re.compile(r"[^\W_]{0,8}\Z")


def short_names(labels: Iterable[Any]) -> dict[Any, str]:
    """For each label, one short line that is no other label's.

    A long label loses its middle, unless that is where it differs from another. Any that are alike even then get the
    word that tells them apart, or else a number.
    """
    texts = {label: one_line(label) for label in labels}
    names = {label: _without_middle(text, _LONGEST) for label, text in texts.items()}
    for alike in _clashes(names):
        for label, words in _differences({label: texts[label] for label in alike}).items():
            names[label] = f"{texts[label][:_OPENING]}…{_without_middle(words, _LONGEST - _OPENING - 2)}…"
    for alike in _clashes(names):
        for label, words in _differences({label: texts[label] for label in alike}).items():
            start = _without_middle(names[label], _LONGEST - _OPENING - 3)
            names[label] = f"{start} ({_without_middle(words, _OPENING)})"
    while clashes := _clashes(names):
        for alike in clashes:
            names |= {label: f"{names[label]} ({number})" for number, label in enumerate(alike, 1)}
    return names


def one_line(label: object) -> str:
    """The label in printable letters."""
    return "".join(each if each.isprintable() or each in _JOINERS else " " for each in legible(str(label)))


def _clashes(names: dict[Any, str]) -> list[list[Any]]:
    """The groups of labels that share a name."""
    bearers = defaultdict(list)
    for label, name in names.items():
        bearers[name].append(label)
    return [labels for labels in bearers.values() if len(labels) > 1]


def _differences(texts: dict[Any, str]) -> dict[Any, str]:
    """For each label, the words in which its text differs from the others. Nothing if all are the same."""
    if len(set(texts.values())) == 1:
        return {}
    start = _shared_start(list(texts.values()))
    rests = [text[start:] for text in texts.values()]
    end = _shared_start([rest[::-1] for rest in rests])
    middles = [rest[: len(rest) - end].split(" ") for rest in rests]
    shared = set(middles[0]).intersection(*middles)
    if all(set(words) == shared for words in middles):  # only their order differs
        shared = set()
    own = [" ".join(word for word in words if word not in shared) for words in middles]
    return dict(zip(texts, own, strict=True))


def _shared_start(texts: list[str]) -> int:
    """How many letters they all begin with, less those of a word that goes on differently."""
    return len(_PART_OF_A_WORD.sub("", os.path.commonprefix(texts)))  # noqa: RUF071, letters are meant


def _without_middle(text: str, length: int) -> str:
    half = length // 2
    return text if len(text) <= length else f"{text[: length - half - 1]}…{text[-half:]}"
