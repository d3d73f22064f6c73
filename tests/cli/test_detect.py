"""`detect` and `predict`, which share one model."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import kinelex as kx
from kinelex import project
from kinelex.io.labels import read_labels
from kinelex.parallel import Workers
from kinelex.project.batch import Search
from kinelex.project.event_files import targets_for
from kinelex.project.journal import Journal

DAMAGED = "time,head_x,head_y\n0,1,oops\n"

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, streams, new_streams):
    folder = tmp_path_factory.mktemp("trained")
    kx.save(project.train(streams), folder / "m.klx")
    (folder / "archive").mkdir()
    for name, recording in zip("abc", [*new_streams.recordings, streams.recordings[0]], strict=True):
        kx.write(recording, folder / f"archive/{name}.csv")
    return folder


def events(kinelex, *arguments):
    result = kinelex("detect", "m.klx", *arguments, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


def test_events_and_counts_are_those_of_the_library(kinelex, new_streams):
    expected = kx.load("m.klx").detect(new_streams.recordings[0])
    found = events(kinelex, "archive/a.csv")
    assert [each["label"] for each in found] == [event.label for event in expected]
    assert [each["end"] for each in found] == pytest.approx([event.end for event in expected])
    counts = {each["label"]: each["count"] for each in events(kinelex, "archive/a.csv", "--counts")}
    assert counts == Counter(event.label for event in expected)
    assert counts["squat"] == 2


def test_each_person_has_their_own_events(kinelex, new_streams):
    kx.write([each.replace(person=name) for each, name in zip(new_streams.recordings, "xy", strict=True)], "two.csv")
    alone = [each["label"] for each in events(kinelex, "archive/b.csv")]
    assert [each["label"] for each in events(kinelex, "two.csv") if each["person"] == "y"] == alone
    assert [each["label"] for each in events(kinelex, "two.csv", "--person", "y")] == alone


def test_sensitivity_can_silence_one_class(kinelex):
    usual = {each["label"] for each in events(kinelex, "archive")}
    assert {each["label"] for each in events(kinelex, "archive", "--sensitivity", "squat=0")} == usual - {"squat"}


def test_only_reports_the_actions_that_can_occur(kinelex):
    usual = [each["label"] for each in events(kinelex, "archive")]
    told = [each["label"] for each in events(kinelex, "archive", "--only", "squat", "--only", "wave")]
    assert told == [label for label in usual if label in ("squat", "wave")] != usual


@pytest.mark.parametrize("suffix", ["csv", "eaf", "boris"])
def test_what_is_written_can_be_trained_on(kinelex, suffix):
    os.mkdir("out")  # noqa: PTH102
    assert kinelex("detect", "m.klx", "archive", "-o", f"out/events.{suffix}").status == 0
    loaded = [event for each in project.load("archive", labels=["out"]).annotations for event in each]
    found = events(kinelex, "archive")
    assert [event.label for event in loaded] == [each["label"] for each in found]
    assert [event.start for event in loaded] == pytest.approx([each["start"] for each in found], abs=1e-3)


def test_the_labels_of_other_days_are_kept(kinelex, tmp_path):
    mine = b"file,label,start,end,remark\r\narchive/a.csv,wave,1,2,checked twice\r\n"
    (tmp_path / "labels.csv").write_bytes(mine)
    first, again = (kinelex("detect", "m.klx", "archive/c.csv", "-o", "labels.csv") for _ in range(2))
    assert (first.status, again.status, again.err) == (0, 0, "")
    assert "labels.csv.1.bak" in first.err
    assert [backup.read_bytes() for backup in tmp_path.glob("*.bak")] == [mine]


@pytest.mark.parametrize(("suffix", "outputs"), [("csv", 1), ("tsv", 1), ("json", 1), ("boris", 1), ("eaf", 3)])
def test_only_a_rerun_with_other_events_makes_backups(kinelex, tmp_path, suffix, outputs):
    def backups(*arguments):
        assert kinelex("detect", "m.klx", *arguments, "-o", f"archive/events.{suffix}").status == 0
        return {path.read_bytes() for path in tmp_path.rglob("*.bak")}

    assert backups("archive") == backups("archive") == set()
    usual = {path.read_bytes() for path in tmp_path.glob("archive/events.*")}
    assert len(usual) == outputs
    assert backups("archive", "--sensitivity", "0") == usual
    as_a_shell_gives_them = sorted(tmp_path.glob("archive/*"))
    assert backups(*as_a_shell_gives_them, "--sensitivity", "0") == usual


def test_each_recording_has_an_elan_file_of_its_own():
    recordings = [Path(name) for name in ("x/a.csv", "y/A.csv", "x/a.2.csv", "z/a.bvh")]
    targets = targets_for(Path("out.eaf"), recordings)
    assert len({str(target).casefold() for target in targets}) == 4


@pytest.mark.parametrize("suffix", ["csv", "json", "boris"])
def test_a_partly_failed_run_leaves_a_complete_result_and_loses_no_work(kinelex, tmp_path, suffix):
    output = tmp_path / f"archive/events.{suffix}"
    command = ["detect", "m.klx", "archive", "-o", output]
    assert kinelex(*command).status == 0
    complete = output.read_bytes()
    (tmp_path / "archive/b.csv").write_text(DAMAGED)
    failed = kinelex(*command, "--force")
    assert (failed.status, output.read_bytes()) == (2, complete)
    assert "left as it was" in failed.err
    (tmp_path / "archive/b.csv").unlink()
    assert "Resuming: 2 of 2" in kinelex(*command).err
    assert b"b.csv" not in output.read_bytes()


def test_an_incomplete_result_grows_as_files_are_mended(kinelex, tmp_path, prepared):
    for name in "bc":
        (tmp_path / f"archive/{name}.csv").write_text(DAMAGED)
    for done, status in [("a", 2), ("ab", 2), ("abc", 0)]:
        if done != "a":
            shutil.copy(prepared / f"archive/{done[-1]}.csv", "archive")
        assert kinelex("detect", "m.klx", "archive", "-o", "archive/labels.csv").status == status
        assert {mark.file for mark in read_labels("archive/labels.csv")} == {f"{name}.csv" for name in done}


def test_once_a_run_has_begun_and_not_ended_a_fault_or_a_crash_costs_only_its_file(tmp_path):
    class Faulty(project.Reader):
        def contents(self, file):
            return os._exit(1) if file.stem == "crash" else 1 / 0 if file.stem == "fault" else super().contents(file)

    files = [Path(name) for name in ("crash.csv", "archive/a.csv", "fault.csv")]
    search = Search(kx.load("m.klx"), Faulty(), "")
    list(search.run([], Workers(), Journal(tmp_path / "journal")))
    outcomes = dict(search.run(files, Workers(2), Journal(tmp_path / "journal")))
    assert "crash.csv: it kills the worker" in str(outcomes[files[0]])
    assert outcomes[files[1]].events == search.detector.detect(kx.read(files[1])[0])
    assert "fault.csv: it met a fault in Kinelex (ZeroDivisionError" in str(outcomes[files[2]])


@pytest.mark.parametrize("command", [["predict"], ["detect", "--sensitivity", "0.6"]])
def test_a_fresh_process_answers_the_same_without_importing_scikit_learn(kinelex, command):
    arguments = [*command, "m.klx", "archive/a.csv", "--json"]
    fresh = subprocess.run([sys.executable, "-X", "importtime", "-m", "kinelex", *arguments], capture_output=True)
    assert json.loads(fresh.stdout) == json.loads(kinelex(*arguments).out)
    assert b"sklearn" not in fresh.stderr


def test_jobs_give_the_serial_result(kinelex):
    assert events(kinelex, "archive", "--jobs", 2) == events(kinelex, "archive")


@pytest.mark.parametrize("output", [[], ["-o", "events.json"]])
@pytest.mark.parametrize(
    ("change", "options", "redone"),
    [
        (lambda: None, [], "c"),
        (lambda: shutil.copy2("archive/c.csv", "archive/a.csv"), [], "ac"),
        (lambda: kx.save(kx.load("m.klx").set_params(sensitivity=0.6), "m.klx"), [], "abc"),
        (lambda: None, ["--lookahead", "1"], "abc"),
        (lambda: None, ["--mirrored"], "abc"),
    ],
)
def test_an_interrupted_run_redoes_only_what_it_must(kinelex, monkeypatch, tmp_path, output, change, options, redone):
    done, search, stop_at = [], Search._of, ["c"]

    def watched(self, file):
        if file.stem in stop_at:
            raise KeyboardInterrupt
        done.append(file.stem)
        return search(self, file)

    monkeypatch.setattr(Search, "_of", watched)
    assert kinelex("detect", "m.klx", "archive", *output).status == 130
    [journal] = tmp_path.rglob("*.progress")
    journal.write_bytes(journal.read_bytes() + b'\n["cut sho')
    change(), done.clear(), stop_at.clear()
    resumed = events(kinelex, "archive", *output, *options)
    assert "".join(done) == redone
    assert not journal.exists()
    assert resumed == events(kinelex, "archive", *output, *options)


@pytest.mark.parametrize("command", ["detect", "predict"])
def test_bad_files_are_named_together_and_cost_the_others_nothing(kinelex, tmp_path, command):
    (tmp_path / "archive/b.csv").write_text(DAMAGED)
    result = kinelex(command, "m.klx", "archive", "gone.csv", "--json")
    assert result.status == 2
    assert "b.csv, line 2" in result.err
    assert "gone.csv" in result.err
    assert {each["file"][-5:] for each in json.loads(result.out)} == {"a.csv", "c.csv"}


def test_predict_says_unknown_for_noise_and_for_nobody(kinelex, new_clips):
    squat = new_clips.recordings[new_clips.annotations.index("squat")]
    kx.write(squat, "squat.csv")
    kx.write(squat.replace(positions=np.random.default_rng(0).normal(size=squat.positions.shape)), "noise.csv")
    kx.write(squat.replace(positions=squat.positions * np.nan), "nobody.csv")
    rows = json.loads(kinelex("predict", "m.klx", "squat.csv", "noise.csv", "nobody.csv", "--json").out)
    assert [row["label"] for row in rows] == ["squat", None, None]
    assert list(rows[0]) == ["file", "label", "score"]
    assert "unknown" in kinelex("predict", "m.klx", "noise.csv").out
    assert "unknown" not in kinelex("predict", "m.klx", "noise.csv", "--closest").out


def test_joints_that_are_never_seen_are_named_once_for_all_clips(kinelex, new_clips, monkeypatch):
    monkeypatch.setattr("kinelex.cli.predict._BATCH", 2)
    Path("desk").mkdir()
    for number, clip in enumerate(new_clips.recordings[:5]):
        positions = clip.positions.copy()
        positions[:, clip.skeleton.index("left_knee")] = float("nan")
        kx.write(clip.replace(positions=positions), f"desk/{number}.csv")
    for arguments in (["predict", "m.klx", "desk"], ["detect", "m.klx", "desk/0.csv"]):
        result = kinelex(*arguments)
        assert (result.status, result.err.count("left_knee")) == (0, 1)


def test_details_are_those_of_compare(kinelex):
    model = kx.load_model("m.klx")
    (recording,) = kx.read("archive/a.csv")
    found = events(kinelex, "archive/a.csv", "--details")
    assert len(found) > 5
    for row, event in zip(found, model.detect(recording), strict=True):
        result = model.compare(recording.between(event.start, event.end), event.label)
        assert (row["extent"], row["likeness"]) == pytest.approx((event.extent, result.likeness))
        assert list(row["angles"]) == list(result.angles)
        knee = result.angles["left_knee"]
        assert row["angles"]["left_knee"] == json.loads(json.dumps({**knee._asdict(), "off": knee.off}))


def test_only_details_widen_the_table(kinelex):
    assert kinelex("detect", "m.klx", "archive/a.csv").out.split("\n")[0].split()[-1] == "score"
    table = kinelex("detect", "m.klx", "archive/a.csv", "--details").out
    assert table.split("\n")[0].split()[-3:] == ["extent", "likeness", "most_unlike"]
    assert re.search(r"\w+ (least|most) \d+ deg \(teachers \d+ to \d+\)", table)


@pytest.mark.parametrize("suffix", ["csv", "eaf", "boris"])
def test_label_files_hold_the_details_and_give_the_same_labels(kinelex, suffix):
    first = events(kinelex, "archive/a.csv", "--details")[0]
    assert kinelex("detect", "m.klx", "archive/a.csv", "-o", f"plain.{suffix}").status == 0
    for _ in range(2):  # it knows its own output, and so replaces it
        assert kinelex("detect", "m.klx", "archive/a.csv", "-o", f"full.{suffix}", "--details").status == 0
    assert read_labels(f"full.{suffix}") == read_labels(f"plain.{suffix}")
    text = Path(f"full.{suffix}").read_text()
    assert "extent" not in Path(f"plain.{suffix}").read_text()
    if suffix == "csv":
        row = next(csv.DictReader(text.splitlines()))
        assert float(row["likeness"]) == round(first["likeness"], 3)
        assert "left_knee {least:.0f} to {most:.0f}".format(**first["angles"]["left_knee"]) in row["angles"]
    else:
        assert f"extent: {round(first['extent'], 3)}; likeness: {round(first['likeness'], 3)}" in text


@pytest.mark.parametrize("options", [[], ["--details"]])
def test_a_resumed_run_keeps_extents_and_details(kinelex, options):
    whole = events(kinelex, "archive", *options)
    Path("archive/d.csv").write_text(DAMAGED)
    assert kinelex("detect", "m.klx", "archive", *options).status == 2
    Path("archive/d.csv").unlink()
    resumed = kinelex("detect", "m.klx", "archive", "--json", *options)
    assert "3 of 3 files are already done" in resumed.err
    assert json.loads(resumed.out) == whole
    assert all(row["extent"] > 0 for row in whole)


@pytest.mark.parametrize(("name", "message"), [("default", "Train it again"), ("dam", "has no --details")])
def test_a_model_that_cannot_tell_has_no_extents_and_refuses_details(kinelex, name, message):
    released = Path(__file__).parents[1] / "models" / "format-1"
    arguments = ["detect", released / f"{name}.klx", released / "recording.csv"]
    assert {row["extent"] for row in json.loads(kinelex(*arguments, "--json").out)} == {None}
    refusal = kinelex(*arguments, "--details")
    assert refusal.status == 2
    assert message in refusal.err
