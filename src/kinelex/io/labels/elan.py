"""ELAN's annotation documents (.eaf), each of which belongs to one recording."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote
from xml.etree.ElementTree import ElementTree

from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError, import_extra, listing, note
from kinelex.core.limits import MAX_NESTING
from kinelex.io.labels.mark import (
    OURS,
    Mark,
    check_tiers,
    milliseconds,
    performer_name,
    subject_and_person,
    video_beside,
)


def read_elan(path: Path, tiers: Sequence[str] = ()) -> list[Mark]:
    """The annotations of `tiers`; by default, of the only tier that has any, or of those that Kinelex wrote."""
    elan = import_extra("pympi.Elan", "formats")
    try:
        document = elan.Eaf(str(path), suppress_version_warning=True)
        found = {tier: list(_annotations(document, tier)) for tier in document.get_tier_names()}
        names, origin = _recording_names(document, path), _origin(document)
    except Exception as error:  # pympi raises a bare Exception
        line = getattr(error.__context__, "position", None)
        place = f"{path}, line {line[0]}" if line else path
        raise KinelexError(f"{place}: this is not a whole ELAN document. Open it in ELAN and save it again.") from error
    marks = []
    for tier in _chosen(document, path, tiers, [tier for tier, annotations in found.items() if annotations]):
        who = subject_and_person(document.get_parameters_for_tier(tier).get("PARTICIPANT"))
        named_by_tier = not any(value for *_, value in found[tier])
        usable = [each for each in found[tier] if None not in each and (each[2] or named_by_tier)]
        if left_out := len(found[tier]) - len(usable):
            note(f"{path}, tier {tier!r}: left out {left_out} annotations that are empty or have no time.")
        for start, end, value in usable:
            bounds = (start + origin) / 1000, (end + origin) / 1000 if end != start else None
            place = f"{path}, tier {tier!r} at {start / 1000:g} s"
            marks.append(Mark(names[0], value or tier, *bounds, *who, aliases=names[1:], place=place))
    return marks


def write_elan(path: Path, marks: Sequence[Mark], file: str) -> None:
    """One tier for each person, and more where events overlap, which ELAN does not allow within a tier."""
    elan = import_extra("pympi.Elan", "formats")
    document = elan.Eaf(author="Kinelex")
    document.remove_tier("default")
    document.add_linguistic_type(OURS)
    document.add_property(OURS, file)
    document.header["TIME_UNITS"] = "milliseconds"
    if video := video_beside(path.parent / file):
        relative = quote(Path(os.path.relpath(video, path.parent)).as_posix())
        document.add_linked_file(video.resolve().as_uri(), f"./{relative}", "video/*")
    ends: dict[str, list[int]] = defaultdict(list)  # for each performer, how far each of their tiers is filled
    for mark in sorted(marks, key=milliseconds):
        (start, end), who = milliseconds(mark), performer_name(mark)
        if not (mark.label + who).replace("\n", "").replace("\t", "").isprintable():
            raise KinelexError(f"Cannot write {path}: ELAN cannot hold the characters of {mark.label!r}.")
        row = next((row for row, filled in enumerate(ends[who]) if filled <= start), len(ends[who]))
        tier = "actions" + (f" of {who}" if who else "") + (f" ({row + 1})" if row else "")
        if row == len(ends[who]):
            document.add_tier(tier, OURS, part=who or None)
        ends[who][row : row + 1] = [end]
        document.add_annotation(tier, start, end, mark.label)
    if not marks:
        document.add_tier("actions", OURS)
    with atomic_write(path) as output:
        ElementTree(elan.to_adocument(document)).write(output, "UTF-8", xml_declaration=True)


def _annotations(document: Any, tier: str) -> Iterator[tuple[Any, Any, str]]:
    """(start, end, value) in milliseconds. An annotation that refers to another has that one's times."""
    aligned, referring, *_ = document.tiers[tier]
    for first, last, value, _ in aligned.values():
        yield document.timeslots[first], document.timeslots[last], value.strip()
    for parent, value, *_ in referring.values():
        for _ in range(MAX_NESTING):  # pympi's own search stops only at a tier that has no parent
            aligned, referring, *_ = document.tiers[document.annotations[parent]]
            parent = referring[parent][0] if parent in referring else parent
        yield document.timeslots[aligned[parent][0]], document.timeslots[aligned[parent][1]], value.strip()


def _chosen(document: Any, path: Path, wanted: Sequence[str], filled: list[str]) -> list[str]:
    if not filled:
        note(f"{path} has no annotations.")
        return []
    ours = all(document.get_parameters_for_tier(tier).get("LINGUISTIC_TYPE_REF") == OURS for tier in filled)
    if wanted and not (ours and set(wanted).isdisjoint(filled)):
        check_tiers(path, wanted, document.get_tier_names())
        return [tier for tier in filled if tier in wanted]
    if len(filled) > 1 and not ours:
        raise KinelexError(f"{path} has several tiers: {listing(filled, 40)}. Pick one or more with --tier.")
    return filled


def _recording_names(document: Any, path: Path) -> tuple[str, ...]:
    written = [value for key, value in document.get_properties() if key == OURS and value]
    media = [PurePosixPath(unquote(each["MEDIA_URL"])).name for each in document.get_linked_files()]
    return *written, path.name, *media


def _origin(document: Any) -> int:
    """How far into its first media file the document's clock starts."""
    return next((int(media.get("TIME_ORIGIN", 0)) for media in document.get_linked_files()), 0)
