"""The live server under load, over each transport, on loopback.

Simulated people of 20 joints do an action every few seconds. `load` plays their trackers, in a process that shares the
cores with the server, so each row says what it cost. An event's delay runs from when the frame that settles it was due
to when the load reads the event, which it looks for every millisecond. The CPU of the server and of `push` alone is the
mean over all frames, those that settle an action included. The server's also includes opening the streams.
"""

import io
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice, zip_longest
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import psutil
from pythonosc.osc_message_builder import OscMessageBuilder

import kinelex as kx
from benchmarks.harness import Case, Setting
from benchmarks.live import load
from benchmarks.live.load import FPS, Outcome, Ports, Script
from kinelex.core.arrays import Floats
from kinelex.datasets import simulated
from kinelex.live.messages import listed
from kinelex.models.stream import StreamModel

DEADLINE = 0.020  # seconds, for 99% of the events
SERVE = [sys.executable, "-m", "kinelex", "serve"]
STDIN = "Serve standard input"
_PARTS = 100  # different ones, which the streams share
_LANDMARKS = 33
_IMAGE_SIZE = 8  # a power of two, so that scaling by it changes no event

Item = TypeVar("Item")


def as_lists(pose: Floats, seconds: float) -> bytes:
    return json.dumps({"time": seconds, "positions": listed(pose)}).encode()


def as_objects(pose: Floats, seconds: float) -> bytes:
    """As many landmarks as MediaPipe's, in its form and with as many digits. Those that the pose lacks are repeats."""
    fractions = listed(np.resize(pose, (_LANDMARKS, 3)) / _IMAGE_SIZE)
    points = [point and dict(zip("xyz", point, strict=True), visibility=0.9987654089927673) for point in fractions]
    return json.dumps({"time": seconds, "positions": points}).encode()


def as_osc(pose: Floats, seconds: float) -> bytes:
    builder = OscMessageBuilder("/kinelex/frame")
    builder.add_arg(seconds, "d")
    for value in [*pose.ravel().tolist(), 0]:
        builder.add_arg(value)
    return builder.build().dgram


class Traffic(NamedTuple):
    """Streams at FPS, and how they reach the server."""

    name: str
    form: Callable[[Floats, float], bytes]
    streams: int
    clients: int
    seconds: int = 12
    joining: int = 4  # the seconds over which the streams begin
    is_target: bool = True


TRAFFIC = [
    Traffic("Serve WebSocket", as_lists, streams=1_000, clients=1_000, seconds=20),
    Traffic("Serve WebSocket, few", as_lists, streams=100, clients=100),
    Traffic("Serve WebSocket, all joining at once", as_lists, streams=1_000, clients=1_000, joining=0, is_target=False),
    Traffic("Serve WebSocket, MediaPipe's objects", as_objects, streams=1_000, clients=1_000),
    Traffic("Serve WebSocket, MediaPipe's objects, fewer", as_objects, streams=700, clients=700, is_target=False),
    Traffic("Serve WebSocket, with ids", as_lists, streams=1_000, clients=1),
    Traffic("Serve OSC", as_osc, streams=1_000, clients=1_000),
    Traffic("Serve OSC, with ids", as_osc, streams=1_000, clients=1),
]
QUICK_TRAFFIC = [
    Traffic("Serve WebSocket", as_lists, 10, 10, seconds=4, joining=0),
    Traffic("Serve OSC", as_osc, 10, 1, seconds=4, joining=0),
]


def cases(setting: Setting) -> Iterator[Case]:
    training = simulated.streams(subjects=3, repetitions=2)
    detector = kx.Detector().fit(training.recordings, training.annotations)
    recordings = simulated.streams(subjects=10, repetitions=2, seed=1).recordings
    with tempfile.TemporaryDirectory() as folder:
        kx.save(detector, path := Path(folder) / "model.klx")
        for traffic in QUICK_TRAFFIC if setting.quick else TRAFFIC:
            if setting.picks(traffic.name):
                yield _traffic_case(traffic, path, recordings)
        if setting.picks(STDIN):
            yield _stdin_case(path, recordings[0], setting.size(200_000, quick=2_000))


