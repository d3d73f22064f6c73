"""Florence 3D (Seidenari et al., CVPR Workshops 2013): 9 actions by 10 people, in 215 trimmed clips."""

from pathlib import Path

from kinelex.core.corpus import Corpus
from kinelex.io.formats.kinect_datasets import read_florence

FILE = "Florence_dataset_WorldCoordinates.txt"
CLASSES = ["wave", "drink", "answer phone", "clap", "tie lace", "sit down", "stand up", "read watch", "bow"]


def load(folder: Path) -> Corpus:
    clips = read_florence(next(folder.rglob(FILE)))
    return Corpus([clip for clip, _ in clips], [CLASSES[category - 1] for _, category in clips])
