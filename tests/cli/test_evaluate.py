import json

import pytest

import kinelex as kx


@pytest.fixture(scope="module")
def folder(clips, tmp_path_factory):
    root = tmp_path_factory.mktemp("clips")
    for index, (clip, label) in enumerate(zip(clips.recordings, clips.labels, strict=True)):
        (root / f"s{clip.subject}" / label).mkdir(parents=True, exist_ok=True)
        kx.write([clip], root / f"s{clip.subject}" / label / f"{index}.csv")
    return root


def test_subjects_are_held_out_and_a_report_is_written(kinelex, folder, tmp_path):
    page = tmp_path / "report.html"
    result = kinelex("evaluate", folder, "--layout", "subject/label", "--method", "dam", "--json", "--report", page)
    summary = json.loads(result.out)
    assert (summary["held_out"], summary["folds"], summary["notes"]) == ("subject", 4, [])
    assert [row["subject"] for row in summary["clips"]["by_subject"]] == ["s1", "s2", "s3", "s4"]
    assert summary["clips"]["accuracy"] > 0.8
    assert "Learning curve" in page.read_text(encoding="utf-8")


def test_it_says_when_subjects_are_not_known(kinelex, folder):
    result = kinelex("evaluate", folder / "s1", "--method", "dam")
    assert "subjects are not known" in result.err
    assert "held out by file" in result.out


def test_a_trained_model_is_scored_and_never_overwritten(kinelex, folder, clips, tmp_path):
    model, others = tmp_path / "model.klx", clips.take(clips.subjects != 1)
    kx.save(kx.DAMClassifier(grid=5).fit(others.recordings, others.labels), model)
    summary = json.loads(kinelex("evaluate", folder / "s1", "--model", model, "--json").out)
    own = clips.take(clips.subjects == 1)
    assert summary["clips"]["accuracy"] == pytest.approx(kx.load(model).score(own.recordings, own.labels))
    assert kinelex("evaluate", folder / "s1", "--model", model, "--report", model).status == 2
    assert kx.load(model).grid == 5


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--method", "svm", "auto, dam"),
        ("--folds", 1, "--folds"),
        ("--sensitivity", 0.7, "clips only"),
        ("--lookahead", 0, "clips only"),
        ("--kind", "state", "clips only"),
        ("--jobs", 0, "--jobs"),
        ("--report", "r.pdf", ".html"),
    ],
)
def test_a_bad_option_is_explained(kinelex, folder, option, value, message):
    result = kinelex("evaluate", folder, option, value)
    assert result.status == 2
    assert message in result.err


def test_a_report_adds_no_notes(kinelex, clips, tmp_path):
    for index, (clip, label) in enumerate(zip(clips.recordings, clips.labels, strict=True)):
        positions = clip.positions.copy()
        if index:  # only the first clip shows the head
            positions[:, clip.skeleton.index("head")] = float("nan")
        (tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
        kx.write(clip.replace(positions=positions), tmp_path / "data" / label / f"{index}.csv")
    plain = kinelex("evaluate", tmp_path / "data", "--folds", 2)
    reported = kinelex("evaluate", tmp_path / "data", "--folds", 2, "--report", tmp_path / "report.html")
    notes = [[line for line in result.err.splitlines() if line.startswith("Note")] for result in (plain, reported)]
    assert "never seen" in plain.err
    assert notes[0] == notes[1] == list(dict.fromkeys(notes[0]))


def test_the_report_is_written_even_if_nobody_reads_the_tables(kinelex, folder, tmp_path, monkeypatch):
    def closed(*_):
        raise BrokenPipeError

    monkeypatch.setattr("kinelex.cli.evaluate.print_text", closed)
    kinelex("evaluate", folder / "s1", "--method", "dam", "--report", tmp_path / "report.html")
    assert (tmp_path / "report.html").exists()
