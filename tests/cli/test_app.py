import os
import subprocess
import sys

import pytest

from kinelex.cli import app, output


def python(code, **environment):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment)


def test_help_lists_the_commands_without_heavy_imports():
    code = """
import atexit, runpy, sys
atexit.register(lambda: print(*sys.modules))
runpy.run_module("kinelex", run_name="__main__")
"""
    result = python(code)
    assert result.returncode == 0
    assert set(app.COMMANDS) <= set(result.stdout.split())
    assert not {"numpy", "numba", "polars", "sklearn", "rich"} & set(result.stdout.split())


def test_compiling_is_announced_once_and_only_when_it_happens(tmp_path):
    code = """
from kinelex.cli.output import notes_shown
from kinelex.preprocess.smoothing import smoothing_radius
with notes_shown():
    smoothing_radius(1.0), smoothing_radius(1)
"""
    assert [python(code, NUMBA_CACHE_DIR=str(tmp_path)).stderr.count("Compiling") for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("trian", "No such command"),
        ("train data", "--output"),
        ("train data -o m.klx --fps fast", "--fps"),
        ("train data -o m.klx", "no file or folder data"),
        ("train . -o m.klx", "no recordings"),
        ("train . -o no/m.klx", "no folder no"),
        ("train . -o m.klx --method best", "auto, dam"),
        ("train . -o m.klx --repetitions 0", "--repetitions"),
        ("train . -o m.klx --image-size big", "1280x720"),
        ("predict [bold]m.klx a.csv", "[bold]m.klx"),
        ("detect m.klx a.csv -o events.xlsx", ".boris"),
    ],
)
def test_an_error_is_a_line_or_two_and_status_2(kinelex, tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    result = kinelex(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert said in result.err
    assert len(result.err.splitlines()) <= 2


def test_a_fault_of_ours_is_no_traceback_either(kinelex, monkeypatch):
    monkeypatch.setattr("kinelex.persistence.load_model", lambda path: 1 / 0)
    result = kinelex("predict", "m.klx", "a.csv")
    assert result.status == 2
    assert result.err.startswith("Error: ZeroDivisionError")


def test_a_table_aligns_and_keeps_text_as_text(capsys):
    output.print_table([{"label": "[red]挥手", "n": 1.0, "none": None}, {"label": "\x1b[2J", "n": 12}])
    assert capsys.readouterr().out.splitlines() == ["label         n", "[red]挥手  1.00", r"\x1b[2J      12"]
