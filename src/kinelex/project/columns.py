"""Labels that the recordings hold themselves, in a column of every row."""

from collections.abc import Mapping
from pathlib import Path

from kinelex.core.corpus import Example, labels_of
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.recording import Recording
from kinelex.io import Contents
from kinelex.project.files import EVERYBODY, Reader, with_joints
from kinelex.project.folders import refuse_split, subject_in
from kinelex.project.problems import Problems


def have_classes(folder: Path, files: Mapping[Path, Contents | KinelexError]) -> bool:
    """Whether the files' own column labels them: it tells apart what their folders do not."""
    in_folder: dict[Path, set[str]] = {}
    for file, contents in files.items():
        for _, annotation in contents.examples if isinstance(contents, Contents) else ():
            has_rest = not isinstance(annotation, str)
            in_folder.setdefault(file.parent, set()).update(labels_of(annotation), [""] * has_rest)
    if any(len(labels) > 1 for labels in in_folder.values()):
        return True
    return bool(in_folder) and all(file.parent == folder for file in files)


def examples_in(
    folder: Path, files: Mapping[Path, Contents | KinelexError], reader: Reader, problems: Problems
) -> list[Example]:
    """The examples of the people whom `reader` picks. Without a column for it, a subject's name is in the path."""
    paths = [file.relative_to(folder) for file in files]
    refuse_split(paths)
    if any(path.parent.parts for path in paths):
        note("The labels are those in the recordings' rows. For the names of their folders, give --layout label.")
    examples = []
    unlabelled = []
    crowded = []
    for path, contents in zip(paths, files.values(), strict=True):
        with problems.caught():
            if isinstance(contents, KinelexError):
                raise contents
            chosen = reader.chosen(contents.people)
            performers = chosen if reader.person == EVERYBODY else _taking_turns(chosen)
            if len(performers) < len(chosen):
                crowded.append(path)
            wanted = {track.person for track in performers}
            own = [example for example in contents.examples if example[0].person in wanted]
            for take, annotation in own:
                take.subject = take.subject or subject_in(path)
                examples.append((with_joints(take, reader.joints), annotation))
            if not own:
                unlabelled.append(path)
    if unlabelled:
        note(f"Left out the recordings that have no class in their rows: {listing(unlabelled, 5)}.")
    if crowded:
        note(
            f"Of those seen together in {listing(crowded, 3)}, used only the main one. --person picks another, or all."
        )
    return examples


def _taking_turns(people: list[Recording]) -> list[Recording]:
    """The main person, and whoever is mostly seen without those before them, as when the other hand takes over."""
    performers = []
    taken: set[float] = set()
    for track in people:
        stamps = track.numbers if track.times is None and track.numbers is not None else track.clock
        present = set(stamps[track.seen.any(axis=1)].tolist())
        if 2 * len(present & taken) <= len(present):
            performers.append(track)
            taken |= present
    return performers
