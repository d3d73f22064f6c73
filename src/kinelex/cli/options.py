"""Options that several commands share.

A command takes a whole group by naming its class: `def show(file: Path, reading: Reading)`.
"""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from kinelex._util.terminal import working
from kinelex.cli.output import progress
from kinelex.core.errors import KinelexError, note
from kinelex.core.limits import MAX_TRACKED

if TYPE_CHECKING:
    from kinelex.core.corpus import Corpus
    from kinelex.core.read_options import ReadOptions
    from kinelex.core.recording import Recording
    from kinelex.models.base import Model
    from kinelex.parallel import Workers
    from kinelex.project import Reader
    from kinelex.project.grouping import Grouping

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `kinelex train` wrote.")]
Data = Annotated[
    Path, Argument(metavar="DATA", help="A folder per label, recordings with labels, or a public dataset.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Force = Annotated[bool, Option("--force", help="Replace whatever is in the way of the output, unless it is an input.")]
Tiers = Annotated[
    list[str] | None, Option(metavar="NAME", help="An ELAN tier, or a BORIS subject or category. May be repeated.")
]
Method = Annotated[str, Option(metavar="NAME", help="auto, dam or stats-calculus.")]
Jobs = Annotated[int, Option(metavar="N", help="How many processes to use; -1 is one for each core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]
TrackingJobs = Annotated[int, Option(metavar="N", help="How many videos to track at once; -1 is one for each core.")]
TrackingScheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Track videos on this Dask cluster.")]


@dataclass(frozen=True)
class Reading:
    """How to read recordings."""

    skeleton: Annotated[
        str | None, Option(metavar="NAME|FILE", help="The joints: a preset such as coco-17, or a skeleton file.")
    ] = None
    fps: Annotated[float | None, Option(metavar="RATE", help="Frames a second, where a file does not say.")] = None
    up: Annotated[
        str | None, Option(metavar="AXIS", help="Which way is up: y, -y (images), z, or none (from above).")
    ] = None
    image_size: Annotated[
        str | None, Option(metavar="WxH", help="In pixels, if coordinates are fractions of the image.")
    ] = None
    mirrored: Annotated[
        bool | None, Option("--mirrored/--not-mirrored", help="Whether the tracker saw a mirror image.")
    ] = None
    format: Annotated[str | None, Option(metavar="NAME", help="The file format, if it is not recognised.")] = None
    joints: Annotated[str | None, Option(metavar="A,B,...", help="Use these joints only.")] = None
    person: Annotated[str | None, Option(metavar="ID", help="Which bodies of a file: ids, main or all.")] = None
    together: Annotated[bool | None, Option("--together", help="Take the bodies of a file as one group.")] = None
    hands: Annotated[bool | None, Option("--hands", help="In videos, track two hands instead of a body.")] = None
    holistic: Annotated[bool | None, Option("--holistic", help="In videos, track a body with its fingers.")] = None
    people: Annotated[
        int | None, Option(metavar="N", min=1, max=MAX_TRACKED, help="In videos, track up to this many bodies.")
    ] = None

    def __post_init__(self) -> None:
        """A tracker is chosen by its skeleton."""
        skeletons = {self.skeleton, self.hands and "mediapipe-hand", self.holistic and "mediapipe-holistic"} - {None}
        if len(skeletons) > 1:
            raise KinelexError("--skeleton, --hands and --holistic each choose the joints. Give only one of them.")
        vars(self)["skeleton"] = next(iter(skeletons), None)

    def options(self) -> "ReadOptions":
        from kinelex.core.read_options import ReadOptions
        from kinelex.io import to_skeleton

        size = re.fullmatch(r"\s*(\d+)\s*[xX,\u00d7]\s*(\d+)\s*", self.image_size or "")
        if self.image_size and not size:
            raise KinelexError(f"--image-size is a width and a height, such as 1280x720, not {self.image_size!r}.")
        image_size = (int(size[1]), int(size[2])) if size else None
        up = (self.up or "auto").lower()
        skeleton = to_skeleton(self.skeleton)
        return ReadOptions(skeleton, self.fps, up, image_size, bool(self.mirrored), self.format, self.people)

    def reader(self, model: "Model | None" = None) -> "Reader":
        """Where an option was not given, the reader takes what `model` remembers from its training."""
        from kinelex.io import Precedent
        from kinelex.project import Reader

        remembered = model.read_options if model else None
        if remembered and self.mirrored is False:
            remembered = replace(remembered, mirrored=False)
        joints = tuple(filter(None, map(str.strip, (self.joints or "").split(","))))
        precedent = Precedent(model.layout.source.member, model.layout.up) if model else None
        return Reader(self.options(), joints, self.person, remembered, precedent, self._together(model))

    def _together(self, model: "Model | None") -> "bool | Grouping | None":
        from kinelex.core.group import Group
        from kinelex.project.grouping import Grouping

        if model is None:
            return self.together or None
        if isinstance(group := model.layout.source, Group):
            return Grouping(group.bodies, group.sided)
        if self.together:
            raise KinelexError("The model was trained on single bodies. For a group, train it with --together.")
        return False

    def read(self, path: Path, model: "Model | None" = None) -> list["Recording"]:
        """One Recording for each chosen person in the file, the main one first; or one for their group."""
        return self.reader(model).for_folder(path)(path)


@dataclass(frozen=True)
class Labelling:
    """Where the labels of DATA come from."""

    labels: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A label table, an ELAN or BORIS file, or a folder of them.")
    ] = None
    tier: Tiers = None
    layout: Annotated[
        str | None, Option(metavar="A/B", help="What each level of folders names, as in subject/label.")
    ] = None
    repetitions: Annotated[str | None, Option(metavar="N|auto", help="Split each take into its repetitions.")] = None
    partial: Annotated[
        bool, Option("--partial", help="Only some bouts are labelled: ignore the time that has no label.")
    ] = False

    def load(
        self, data: Path, reading: Reading, model: "Model | None" = None, workers: "Workers | None" = None
    ) -> "Corpus":
        """The labelled recordings of a user's folder, or of a public dataset in its publisher's layout."""
        from kinelex import datasets, project
        from kinelex.core.corpus import Corpus
        from kinelex.datasets import florence
        from kinelex.project.files import with_joints

        reader = reading.reader(model)
        folder = data.parent if data.name == florence.FILE else data  # the one dataset that is a single file
        if self == Labelling(partial=self.partial) and (name := datasets.recognise(folder)):
            with working(f"Reading {name}"):
                corpus = datasets.load(name, folder)
            is_group = corpus.recordings[0].skeleton.bodies > 1
            given = replace(reading, joints=None, together=None if is_group else reading.together)
            if unused := [key for key, value in vars(given).items() if value is not None]:
                note(f"{data} is the dataset {name}, which has its own reader, so --{unused[0]} was not used.")
            corpus = Corpus([with_joints(each, reader.joints) for each in corpus.recordings], corpus.annotations)
            return corpus.partly_labelled() if self.partial else corpus
        return project.load(
            data,
            reader,
            labels=self.labels or (),
            tiers=self.tier or (),
            layout=self.layout,
            repetitions=self._repetitions(),
            partial=self.partial,
            progress=lambda files: progress(files, "Reading"),
            workers=workers,
        )

    def _repetitions(self) -> int | Literal["auto"] | None:
        if self.repetitions in (None, "auto"):
            return "auto" if self.repetitions else None
        if not re.fullmatch(r"[1-9][0-9]{0,5}", str(self.repetitions)):
            raise KinelexError(f"--repetitions is a whole number from 1, or auto, not {self.repetitions!r}.")
        return int(str(self.repetitions))


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options, and hand the command the filled dataclass."""
    parameters = inspect.signature(command).parameters
    groups = {name: item.annotation for name, item in parameters.items() if _is_group(item.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def run(**values: Any) -> None:
        filled = {name: groups[name](**{key: values.pop(key) for key in members[name]}) for name in groups}
        command(**values, **filled)

    flat = [item for name, item in parameters.items() if name not in groups]
    flat += [item for fields in members.values() for item in fields.values()]
    run.__signature__ = inspect.Signature([item.replace(kind=item.KEYWORD_ONLY) for item in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {item.name: item.annotation for item in flat}
    return run


def _is_group(annotation: object) -> bool:
    return isinstance(annotation, type) and is_dataclass(annotation)
