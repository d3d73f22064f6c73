"""An exported detector in Node, beside Python. export.mjs is the other side.

Loading runs from the import to the first frame's answer, in a Node that has started and done nothing else.
"""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import kinelex as kx
from benchmarks.harness import Case, command
from benchmarks.inputs import FPS, synthetic_streams
from kinelex.datasets import simulated
from kinelex.live.messages import listed

MOST_MEGABYTES = 1.5  # of the whole folder, for eight actions
LOAD_TARGET = 20  # times as fast as `kinelex predict`
PUSH_TARGET = 1 / 5
MOST_GROWTH = 500  # kilobytes, from the end of the first hour to the end of the last


class Node:
    """A process that calls the functions of export.mjs."""

    def __init__(self, folder, take):
        self._arguments = ["node", "--expose-gc", Path(__file__).with_suffix(".mjs"), folder, take]
        self._process = None

    def __enter__(self):
        self.restart()
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.communicate()

    def restart(self):
        self.__exit__()
        self._process = subprocess.Popen(self._arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.call("ready")

    def call(self, name, *arguments):
        print(json.dumps([name, *arguments]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def cases(setting):
    actions = simulated.ACTIONS[:8]
    (take,) = simulated.streams(actions, subjects=1, seed=1).recordings
    yield from _model_cases(setting, "8 actions, 20 joints", simulated.streams(actions), take, MOST_MEGABYTES)
    if not setting.quick:
        large = {"joints": 133, "classes": 100}
        (take,) = synthetic_streams(1, seed=1, **large).recordings
        yield from _model_cases(setting, "100 actions, 133 joints", synthetic_streams(events=50, **large), take)


def _model_cases(setting, size, corpus, take, most_megabytes=None):
    with tempfile.TemporaryDirectory() as scratch:
        model_file, clip, frames, web = (Path(scratch, name) for name in ["a.klx", "clip.csv", "frames.json", "web"])
        detector = kx.Detector().fit(corpus.recordings, corpus.annotations)
        kx.save(detector, model_file)
        kx.write(corpus.take([0]).clips().recordings[0], clip)
        frames.write_text(json.dumps({"fps": FPS, "frames": list(map(listed, take.positions))}))
        kx.export.to_web(detector, web)  # so that no case has to compile
        predict = command("predict", model_file, clip)
        megabytes = sum(path.stat().st_size for path in web.rglob("*") if path.is_file()) / 1e6

        yield Case(
            "export",
            "cli",
            size,
            command("export", model_file, "-o", web),
            "kinelex predict",
            predict,
            remark=lambda: f"the folder has {megabytes:.2f} MB",
            as_good=most_megabytes and (lambda: megabytes < most_megabytes),
        )
        with Node(web, frames) as node:
            load = partial(node.call, "load")
            yield Case("Export load", "node", size, load, "kinelex predict", predict, LOAD_TARGET, prepare=node.restart)
            load()
            for streams in (1, setting.size(100, quick=5)):
                yield _pushes(node, detector, take, streams, size)
        with Node(web, frames) as node:  # a new one, or a leak could hide in what those streams have freed
            node.call("load")
            yield _long_stream(node, setting.size(8 * 3600, quick=480), size)


def _pushes(node, detector, take, streams, size):
    """Each stream gets the whole take, a frame at a time in turn, so the calls that settle events count too."""
    poses = list(take.positions)
    found = {}

    def in_node():
        found["node"] = node.call("play", streams)

    def in_python():
        labels = {detector.stream(): [] for _ in range(streams)}
        for index, pose in enumerate(poses):
            for stream, so_far in labels.items():
                for event in stream.push(pose, index / FPS):
                    so_far.append(event.label)
        found["python"] = list(labels.values())

    def alike():
        return sum(theirs == ours for theirs, ours in zip(found["node"], found["python"], strict=True))

    return Case(
        "Export push" if streams == 1 else f"Export push, {streams} streams",
        "node",
        size,
        in_node,
        "Python's push",
        in_python,
        PUSH_TARGET,
        calls=streams * len(poses),
        remark=lambda: f"{alike()} of {streams} found Python's {len(found['python'][0])} events",
        as_good=lambda: alike() == streams,
    )


def _long_stream(node, seconds, size):
    kilobytes = []

    def run():
        kilobytes[:] = node.call("endure", seconds, 8)

    return Case(
        "Export all day",
        "node",
        f"{size}, {seconds / 3600:.2g} hours at {FPS} fps",
        run,
        "real time",
        float(seconds),
        once=True,
        remark=lambda: f"holds {kilobytes[0]:,.0f} kB after an eighth of it, and {kilobytes[-1]:,.0f} kB at the end",
        as_good=lambda: kilobytes[-1] - kilobytes[0] < MOST_GROWTH,
    )
