"""`kinelex export`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from kinelex.cli.options import ModelFile
from kinelex.cli.output import print_text
from kinelex.cli.tuning import Tuning


def export(
    model_file: ModelFile,
    folder: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to write the files.")],
    tuning: Tuning,
    force: Annotated[bool, Option("--force", help="Replace the module's files even if they were changed.")] = False,
) -> None:
    """Write a model as a JavaScript module with an example page, to run in browsers and Node without Python."""
    from kinelex.export import to_web

    to_web(tuning.model(model_file), folder, force)
    print_text(str(folder))
