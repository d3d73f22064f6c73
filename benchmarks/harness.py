"""Timing a case beside its peer.

A part is a module of this package with a generator of cases:

    def cases(setting):
        clips = synthetic_clips(count=setting.size(400, quick=40))
        yield Case("DAM fit", "python", f"{len(clips)} clips", ours, "MiniRocket", theirs, target=3)

Each case is measured before the generator goes on, so it may use temporary folders and servers in `with` blocks.
A job through Python starts from arrays, as users and the peers do: see `inputs.FromArrays`.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks import memory
from kinelex import Corpus, datasets

Job = Callable[[], object]

TWICE = 2  # the target beside a peer, where no other is set
NO_SLOWER = 0.9  # the target beside a job that should take as long, as far as one run can tell
WORTH_WEIGHING = 0.05  # seconds; a quicker job in this process gets no figure for memory


@dataclass(frozen=True)
class Setting:
    data: Path  # the folder that holds the public datasets
    quick: bool = False  # small inputs and one repeat: shows that everything runs
    only: str = ""  # what the name of a feature must hold to be measured

    def picks(self, feature: str) -> bool:
        return self.only.lower() in feature.lower()

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def dataset(self, name: str) -> Corpus:
        return _load(name, self.data)


@dataclass(frozen=True)
class Case:
    feature: str
    interface: str  # "python", "cli", "server" or "node"
    size: str
    run: Job
    peer: str  # the peer's name, or the baseline in words
    peer_run: Job | float  # the same job done by the peer, or the seconds that a stated baseline would take
    target: float | None = None  # how many times as fast as the peer it should be
    calls: int = 1  # how many frames or requests one run makes; times are given for one of them
    once: bool = False  # for long jobs whose code an earlier case has warmed up: time the first run
    prepare: Job | None = None  # done before each run but the first, and not timed
    most_megabytes: float | None = None
    remark: Callable[[], str] | None = None  # asked after the runs, such as for the quality that each side reached
    as_good: Callable[[], bool] | None = None  # asked after the runs: a fast but worse result misses the target


@dataclass(frozen=True)
class Result:
    feature: str
    interface: str
    size: str
    seconds: float
    megabytes: float | None  # the peak of the job's own processes, or else what it adds to a fresh one
    whole_process: bool  # which of those
    peer: str
    peer_seconds: float
    ratio: float
    target: float | None
    met: bool | None
    remark: str


@dataclass(frozen=True)
class Program:
    """A job that is a process of its own."""

    arguments: Sequence[str]

    def __call__(self) -> object:
        return subprocess.run(self.arguments, check=True, capture_output=True)


def measure(case: Case, quick: bool = False, weigh: bool = True) -> Result:
    """Run each side once to warm it up, then take its best time.

    Memory is the peak of a job's own processes in that first run. A job through Python has none, and would reuse what
    earlier cases freed here, so if `weigh`, it runs once more in a fresh process.
    """
    budget = 0.0 if quick else 1.0
    whole_process = case.interface != "python" or isinstance(case.run, Program)
    megabytes = None
    if whole_process:
        with memory.PeakOfChildren() as peak:
            first = _best_time(case.run, 0)
        megabytes = peak.megabytes
    else:
        first = _best_time(case.run, 0)
    once = case.once and not isinstance(case.run, Program)  # watching its memory slowed that run
    seconds = first if once else _best_time(case.run, budget, case.prepare)
    if weigh and not whole_process and seconds >= WORTH_WEIGHING:
        megabytes = memory.added_to_fresh_process(case.run)
    if callable(case.peer_run):
        first = _best_time(case.peer_run, 0)
        peer_seconds = first if once else _best_time(case.peer_run, budget)
    else:
        peer_seconds = case.peer_run
    ratio = peer_seconds / seconds
    checks = [ratio >= case.target] if case.target else []
    if case.most_megabytes and (weigh or whole_process):
        checks.append(megabytes is not None and megabytes <= case.most_megabytes)
    checks += [case.as_good()] if case.as_good else []
    return Result(
        case.feature,
        case.interface,
        case.size,
        seconds / case.calls,
        megabytes,
        whole_process,
        case.peer,
        peer_seconds / case.calls,
        ratio,
        case.target,
        all(checks) if checks else None,
        case.remark() if case.remark else "",
    )


def python(*arguments: object) -> Job:
    """A job that starts a fresh interpreter, such as `python("-c", "import sklearn.svm")`."""
    return Program([sys.executable, *map(str, arguments)])


def command(*arguments: object) -> Job:
    """A job that runs `kinelex` with these arguments."""
    return python("-c", "from kinelex.cli import main; main()", *arguments)


def minutes_of(name: str, corpus: Corpus) -> str:
    """The size of a case on long recordings."""
    minutes = sum(recording.span[1] - recording.span[0] for recording in corpus.recordings) / 60
    return f"{name}, {minutes:.0f} min"


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """Print a header and rows in Markdown, each as soon as it is measured."""
    for number, row in enumerate(rows):
        print("|", " | ".join(row), "|" + ("" if number else "\n" + "|---" * len(row) + "|"), flush=True)
    print()


@cache
def _load(name: str, data: Path) -> Corpus:
    return datasets.load(name, data)


def _best_time(job: Job, budget: float, prepare: Job | None = None) -> float:
    times: list[float] = []
    while not times or (sum(times) < budget and len(times) < 50):
        if prepare:
            prepare()
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)
