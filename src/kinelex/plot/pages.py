"""Self-contained HTML pages. The templates escape whatever they are given."""

import os
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from kinelex._util.atomic import atomic_write
from kinelex._util.names import legible

_PAGES = Environment(
    loader=PackageLoader("kinelex.plot", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(template: str, path: str | os.PathLike[str], **values: Any) -> None:
    page = _PAGES.get_template(f"templates/{template}.html").render(values)
    with atomic_write(path) as file:
        file.write(legible(page).encode(errors="replace"))
