"""From a user's folder to a Corpus."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from kinelex.core.corpus import THROUGHOUT, Corpus, Example, annotate, labels_of
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.event import Event, FrameEvent, is_action, is_ignored
from kinelex.core.nouns import noun_for
from kinelex.core.recording import Recording
from kinelex.io import Contents, is_recording
from kinelex.io.labels import READ_SUFFIXES, TABLE_NAMES, Mark, is_background, read_labels
from kinelex.io.video.files import is_video
from kinelex.parallel import Workers
from kinelex.preprocess.repetitions import split_repetitions
from kinelex.project.checks import misspellings, note_duplicates
from kinelex.project.columns import examples_in, have_classes, without_blanks
from kinelex.project.files import EVERYBODY, Reader, is_collection, labels_beside, survey, with_joints
from kinelex.project.folders import marks_from_folders, marks_of_take
from kinelex.project.intervals import annotated
from kinelex.project.matching import Directory, marks_by_track, marks_of_group, names_a_body
from kinelex.project.problems import Problems
from kinelex.project.videos import without_useless_videos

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
    partial: bool = False,
    progress: Callable[[list[Path]], Iterable[Path]] = iter,
    workers: Workers | None = None,
) -> Corpus:
    """The labelled recordings of a folder, or one recording with its labels.

    Parameters
    ----------
    data : path-like
        A folder of recordings, or one recording.
    reader : Reader, optional
        How to read the recordings, and which of their joints and people to use.
    labels : iterable of path-like, optional
        Label files, or folders of them. By default, each labels.csv, ELAN and BORIS file in `data`; without any,
        a column of the recordings, or else their folders. A single recording is labelled by its folder only with
        `layout` or `repetitions`.
    tiers : sequence of str, optional
        Which of ELAN's tiers, or of BORIS's subjects and behavioural categories, to use.
    layout : str, optional
        What the levels of folders name, as in "subject/label" or "*/label".
    repetitions : int or "auto", optional
        Split each recording that has one label throughout into this many examples.
    partial : bool, default False
        Whether only some of the bouts are labelled, so that the time without a label is "ignore" and not background.
    progress : callable, optional
        Takes the list of files and yields each, as tqdm does.
    workers : kinelex.parallel.Workers, optional
        Where videos are tracked. One that cannot be read, or shows nobody, is left out with a note.

    Returns
    -------
    Corpus
        Whole recordings, one for each labelled person of a file or for its group. `Corpus.labelled` cuts them to their
        labelled time.

    Raises
    ------
    KinelexError
        One, which tells all that is wrong.
    """
    data = Path(data)
    if not data.exists():
        raise KinelexError(f"There is no file or folder {data}.")
    reader = (reader or Reader()).for_folder(data)
    workers = workers or Workers()
    problems = Problems()
    given = _label_files(labels)
    files, label_files = _find(data, given, tiers)
    if label_files:
        marked = _marks_by_file(data, files, label_files, bool(given), tiers, problems)
        if problems and any(map(is_video, marked)):
            problems.raise_any()  # before tracking, which may take hours
        contents = without_useless_videos(reader.contents_of_all(sorted(marked), progress, workers))
        examples = _marked_examples({file: marked[file] for file in contents}, contents, reader, problems)
    else:
        folder = data if is_collection(data) else data.parent
        files = _not_ignored(folder, files)
        is_named_by_folder = not is_collection(data) and bool(layout or repetitions)
        if files and not is_named_by_folder and all(is_video(file) and file.parent == folder for file in files):
            raise _without_labels(data)  # before tracking, too
        contents = without_useless_videos(reader.contents_of_all(files, progress, workers))
        if not layout and have_classes(folder, contents):
            examples = examples_in(folder, contents, reader, problems)
            marks = (Mark("", label, place=take.title) for take, own in examples for label in labels_of(own))
            for message in misspellings(marks):
                problems.add(message)
            if partial:
                examples = [(take, without_blanks(annotation)) for take, annotation in examples]
        elif is_named_by_folder and (own_marks := marks_of_take(data, layout)):
            examples = _marked_examples(dict.fromkeys(contents, own_marks), contents, reader, problems)
        else:
            examples = _marked_examples(_marks_of_folders(data, contents, layout), contents, reader, problems)
    problems.raise_any()

    examples = [(take, annotation) for take, annotation in examples if not is_ignored(annotation)]
    if partial:
        examples = Corpus.of(examples).partly_labelled().examples
    if repetitions and not any(isinstance(annotation, str) for _, annotation in examples):
        note("--repetitions split nothing: it is for recordings that have one label throughout, without times.")
    corpus = Corpus.of(_split(example, repetitions) for example in examples)
    note_duplicates(corpus)
    return corpus


def _find(data: Path, given: list[Path], tiers: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """The recordings and the label files."""
    if is_collection(data):
        files, found = survey(data, known=given)
    else:
        files = [data]
        found = labels_beside(data)
    if tiers and not (given or found):
        raise KinelexError(f"--tier picks among the tiers of ELAN and BORIS files, but {data} has none.")
    return files, given or found


def _not_ignored(folder: Path, files: list[Path]) -> list[Path]:
    """Those that are in no folder named "ignore"."""
    kept = [file for file in files if not any(map(is_ignored, file.relative_to(folder).parent.parts))]
    if len(kept) < len(files):
        note(f"Left out {len(files) - len(kept)} of {len(files)} recordings, which are in a folder named ignore.")
    return kept


def _marked_examples(
    marked: Mapping[Path, list[Mark]], files: Mapping[Path, Contents | KinelexError], reader: Reader, problems: Problems
) -> list[Example]:
    actions = [mark for marks in marked.values() for mark in marks if is_action(mark.label)]
    for message in misspellings(actions):
        problems.add(message)
    people = {}
    chosen = []
    for file in sorted(marked):
        with problems.caught():
            if isinstance(contents := files[file], KinelexError):
                raise contents
            everybody = [with_joints(track, reader.joints) for track in contents.people]
            chosen.append(reader.chosen(everybody))
            people[file] = everybody
    grouping = reader.grouping(chosen, any(names_a_body(marked[file], people[file]) for file in people))
    examples = []
    crowded = []
    for file, everybody in people.items():
        with problems.caught():
            if grouping:
                group = grouping.join(reader.chosen(everybody))
                labelled = [(group, marks_of_group(marked[file], everybody, group))]
            else:
                labelled = _labelled_tracks(everybody, marked[file], reader)
                if reader.person is None and len(labelled) < len(everybody):
                    crowded.append(file)
            for track, marks in labelled:
                track.subject = next((mark.subject for mark in marks if mark.subject), track.subject)
                misfits = Problems() if reader.is_damaged_video(file) else problems
                example = annotated(track, marks, everybody, misfits)
                if misfits and misfits is not problems:
                    note(f"Left out {file}, since its labels do not fit what is left of it.")
                elif example:
                    examples.append(example)
    if crowded and not problems:
        noun = noun_for(people[crowded[0]][0].skeleton)
        note(
            f"Used only the main or labelled {noun.one} of {listing(crowded, 3)}. --person picks another, or all, "
            "and --together joins them."
        )
    return examples


def _labelled_tracks(
    everybody: list[Recording], marks: list[Mark], reader: Reader
) -> list[tuple[Recording, list[Mark]]]:
    """Those of a file's tracks that the reader picks and that have marks, with their marks."""
    chosen = reader.chosen(everybody)
    tracks = everybody if any(mark.person for mark in marks) else chosen
    by_default = range(len(tracks)) if reader.person == EVERYBODY else [tracks.index(chosen[0])]
    grouped = marks_by_track(marks, tracks, by_default)
    return [(tracks[index], grouped[index]) for index in sorted(grouped) if tracks[index] in chosen]


