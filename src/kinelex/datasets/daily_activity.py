"""MSR Daily Activity 3D (Wang, Liu, Wu and Yuan, CVPR 2012): 16 activities by 10 people, seated and standing."""

from pathlib import Path

from kinelex.core.corpus import Corpus
from kinelex.io.formats.kinect_datasets import read_daily_activity, read_daily_activity_original

FILES = "a??_s??_e??_skeleton[._]*"  # skeleton.txt or skeleton_proj.txt, but not Action3D's skeleton3D.txt
CLASSES = (
    "drink, eat, read book, call cellphone, write on a paper, use laptop, use vacuum cleaner, cheer up, sit still, "
    "toss paper, play game, lie down on sofa, walk, play guitar, stand up, sit down"
).split(", ")


def load(folder: Path) -> Corpus:
    """The 320 clips, from the publisher's files or else from the converted `_proj` ones."""
    originals = sorted(folder.rglob("a??_s??_e??_skeleton.txt"))
    paths = originals or sorted(folder.rglob(FILES))
    read = read_daily_activity_original if originals else read_daily_activity
    return Corpus(map(read, paths), [CLASSES[int(path.name[1:3]) - 1] for path in paths])
