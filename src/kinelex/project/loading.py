"""From a user's folder to a Corpus."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal

from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.recording import Recording
from kinelex.io import is_recording
from kinelex.io.labels import SUFFIXES, Mark, is_background, read_labels
from kinelex.preprocess.repetitions import split_repetitions
from kinelex.project.checks import misspellings, note_duplicates
from kinelex.project.files import Reader, is_collection, labels_beside, survey
from kinelex.project.folders import marks_from_folders
from kinelex.project.intervals import Example, examples
from kinelex.project.matching import Directory, marks_by_track
from kinelex.project.problems import Problems

Repetitions = int | Literal["auto"] | None

_NOMINAL_FPS = 30  # for splitting a take whose rate is unknown


def load(
    data: str | os.PathLike[str],
    reader: Reader | None = None,
    *,
    labels: Iterable[str | os.PathLike[str]] = (),
    tiers: Sequence[str] = (),
    layout: str | None = None,
    repetitions: Repetitions = None,
    progress: Callable[[list[Path]], Iterable[Path]] = iter,
) -> Corpus:
    """The labelled recordings of a folder, or one recording with its `labels`. One error tells all that is wrong.

    `labels` are label files or folders of them; by default, each labels.csv, ELAN and BORIS file in `data`. Without
    any, folders name the labels, as `layout` says. `repetitions` splits each recording that has one label throughout.
    """
    data, reader, problems = Path(data), (reader or Reader()).for_folder(Path(data)), Problems()
    if not data.exists():
        raise KinelexError(f"There is no file or folder {data}.")
    marked = _marks_by_file(data, _label_files(labels), tiers, layout, problems)
    every_mark = [mark for marks in marked.values() for mark in marks]
    for message in misspellings(mark for mark in every_mark if not is_background(mark.label)):
        problems.add(message)
    found: list[Example] = []
    crowded = []
    for file in progress(sorted(marked)):
        with problems.caught():
            everybody = reader.everybody(file)
            tracks = everybody if any(mark.person for mark in marked[file]) else reader.chosen(everybody)
            grouped = marks_by_track(marked[file], tracks)
            if len(tracks) > len(grouped):
                crowded.append(file)
            for index, marks in sorted(grouped.items()):
                track = tracks[index]
                track.subject = next((mark.subject for mark in marks if mark.subject), track.subject)
                for example in examples(track, marks, everybody, problems):
                    whole = repetitions and isinstance(example[1], str) and example[0] is track
                    found += _split(track, marks[0].label, repetitions) if whole else [example]
    problems.raise_any()
    if repetitions and not any(mark.start is None and not is_background(mark.label) for mark in every_mark):
        note("--repetitions split nothing: it is for recordings that have one label throughout, without times.")
    if crowded:
        note(f"Used only the main or labelled person of {listing(crowded, 3)}. --person picks another.")
    corpus = Corpus([recording for recording, _ in found], [annotation for _, annotation in found])
    note_duplicates(corpus)
    return corpus


def _label_files(labels: Iterable[str | os.PathLike[str]]) -> list[Path]:
    files = []
    for path in map(Path, labels):
        inside = [file for file in sorted(path.glob("[!.]*")) if file.suffix.lower() in SUFFIXES]
        if path.is_dir() and not inside:
            raise KinelexError(f"There are no label files in {path}. They end in {', '.join(SUFFIXES)}.")
        files += [file for file in inside if not is_recording(file)] if inside else [path]
    return files


def _marks_by_file(
    data: Path, label_files: list[Path], tiers: Sequence[str], layout: str | None, problems: Problems
) -> dict[Path, list[Mark]]:
    if not is_collection(data):
        return _marks_of_one(data, label_files or labels_beside(data), tiers, problems)
    files, found = survey(data, known=label_files)
    label_files = label_files or found
    if tiers and not label_files:
        raise KinelexError(f"--tier picks among the tiers of ELAN and BORIS files, but {data} has none.")
    if not label_files:
        marks = marks_from_folders(data, files, layout)
        if not marks:
            raise KinelexError(f"{data} has no labels. Put its recordings in a folder per label, or give --labels.")
        return {data / mark.file: [mark] for mark in marks}
    directory, marked = Directory(data, files), dict[Path, list[Mark]]()
    for source in label_files:
        with problems.caught():
            for marks in _by_name(read_labels(source, tiers)):
                with problems.caught():
                    marked.setdefault(directory.find(marks[0], source.parent), []).extend(marks)
    for file in files:
        if file not in marked and is_background(folder := file.relative_to(data).parts[0]):
            marked[file] = [Mark(str(file), folder, place=str(data / folder))]
    if not problems and (unlabelled := [file.relative_to(data) for file in files if file not in marked]):
        note(f"Left out the recordings that have no label in {listing(label_files, 2)}: {listing(unlabelled, 5)}.")
    return marked


def _marks_of_one(
    file: Path, label_files: list[Path], tiers: Sequence[str], problems: Problems
) -> dict[Path, list[Mark]]:
    """A label file about a single recording is taken to be about this one, whatever it calls it."""
    if not label_files:
        raise KinelexError(f"{file} has no labels. Give --labels, or a folder that holds a folder per label.")
    directory, marks = Directory(file.parent, [file]), []
    for source in label_files:
        with problems.caught():
            groups = _by_name(read_labels(source, tiers))
            own = [group for group in groups if directory.candidates(group[0], source.parent) == [file]]
            if not own and (len(groups) != 1 or directory.candidates(groups[0][0], source.parent)):
                raise KinelexError(f"{source} has no labels for {file.name}.")
            if not own:
                note(f"{source} calls its recording {groups[0][0].file}, which was taken to be {file.name}.")
            elif len(own) < len(groups):
                note(f"{source}: used only the labels of {file.name}.")
            marks += [mark for group in own or groups for mark in group]
    return {file: marks} if marks else {}


def _by_name(marks: list[Mark]) -> list[list[Mark]]:
    groups: dict[object, list[Mark]] = {}
    for mark in marks:
        groups.setdefault((mark.file, mark.aliases), []).append(mark)
    return list(groups.values())


def _split(take: Recording, label: str, repetitions: Repetitions) -> list[Example]:
    count = repetitions if isinstance(repetitions, int) else None
    if take.times is not None:
        return [(take, split_repetitions(take, label, count))]
    timed = take.replace(fps=_NOMINAL_FPS)
    events = split_repetitions(timed, label, count)
    return [(timed.between(event.start, event.end).replace(fps=None), label) for event in events]
