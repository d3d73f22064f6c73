"""UTKinect-Action (Xia, Chen and Aggarwal, CVPR Workshops 2012): 10 actions by 10 people, in 20 long recordings."""

import re
from pathlib import Path

from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.io.formats.kinect_datasets import read_utkinect
from kinelex.io.text import read_lines

FILES = "joints_s??_e??.txt"
LABELS = "actionLabel.txt"


def load(folder: Path) -> Corpus:
    table = next(folder.rglob(LABELS))
    recordings = []
    annotations = []
    _, *sections = re.split(r"(s\d\d_e\d\d)", "".join(read_lines(table)))
    labels = dict(zip(sections[::2], sections[1::2], strict=True))
    for path in sorted(folder.rglob(FILES)):
        if (take := path.stem.removeprefix("joints_")) not in labels:
            raise KinelexError(f"{table} has no labels for {take}. Get a fresh copy of it.")
        recording, origin = read_utkinect(path)
        spans = re.findall(r"(\w+):\s*(\d+)\s+(\d+)", labels[take])  # passes over the one "NaN NaN"
        recordings.append(recording)
        annotations.append(
            [Event(label, (int(first) - origin) / 30, (int(last) + 1 - origin) / 30) for label, first, last in spans]
        )
    return Corpus(recordings, annotations)
