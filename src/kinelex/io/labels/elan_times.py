"""When each annotation of an ELAN document holds. Those that subdivide another share its span evenly, as ELAN shows."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

Times = tuple[float | None, float | None]  # milliseconds; None where the document does not say


def annotations_by_tier(document: Any) -> dict[str, list[tuple[float | None, float | None, str]]]:
    """(start, end, value) for each annotation of a pympi document."""
    slots = dict(document.timeslots)
    times: dict[str, Times] = {}
    found: dict[str, list[Any]] = {tier: [] for tier in document.tiers}
    for tier in sorted(document.tiers, key=lambda tier: _depth(document, tier)):
        aligned, referring, *_ = document.tiers[tier]
        _place_unaligned_slots(slots, {first: last for first, last, *_ in aligned.values()})
        for name, (first, last, value, _) in aligned.items():
            times[name] = slots[first], slots[last]
            found[tier].append((*times[name], value.strip()))
        for parent, children in _children_in_order(referring).items():
            for name, share in zip(children, _shares(times[parent], len(children)), strict=True):
                times[name] = share
                found[tier].append((*share, referring[name][1].strip()))
    return found


def _depth(document: Any, tier: str) -> int:
    """How many tiers lie above this one."""
    above = []
    while (tier := document.tiers[tier][2].get("PARENT_REF")) in document.tiers and tier not in above:
        above.append(tier)
    return len(above)


def _place_unaligned_slots(slots: dict[str, Any], following: dict[str, str]) -> None:
    """In a time subdivision, the bounds that nobody dragged have no time. They lie evenly between those that have."""
    for first in [slot for slot in following if slots[slot] is not None]:
        chain = [following[first]]
        while slots[chain[-1]] is None and chain[-1] in following and len(chain) <= len(following):
            chain.append(following[chain[-1]])
        if len(chain) > 1 and slots[chain[-1]] is not None:
            for slot, (_, end) in zip(chain, _shares((slots[first], slots[chain[-1]]), len(chain)), strict=True):
                slots[slot] = end


def _children_in_order(referring: dict[str, Any]) -> dict[str, list[str]]:
    """The annotations that refer to each parent. Each names the one before it, whatever their order in the file."""
    after: dict[str, list[str]] = defaultdict(list)
    children: dict[str, list[str]] = defaultdict(list)
    for name, (parent, _, previous, *_) in referring.items():
        (after[previous] if previous in referring else children[parent]).append(name)
    for names in children.values():
        for name in names:  # the list grows as the chain is followed
            names.extend(after.pop(name, []))
    if after:
        raise ValueError("annotations follow each other in a circle")
    return children


def _shares(times: Times, count: int) -> list[Times]:
    start, end = times
    if start is None or end is None:
        return [times] * count
    bounds = [start + (end - start) * at / count for at in range(count)] + [end]
    return list(pairwise(bounds))
