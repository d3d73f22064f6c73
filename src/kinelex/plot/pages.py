"""Self-contained HTML pages. The templates escape whatever they are given."""

import os
import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from kinelex._util.atomic import atomic_write
from kinelex._util.names import legible

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_NAME = re.compile(f"([{_RIGHT_TO_LEFT}](?:[-_ \u200c\u200d]*[{_RIGHT_TO_LEFT}0-9])*)")
_PAGES = Environment(
    loader=PackageLoader("kinelex.plot", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def isolated(text: object) -> Markup:
    """Users' text within a sentence, whose order it then cannot change, even if it runs from right to left."""
    return Markup("<bdi>{}</bdi>").format(text)


def with_names_isolated(sentence: str) -> Markup:
    """A finished sentence whose right-to-left names each stay in their place, with their own numbers."""
    parts = _RIGHT_TO_LEFT_NAME.split(sentence)
    return Markup().join(isolated(part) if index % 2 else part for index, part in enumerate(parts))


def write_page(template: str, path: str | os.PathLike[str], **values: Any) -> None:
    page = _PAGES.get_template(f"templates/{template}.html").render(values, with_names_isolated=with_names_isolated)
    with atomic_write(path) as file:
        file.write(legible(page).encode(errors="replace"))
