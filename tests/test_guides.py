"""The examples in the guides and the README run as they are printed."""

import csv
import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest
from pythonosc.osc_message import OscMessage

import kinelex as kx
from kinelex.io.labels import Mark, write_labels

ROOT = Path(__file__).resolve().parents[1]
SESSION = ["squat", "punch", "jumping jack", "swipe right", "arms out", "clap", "wave", "swipe left"]
RAT_FRAMES = 2700  # of each recording: a minute and a half


def code(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


def commands(page):
    return [shlex.split(line)[1:] for line in code(page, "sh").splitlines()]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def follow(kinelex):
    """A function that runs commands in turn, and gives what each kind of command printed last."""

    def run(steps):
        printed = {}
        for command, *arguments in steps:
            result = kinelex(command, *arguments)
            assert result.status == 0, result.err
            printed[command] = result.out
        return printed

    return run


def test_counting(follow, compiled):
    *steps, export = commands("docs/counting.md")
    printed = follow(steps)
    assert "simulated" in printed["demo"]
    assert len(re.findall(r"^(\w+(?: \w+)?) +[\d.]+ +[\d.]+  \1  ", printed["demo"], re.MULTILINE)) == 8  # events found
    assert len(re.findall(r"gesture +5 ", printed["train"])) == 3
    extents = [float(row.split()[5]) for row in printed["detect"].splitlines()[1:11]]
    assert extents == pytest.approx([1] * 7 + [0.6] * 3, abs=0.15)
    assert re.search(r"squat +10\n", printed["detect"])

    if not shutil.which("node"):
        pytest.skip("the page's script needs node on the PATH")
    follow([export])
    (workout,) = kx.read("gym/workout.csv")
    poses = [
        frame.tolist() if seen.all() else None for frame, seen in zip(workout.positions, workout.seen, strict=True)
    ]
    frames = json.dumps(list(zip(poses, workout.times, strict=True)))
    Path("page.mjs").write_text(code("docs/counting.md", "js") + f"for (const frame of {frames}) onPose(...frame);")
    said = subprocess.run(["node", "page.mjs"], capture_output=True, text=True, check=True).stdout
    assert said.splitlines() == [f"{count} {'Good' if count <= 7 else 'Go deeper'}" for count in range(1, 11)]


def test_gestures(follow, capsys):
    *steps, serve = commands("docs/gestures.md")
    printed = follow(steps)
    assert re.search(r"arms out +state", printed["train"])
    either_side = re.search(r"^either side +(.*)", printed["inspect"], re.MULTILINE)[1].split(", ")
    assert set(SESSION) - set(either_side) == {"swipe left", "swipe right"}
    assert "held out by subject" in printed["evaluate"]
    assert [row.split()[1] for row in printed["predict"].splitlines()] == ["label", "wave", "unknown"]

    with socket.socket(type=socket.SOCK_DGRAM) as installation:
        installation.bind(("127.0.0.1", 0))
        installation.settimeout(60)
        serve[serve.index("--osc-out") + 1] = f"127.0.0.1:{installation.getsockname()[1]}"
        command = [sys.executable, "-m", "kinelex", *serve, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                address = next(found[0] for line in server.stderr if (found := re.search(r"ws://\S+", line)))
                exec(re.sub(r"ws://[\d.:]+", address, code("docs/gestures.md", "python")), {})
                messages = (OscMessage(installation.recv(1024)) for _ in range(1000))
                events = (message.params[0] for message in messages if message.address == "/kinelex/event")
                assert list(islice(events, len(SESSION))) == SESSION
            finally:
                server.terminate()
    assert capsys.readouterr().out.splitlines() == SESSION


@pytest.fixture
def lab(real_data):
    """The folder of the research guide, from the beginnings of real recordings of rats."""
    rats = real_data("rat-social") / "train"
    days = {"pair01.csv": "labelled/day1", "pair03.csv": "labelled/day2", "pair05.csv": "new/day8"}
    for pair, day in days.items():
        track = Path(f"lab/{day}.csv")
        track.parent.mkdir(parents=True, exist_ok=True)
        with (rats / pair).open() as whole:
            track.write_text("".join(islice(whole, 4 + RAT_FRAMES)))  # DeepLabCut's header has four rows
    videos = {"pair01.csv": "day1.mp4", "pair03.csv": "day2.mp4"}
    marks = [
        Mark.of(videos[row["file"]], kx.Event(row["label"], int(row["start_frame"]) / 30, int(row["end_frame"]) / 30))
        for row in csv.DictReader((rats / "labels.csv").read_text().splitlines())
        if row["file"] in videos and int(row["end_frame"]) <= RAT_FRAMES
    ]
    with pytest.warns(kx.KinelexWarning, match="not linked"):  # the videos are elsewhere
        write_labels("lab/labelled/scoring.boris", marks, list(videos.values()))
    return marks


def test_research(follow, real_data, lab):
    benchmark, *steps = commands("docs/research.md")
    benchmark[benchmark.index("--data") + 1] = real_data("msr-action3d")
    printed = follow([[*benchmark, "--max-runs", 1], *steps])
    ours, published = re.search(r"mean of AS1-3 +accuracy % +(\S+) +(\S+)", printed["benchmark"]).groups()
    assert float(ours) == pytest.approx(float(published), abs=2)
    assert "detected s" in printed["evaluate"]
    assert Path("report.html").exists()
    budget = list(csv.DictReader(Path("budget.csv").read_text().splitlines()))
    assert {row["label"] for row in budget} == {mark.label for mark in lab}
    assert 30 < sum(float(row["seconds"]) for row in budget) <= RAT_FRAMES / 30 + 0.1
    taught = sum(map(int, re.findall(r"(?:state|gesture) +(\d+)", printed["train"])))
    assert taught == len(lab) + sum(int(row["count"]) for row in budget)


def test_the_python_example_of_the_readme(capsys):
    exec(code("README.md", "python"), {})
    assert "squat from" in capsys.readouterr().out


def test_the_guides_can_be_followed_in_one_folder():
    saved = [commands(f"docs/{guide}.md")[0][-1] for guide in ("counting", "gestures")]
    assert len(set(saved)) == 2
