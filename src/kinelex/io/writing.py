"""Writing recordings as Kinelex's own CSV."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import KinelexError, note
from kinelex.core.group import apart
from kinelex.core.recording import Recording
from kinelex.io.inference import joints
from kinelex.io.inference.axes import SPELLED, standing_axis, usual_up
from kinelex.io.inference.clock import likely_unit
from kinelex.io.tables import write_table


def write(recordings: Recording | Iterable[Recording], path: str | os.PathLike[str]) -> None:
    """Write the people of one scene as a table of `time`, `person` and `JOINT_x`, `JOINT_y`, `JOINT_z`.

    `frame` replaces `time` when the rate is unknown. `person` is left out for a lone person without an id. A last
    column, `axes`, says which way is up, unless that is y and a reader would take it so.

    Parameters
    ----------
    recordings : Recording or list of Recording
        They share their joints, their axes and a clock. A group is written as its bodies, which `together` joins again.
    path : path-like
        Ends in .csv or .tsv. A file that exists is replaced, once the new one is complete.
    """
    people = _bodies(recordings, Path(path))
    first = people[0]
    clock = np.concatenate([_stamps(each) for each in people])
    order = np.argsort(clock, kind="stable")
    columns: dict[str, Any] = {_clock_column(first, clock[order]): clock[order]}
    if len(people) > 1 or first.person is not None:
        ids = [str(each.person) for each in people]
        if len(set(ids)) < len(ids) or any(each.person is None for each in people):
            ids = [str(number) for number in range(len(people))]
        columns["person"] = np.repeat(ids, [len(each) for each in people])[order]
    positions = np.concatenate([each.positions for each in people])[order]
    for at, joint in enumerate(first.skeleton.joints):
        columns |= {f"{joint}_{'xyz'[axis]}": positions[:, at, axis] for axis in range(first.dims)}

    recognised, _ = joints.by_names(first.skeleton.joints)
    sample = joints.sample_of(positions)
    evident = usual_up(recognised, sample) == "y" and standing_axis(recognised, sample) in ("y", None)
    if first.up != "y" or not evident:
        columns["axes"] = np.full(len(clock), SPELLED[first.up])
    write_table(path, columns)
    if (first.skeleton.bones and not recognised.bones) or first.skeleton.heading != recognised.heading:
        note(f"{path}: a table holds no bones. To get them back, read it with a skeleton file (--skeleton).")


def _stamps(recording: Recording) -> Floats | Ints:
    if recording.times is not None:
        return recording.times
    return np.arange(len(recording)) if recording.numbers is None else recording.numbers.astype(np.int64)


def _clock_column(recording: Recording, stamps: NDArray[Any]) -> str:
    if recording.times is None:
        return "frame"
    return "time" if likely_unit(np.unique(stamps), None) == "seconds" else "time_s"


def _bodies(recordings: Recording | Iterable[Recording], path: Path) -> list[Recording]:
    given = [recordings] if isinstance(recordings, Recording) else list(recordings)
    if not given or not all(isinstance(each, Recording) for each in given):
        raise KinelexError(f"To write {path}, give a Recording or a list of them.")
    if path.suffix.lower() not in (".csv", ".tsv"):
        raise KinelexError(f"Recordings are written as tables, so {path} should end in .csv or .tsv.")
    people = [body for recording in given for body in apart(recording)]
    if len({(each.skeleton.joints, each.dims, each.up, each.times is None) for each in people}) > 1:
        raise KinelexError(f"The bodies in {path} must share their joints, their axes and a clock. Write a file each.")
    return people
