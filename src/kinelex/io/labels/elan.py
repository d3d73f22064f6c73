"""ELAN's annotation documents (.eaf), each of which belongs to one recording."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote, unquote
from xml.etree.ElementTree import ElementTree

from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError, import_extra, listing, note
from kinelex.io.labels.elan_times import annotations_by_tier
from kinelex.io.labels.mark import (
    OURS,
    Mark,
    check_tiers,
    comment,
    milliseconds,
    performer_name,
    subject_and_person,
)
from kinelex.io.video.files import video_of

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")  # and \r, which XML turns into \n
_REMARKS = f"{OURS} remarks"  # the type of the tiers that say how each action was done, and hold no labels


def read_elan(path: Path, tiers: Sequence[str] = ()) -> list[Mark]:
    """The annotations of `tiers`; by default, of the only tier that has any, or of those that Kinelex wrote."""
    elan = import_extra("pympi.Elan", "formats")
    try:
        document = elan.Eaf(str(path), suppress_version_warning=True)
        found: dict[str, list[Any]] = annotations_by_tier(document)
        media = _media(document)
        origin = _origin(document)
    except Exception as error:  # pympi raises a bare Exception
        line = getattr(error.__context__, "position", None)
        place = f"{path}, line {line[0]}" if line else path
        raise KinelexError(f"{place}: this is not a whole ELAN document. Open it in ELAN and save it again.") from error
    written = [value for key, value in document.get_properties() if key == OURS and value]
    names = [*written, path.name, *(each.name for each in media)]
    blank = Mark(names[0], "", aliases=tuple(names[1:]), video_folder=media[0].parent.as_posix() if media else "")
    marks = []
    filled = [tier for tier, annotations in found.items() if annotations and _type(document, tier) != _REMARKS]
    for tier in _chosen(document, path, tiers, filled):
        subject, person = subject_and_person(document.get_parameters_for_tier(tier).get("PARTICIPANT"))
        named_by_tier = not any(value for *_, value in found[tier])
        usable = [each for each in found[tier] if None not in each and (each[2] or named_by_tier)]
        if left_out := len(found[tier]) - len(usable):
            note(f"{path}, tier {tier!r}: left out {left_out} annotations that are empty or have no time.")
        marks += [
            replace(
                blank,
                label=value or tier,
                start=(start + origin) / 1000,
                end=(end + origin) / 1000 if end != start else None,
                subject=subject,
                person=person,
                place=f"{path}, tier {tier!r} at {start / 1000:g} s",
            )
            for start, end, value in usable
        ]
    return marks


def write_elan(path: Path, marks: Sequence[Mark], file: str) -> None:
    """One tier for each person, and more where events overlap, which ELAN does not allow within a tier."""
    elan = import_extra("pympi.Elan", "formats")
    document = elan.Eaf(author="Kinelex")
    document.remove_tier("default")
    document.add_linguistic_type(OURS)
    document.add_property(OURS, file)
    document.header["TIME_UNITS"] = "milliseconds"
    if video := video_of(path.parent / file):
        relative = quote(Path(os.path.relpath(video, path.parent)).as_posix())
        document.add_linked_file(video.resolve().as_uri(), f"./{relative}", "video/*")
    ends: dict[str, list[int]] = defaultdict(list)  # for each performer, how far each of their tiers is filled
    for mark in sorted(marks, key=milliseconds):
        start, end = milliseconds(mark)
        who = performer_name(mark)
        if _NOT_XML.search(mark.label + who):
            raise KinelexError(f"Cannot write {path}: ELAN cannot hold the characters of {mark.label!r}.")
        row = next((row for row, filled in enumerate(ends[who]) if filled <= start), len(ends[who]))
        tier = "actions" + (f" of {who}" if who else "") + (f" ({row + 1})" if row else "")
        if row == len(ends[who]):
            document.add_tier(tier, OURS, part=who or None)
        ends[who][row : row + 1] = [end]
        document.add_annotation(tier, start, end, mark.label)
        if remarks := comment(mark):
            _add_remarks(document, f"remarks on {tier}", start, end, remarks)
    if not marks:
        document.add_tier("actions", OURS)
    with atomic_write(path) as output:
        ElementTree(elan.to_adocument(document)).write(output, "UTF-8", xml_declaration=True)


def _add_remarks(document: Any, tier: str, start: int, end: int, text: str) -> None:
    if tier not in document.tiers:
        document.add_linguistic_type(_REMARKS)
        document.add_tier(tier, _REMARKS)
    document.add_annotation(tier, start, end, _NOT_XML.sub("", text))


def _chosen(document: Any, path: Path, wanted: Sequence[str], filled: list[str]) -> list[str]:
    if not filled:
        note(f"{path} has no annotations.")
        return []
    ours = all(_type(document, tier) == OURS for tier in filled)
    if wanted and not (ours and set(wanted).isdisjoint(filled)):
        check_tiers(path, wanted, document.get_tier_names())
        return [tier for tier in filled if tier in wanted]
    if len(filled) > 1 and not ours:
        raise KinelexError(f"{path} has several tiers: {listing(filled, 40)}. Pick one or more with --tier.")
    return filled


def _type(document: Any, tier: str) -> str:
    return str(document.get_parameters_for_tier(tier).get("LINGUISTIC_TYPE_REF"))


def _media(document: Any) -> list[PureWindowsPath]:
    """The linked files. A Windows path takes either kind of slash, and ELAN's URLs may have both."""
    urls = (each.get("MEDIA_URL") or each.get("RELATIVE_MEDIA_URL") for each in document.get_linked_files())
    return [PureWindowsPath(re.sub(r"^file:[/\\]*", "", unquote(url))) for url in urls if url]


def _origin(document: Any) -> int:
    """How far into its first media file the document's clock starts."""
    return next((int(media.get("TIME_ORIGIN", 0)) for media in document.get_linked_files()), 0)
