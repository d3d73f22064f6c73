"""Choosing what to hold out of a user's own recordings, so that the score predicts use on new ones."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from kinelex.core.arrays import Bools, Ints
from kinelex.core.corpus import (
    Annotation,
    Corpus,
    Example,
    actions_in,
    holdout_groups,
    labelled_frames,
    labelled_span,
    labels_of,
    with_actions,
)
from kinelex.core.errors import KinelexError, listing
from kinelex.core.event import IGNORE, Event, is_action, is_background, is_ignored
from kinelex.core.recording import Recording
from kinelex.evaluation.splits import Split, grouped_folds

_LONG = 20.0  # seconds, beyond which a take or a bout of one label is a behaviour that lasts, and no single performance


@dataclass(frozen=True)
class Holdout:
    # Perhaps with a recording once for each of its pieces, and without the actions that cannot be tested.
    corpus: Corpus
    splits: list[Split]
    unit: str  # what is held out whole: "subject", "file" or "example"
    notes: list[str]


def hold_out(corpus: Corpus, folds: int) -> Holdout:
    """Hold out subjects, else files, else single examples: the first that leaves most actions something to learn from.

    An action that only one subject (or file) shows cannot be both taught and tested, and is left out.
    """
    if not (labels := labels_in(corpus)):
        raise KinelexError("No action is labelled in these recordings. Give at least two examples of one.")
    subjects = {recording.subject for recording in corpus.recordings} - {None}
    testable: set[Any] = set()
    for unit in ("subject", "file", "example")[len(subjects) < 2 :]:
        parts, groups = _divided(corpus, unit, testable, folds)
        testable = _in_several_groups(parts, groups)
        if len(testable) > len(labels) / 2:
            break
    if not testable:
        raise KinelexError(
            "To be tested, an action needs at least 2 examples, and none here has. "
            "Record some more, or split takes of several repetitions with --repetitions."
        )
    parts = Corpus(parts.recordings, [_ignoring(labels - testable, *example) for example in parts.examples])
    kept = np.array([_is_labelled(*example) for example in parts.examples])
    parts = parts.take(kept)
    notes = _caveats(corpus, unit, len(subjects))
    if lonely := sorted(labels - testable, key=str):
        notes.append(f"Left out the actions that only one {unit} shows, which cannot be tested: {listing(lonely)}.")
    return Holdout(parts, grouped_folds(parts, folds, groups[kept]), unit, notes)


def as_tested(corpus: Corpus) -> Corpus:
    """With [] for background, and with a recording that has no frame rate as its clips, since it is no stream.

    Long takes of one label become streams, and recordings that are ignored throughout are left out.
    """
    examples: list[Example] = []
    for recording, annotation in with_long_takes_as_streams(corpus).examples:
        if recording.times is None:
            examples += Corpus([recording], [annotation]).clips().examples
        elif _is_labelled(recording, annotation):
            examples.append((recording, [] if is_background(annotation) else annotation))
    return Corpus.of(examples)


def with_long_takes_as_streams(corpus: Corpus) -> Corpus:
    """With an Event in place of a take's one label, if that label's takes are usually long."""
    lengths = defaultdict(list)
    for recording, annotation in corpus.examples:
        if not isinstance(annotation, list) and is_action(annotation) and recording.times is not None:
            lengths[annotation].append(recording.span[1] - recording.span[0])
    lasting = [label for label, seconds in lengths.items() if np.median(seconds) > _LONG]
    return Corpus.of(
        (recording, actions_in(recording, annotation) if annotation in lasting else annotation)
        for recording, annotation in corpus.examples
    )


def labels_in(corpus: Corpus) -> set[Any]:
    """The actions that it shows."""
    return {label for annotation in corpus.annotations for label in labels_of(annotation)}


def with_labels(corpus: Corpus, labels: Collection[Any]) -> Corpus:
    """Without the trimmed clips of other actions. In long recordings, those become background."""
    kept: list[Example] = []
    for recording, annotation in corpus.examples:
        if isinstance(annotation, list):
            actions = [event for event in actions_in(recording, annotation) if event.label in labels]
            kept.append((recording, with_actions(recording, annotation, actions)))
        elif annotation in labels:
            kept.append((recording, annotation))
    return Corpus.of(kept)


def labelled_clips(corpus: Corpus, splits: Collection[Split]) -> tuple[Corpus, list[Split]]:
    """The clips in which somebody is seen, each on its recording's side of the splits that leave clips on both."""
    seen = _seen(corpus)
    sources = _sources(corpus)[seen]
    found = [split.of_parts(sources) for split in splits]
    return corpus.clips().take(seen), [split for split in found if len(split.train) and len(split.test)]


