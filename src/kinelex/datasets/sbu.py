"""SBU Kinect Interaction (Yun et al., CVPR Workshops 2012): 8 interactions by 21 pairs of people, in 282 clips."""

from itertools import count
from pathlib import Path

import numpy as np

from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError
from kinelex.core.group import Group
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.io.text import number_rows, read_lines

FILES = "skeleton_pos.txt"
CLASSES = ["approaching", "departing", "kicking", "pushing", "shaking hands", "hugging", "exchanging", "punching"]

# The authors' folds. A clip's subject is its pair, and one person is in several pairs.
FOLDS = [
    ["s01s02", "s03s04", "s05s02", "s06s04"],
    ["s02s03", "s02s07", "s03s05", "s05s03"],
    ["s01s03", "s01s07", "s07s01", "s07s03"],
    ["s02s01", "s02s06", "s03s02", "s03s06"],
    ["s04s02", "s04s03", "s04s06", "s06s02", "s06s03"],
]

_PAIR = Group(Skeleton.named("openni"), 2)
_TO_METRES = np.array([-2.56, -1.92, 1.28])  # roughly, and with y up
_FPS = 15


def load(folder: Path) -> Corpus:
    """Each clip is `PAIR/CLASS/TAKE/skeleton_pos.txt`, in which a row is a frame number and then both people."""
    categories = {f"{number:02}": label for number, label in enumerate(CLASSES, 1)}
    clips = []
    labels = []
    for path in sorted(folder.rglob(FILES)):
        pair, category, take = path.resolve().parts[-4:-1]
        if category not in categories:
            raise KinelexError(f"{path} should be in a folder such as s01s02/01/001: pair, class from 01 to 08, take.")
        lines = [line.replace(",", " ") for line in read_lines(path)]
        rows = number_rows(path, lines, count(1), 1 + 3 * len(_PAIR))
        positions = rows[:, 1:].reshape(-1, len(_PAIR), 3) * _TO_METRES
        clips.append(Recording(positions, _PAIR, _FPS, name=f"{pair}/{category}/{take}", subject=pair))
        labels.append(categories[category])
    return Corpus(clips, labels)
