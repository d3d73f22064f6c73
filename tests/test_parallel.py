"""Work in other processes. Functions are local to each test, so that workers get them by value."""

import os
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections import Counter

import numpy as np
import psutil
import pytest

import kinelex as kx
from kinelex.core.errors import note
from kinelex.evaluation import Experiment, run, splits
from kinelex.parallel import Workers

LONE_SCHEDULER = """
import time, distributed
options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp", "processes": False}
cluster = distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **options)
print(cluster.scheduler_address, flush=True)
time.sleep(60)
"""


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "silence_logs": 50,
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as started:
        yield started


class Shielded(Workers):
    def run(self, *arguments, **options):
        return super().run(*arguments, **options, shielded=True)


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)


@pytest.fixture(params=["joblib", "dask"])
def workers(request):
    if request.param == "joblib":
        return Shielded(jobs=2)
    return Workers(scheduler=request.getfixturevalue("cluster").scheduler_address)


def test_short_work_stays_in_this_process_and_starts_no_other(monkeypatch):
    monkeypatch.setattr("kinelex.parallel.processes._WARM_UP_SECONDS", 60)
    before = set(psutil.Process().children())
    answers = dict(Workers(jobs=2).run(lambda *_: set(psutil.Process().children()), None, range(5), if_fatal=str))
    assert answers == dict.fromkeys(range(5), before)


def test_long_work_is_shared_among_no_more_processes_than_cores(tmp_path):
    def work(folder, item):
        (folder / str(os.getpid())).touch()
        deadline = time.monotonic() + 60
        while len(os.listdir(folder)) < 2 and time.monotonic() < deadline:  # noqa: PTH208
            time.sleep(0.01)
        return item**2

    assert sorted(Workers(jobs=64).run(work, tmp_path, range(500))) == [(item, item**2) for item in range(500)]
    processes = {int(path.name) for path in tmp_path.iterdir()}
    assert len(processes) == 2
    assert os.getpid() in processes


def test_this_process_does_not_wait_for_a_worker_that_is_still_warming_up(tmp_path, monkeypatch):
    monkeypatch.setattr("kinelex.parallel.processes._WARM_UP_SECONDS", 60)
    monkeypatch.setattr("kinelex.parallel.processes._WORTHWHILE_SECONDS", 0)
    here = os.getpid()

    def work(folder, item):
        if os.getpid() != here:
            (folder / "taken").touch()
            time.sleep(60)
        deadline = time.monotonic() + 60
        while not (folder / "taken").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return os.getpid()

    assert sorted(Workers(jobs=2).run(work, tmp_path, [0, 1])) == [(0, here), (1, here)]
    assert (tmp_path / "taken").exists()


def test_this_process_soon_leaves_work_that_may_crash_it_to_others(monkeypatch):
    monkeypatch.setattr("kinelex.parallel._EXPOSURE", 0.1)
    monkeypatch.setattr("kinelex.parallel.processes._WORTHWHILE_SECONDS", 0)

    def work(_, item):
        return os._exit(1) if item == "crash" else time.sleep(0.2)

    assert dict(Workers(jobs=2).run(work, None, ["slow", "crash"], if_fatal=str.upper)) == {0: None, 1: "CRASH"}


def test_a_killed_worker_loses_nothing(workers, tmp_path):
    def work(folder, item):
        if item == 5 and not (folder / "died").exists():
            (folder / "died").touch()
            os._exit(1)
        return item**2

    assert sorted(workers.run(work, tmp_path, range(12))) == [(item, item**2) for item in range(12)]
    assert (tmp_path / "died").exists()


def test_shared_data_reaches_each_worker_once(workers, tmp_path):
    def arrive(folder):
        (folder / f"{os.getpid()} {uuid.uuid4()}").touch()
        return Parcel(folder)

    class Parcel:
        def __init__(self, folder):
            self.folder = folder

        def __reduce__(self):
            return arrive, (self.folder,)

    users = {pid for _, pid in workers.run(lambda parcel, item: os.getpid(), Parcel(tmp_path), range(60))}
    arrivals = Counter(int(path.name.split()[0]) for path in tmp_path.iterdir())
    assert os.getpid() not in users
    assert users <= arrivals.keys()
    assert set(arrivals.values()) == {1}


def test_answers_come_as_they_finish(workers, tmp_path):
    def work(folder, item):
        deadline = time.monotonic() + 60
        while item == 1 and not (folder / "go").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return (folder / "go").exists()

    finished = workers.run(work, tmp_path, [0, 1])
    assert next(finished) == (0, False)
    (tmp_path / "go").touch()
    assert list(finished) == [(1, True)]


def test_notes_and_errors_come_back(workers):
    def work(_, item):
        if item == "bad":
            raise kx.KinelexError("bad.csv: line 3")
        note(f"{item}.csv was tidied")

    with pytest.warns(kx.KinelexWarning) as notes:
        list(workers.run(work, None, ["a", "b"]))
    assert {str(each.message) for each in notes} >= {"a.csv was tidied", "b.csv was tidied"}
    with pytest.raises(kx.KinelexError, match="line 3"):
        list(workers.run(work, None, ["bad", "bad"]))


def test_results_equal_the_serial_ones(workers, clips):
    experiment = Experiment("dam", kx.DAMClassifier(grid=5), clips, splits.leave_one_subject_out(clips), seeds=2)
    here, there = run([experiment]), run([experiment], workers=workers)
    assert there.rows == here.rows
    np.testing.assert_array_equal(
        there.predictions(experiment).probabilities, here.predictions(experiment).probabilities
    )


def test_work_that_always_kills_its_worker_ends_in_an_error():
    with pytest.raises(kx.KinelexError, match="fewer --jobs"):
        list(Shielded(jobs=2).run(lambda *_: os._exit(1), None, [1, 2]))


def test_an_item_that_kills_its_worker_costs_no_other(workers):
    def work(_, item):
        return os._exit(1) if item == 3 else item

    answers = dict(workers.run(work, None, range(8), if_fatal=lambda item: f"{item} is fatal"))
    assert answers == {item: item for item in range(8)} | {3: "3 is fatal"}


def test_a_lone_item_is_kept_out_of_this_process_too():
    assert list(Shielded(jobs=2).run(lambda *_: os._exit(1), None, ["a"], if_fatal=str.upper)) == [(0, "A")]


def test_workers_that_cannot_start_are_an_error_and_no_item_is_blamed():
    class Poison:
        def __reduce__(self):
            return os._exit, (1,)

    with pytest.raises(kx.KinelexError, match="keep dying"):
        list(Shielded(jobs=2).run(max, Poison(), [1, 2], if_fatal=str))


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("kinelex.parallel.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(kx.KinelexError, match=f"No Dask scheduler answers at {address}"):
            list(Workers(scheduler=address).run(max, 0, [1]))


@pytest.mark.parametrize("seconds", [0, 0.5])
def test_a_killed_scheduler_ends_in_one_error(monkeypatch, capfd, seconds):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", LONE_SCHEDULER], text=True, **pipes) as scheduler:
        monkeypatch.setattr("kinelex.parallel.cluster.note", lambda _: threading.Timer(seconds, scheduler.kill).start())
        with pytest.raises(kx.KinelexError, match="went away"):
            list(Workers(scheduler=scheduler.stdout.readline().strip()).run(max, 0, [1]))
    assert not capfd.readouterr().err


def test_no_jobs_is_refused():
    with pytest.raises(kx.KinelexError, match="--jobs"):
        Workers(jobs=0)
