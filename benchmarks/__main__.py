"""python -m benchmarks --data DIR [PART...]: time Kinelex beside its peers."""

import argparse
import importlib
import json
import pkgutil
import sys
import time
import warnings
from dataclasses import asdict
from pathlib import Path

import benchmarks
from benchmarks.harness import Result, Setting, measure
from kinelex import KinelexWarning

COLUMNS = ("Feature", "Interface", "Input", "Time", "Memory", "Peer or baseline", "Its time", "Ratio", "Target", "")
SUPPORT = """__main__ boosted_trees counting form harness inputs memory minirocket peak_finding peer_accuracy peers
splitting untaught"""


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name not in SUPPORT.split()]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time Kinelex beside its peers.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public datasets")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the features whose name holds this text")
    parser.add_argument("--quick", action="store_true", help="small inputs and one repeat; targets may not hold")
    parser.add_argument("--no-memory", action="store_true", help="do not rerun jobs in a fresh process for their peak")
    parser.add_argument("--json", action="store_true", help="print a line of JSON per case, not a Markdown table")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(known):
        parser.error(f"there is no part named {', '.join(unknown)}")

    warnings.simplefilter("ignore", KinelexWarning)
    if not options.json:
        print(row(COLUMNS), row(["---"] * len(COLUMNS)), sep="\n")
    missed = False
    setting = Setting(options.data, options.quick, options.only)
    for part in options.parts or known:
        start = time.perf_counter()
        for case in importlib.import_module(f"benchmarks.{part}").cases(setting):
            if setting.picks(case.feature):
                result = measure(case, options.quick, not options.no_memory)
                missed |= result.met is False
                print(json.dumps({"part": part, **asdict(result)}) if options.json else row(cells(result)), flush=True)
        print(f"{part} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return int(missed and not options.quick)


def cells(result: Result) -> list[str]:
    verdict = {True: "met", False: "MISSED", None: ""}[result.met]
    return [
        result.feature,
        result.interface,
        result.size,
        duration(result.seconds),
        megabytes(result),
        result.peer,
        duration(result.peer_seconds),
        f"{result.ratio:.3g}" if result.ratio < 100 else f"{result.ratio:,.0f}",
        f"{result.target:g}" if result.target else "",
        "; ".join(filter(None, [verdict, result.remark])),
    ]


def megabytes(result: Result) -> str:
    """The peak of a whole program, or with a plus, what a call adds to a fresh process."""
    if result.megabytes is None:
        return ""
    return f"{'' if result.whole_process else '+'}{result.megabytes:.0f} MB"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"


def row(texts: list[str] | tuple[str, ...]) -> str:
    return f"| {' | '.join(texts)} |"


if __name__ == "__main__":
    sys.exit(main())
