"""Labels and subjects that are given by where a recording lies."""

import re
from collections.abc import Sequence
from pathlib import Path

from kinelex.core.errors import KinelexError, listing, note
from kinelex.io.labels import BACKGROUND, Mark, is_background

_LEVELS = ("label", "subject", "*")
_SPLITS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}
_SUBJECT = r"(?:s|sub|subj|subject|p|person|participant|performer|actor|user)[-_ ]?\d+"


def marks_from_folders(folder: Path, files: Sequence[Path], layout: str | None = None) -> list[Mark]:
    """A mark for each file inside a folder of `folder`.

    `layout` names the levels of folders, as in "subject/label" or "*/label". Without a level for it, the subject is
    taken from names such as `take_s03.csv`, if every file has one.
    """
    paths = [file.relative_to(folder) for file in files]
    levels = _checked(layout) if layout else _likely_levels(paths)
    placed = {path: dict(zip(levels, path.parent.parts, strict=False)) for path in paths}
    for path, names in placed.items():
        if path.parent.parts and is_background(path.parts[0]):
            placed[path] = {"label": BACKGROUND} if levels[0] != "label" else names
    if (loose := [path for path in paths if "label" not in placed[path]]) and len(loose) < len(paths):
        note(f"Left out what is in no label's folder: {listing(loose)}.")
    placed = {path: names for path, names in placed.items() if "label" in names}
    in_name = {path: subject_in(Path(path.name)) for path in placed}
    if all(found or is_background(placed[path]["label"]) for path, found in in_name.items()):
        placed = {
            path: {"subject": found, **placed[path]} if found else placed[path] for path, found in in_name.items()
        }
    return [
        Mark(path.as_posix(), names["label"].strip(), subject=names.get("subject"), place=str(folder / path.parent))
        for path, names in placed.items()
    ]


def marks_of_take(file: Path, layout: str | None = None) -> list[Mark]:
    """The mark that one recording would get in its project, without a look at the others.

    Without a layout, the label is the name of its folder, or of the one above if that names a subject.
    """
    file = file.parent.resolve() / file.name
    levels = _checked(layout or ("label/subject" if _name_subjects([file.parent.name]) else "label"))
    project = file.parents[: 1 + len(levels)][-1]
    marks = marks_from_folders(project, [file], "/".join(levels))
    if marks and not layout:
        note(f"{file.name} has no labels, so its folder names the action: {marks[0].label}. --labels gives another.")
    return marks


def refuse_split(paths: Sequence[Path]) -> None:
    """A test set must not be trained on by accident."""
    outer = sorted({path.parts[0] for path in paths if path.parent.parts and not is_background(path.parts[0])})
    if len(outer) > 1 and _SPLITS.issuperset(map(str.lower, outer)):
        raise KinelexError(
            f"The folders {listing(outer)} are a split, not labels. Give one of them, or --layout '*/label' for all."
        )


def subject_in(path: Path) -> str | None:
    """The subject that a file's name or one of its folders gives, as in take_s03.csv."""
    found = re.search(rf"(?<![^\W_]){_SUBJECT}", path.with_suffix("").as_posix(), re.IGNORECASE)
    return found[0] if found else None


def _checked(layout: str) -> list[str]:
    levels = layout.strip("/").split("/")
    if levels.count("label") != 1 or levels.count("subject") > 1 or not set(levels) <= set(_LEVELS):
        raise KinelexError(f"A layout names the levels of folders, as in subject/label or */label, not {layout!r}.")
    return levels


def _likely_levels(paths: Sequence[Path]) -> list[str]:
    nested = [path.parts for path in paths if len(path.parts) > 2 and not is_background(path.parts[0])]
    outer, inner = (sorted({parts[level] for parts in nested}) for level in (0, 1))
    refuse_split([path for path in paths if len(path.parts) > 2])
    if not nested or _name_subjects(inner):
        return ["label", "subject"]
    if _name_subjects(outer) or any(map(is_background, inner)):
        return ["subject", "label"]
    if any(len(path.parts) == 2 and not is_background(path.parts[0]) for path in paths):
        return ["label", "subject"]  # only a label's folder holds recordings itself
    note(
        f"Took {listing(outer, 3)} as labels and {listing(inner, 3)} as subjects. "
        "If it is the other way round, give --layout subject/label."
    )
    return ["label", "subject"]


def _name_subjects(names: Sequence[str]) -> bool:
    return all(re.fullmatch(_SUBJECT, name, re.IGNORECASE) for name in names)
