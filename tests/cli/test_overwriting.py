"""Every command that writes follows the one rule."""

import shutil
import stat
from pathlib import Path

import pytest

import kinelex as kx
from kinelex import project

# Each with the name of an output that it accepts.
COMMANDS = {
    "train data --method dam -o": "out.klx",
    "detect m.klx data -o": "out.csv",
    "convert data/wave/0.csv": "out.csv",
    "show data/wave/0.csv -o": "out.html",
    "show data/wave/0.csv --end 0.2 -o": "out.gif",
    "evaluate data --model m.klx --report": "out.html",
}

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, clips):
    folder = tmp_path_factory.mktemp("prepared")
    for label in ("wave", "squat"):
        (folder / "data" / label).mkdir(parents=True)
        own = [clip for clip, name in zip(clips.recordings, clips.annotations, strict=True) if name == label]
        for number, clip in enumerate(own[:2]):
            kx.write(clip, folder / "data" / label / f"{number}.csv")
    kx.save(project.train(project.load(folder / "data"), "dam"), folder / "m.klx")
    return folder


@pytest.mark.parametrize(("command", "name"), COMMANDS.items())
def test_a_strangers_file_needs_force_and_our_own_does_not(kinelex, command, name):
    real = Path("real")
    real.write_text("my notes")
    real.chmod(0o600)
    Path(name).symlink_to(real)
    refused = kinelex(*command.split(), name)
    assert (refused.status, refused.out, real.read_text()) == (2, "", "my notes")
    assert "--force" in refused.err
    assert kinelex(*command.split(), name, "--force").status == 0
    assert real.read_bytes() != b"my notes"
    assert Path(name).is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
    assert kinelex(*command.split(), name).status == (2 if command.startswith("convert") else 0)
    assert not list(Path().glob("*.bak"))


@pytest.mark.parametrize(("command", "name"), COMMANDS.items())
def test_an_input_is_refused_even_with_force(kinelex, command, name):
    Path(name).hardlink_to("data/wave/0.csv")
    before = Path(name).read_bytes()
    result = kinelex(*command.split(), name, "--force")
    assert (result.status, Path(name).read_bytes()) == (2, before)
    assert "inputs" in result.err


@pytest.mark.parametrize(
    "command",
    [
        "detect m.klx -o day1.csv day2.csv",  # what a shell makes of: -o day*.csv
        "convert day2.csv day1.csv",
        "train data -o day1.csv",
        "feed --to day1.csv",
    ],
)
def test_a_recording_is_not_wiped(kinelex, command):
    for name in ("day1.csv", "day2.csv"):
        shutil.copy("data/squat/0.csv", name)
    result = kinelex(*command.split())
    assert result.status == 2
    assert "day1.csv already holds a recording" in result.err
    assert Path("day1.csv").read_bytes() == Path("data/squat/0.csv").read_bytes()


def test_a_page_that_show_names_by_itself_is_judged_too(kinelex):
    Path("0.html").write_text("<h1>Mine</h1>")
    assert kinelex("show", "data/wave/0.csv").status == 2
    assert Path("0.html").read_text() == "<h1>Mine</h1>"


def test_a_benchmark_is_refused_before_it_reads_anything(kinelex):
    Path("mine.html").write_text("<h1>Mine</h1>")
    assert "--force" in kinelex("benchmark", "msr-action3d", "--data", "nowhere", "--report", "mine.html").err


@pytest.mark.parametrize("command", ["convert new.csv labels.csv", "convert data/wave/0.csv labels.csv --force"])
def test_labels_are_kept_whatever_replaces_them(kinelex, command):
    Path("labels.csv").write_text("file,label\na.csv,wave\n")
    Path("new.csv").write_text("file,label\nb.csv,clap\n")
    assert kinelex(*command.split()).status == 0
    assert Path("labels.csv.1.bak").read_text() == "file,label\na.csv,wave\n"


def test_a_model_inside_its_data_is_trained_again(kinelex):
    shutil.copy("m.klx", "data/model.bin")
    assert kinelex("train", "data", "--method", "dam", "-o", "data/model.bin").status == 0


def test_the_demo_writes_among_other_files_only_with_force(kinelex, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(project, "train", stop)
    assert kinelex("demo", "--save", "data").status == 2
    assert not Path("data/session.csv").exists()
    assert kinelex("demo", "--save", "data", "--force").status == 130
    assert Path("data/session.csv").exists()
    assert Path("data/wave/0.csv").exists()


def test_python_writes_where_it_is_told():
    (clip,) = kx.read("data/wave/0.csv")
    kx.write(clip, "data/squat/0.csv")
    assert Path("data/squat/0.csv").read_bytes() == Path("data/wave/0.csv").read_bytes()
