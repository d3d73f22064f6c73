"""IPN Hand (Benitez-Garcia et al., ICPR 2020, CC BY 4.0): 13 gestures of one hand, as MediaPipe landmarks."""

from pathlib import Path

from kinelex.core.corpus import Corpus
from kinelex.core.event import Event
from kinelex.io import ReadOptions, read_many
from kinelex.io.tables import read_table

LABELS = "labels.csv"
_FPS = 30
_OPTIONS = ReadOptions("mediapipe-hand", fps=_FPS, up="-y", image_size=(640, 480), format="table")


def load(folder: Path) -> Corpus:
    table = read_table(next(folder.rglob(LABELS)))
    files, subjects, labels = (table.text(table.require(name)) for name in ("file", "subject", "label"))
    starts, ends = ((table.numbers(table.require(name)) / _FPS).tolist() for name in ("start_frame", "end_frame"))
    events: dict[tuple[str, str], list[Event]] = {}
    for file, subject, label, start, end in zip(files, subjects, labels, starts, ends, strict=True):
        events.setdefault((file, subject), []).append(Event(label, start, end))
    hands = [people[0] for people in read_many([table.path.parent / file for file, _ in events], _OPTIONS)]
    for hand, (file, subject) in zip(hands, events, strict=True):
        hand.name = file
        hand.subject = int(subject[1:])
    return Corpus(hands, events.values())
