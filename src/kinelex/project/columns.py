"""Labels that the recordings hold themselves, in a column of every row."""

from collections.abc import Mapping
from pathlib import Path

from kinelex.core.alignment import nearest, stamps_of
from kinelex.core.corpus import Annotation, Example, labels_of
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.event import BACKGROUND, IGNORE, is_action, is_background
from kinelex.core.recording import Recording
from kinelex.io import Contents
from kinelex.io.labels import Mark
from kinelex.project.files import EVERYBODY, Reader, with_joints
from kinelex.project.folders import refuse_split, subject_in
from kinelex.project.grouping import Grouping
from kinelex.project.intervals import FileClock
from kinelex.project.problems import Problems


def have_classes(folder: Path, files: Mapping[Path, Contents | KinelexError]) -> bool:
    """Whether the files' own column labels them: it tells apart what their folders do not."""
    in_folder: dict[Path, set[str]] = {}
    for file, contents in files.items():
        for _, annotation in contents.examples if isinstance(contents, Contents) else ():
            has_rest = not (isinstance(annotation, str) and is_action(annotation))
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
    readable = {}
    for path, contents in zip(paths, files.values(), strict=True):
        with problems.caught():
            if isinstance(contents, KinelexError):
                raise contents
            readable[path] = contents._replace(people=reader.chosen(contents.people))
    labelled = [contents for contents in readable.values() if contents.examples]
    grouping = reader.grouping([contents.people for contents in labelled], any(map(_differ_by_body, labelled)))
    examples = []
    unlabelled = []
    crowded = []
    for path, contents in readable.items():
        with problems.caught():
            chosen = contents.people
            performers = chosen if reader.person == EVERYBODY and not grouping else _taking_turns(chosen)
            wanted = {track.person for track in performers}
            own = [example for example in contents.examples if example[0].person in wanted]
            if grouping:
                own = _of_group(own, chosen, grouping)
            elif len(performers) < len(chosen):
                crowded.append(path)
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


def marks_of_examples(file: str, examples: list[Example], everybody: list[Recording]) -> list[Mark]:
    """What a label table would say of the timed examples in one file. It counts frames, so it holds at any --fps.

    A table gives a track to one subject, so it names none if the rows name several.
    """
    clock = FileClock(everybody)
    subjects = {None if take.subject is None else str(take.subject) for take, _ in examples}
    subject = subjects.pop() if len(subjects) == 1 else None
    marks = []
    for take, annotation in examples:
        person = str(take.person) if len(everybody) > 1 and take.person is not None else None
        if isinstance(annotation, list) and annotation:
            spans = [(event.label, clock.frame_at(event.start), clock.frame_at(event.end)) for event in annotation]
        elif len(examples) == 1 and len(take) == len(everybody[0]):
            return [Mark(file, str(annotation or BACKGROUND), subject=subject, person=person, place=file)]
        else:
            numbers = clock.numbers_of(take).tolist()
            spans = [(annotation or BACKGROUND, numbers[0], numbers[-1] + 1)]
        for label, first, stop in spans:
            marks.append(Mark(file, label, float(first), float(stop), subject, person, in_frames=True, place=file))
    return marks


def without_blanks(annotation: Annotation) -> Annotation:
    """Without the background that stands for a take's blank cells: an empty list, or an Event around all the others."""
    if isinstance(annotation, str):
        return annotation
    if not annotation:
        return IGNORE
    *others, last = annotation
    is_around = all(last.start <= event.start and event.end <= last.end for event in others)
    return (others or IGNORE) if is_background(last.label) and is_around else annotation


def _differ_by_body(contents: Contents) -> bool:
    """Whether the rows give the people who are seen together labels of their own."""
    labels: dict[object, set[str]] = {}
    for take, annotation in contents.examples:
        labels.setdefault(take.person, set()).update(labels_of(annotation))
    return len({frozenset(each) for each in labels.values()}) > 1


def _of_group(examples: list[Example], tracks: list[Recording], grouping: Grouping) -> list[Example]:
    """The same takes, with the whole group in each of their frames."""
    if len(tracks) == 1:
        return [(grouping.join([take]), annotation) for take, annotation in examples]
    group = grouping.join(tracks)
    stamps = stamps_of(group)
    joined = []
    for take, annotation in examples:
        positions = group.positions[nearest(stamps, stamps_of(take))]
        joined.append((take.replace(positions=positions, skeleton=group.skeleton, person=None), annotation))
    return joined


def _taking_turns(people: list[Recording]) -> list[Recording]:
    """The main person, and whoever is mostly seen without those before them, as when the other hand takes over."""
    performers = []
    taken: set[float] = set()
    for track in people:
        present = set(stamps_of(track)[track.seen.any(axis=1)].tolist())
        if 2 * len(present & taken) <= len(present):
            performers.append(track)
            taken |= present
    return performers
