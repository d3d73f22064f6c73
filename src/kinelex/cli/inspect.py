"""`kinelex inspect`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from kinelex.cli.options import AsJson, Reading
from kinelex.cli.output import print_json, print_table, print_text
from kinelex.core.errors import KinelexError, listing

if TYPE_CHECKING:
    from kinelex.core.recording import Recording
    from kinelex.core.skeleton import Skeleton
    from kinelex.io import Contents
    from kinelex.project import Reader

Facts = dict[str, Any]

_TRACKS_SHOWN = 10


def inspect(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Recordings, folders of them, or models.")],
    reading: Reading,
    as_json: AsJson = False,
) -> None:
    """Tell what a recording or a model holds, and which spots look wrong."""
    from kinelex.project.files import recordings_in

    found = []
    problems = []
    paths = recordings_in(files)
    reader = reading.reader()
    contents = _read([path for path in paths if not _is_model(path)], reader)
    for path in paths:
        try:
            found.append(_recording(path, contents[path], reader) if path in contents else _model(path))
        except KinelexError as error:
            problems.append(str(error))
    if as_json and found:
        print_json(found[0] if paths == files[:1] else found)
    for at, facts in enumerate([] if as_json else found):
        if at:
            print_text()
        (_print_model if facts["format"] == "model" else _print_recording)(facts)
    if problems:
        raise KinelexError("\n".join(problems))


def _is_model(path: Path) -> bool:
    import zipfile

    return path.suffix.lower() == ".klx" or (path.suffix.lower() != ".npz" and zipfile.is_zipfile(path))


def _read(paths: list[Path], reader: "Reader") -> "dict[Path, Contents | KinelexError]":
    """Together, as `train` reads them. A folder with a skeleton file is a project of its own."""
    projects: dict[Reader, list[Path]] = {}
    readers: dict[Path, Reader] = {}  # by folder, so that its skeleton file is looked for and read once
    for path in paths:
        if path.parent not in readers:
            readers[path.parent] = reader.for_folder(path)
        projects.setdefault(readers[path.parent], []).append(path)
    contents: dict[Path, Contents | KinelexError] = {}
    for own, files in projects.items():
        contents |= own.contents_of_all(files)
    return contents


def _recording(path: Path, contents: "Contents | KinelexError", reader: "Reader") -> Facts:
    from kinelex.io.diagnostics import diagnostics
    from kinelex.project.files import with_joints

    if isinstance(contents, KinelexError):
        raise contents
    format, everybody, _ = contents
    people = [with_joints(person, reader.joints) for person in reader.chosen(everybody)]
    main = reader.joined(people)[0]
    unseen = 1 - main.seen.mean(axis=0) if len(main) else [1.0] * len(main.skeleton)
    missing = {
        joint: round(float(share), 4) for joint, share in zip(main.skeleton.joints, unseen, strict=True) if share
    }
    return {
        "file": str(path),
        "format": format,
        **_skeleton(main.skeleton, main.dims, main.up),
        "frames": len(main),
        "fps": main.fps,
        "seconds": None if main.times is None else round(main.span[1], 6),
        "people": [_person(person) for person in people],
        "missing": missing,
        "never_seen": [
            joint for joint, seen in zip(main.skeleton.joints, main.seen.sum(axis=0), strict=True) if not seen
        ],
        "suspicious": [spot._asdict() for spot in diagnostics(people[0])],
    }


def _person(person: "Recording") -> Facts:
    present = person.seen.any(axis=1)
    share = float(1 - person.seen[present].mean()) if present.any() else 1.0
    return {"person": person.person, "frames_seen": int(present.sum()), "joints_missing": round(share, 4)}


def _model(path: Path) -> Facts:
    import kinelex as kx

    estimator = kx.load(path)
    model = estimator.model_
    facts: Facts = {"file": str(path), "format": "model", "model": type(estimator).__name__}
    options = kx.io.ReadOptions()
    if isinstance(model, kx.Model):  # a transformer has no labels
        facts |= {"labels": model.labels.tolist(), "detects": isinstance(model, kx.StreamModel)}
        options = model.read_options
        if (mirrored := getattr(getattr(model, "recognizer", model), "mirrored", None)) is not None:
            facts["either_side"] = model.labels[mirrored].tolist()
    facts |= _skeleton(model.layout.skeleton, model.layout.dims, model.layout.up) | {
        "skeleton": model.layout.source.member.name
    }
    given = {name: value for name, value in vars(options).items() if value != getattr(type(options), name)}
    for name, values in (("read_options", given), ("settings", estimator.get_params(deep=False))):
        facts[name] = {key: _plain(value) for key, value in values.items()}
    return facts | {"bytes": path.stat().st_size}


def _skeleton(skeleton: "Skeleton", dims: int, up: str | None) -> Facts:
    from kinelex.core.group import Group

    body = skeleton.member
    facts: Facts = {"skeleton": body.name, "joints": body.joints, "bones": body.bones, "dims": dims, "up": up}
    if isinstance(skeleton, Group):
        facts["group"] = {"bodies": skeleton.bodies, "sided": skeleton.sided}
    return facts


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else getattr(value, "name", None) or str(value)


def _print_recording(facts: Facts) -> None:
    from kinelex.core.nouns import noun_for
    from kinelex.core.skeleton import Skeleton

    noun = noun_for(Skeleton(facts["joints"], name=facts["skeleton"]))
    rate = f"{facts['fps']:.4g} fps, {facts['seconds']:.1f} s" if facts["fps"] else "unknown (give --fps to detect)"
    partly = [(share, joint) for joint, share in facts["missing"].items() if joint not in facts["never_seen"]]
    _print_facts(
        facts,
        frames=facts["frames"],
        rate=rate,
        **{noun.several: len(facts["people"])},
        missing=listing((f"{joint} {share:.0%}" for share, joint in sorted(partly, reverse=True)), 6) or "none",
        never_seen=listing(facts["never_seen"], 40),
        suspicious="\n".join(map(_spot, facts["suspicious"])) or "nothing",
    )
    if len(facts["people"]) > 1:
        print_text()
        print_table(
            [
                {noun.one: each["person"], "frames seen": each["frames_seen"], "joints missing": each["joints_missing"]}
                for each in facts["people"][:_TRACKS_SHOWN]
            ]
        )


def _spot(spot: Facts) -> str:
    return str(spot["message"] + (f", at frame {listing(spot['frames'], 5)}" if spot["frames"] else ""))


def _print_model(facts: Facts) -> None:
    commands = "predict, detect and serve" if facts.get("detects") else "predict"
    _print_facts(
        facts,
        model=facts["model"],
        labels=listing(facts.get("labels", ()), 100),
        either_side=listing(facts.get("either_side", ()), 100),
        serves=commands if "labels" in facts else "no command: it is a transformer, for use in Python",
        reads_with=listing(f"{name}={value}" for name, value in facts["read_options"].items()),
        settings=listing((f"{name}={value}" for name, value in facts["settings"].items()), 40),
        size=f"{facts['bytes'] / 1e6:.2f} MB",
    )


def _print_facts(facts: Facts, **more: object) -> None:
    from kinelex.io.inference.axes import SPELLED

    rows: dict[str, object] = {"file": facts["file"], "format": facts["format"]}
    if "joints" in facts:
        counts = f"{len(facts['joints'])} joints, {len(facts['bones'])} bones, {facts['dims']}D"
        rows["skeleton"] = f"{facts['skeleton'] or 'custom'}: {counts}, {SPELLED[facts['up']]}"
        rows["joints"] = listing(facts["joints"], 70)
    if group := facts.get("group"):
        rows["group"] = "a left and a right hand" if group["sided"] else f"{group['bodies']} bodies, in any order"
    for name, value in (rows | more).items():
        if value != "":
            print_text(f"{name.replace('_', ' '):<12}" + str(value).replace("\n", "\n" + " " * 12))
