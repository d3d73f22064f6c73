import io
import json
import subprocess
import sys

import pytest

import kinelex as kx
from kinelex.live.messages import MAX_MESSAGE_BYTES


@pytest.fixture
def piped(kinelex, model_file, monkeypatch):
    def run(lines, *options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\n".join(lines))))
        result = kinelex("serve", model_file, "--stdin", *options)
        result.heard = [json.loads(line) for line in result.out.splitlines()]
        return result

    return run


def test_bad_lines_get_errors_and_change_no_event(piped, visit, frames, spans, truth):
    lines = [json.dumps(frame).encode() for frame in frames(visit)]
    huge = b"[" * (3 * MAX_MESSAGE_BYTES)
    lines[99:99] = [b"{", b"\xff\xfe", b"[1]", huge, b"[" * 5000, b'{"time": 4, "positions": [[1, 2, 3]]}', b"\r"]
    result = piped(lines)
    errors = [message["message"] for message in result.heard if message["type"] == "error"]
    assert [error.split(":")[0] for error in errors] == [f"Line {number}" for number in range(100, 106)]
    assert "256 KB" in errors[3] and "1 joints" in errors[5]
    assert (result.status, spans(result.heard)) == (0, truth)
    assert "Refused 6 lines" in result.err


def test_input_without_one_good_frame_is_an_error(piped):
    result = piped([b"time,x,y"])
    assert result.status == 2
    assert "No frame could be used. Line 1" in result.err


@pytest.mark.parametrize(("option", "reason"), [("--together", "single bodies"), ("--people=2", "--replay")])
def test_an_option_that_would_do_nothing_is_refused(piped, option, reason):
    result = piped([], option)
    assert result.status == 2 and reason in result.err


def test_options_stand_in_for_a_hello(piped, visit, frames, spans, truth):
    upside_down = visit.replace(positions=visit.positions * [1, -1, -1])
    assert spans(piped([json.dumps(frame).encode() for frame in frames(upside_down)], "--up=-y").heard) == truth


def test_the_last_event_comes_while_the_pipe_is_still_open(model_file, visit, frames, spans, truth):
    command = [sys.executable, "-m", "kinelex", "serve", model_file, "--stdin"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(*map(json.dumps, frames(visit)), sep="\n", file=server.stdin, flush=True)
        heard = []
        while len(spans(heard)) < len(truth):
            heard.append(json.loads(server.stdout.readline()))
    assert (server.returncode, spans(heard)) == (0, truth)


def test_a_replay_prints_the_events_of_everybody_in_the_file(kinelex, model_file, visit, tmp_path, spans, truth):
    kx.write([visit.replace(person="a"), visit.replace(person="b")], tmp_path / "two.csv")
    result = kinelex("serve", model_file, "--replay", tmp_path / "two.csv", "--speed", 100, "--port", 0)
    heard = [json.loads(line) for line in result.out.splitlines()]
    assert [spans(message for message in heard if message["person"] == person) for person in "ab"] == [truth, truth]


def test_a_replay_that_does_not_fit_is_refused_before_listening(kinelex, model_file, visit, tmp_path):
    kx.write(visit.select(["head", "spine"]), tmp_path / "few.csv")
    result = kinelex("serve", model_file, "--replay", tmp_path / "few.csv", "--port", 0)
    assert result.status == 2
    assert "few.csv: the model needs joints" in result.err and "Listening" not in result.err
