"""The studio's model as a download. In the project folder, its files would lie among the recordings."""

import shutil
import tempfile
from pathlib import Path

from kinelex.core.errors import KinelexError
from kinelex.export import to_web
from kinelex.models.stream import StreamModel


def zipped(model: StreamModel | None) -> bytes:
    """A zip archive of the files that `kinelex export` writes."""
    if model is None:
        raise KinelexError("There is no model to export yet. Train one first.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "web")
        to_web(model, folder)
        return Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
