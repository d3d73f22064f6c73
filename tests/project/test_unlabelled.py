"""Time that nobody labelled: how a project says so, and how training notices when it does not."""

import numpy as np
import pytest

import kinelex as kx
from kinelex import project
from kinelex.datasets import simulated
from kinelex.io.labels import Mark, write_labels
from kinelex.project.unlabelled import note_unlabelled_bouts

pytestmark = pytest.mark.filterwarnings("error::kinelex.KinelexWarning")
ROWS = [("wave", 1, 2), ("background", 2, 3), ("Ignore", 4, 6), ("wave", 8, 9)]


def put(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    positions = np.random.default_rng(seed).normal(size=(100, 2, 3))
    kx.write(kx.Recording(positions, kx.Skeleton(["nose", "tail"]), fps=10), path)


def parts(corpus):
    return [tuple(np.round(part.span, 3)) for part in corpus.labelled().recordings]


@pytest.mark.parametrize("name", ["labels.csv", "a.eaf", "a.boris"])
def test_label_files_can_say_ignore_and_be_partial(tmp_path, name):
    put(tmp_path / "a.csv")
    write_labels(tmp_path / name, [Mark("a.csv", *row) for row in ROWS])
    corpus = project.load(tmp_path)
    assert (parts(corpus), corpus.clips().annotations) == ([(1, 4), (6, 9)], ["wave", "wave"])
    assert parts(project.load(tmp_path, partial=True)) == parts(corpus.partly_labelled()) == [(1, 3), (8, 9)]


def test_rows_without_times_are_about_all_that_no_other_row_labels(tmp_path):
    for seed, name in enumerate("abc"):
        put(tmp_path / f"{name}.csv", seed)
    rows = ["file,label,start,end", "a.csv,ignore,,", "a.csv,wave,1,2", "a.csv,wave,5,6", "b.csv,ignore,,"]
    (tmp_path / "labels.csv").write_text("\n".join([*rows, "c.csv,background,,"]))
    for partial in (False, True):
        assert parts(project.load(tmp_path, partial=partial)) == [(1, 2), (5, 6), (0, 10)]


@pytest.mark.parametrize("place", ["{}/a.csv", "s01/{}/a.csv"])
def test_a_folder_named_ignore_is_not_even_read(tmp_path, place):
    for seed, label in enumerate(["wave", "background", "ignore"]):
        put(tmp_path / place.format(label), seed)
    (tmp_path / place.format("ignore")).write_text("time,nose_x,nose_y\n0,1,oops\n")
    with pytest.warns(kx.KinelexWarning, match="Left out 1 of 3"):
        assert project.load(tmp_path, partial=True).annotations == [[], "wave"]


def test_a_class_column_can_say_ignore_and_its_blanks_are_what_partial_ignores(tmp_path):
    put(tmp_path / "a.csv")
    header, *rows = (tmp_path / "a.csv").read_text().splitlines()
    classes = np.repeat(["background", "wave", "", "ignore", "wave"], 20)
    (tmp_path / "a.csv").write_text("\n".join([f"label,{header}", *map(",".join, zip(classes, rows, strict=True))]))
    assert parts(project.load(tmp_path)) == [(0, 6), (8, 10)]
    assert parts(project.load(tmp_path, partial=True)) == [(0, 4), (8, 10)]


def scattered(corpus):
    return kx.Corpus(corpus.recordings, [events[::3] for events in corpus.events])


def test_unlabelled_bouts_are_noticed_until_they_are_ignored():
    corpus = simulated.streams(["wave", "squat", "swipe left"], subjects=3, repetitions=9)
    with pytest.warns(kx.KinelexWarning, match="give --partial"):
        note_unlabelled_bouts(scattered(corpus))
    note_unlabelled_bouts(scattered(corpus).partly_labelled())
    note_unlabelled_bouts(corpus)


@pytest.mark.parametrize("name", ["utkinect", "ipn-hand"])
def test_real_recordings_that_are_labelled_throughout_get_no_note(real_data, name):
    corpus = kx.datasets.load(name, real_data(name)).labelled_throughout()
    for count in (1, 2, 4, len(corpus)):
        note_unlabelled_bouts(corpus.take(np.arange(count)))
    if name == "ipn-hand":
        with pytest.warns(kx.KinelexWarning, match="give --partial"):
            note_unlabelled_bouts(scattered(corpus))
