import json
import os
import shutil
import subprocess
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import kinelex as kx

# A script's body has the `detector`, `load`, what is `given`, and these.
PROGRAM = """async ([address, text]) => {
    const { load } = await import(address);
    const detector = await load();
    const given = JSON.parse(text);
    const play = (stream, { frames, times }) => [
        ...frames.flatMap((frame, index) => stream.push(frame, times[index])),
        ...stream.flush(),
    ];
    const refusal = (work) => {
        try {
            work();
            return "no error";
        } catch (error) {
            return error instanceof Error ? error.message : "no Error";
        }
    };
    return JSON.stringify(await (async () => { BODY })());
}"""


@pytest.fixture(scope="session")
def released():
    """The folder of models that 0.1.0 trained."""
    return Path(__file__).parents[1] / "models" / "format-1"


@pytest.fixture(scope="session")
def model(streams):
    """Of five simulated actions, in 3D."""
    return kx.Detector().fit(streams.recordings, streams.annotations).model_


@pytest.fixture(scope="session")
def hand(released):
    """A model of mediapipe-hand with y down, and a take for it."""
    positions = np.load(released / "takes.npz")["hand"]
    model = kx.load_model(released / "hand.klx")
    return model, kx.Recording(positions, model.layout.source, 15, up="-y")


@pytest.fixture
def export(compiled, tmp_path):
    """A function from a model to the folder of its export."""
    numbers = count()

    def exported(model):
        folder = tmp_path / f"export {next(numbers)}"
        kx.export.to_web(model, folder)
        return folder

    return exported


@pytest.fixture
def node():
    """A function that runs a script's body in Node, on the export in a folder, and gives what it returns."""
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs node on the PATH")

    def run(folder, body, given=None):
        script = f"""import {{ text }} from "node:stream/consumers";
            console.log(await ({PROGRAM.replace("BODY", body)})(JSON.parse(await text(process.stdin))));"""
        arguments = json.dumps([(folder / "detector.js").as_uri(), as_json(given)])
        command = ["node", "--expose-gc", "--input-type=module", "-e", script]
        done = subprocess.run(command, input=arguments, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def chromium(page, site):
    """As `node`, in a page."""

    def run(folder, body, given=None):
        page.goto(site)
        arguments = [f"{site}/{folder.name}/detector.js", as_json(given)]
        return json.loads(page.evaluate(PROGRAM.replace("BODY", body), arguments))

    return run


@pytest.fixture(params=["node", "chromium"])
def run(request):
    """Each of the two."""
    return request.getfixturevalue(request.param)


def as_json(given):
    """In an array, a point that holds NaN becomes null."""

    def listed(array):
        if array.ndim > 2:
            return list(array)
        return [None if np.isnan(point).any() else point.tolist() for point in array]

    return json.dumps(given, default=listed)


@pytest.fixture(scope="session")
def play():
    """A function that gives a Python stream's events for frames and their times."""

    def played(stream, frames, times):
        events = [event for frame, time in zip(frames, times, strict=True) for event in stream.push(frame, time)]
        return events + stream.flush()

    return played


@pytest.fixture(scope="session")
def agree():
    """A function that checks JavaScript's events against Python's, of which there must be `fewest`."""

    def check(theirs, ours, fewest=5):
        assert len(ours) >= fewest
        assert [event["label"] for event in theirs] == [event.label for event in ours]
        for their, our in zip(theirs, ours, strict=True):
            assert (their["start"], their["end"]) == pytest.approx((our.start, our.end), abs=1e-6)
            assert (their["score"], their["extent"]) == pytest.approx((our.score, our.extent), abs=0.01)

    return check
