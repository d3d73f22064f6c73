"""MSR Action3D (Li, Zhang and Liu, CVPR Workshops 2010): 20 actions by 10 people, in trimmed clips."""

import re
from pathlib import Path

from kinelex.core.corpus import Corpus
from kinelex.core.recording import Recording
from kinelex.io.formats.kinect_datasets import read_action3d

FILES = "a??_s??_e??_skeleton3D.txt"
CLASSES = (
    "high arm wave, horizontal arm wave, hammer, hand catch, forward punch, high throw, draw x, draw tick, "
    "draw circle, hand clap, two hand wave, side boxing, bend, forward kick, side kick, jogging, tennis swing, "
    "tennis serve, golf swing, pick up and throw"
).split(", ")
ACTION_SETS = {
    "AS1": (2, 3, 5, 6, 10, 13, 18, 20),
    "AS2": (1, 4, 7, 8, 9, 11, 12, 14),
    "AS3": (6, 14, 15, 16, 17, 18, 19, 20),
}

# Takes are named action/subject/repetition.
_CORRUPT = "2/3/2 4/3/1 7/4/1 13/9/1 13/9/2 13/9/3 14/3/1 20/7/1 20/7/3 20/10/3"
_DAM_CORRUPT = """1/2/1 1/2/2 2/8/2 12/3/2 13/1/1 13/1/2 13/2/2 13/5/1 13/6/1 13/6/2 13/6/3 13/8/1 13/8/2 13/10/2 17/1/2
    17/3/1 18/3/1 18/3/2 18/3/3 19/1/1 19/4/1 20/1/1 20/2/1 20/2/2 20/2/3 20/6/1 20/7/2 20/8/2 20/8/3 20/10/1 20/10/2"""
_DAM_SWAPS = {
    r"([1-9]|1[0-2])/2/\d|17/3/[23]": ("knee", "ankle", "foot"),
    r"1/3/[23]|9/3/3|1[01]/3/\d|12/3/1": ("ankle", "foot"),
}


def load(folder: Path) -> Corpus:
    """The usual 557 clips."""
    paths = [path for path in sorted(folder.rglob(FILES)) if _take(path.name) not in _CORRUPT.split()]
    return Corpus(map(read_action3d, paths), [CLASSES[int(path.name[1:3]) - 1] for path in paths])


def action_set(corpus: Corpus, name: str) -> Corpus:
    """The eight classes of AS1, AS2 or AS3."""
    labels = {CLASSES[number - 1] for number in ACTION_SETS[name]}
    return corpus.take([label in labels for label in corpus.labels])


def corrected_by_dam_authors(corpus: Corpus) -> Corpus:
    """Their 526 clips: 31 more are left out, and legs that the tracker exchanged are put back."""
    kept = corpus.take([_take(clip.title) not in _DAM_CORRUPT.split() for clip in corpus.recordings])
    return Corpus(map(_with_legs_restored, kept.recordings), kept.annotations)


def _take(name: str) -> str:
    return "/".join(str(int(number)) for number in re.findall(r"\d\d", name))


def _with_legs_restored(clip: Recording) -> Recording:
    positions = clip.positions.copy()
    for takes, parts in _DAM_SWAPS.items():
        if re.fullmatch(takes, _take(clip.title)):
            joints = [clip.skeleton.index(f"{side}_{part}") for side in ("left", "right") for part in parts]
            positions[:, joints] = positions[:, clip.skeleton.mirror_order[joints]]
    return clip.replace(positions=positions)
