"""MSRC-12 (Fothergill et al., CHI 2012): 12 gestures by 30 people, repeated about ten times in each recording."""

import re
from itertools import count
from pathlib import Path

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.io.formats.kinect_datasets import read_msrc12
from kinelex.io.text import number_rows, read_lines

FILES = "P?_?_*_p??.csv"
SEGMENTS = "*.sep"
CLASSES = (
    "lift outstretched arms, duck, push right, goggles, wind it up, shoot, bow, throw, had enough, change weapon, "
    "beat both, kick"
).split(", ")

_TICKS_PER_MILLISECOND = 49875
_DAM_EXCLUDED = {(1, 1), (1, 2), (5, 9), (5, 21), (6, 3), (8, 24), (12, 10)}  # gesture, subject


def load(folder: Path) -> Corpus:
    """The long recordings, with the segments of Hussein et al. (IJCAI 2013) as their events."""
    segments = _by_stem(folder, SEGMENTS)
    recordings = []
    annotations = []
    for path in sorted(folder.rglob(FILES)):
        recording, microseconds = read_msrc12(path)
        if path.stem.lower() not in segments or not recording.seen.any():
            continue
        # Segments count rows from 1, inclusive, after the empty rows that every file starts with.
        times = np.append((microseconds - microseconds[0]) / 1e6, recording.span[1])
        times = times[times >= recording.seconds[recording.seen.any(axis=1).argmax()]]
        rows = _segment_rows(segments[path.stem.lower()]).clip(1, len(times) - 1)
        label = CLASSES[_gesture(path.name) - 1]
        recordings.append(recording)
        annotations.append([Event(label, float(times[first - 1]), float(times[last])) for first, last in rows])
    return Corpus(recordings, annotations)


def action_points(folder: Path) -> dict[str, Floats]:
    """By recording name, the moments in seconds at which the authors marked each gesture as recognisable."""
    tags = _by_stem(folder, "*.tagstream")
    points = {}
    for path in folder.rglob(FILES):
        recording, microseconds = read_msrc12(path)
        if path.stem.lower() not in tags or not recording.seen.any():
            continue
        ticks = np.array(re.findall(r"(\d+);", tags[path.stem.lower()].read_text(encoding="latin-1")), dtype=float)
        seconds = (ticks * 1000 / _TICKS_PER_MILLISECOND - microseconds[0]) / 1e6
        rows = np.abs(recording.seconds[:, None] - seconds).argmin(axis=0)
        points[path.name] = recording.seconds[rows[rows >= recording.seen.any(axis=1).argmax()]]
    return points


def without_dam_exclusions(corpus: Corpus) -> Corpus:
    """Leave out the performances that the DAM authors judged to be of another gesture."""
    return corpus.take([(_gesture(each.title), each.subject) not in _DAM_EXCLUDED for each in corpus.recordings])


def _segment_rows(path: Path) -> Ints:
    rows = number_rows(path, read_lines(path), count(1), width=2)
    if not len(rows):
        raise KinelexError(f"{path} is empty. It should have a line `start end` for each gesture.")
    return rows.astype(int)


def _gesture(name: str) -> int:
    return int(name.split("_")[2].rstrip("Aa"))


def _by_stem(folder: Path, pattern: str) -> dict[str, Path]:
    return {path.stem.lower(): path for path in folder.rglob(pattern)}  # the publisher's letter case is uneven