def _label_files(labels: Iterable[str | os.PathLike[str]]) -> list[Path]:
    files = []
    for path in map(Path, labels):
        # Excel keeps a lock file named ~$NAME beside an open workbook.
        inside = [file for file in sorted(path.glob("[!.~]*")) if file.name.lower().endswith(READ_SUFFIXES)]
        if path.is_dir() and not inside:
            raise KinelexError(f"There are no label files in {path}. They end in {', '.join(READ_SUFFIXES)}.")
        files += [file for file in inside if not is_recording(file)] if inside else [path]
    return files


def _marks_of_folders(
    data: Path, files: Mapping[Path, Contents | KinelexError], layout: str | None
) -> dict[Path, list[Mark]]:
    if marks := marks_from_folders(data, list(files), layout) if is_collection(data) else []:
        return {data / mark.file: [mark] for mark in marks}
    if isinstance(error := files.get(data), KinelexError):
        raise error
    raise _without_labels(data)


def _without_labels(data: Path) -> KinelexError:
    return KinelexError(
        f"{data} has no labels. Give --labels, put recordings in a folder per label, or add a column named class."
    )


def _marks_by_file(
    data: Path, files: list[Path], label_files: list[Path], given: bool, tiers: Sequence[str], problems: Problems
) -> dict[Path, list[Mark]]:
    if not is_collection(data):
        return _marks_of_one(data, label_files, given, tiers, problems)
    groups = _read_groups(label_files, tiers, problems)
    directory = Directory(data, files, [(marks[0], source.parent) for source, marks in groups])
    marked: dict[Path, list[Mark]] = {}
    for source, marks in groups:
        with problems.caught():
            marked.setdefault(directory.find(marks[0], source.parent), []).extend(marks)
    for file in files:
        if file not in marked and is_background(folder := file.relative_to(data).parts[0]):
            marked[file] = [Mark(str(file), folder, place=str(data / folder))]
    if not problems and (unlabelled := [file.relative_to(data) for file in files if file not in marked]):
        note(f"Left out the recordings that have no label in {listing(label_files, 2)}: {listing(unlabelled, 5)}.")
    return marked


