"""One look for every figure, in which any label stays text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from importlib import resources
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kinelex.plot.names import one_line

# A page finds these two in its figures, and gives them the colours of its own scheme.
INK = "#273140"
FAINT = "#d9dee6"
PALETTE = re.findall(r"#[0-9a-f]{6}", resources.files("kinelex.plot").joinpath("draw.js").read_text(encoding="utf-8"))

_FONT = "DejaVu Sans"  # ships with Matplotlib


@contextmanager
def styled(ax: Axes | None, size: tuple[float, float], texts: Iterable[object] = ()) -> Iterator[Axes]:
    """Give `ax`, or the axes of a new figure of this size in inches, under `style`."""
    with style(texts):
        yield ax or Figure(size, layout="constrained").subplots()


def style(texts: Iterable[object]) -> AbstractContextManager[None]:
    """Matplotlib's settings while a figure is made, with fonts that can write the `texts`."""
    settings: dict[Any, Any] = {
        "text.parse_math": False,  # "$" in a label is not mathematics
        "text.usetex": False,
        "font.family": _fonts_for(frozenset("".join(map(one_line, texts)))),
        "font.size": 9,
        "legend.frameon": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
        **dict.fromkeys(["axes.edgecolor", "grid.color", "xtick.color", "ytick.color"], FAINT),
    }
    return rc_context(settings)


def figure_of(ax: Axes) -> Figure:
    assert ax.figure
    return ax.figure.figure


def colour(index: int) -> str:
    """The colour of the `index`th label or body."""
    return str(PALETTE[index % len(PALETTE)])


@lru_cache
def _fonts_for(letters: frozenset[str]) -> list[str]:
    """The usual font, then installed ones for the letters that it lacks."""
    families: list[str] = []
    lacking = set(map(ord, letters))
    # The last resort has a box for every letter, and TeX's fonts number their letters in their own way.
    fonts = [each for each in font_manager.fontManager.ttflist if not each.name.startswith(("Last Resort", "cm"))]
    regular = [each for each in fonts if (each.weight, each.style) == (400, "normal")]
    for font in sorted(regular, key=lambda each: (each.name != _FONT, "Sans" not in each.name, each.name)):
        if lacking and (found := set(filter(font_manager.get_font(font.fname).get_char_index, lacking))):
            families.append(font.name)
            lacking -= found
    return list(dict.fromkeys([_FONT, *families]))
