"""`detect --summary` and `--frames`."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import kinelex as kx
from kinelex import project
from kinelex.project.batch import Search

NAMES = {"wave": "=wave()", "swipe left": "time", "swipe right": "挥手"}
LABELS = ["=wave()", "arms out", "squat", "time", "挥手"]

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, streams, new_streams, idle):
    folder = tmp_path_factory.mktemp("trained")
    events = [[replace(each, label=NAMES.get(each.label, each.label)) for each in own] for own in streams.events]
    kx.save(project.train(kx.Corpus(streams.recordings, events)), folder / "m.klx")
    (folder / "days").mkdir()
    kx.write(new_streams.recordings[0], folder / "days/a.csv")
    people = [new_streams.recordings[1].replace(person="x"), idle.recordings[0].replace(person="@y").between(5, 15)]
    kx.write(people, folder / "days/b.csv")
    return folder


@pytest.fixture
def detect(kinelex):
    def run(*arguments):
        result = kinelex("detect", "m.klx", *arguments, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    return run


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_summary_has_every_label_for_every_person_and_agrees_with_the_events(detect):
    events = detect("days")
    rows = detect("days", "--summary")
    assert [(row["person"], row["label"]) for row in rows] == [(a, b) for a in (None, "x", "@y") for b in LABELS]
    for row in rows:
        own = [each for each in events if all(each[key] == row[key] for key in ("file", "person", "label"))]
        assert row["count"] == len(own)
        assert row["seconds"] == pytest.approx(sum(each["end"] - each["start"] for each in own), abs=1e-5)
    binned = detect("days", "--summary", "--bin", 7, "--jobs", 2)
    for figure in ("count", "seconds"):
        assert sum(row[figure] for row in binned) == pytest.approx(sum(row[figure] for row in rows))
    assert detect("days/b.csv", "--summary", "--person", "x") == rows[5:10]
    assert [row["label"] for row in detect("days/a.csv", "--summary", "--only", "squat")] == ["squat"]


def test_the_summary_as_a_file_keeps_text_as_text(detect):
    rows = detect("days", "--summary-file", "summary.csv")
    header, *written = rows_of("summary.csv")
    assert (header, len(written)) == (list(rows[0]), len(rows))
    assert written[10][1:4] == ["'@y", "'=wave()", "0"]


def test_frames_are_the_probabilities_of_the_library(detect):
    detect("days", "--frames", "frames.csv", "--jobs", 2)
    header, *rows = rows_of("frames.csv")
    assert header == ["file", "person", "frame", "time", "'=wave()", "arms out", "squat", "time_", "挥手"]
    tracks = [*kx.read("days/a.csv"), *kx.read("days/b.csv")]
    expected = np.concatenate([kx.load("m.klx").probabilities(track) for track in tracks])
    assert np.array([row[4:] for row in rows], float) == pytest.approx(expected, abs=1e-4)
    assert next(row for row in rows if row[1] == "'@y")[2] == str(round(tracks[2].times[0] * 30))
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("option", ["--frames", "--summary-file"])
def test_a_table_replaces_only_its_own_kind_and_is_never_taken_for_a_recording(kinelex, detect, option):
    first = detect("days", option, "days/out.csv")
    assert detect("days", option, "days/out.csv") == detect("days", option, "days/out.csv", "--force") == first
    assert detect(*sorted(Path("days").iterdir()), option, "days/out.csv") == first
    assert detect("days") == detect("days/a.csv", "days/b.csv")
    mine = {"notes.csv": "file,person,frame,time,remark\na,1,2,0.1,fell\n"}
    mine["poses.csv"] = "file,person,frame,time,nose_x,nose_y,tail_x,tail_y\n" + "a,1,2,0.1,1,2,3,4\n" * 3
    for name, text in mine.items():
        Path(name).write_text(text)
        assert "--force" in kinelex("detect", "m.klx", "days", option, name).err
        assert Path(name).read_text() == text
    assert "inputs" in kinelex("detect", "m.klx", "days", option, "days/a.csv", "--force").err
    assert "two results" in kinelex("detect", "m.klx", "days", option, "x.csv", "-o", "x.csv").err


@pytest.mark.parametrize(("lose_frames", "redone"), [(False, "b"), (True, "ab")])
def test_an_interrupted_run_resumes_with_its_frames(kinelex, detect, monkeypatch, lose_frames, redone):
    whole = detect("days", "--frames", "whole.csv", "--summary")
    search = Search._of
    done = []

    def watched(self, file):
        done.append(file.stem)
        if done == ["a", "b"]:
            raise KeyboardInterrupt
        return search(self, file)

    monkeypatch.setattr(Search, "_of", watched)
    assert kinelex("detect", "m.klx", "days", "--frames", "out.csv").status == 130
    [kept] = Path().glob(".*/*.parquet")
    if lose_frames:
        kept.write_bytes(kept.read_bytes()[:100])
    assert detect("days", "--frames", "out.csv", "--summary") == whole
    assert ("".join(done[2:]), rows_of("out.csv")) == (redone, rows_of("whole.csv"))


def test_a_partly_failed_run_leaves_complete_tables(kinelex, detect):
    options = ["--frames", "frames.csv", "--summary-file", "summary.csv"]
    detect("days", *options)
    complete = rows_of("frames.csv"), rows_of("summary.csv")
    Path("days/b.csv").write_text("time,head_x,head_y\n0,1,oops\n")
    assert kinelex("detect", "m.klx", "days", *options).status == 2
    assert (rows_of("frames.csv"), rows_of("summary.csv")) == complete


@pytest.mark.parametrize(
    ("options", "said"),
    [("--bin 0", "positive"), ("--bin nan", "positive"), ("--frames f.json", ".csv"), ("--summary --counts", "each")],
)
def test_bad_options_are_explained(kinelex, options, said):
    result = kinelex("detect", "m.klx", "days", *options.split())
    assert (result.status, said in result.err) == (2, True)