def _traffic_case(traffic: Traffic, path: Path, recordings: list[kx.Recording]) -> Case:
    model = kx.load_model(path)
    parts = _parts(recordings, traffic)
    scripts = _repeated([_script(model, part, traffic.form) for part in parts], traffic.streams)
    frames = sum(len(script.frames) for script in scripts)
    events = sum(len(script.settling) for script in scripts)
    outcomes: list[Outcome] = []
    server_cpu = []

    def run() -> None:
        options = _like_mediapipe(model, path.parent) if traffic.form is as_objects else []
        # The load has a process of its own, away from the harness's threads.
        with _serving(path, options) as server, ProcessPoolExecutor(1, get_context("spawn")) as pool:
            play = load.over_osc if traffic.form is as_osc else load.over_websockets
            before = _cpu_once_idle(server.process)
            outcomes.append(pool.submit(play, server.ports, scripts, traffic.clients).result())
            server_cpu.append(_cpu_once_idle(server.process) - before)

    def remark() -> str:
        delays, errors, load_cpu = outcomes[0]
        median, high, most = 1e3 * np.percentile(delays or [np.nan], [50, 99, 100])
        push_cpu = _cpu_of_push(model, _repeated(parts, traffic.streams))
        serving, pushing, loading = 1e6 * np.array([server_cpu[0], push_cpu, load_cpu]) / frames
        return (
            f"{len(delays)} of {events} events, {errors} errors; delay {median:.1f} ms median, {high:.1f} ms at 99%, "
            f"{most:.1f} ms at most; us of CPU a frame: server {serving:.1f}, push alone {pushing:.1f}, "
            f"load {loading:.1f}"
        )

    def in_time() -> bool:
        delays, errors, _ = outcomes[0]
        return not errors and len(delays) == events > 0 and bool(np.percentile(delays, 99) <= DEADLINE)

    size = f"{traffic.streams} streams at {FPS} fps from {traffic.clients} clients, start-up included"
    check = in_time if traffic.is_target else None
    return Case(
        traffic.name, "server", size, run, "real time", traffic.seconds, once=True, remark=remark, as_good=check
    )


def _parts(recordings: list[kx.Recording], traffic: Traffic) -> list[kx.Recording]:
    """Stretches from different points of the recordings. That of somebody who joins later is shorter."""
    parts = []
    for number, recording in enumerate(_repeated(recordings, _PARTS)):
        first = 33 * (number // len(recordings))
        length = traffic.seconds * FPS - traffic.joining * FPS * number // _PARTS
        parts.append(recording.replace(positions=recording.positions[first : first + length], fps=FPS))
    return parts


def _repeated(items: list[Item], count: int) -> list[Item]:
    return list(islice(cycle(items), count))


def _cpu_once_idle(process: psutil.Process) -> float:
    """A server that has fallen behind must first take the frames that wait, or it would seem cheaper than it is."""
    while process.cpu_percent(interval=0.2) > 10:
        pass
    return sum(process.cpu_times()[:2])


def _cpu_of_push(model: StreamModel, parts: list[kx.Recording]) -> float:
    """The streams take turns, as in the server, so that each finds the processor's cache as cold."""
    streams = [model.stream() for _ in parts]
    poses_by_frame = list(zip_longest(*(part.positions for part in parts)))
    before = time.process_time()
    for index, poses in enumerate(poses_by_frame):
        for stream, pose in zip(streams, poses, strict=True):
            if pose is not None:
                stream.push(pose, index / FPS)
    return time.process_time() - before


def _like_mediapipe(model: StreamModel, folder: Path) -> list[str]:
    """The server's options for `as_objects`."""
    joints = list(model.layout.source.joints)
    joints += [f"spare_{number}" for number in range(len(joints), _LANDMARKS)]
    (skeleton := folder / "skeleton.json").write_text(json.dumps({"joints": joints}))
    return ["--skeleton", str(skeleton), "--image-size", f"{_IMAGE_SIZE}x{_IMAGE_SIZE}"]


def _script(model: StreamModel, part: kx.Recording, form: Callable[[Floats, float], bytes]) -> Script:
    stream = model.stream()
    frames = list(zip(part.positions, part.seconds.tolist(), strict=True))
    settling = [index for index, frame in enumerate(frames) for _ in stream.push(*frame)]
    return Script([form(*frame) for frame in frames], settling)


def _stdin_case(path: Path, recording: kx.Recording, count: int) -> Case:
    model = kx.load_model(path)
    poses = np.resize(recording.positions, (count, *recording.positions.shape[1:]))
    text = b"\n".join(as_lists(pose, index / FPS) for index, pose in enumerate(poses))

    def run() -> None:
        subprocess.run([*SERVE, str(path), "--stdin"], input=text, check=True, capture_output=True)

    def by_hand() -> None:
        stream = model.stream()
        for frame in map(json.loads, io.BytesIO(text)):
            stream.push([joint or [np.nan] * 3 for joint in frame["positions"]], frame["time"])

    size = f"{count} frames, start-up included"
    peer = "a loop of json.loads and push, already started"
    return Case(STDIN, "cli", size, run, peer, by_hand, calls=count, once=True)


class RunningServer(NamedTuple):
    process: psutil.Process
    ports: Ports


@contextmanager
def _serving(model: Path, options: list[str]) -> Iterator[RunningServer]:
    arguments = [*SERVE, str(model), "--port", "0", "--osc-in", "0", *options]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            ports = next(filter(None, (re.search(r":(\d+) .* port (\d+)", line) for line in server.stderr)))
            yield RunningServer(psutil.Process(server.pid), Ports(int(ports[1]), int(ports[2])))
        finally:
            server.kill()
