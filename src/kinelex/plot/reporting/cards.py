"""The boxes that a report is made of, and the text and drawings in them."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from kinelex.plot.pages import isolated
from kinelex.plot.reporting.matrices import Matrix

_PHONE_WIDTH = 3.6  # inches, at which lettering has its natural size on a phone
_MOST_NAMED = 4  # in a sentence


class Drawing(NamedTuple):
    """One figure as SVG, laid out for a desk and for a phone, since shrinking it would shrink its letters."""

    wide: Markup
    narrow: Markup
    width: int  # of the wide one, in CSS pixels
    caption: str

    @classmethod
    def of(cls, figure: Figure, caption: str = "") -> "Drawing":
        width = round(96 * figure.get_figwidth())
        wide = _svg(figure)
        figure.set_figwidth(_PHONE_WIDTH)
        return cls(wide, _svg(figure), width, caption)


@dataclass(frozen=True)
class Card:
    """A title and a caption above any of these parts. A `wide` one takes a whole row of the page."""

    title: str
    caption: str
    drawings: Sequence[Drawing] = ()
    table: Sequence[dict[str, Any]] = ()
    matrix: Matrix | None = None
    timelines: Sequence[dict[str, Any]] = ()
    legend: Sequence[str] = ()
    wide: bool = False


def quoted(label: object) -> Markup:
    return Markup("“{}”").format(isolated(label))


def weakest(scores: Mapping[Any, float], what: str, figure: str) -> Markup:
    """A sentence that names all of the lowest `scores`, or says that none is lower. `figure` formats one."""
    if len(scores) < 2:
        return Markup()
    lowest = min(scores.values())
    names = [name for name, score in scores.items() if score == lowest]
    if len(names) == len(scores):
        return Markup("Every {} has {}.").format(what, figure.format(lowest))
    subject = f"{what} is" if len(names) == 1 else f"{what}s are"
    return Markup("The weakest {} {}, with {}.").format(subject, _listed(names), figure.format(lowest))


def sentences(*parts: str) -> Markup:
    """Those that are not empty, in a row."""
    return Markup(" ").join(filter(None, parts))


def _listed(labels: Iterable[object]) -> Markup:
    names = list(map(quoted, labels))
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [Markup("{} more").format(len(names) - _MOST_NAMED + 1)]
    return Markup(" and ").join(filter(None, [Markup(", ").join(names[:-1]), names[-1]]))


def _svg(figure: Figure) -> Markup:
    """Matplotlib escapes the lettering and leaves it as text, for the browser to set in any script and colour."""
    text = io.StringIO()
    metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "kinelex"}):
        figure.savefig(text, format="svg", transparent=True, metadata=metadata)
    return Markup("<svg" + text.getvalue().partition("<svg")[2])
