"""A project whose labels are in a column of its recordings."""

import numpy as np
import pytest

import kinelex as kx
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.listing import Listing

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

CLASSES = [""] * 3 + ["bow"] * 7 + ["squat"] * 12 + [""] * 3 + ["bow"] * 5
ROWS = np.arange(30)
JOINTS = [f"{axis}{joint}" for joint in range(21) for axis in "xyz"]


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    poses = (np.random.default_rng(0).uniform(0.2, 0.6, 63) + ROWS[:, None] / 200).round(4)
    rows = [[*cells, *pose] for *cells, pose in zip(*columns.values(), poses, strict=True)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [[*columns, *JOINTS], *rows]))


def taught(root, partial=False):
    corpus = kx.project.load(root, partial=partial)
    clips = sorted((label, clip.subject, clip.positions.tolist()) for clip, label in corpus.clips().examples)
    return clips, sum(len(part) for part in corpus.labelled().recordings if part.times is not None)


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"frame": ROWS + 100},
        {"frame": ROWS % 15},
        {"time": ROWS / 10},
        {"time": ROWS / 10 + ROWS % 2 / 30},
        {"time": ROWS / 10 + 60 * (ROWS >= 15)},
        {"time": ROWS / 10, "video": ROWS // 15},
    ],
)
def test_the_first_table_teaches_what_the_column_did(tmp_path, columns, partial):
    for subject in ("s1", "s2"):  # which are no labels
        write(tmp_path / subject / "day.csv", label=CLASSES, **columns)
    before = taught(tmp_path, partial)
    folder = Folder(tmp_path, partial=partial)
    listing = Listing.of(folder)
    assert [set(take["labels"]) - {"ignore"} for take in listing.takes] == [{"bow", "squat"}] * 2
    assert not listing.unlabelled
    folder.labels.start_table()
    assert taught(tmp_path, partial) == before


def test_an_edit_or_a_new_take_keeps_the_other_labels_and_the_recordings(folder):
    write(folder.path("day.csv"), label=CLASSES, time=ROWS / 10, subject=ROWS // 22)
    write(folder.path("one.csv"), label=["kick"] * 30, time=ROWS / 10)
    write(folder.path("new.csv"), time=ROWS / 10)
    before = folder.path("day.csv").read_bytes()
    assert list(Listing.of(folder).unlabelled) == ["new.csv"]
    day = folder.open("day.csv")
    assert [(event.label, event.start, event.end) for event in day.events[:2]] == [("bow", 0.3, 1), ("squat", 1, 2.2)]
    folder.label("day.csv", day.events[1:], day.version)
    folder.add(folder.new_name(), day.recording, [kx.Event("wave", 1, 2)])
    assert sorted(folder.corpus().clips().annotations) == ["bow", "kick", "squat", "wave"]
    assert folder.path("day.csv").read_bytes() == before


def test_folders_decide_where_the_column_tells_nothing_more(folder):
    for label in ("bow", "wave"):
        write(folder.path(label, "one.csv"), label=["ok"] * 30, time=ROWS / 10)
    assert [take["labels"] for take in Listing.of(folder).takes] == [["bow"], ["wave"]]


def test_videos_keep_their_labels_through_a_take_from_another_tracker(folder, takes):
    folder.path("bow").mkdir()
    folder.path("bow", "one.mp4").write_bytes(b"never tracked")
    folder.add(name := folder.new_name(), takes.recordings[0], [])
    folder.trash.delete_take(name)
    assert [(take["file"], take["labels"]) for take in Listing.of(folder).takes] == [("bow/one.mp4", ["bow"])]
