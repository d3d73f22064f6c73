import os
import re
import stat
import zipfile
from pathlib import Path

import pytest
from PIL import Image

import kinelex as kx
from kinelex.core.errors import KinelexError, KinelexWarning
from kinelex.datasets import simulated
from kinelex.io.labels import Mark, write_labels
from kinelex.project.files import labels_beside, survey
from kinelex.project.outputs import Content, back_up, check_outputs, content_of, replacing

WAVE = [Mark("day1.csv", "wave", 1.0, 2.0)]
CLAP = [Mark("day3.csv", "clap", 3.0, 4.0)]
RELEASED_MODELS = sorted(Path(__file__).parents[1].rglob("format-1/*.klx"))


@pytest.fixture(scope="module")
def clip():
    return simulated.clips(["wave"], subjects=1, repetitions=1).recordings[0].between(0, 0.2)


@pytest.mark.parametrize("name", ["page.html", "page.gif"])
def test_pages_are_known_by_their_contents(tmp_path, clip, name):
    kx.plot.show(clip, tmp_path / name)
    assert content_of((tmp_path / name).rename(tmp_path / "any.csv")) is Content.PAGE


def test_released_models_are_known():
    assert {content_of(path) for path in RELEASED_MODELS} == {Content.MODEL}


def test_lookalikes_are_not_ours(tmp_path):
    (tmp_path / "notes.html").write_text("<!doctype html><title>Notes · Kinelex</title><p>Kinelex</p>", "utf-8")
    (tmp_path / "text.klx").write_text("my notes")
    (tmp_path / "text.eaf").write_text("my notes")
    (tmp_path / "budget.csv").write_text("item,price\ncamera,80\n")
    (tmp_path / "settings.json").write_text('[{"file": "a.csv", "size": 3}]')
    Image.new("P", (576, 450)).save(tmp_path / "holiday.gif")
    with zipfile.ZipFile(tmp_path / "archive.klx", "w") as archive:
        archive.writestr("notes.txt", "mine")
    assert {content_of(path) for path in tmp_path.iterdir()} == {Content.OTHER}


@pytest.mark.parametrize("marks", [WAVE, []])
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.eaf", "a.boris"])
def test_label_files_are_known(tmp_path, name, marks):
    write_labels(tmp_path / name, marks, ["day1.csv"])
    assert content_of(tmp_path / name) is Content.LABELS


def test_a_recording_is_no_label_file_whatever_its_name_and_columns(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("file,label,nose_x,nose_y,neck_x,neck_y\n" + "a,wave,1,2,3,4\n" * 3)
    assert content_of(path) is Content.RECORDING


@pytest.mark.parametrize("writing", [Content.MODEL, Content.PAGE, Content.LABELS, Content.RECORDING])
def test_a_recording_needs_force_and_an_empty_file_does_not(tmp_path, clip, writing):
    kx.write(clip, tmp_path / "day1.csv")
    (tmp_path / "empty.csv").touch()
    check_outputs([tmp_path / "empty.csv", tmp_path / "new.csv"], writing)
    check_outputs([tmp_path / "day1.csv"], writing, force=True)
    with pytest.raises(KinelexError, match=r"day1.csv already holds a recording.*--force"):
        check_outputs([tmp_path / "day1.csv"], writing)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_refused_under_any_name_even_with_force(tmp_path, clip, link):
    for folder in ("data", "elsewhere"):
        (tmp_path / folder).mkdir()
    recording = tmp_path / "elsewhere" / "day1.csv"
    kx.write(clip, recording)
    (tmp_path / "data" / "wave").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data" / "loop").symlink_to(tmp_path / "data")
    link(recording, tmp_path / "alias.klx")
    for source in (recording, tmp_path / "data"):
        with pytest.raises(KinelexError, match="one of this command's inputs"):
            check_outputs([tmp_path / "alias.klx"], Content.MODEL, [source], force=True)


@pytest.mark.parametrize("name", ["labels.csv", "day1.eaf", "day1.boris"])
def test_labels_that_change_are_kept_and_never_found_again(tmp_path, clip, name):
    kx.write(clip, tmp_path / "day1.csv")
    path = tmp_path / name
    write_labels(path, WAVE)
    path.chmod(0o600)
    for number, marks in enumerate([CLAP, WAVE], 1):
        before = path.read_bytes()
        with pytest.warns(KinelexWarning, match=f"kept in .*{name}.{number}.bak"), replacing(path):
            write_labels(path, marks)
        backup = tmp_path / f"{name}.{number}.bak"
        assert backup.read_bytes() == before
        assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert survey(tmp_path, list(tmp_path.glob("*.bak"))) == ([tmp_path / "day1.csv"], [path])
    assert labels_beside(tmp_path / "day1.csv") == [path]


@pytest.mark.parametrize("name", ["labels.csv", "day1.eaf", "day1.boris"])
def test_the_same_labels_on_another_day_need_no_backup(tmp_path, name):
    path = tmp_path / name
    write_labels(path, WAVE)
    path.write_bytes(re.sub(rb'"\d{4}-\d\d-\d\dT', b'"2001-02-03T', path.read_bytes()))
    with replacing(path):
        write_labels(path, WAVE)
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_no_backup(tmp_path):
    path = tmp_path / "day1.eaf"
    write_labels(path, WAVE)
    with pytest.raises(KinelexError), replacing(path):
        write_labels(path, WAVE + CLAP)
    assert list(tmp_path.iterdir()) == [path]


def test_the_newest_backup_has_the_highest_number(tmp_path):
    path = tmp_path / "a[1].csv"
    path.write_text("mine")
    (tmp_path / "a[1].csv.9.bak").write_text("older")
    assert back_up(path).name == "a[1].csv.10.bak"
