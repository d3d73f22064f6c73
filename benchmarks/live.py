"""The live server under load, over each transport, on loopback."""

import asyncio
import gc
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg
from websockets.asyncio.client import ClientConnection, connect

import kinelex as kx
from benchmarks.harness import Case, Setting
from kinelex.datasets import simulated
from kinelex.live.messages import listed

FPS = 30
DEADLINE = 0.020  # seconds, for 99% of the events
SERVE = [sys.executable, "-m", "kinelex", "serve"]
_OSC_BATCH = 200  # datagrams in flight; more could overflow a small socket buffer


class Script(NamedTuple):
    """One client's frames, and for each event that they hold, the index of the frame that settles it."""

    lines: list[str]
    settling: list[int]


class Outcome(NamedTuple):
    frames: int  # that the server says it took
    delays: list[float]  # from the moment when the settling frame was due, so a late sender counts against us


def cases(setting: Setting) -> Iterator[Case]:
    training = simulated.streams(subjects=3, repetitions=2)
    model = kx.Detector().fit(training.recordings, training.annotations)
    recordings = simulated.streams(subjects=10, repetitions=2, seed=1).recordings
    with tempfile.TemporaryDirectory() as folder:
        kx.save(model, path := Path(folder) / "model.klx")
        # The clients have a process of their own, away from the harness's threads.
        with _serving(path) as (server, port, osc_port), ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(_play_all, port, _scripts(model, recordings, 1, 1)).result()
            for clients, seconds, target in [(200, 20, True), (400, 10, False)][: setting.size(2, quick=1)]:
                scripts = _scripts(model, recordings, setting.size(clients, quick=20), setting.size(seconds, quick=4))
                yield _crowd_case(pool, server, port, scripts, target)
            yield _osc_case(osc_port, recordings[0], setting.size(9_000, quick=400))
        yield _stdin_case(path, model, recordings[0], setting.size(200_000, quick=2_000))


def _crowd_case(pool: Executor, server: psutil.Process, port: int, scripts: list[Script], target: bool) -> Case:
    frames = sum(len(script.lines) for script in scripts)
    events = sum(len(script.settling) for script in scripts)
    outcomes = []
    cpu = []

    def run() -> None:
        before = sum(server.cpu_times()[:2])
        outcomes.append(pool.submit(_play_all, port, scripts).result())
        cpu.append(sum(server.cpu_times()[:2]) - before)

    def remark() -> str:
        taken, delays = outcomes[0]
        median, high, most = 1e3 * np.percentile(delays, [50, 99, 100])
        return (
            f"{frames - taken} of {frames} frames dropped; {len(delays)} of {events} events; delay {median:.1f} ms "
            f"median, {high:.1f} ms at 99%, {most:.1f} ms at most; {1e6 * cpu[0] / frames:.0f} us of CPU a frame"
        )

    def in_time() -> bool:
        taken, delays = outcomes[0]
        return taken == frames and len(delays) == events and bool(np.percentile(delays, 99) <= DEADLINE)

    seconds = len(scripts[0].lines) / FPS
    size = f"{len(scripts)} streams at {FPS} fps"
    check = in_time if target else None
    return Case("Serve WebSocket", "server", size, run, "real time", seconds, once=True, remark=remark, as_good=check)


