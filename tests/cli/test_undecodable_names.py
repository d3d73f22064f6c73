"""Names from an old disk or archive, in Latin-1 rather than UTF-8."""

import json
import os
import sys
from pathlib import Path

import pytest

import kinelex as kx
from kinelex import project
from kinelex.io.labels import read_labels

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")

CAFE = b"caf\xe9".decode(errors="surrogateescape")
CLIP = f"{CAFE}/{CAFE}/{CAFE}0.csv"

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, clips):
    """The data's folder, one label and every file have such a name."""
    folder = tmp_path_factory.mktemp("prepared")
    for action, label in [("wave", CAFE), ("squat", "squat")]:
        (folder / CAFE / label).mkdir(parents=True)
        own = [clip for clip, name in zip(clips.recordings, clips.annotations, strict=True) if name == action]
        for number, clip in enumerate(own[:2]):
            kx.write(clip, folder / CAFE / label / f"{CAFE}{number}.csv")
    kx.save(project.train(project.load(folder / CAFE), "dam"), folder / "m.klx")
    return folder


@pytest.mark.parametrize("command", ["predict", "detect"])
def test_tables_spell_them_and_json_leads_to_the_files(kinelex, command):
    assert "caf%E9/squat/caf%E90.csv" in kinelex(command, "m.klx", CAFE).out
    files = {row["file"] for row in json.loads(kinelex(command, "m.klx", CAFE, "--json").out)}
    assert files == set(map(str, Path().rglob("*.csv")))


@pytest.mark.parametrize("suffix", ["csv", "eaf", "boris"])
def test_written_labels_find_their_recordings_again(kinelex, suffix):
    os.mkdir("out")  # noqa: PTH102
    assert kinelex("detect", "m.klx", CAFE, "-o", f"out/{CAFE}.{suffix}").status == 0
    assert {mark.label for file in Path("out").iterdir() for mark in read_labels(file)} == {"caf%E9", "squat"}
    corpus = project.load(CAFE, labels=["out"])
    labels = [{event.label for event in events} for events in corpus.annotations]
    assert labels == [{"caf%E9"}, {"caf%E9"}, {"squat"}, {"squat"}]


def test_a_run_over_them_resumes(kinelex):
    assert kinelex("detect", "m.klx", CAFE, "gone.csv", "-o", f"{CAFE}.json").status == 2
    assert "Resuming: 4 of 4" in kinelex("detect", "m.klx", CAFE, "-o", f"{CAFE}.json").err


def test_pages_spell_them(kinelex):
    assert kinelex("show", CLIP, "--model", "m.klx").out == "caf%E90.html\n"
    assert "<h1>caf%E90.csv</h1>" in Path(f"{CAFE}0.html").read_text("utf-8")
    assert kinelex("evaluate", CAFE, "--model", "m.klx", "--report", "report.html").status == 0
    assert "Evaluation of caf%E9" in Path("report.html").read_text("utf-8")