def clip_sources(corpus: Corpus) -> Ints:
    """For each of the `labelled_clips`, the index of its recording."""
    return _sources(corpus)[_seen(corpus)]


def _sources(corpus: Corpus) -> Ints:
    return np.repeat(np.arange(len(corpus)), [len(labels_of(annotation)) for annotation in corpus.annotations])


def _seen(corpus: Corpus) -> Bools:
    return np.concatenate([np.empty(0, np.bool_), *corpus.in_view()])


def _is_labelled(recording: Recording, annotation: Annotation) -> bool:
    if not isinstance(annotation, list):
        return not is_ignored(annotation)
    return not len(recording) or bool(labelled_frames(recording, annotation).any())


def _ignoring(labels: set[Any], recording: Recording, annotation: Annotation) -> Annotation:
    """With these actions as ignored time. As background, they would teach what the user's own model never learns."""
    if isinstance(annotation, str | int):
        return IGNORE if annotation in labels else annotation
    actions = actions_in(recording, annotation)
    taught = [event for event in actions if event.label not in labels]
    ignored = [replace(event, label=IGNORE) for event in actions if event.label in labels]
    return [*with_actions(recording, annotation, taught), *ignored]


def _divided(corpus: Corpus, unit: str, spared: set[Any], count: int) -> tuple[Corpus, Ints]:
    """The corpus and its groups. For "example", takes are cut up, except those of only the `spared` actions."""
    if unit == "subject":
        return corpus, holdout_groups(corpus.recordings)
    parts: list[Example] = []
    keys = []
    for recording, annotation in corpus.examples:
        labels = labels_of(annotation)
        whole = unit == "file" or (bool(labels) and spared.issuperset(labels))
        for part in [(recording, annotation)] if whole else _pieces(recording, annotation, count):
            keys.append((whole and recording.name) or str(len(parts)))
            parts.append(part)
    return Corpus.of(parts), np.unique(keys, return_inverse=True)[1]


def _in_several_groups(corpus: Corpus, groups: Ints) -> set[Any]:
    where = defaultdict(set)
    for annotation, group in zip(corpus.annotations, groups, strict=True):
        for label in labels_of(annotation):
            where[label].add(group)
    return {label for label in where if len(where[label]) > 1}


def _pieces(recording: Recording, annotation: Annotation, count: int) -> list[Example]:
    """The recording up to `count` times, each labelled in one piece of its span. Pieces meet midway between events."""
    if not isinstance(annotation, list):
        return [(recording, annotation)]
    start, end = recording.between(*labelled_span(recording, annotation)).span
    if not (events := actions_in(recording, annotation)):
        spans = pairwise(np.linspace(start, end, count + 1).tolist())
        pieces = [with_actions(recording, annotation, [], span) for span in spans if span[0] < span[1]]
        return [(recording, piece) for piece in pieces if labelled_frames(recording, piece).any()]
    events = _lone_bouts_divided(events, count)
    firsts = np.linspace(0, len(events), min(count, len(events)) + 1).astype(int)
    shares = [events[first:stop] for first, stop in pairwise(firsts)]
    cuts = [start, *((before[-1].end + after[0].start) / 2 for before, after in pairwise(shares)), end]
    pieces = []
    for (before, after), share in zip(pairwise(cuts), shares, strict=True):
        span = min(before, share[0].start), max(after, *(event.end for event in share))
        pieces.append(with_actions(recording, annotation, share, span))
    return [(recording, piece) for piece in pieces]


def _lone_bouts_divided(events: list[Event], count: int) -> list[Event]:
    """With each long bout that is the only one of its label in `count` parts, so that some can teach and some test."""
    bouts = Counter(event.label for event in events)
    divided = []
    for event in events:
        parts = count if bouts[event.label] == 1 and event.duration > _LONG else 1
        edges = np.linspace(event.start, event.end, parts + 1).tolist()
        divided += [replace(event, start=start, end=end) for start, end in pairwise(edges)]
    return sorted(divided, key=lambda event: event.start)


def _caveats(corpus: Corpus, unit: str, subjects: int) -> list[str]:
    if unit == "subject":
        unknown = sum(recording.subject is None for recording in corpus.recordings)
        return [f"The subject of {unknown} recordings is not known, so those are held out by file."] if unknown else []
    if subjects == 0:
        reason = "The subjects are not known (give them in a `subject` column of the labels)"
    else:
        reason = "There is only one subject" if subjects == 1 else "Most actions are done by one subject only"
    if unit == "file":
        return [f"{reason}, so files are held out, not subjects. Expect lower scores on a new subject."]
    return [
        f"{reason}, and most actions have a single take, so examples from one take both train and test. "
        "Expect much lower scores in use; a second take of each action gives a fairer test."
    ]