def _scripts(model: kx.Detector, recordings: list[kx.Recording], clients: int, seconds: int) -> list[Script]:
    scripts = []
    for client in range(clients):
        start = 1.1 * (client // len(recordings))
        part = recordings[client % len(recordings)].between(start, start + seconds)
        stream = model.stream()
        pushes = (stream.push(pose, at) for pose, at in zip(part.positions, part.seconds, strict=True))
        settling = [index for index, events in enumerate(pushes) for _ in events]
        scripts.append(Script(list(_lines(part)), settling))
    return scripts


def _play_all(port: int, scripts: list[Script]) -> Outcome:
    """Each client has its own connection, and its own seeded place in the frame period, as cameras would."""
    phases = np.sort(np.random.default_rng(0).random(len(scripts))) / FPS

    async def listen(client: ClientConnection, script: Script, start: float) -> Outcome:
        delays = []
        while (message := json.loads(await client.recv()))["type"] != "bye":
            if message["type"] == "event" and len(delays) < len(script.settling):
                delays.append(time.perf_counter() - (start + script.settling[len(delays)] / FPS))
        return Outcome(message["frames"] - message["dropped"], delays)

    async def play() -> list[Outcome]:
        clients = [await connect(f"ws://127.0.0.1:{port}", proxy=None, ping_interval=None) for _ in scripts]
        gc.freeze()
        starts = (time.perf_counter() + 0.2 + phases).tolist()
        listening = asyncio.gather(*map(listen, clients, scripts, starts))
        for index in range(len(scripts[0].lines)):
            for client, script, start in zip(clients, scripts, starts, strict=True):
                await asyncio.sleep(start + index / FPS - time.perf_counter())
                await client.send(script.lines[index])
        await asyncio.sleep(0.2)
        for client in clients:
            await client.send('{"type": "bye"}')
        return await asyncio.wait_for(listening, 60)

    outcomes = asyncio.run(play())
    return Outcome(sum(each.frames for each in outcomes), [delay for each in outcomes for delay in each.delays])


def _osc_case(port: int, recording: kx.Recording, count: int) -> Case:
    poses = np.resize(recording.positions, (count, recording.positions[0].size))
    packets = [build_msg("/kinelex/frame", [index / FPS, *pose]).dgram for index, pose in enumerate(poses.tolist())]
    taken = [0]

    def run() -> None:
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.connect(("127.0.0.1", port))
            sender.settimeout(30)
            for first in range(0, count, _OSC_BATCH):
                for packet in [*packets[first : first + _OSC_BATCH], build_msg("/kinelex/bye", []).dgram]:
                    sender.send(packet)
                taken[0] = OscMessage(sender.recv(1024)).params[0]

    def parse() -> None:
        for packet in packets:
            OscMessage(packet)

    def remark() -> str:
        return f"{count - taken[0]} dropped"

    peer = "python-osc, only parsing"
    return Case("Serve OSC", "server", f"{count} frames", run, peer, parse, calls=count, once=True, remark=remark)


def _stdin_case(path: Path, model: kx.Detector, recording: kx.Recording, count: int) -> Case:
    long = recording.replace(positions=np.resize(recording.positions, (count, *recording.positions.shape[1:])), fps=FPS)
    lines = list(_lines(long))
    text = "\n".join(lines).encode()

    def run() -> None:
        subprocess.run([*SERVE, str(path), "--stdin"], input=text, check=True, capture_output=True)

    def by_hand() -> None:
        stream = model.stream()
        for frame in map(json.loads, lines):
            stream.push([joint or [np.nan] * 3 for joint in frame["positions"]], frame["time"])

    size = f"{count} frames, start-up included"
    peer = "a loop of json.loads and push, already started"
    return Case("Serve standard input", "cli", size, run, peer, by_hand, calls=count, once=True)


def _lines(recording: kx.Recording) -> Iterator[str]:
    for pose, at in zip(recording.positions, recording.seconds.tolist(), strict=True):
        yield json.dumps({"time": at, "positions": listed(pose)})


@contextmanager
def _serving(model: Path) -> Iterator[tuple[psutil.Process, int, int]]:
    """A server's process, its WebSocket port and its OSC port."""
    arguments = [*SERVE, str(model), "--port", "0", "--osc-in", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            ports = next(filter(None, (re.search(r":(\d+) .* port (\d+)", line) for line in server.stderr)))
            yield psutil.Process(server.pid), int(ports[1]), int(ports[2])
        finally:
            server.kill()