def _marks_of_one(
    file: Path, label_files: list[Path], given: bool, tiers: Sequence[str], problems: Problems
) -> dict[Path, list[Mark]]:
    """The marks that name this recording, or else all of a label file that was meant for it and names one other."""
    marks = []
    for source in label_files:
        with problems.caught():
            groups = _by_name(read_labels(source, tiers))
            directory = Directory(file.parent, [file], [(group[0], source.parent) for group in groups])
            own = [group for group in groups if directory.candidates(group[0], source.parent) == [file]]
            if not own:
                meant_for_it = given or source.name.lower() not in TABLE_NAMES
                if not meant_for_it or len(groups) != 1 or directory.is_about_another(groups[0][0], source.parent):
                    raise KinelexError(f"{source} has no labels for {file.name}.")
                note(f"{source} calls its recording {groups[0][0].file}, which was taken to be {file.name}.")
            elif len(own) < len(groups):
                note(f"{source}: used only the labels of {file.name}.")
            marks += [mark for group in own or groups for mark in group]
    return {file: marks} if marks else {}


def _read_groups(label_files: list[Path], tiers: Sequence[str], problems: Problems) -> list[tuple[Path, list[Mark]]]:
    """The marks for each recording that a label file names, with that label file."""
    groups = []
    for source in label_files:
        with problems.caught():
            groups += [(source, marks) for marks in _by_name(read_labels(source, tiers))]
    return groups


def _by_name(marks: list[Mark]) -> list[list[Mark]]:
    groups: dict[object, list[Mark]] = {}
    for mark in marks:
        groups.setdefault((mark.file, mark.aliases, mark.video_folder), []).append(mark)
    return list(groups.values())


def _split(example: Example, repetitions: Repetitions) -> Example:
    """A take with one label, as its repetitions. The rests between them are background.

    So are the take's start and end if the number is known. If not, they may hold repetitions that were missed.
    """
    take, label = example
    if not repetitions or not isinstance(label, str) or not is_action(label):
        return example
    count = repetitions if isinstance(repetitions, int) else None
    events: Sequence[Event]
    if take.times is None:
        events = [
            FrameEvent(label, round(event.start * _NOMINAL_FPS), round(event.end * _NOMINAL_FPS))
            for event in split_repetitions(take.replace(fps=_NOMINAL_FPS), label, count)
        ]
    else:
        events = split_repetitions(take, label, count)
    return take, annotate(take, events, THROUGHOUT) if count else events
