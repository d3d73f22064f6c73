"""A trained detector as a folder that runs in browsers and in Node, with no Python."""

import os
from pathlib import Path
from typing import Any

from kinelex.core.errors import KinelexError
from kinelex.export.compiler import web_assembly
from kinelex.export.example import example_files
from kinelex.export.folder import check_folder, write_folder
from kinelex.export.manifest import model_file
from kinelex.models.base import Model
from kinelex.models.detector.model import DetectorModel
from kinelex.models.recognizer.model import RecognizerModel

__all__ = ["to_web"]

_WEB = Path(__file__).with_name("web")
_WRAPPER = ("detector.js", "files.js", "intake.js", "machine.js")
_MODULES = b'{ "type": "module" }\n'  # or else Node takes a .js file for CommonJS


def to_web(model: Any, folder: str | os.PathLike[str], force: bool = False) -> None:
    """Write a detector as an ES module, `detector.js`, with its other files and an example page.

    The first export compiles the stream's kernels to WebAssembly, for which it needs the "export" extra.

    Parameters
    ----------
    model : Detector or StreamModel
        A fitted `Detector`, or the model of one. Its `sensitivity`, `lookahead` and `only` go with it.
    folder : path-like
        It is made if need be. An earlier export in it is replaced, but for example files that were changed.
    force : bool, default False
        Whether to replace other files that are in the way of the module's own. The example's never replace any.
    """
    detector = _exportable(model)
    check_folder(Path(folder))
    state = detector.new_state()
    kernels = web_assembly(state._numba_type_)
    needed = {name: (_WEB / name).read_bytes() for name in _WRAPPER}
    needed |= {"kernels.wasm": kernels, "model.bin": model_file(detector, state, kernels)}
    needed["detector.d.ts"] = _types(detector)
    write_folder(Path(folder), needed, {"package.json": _MODULES} | example_files(), force)


def _types(detector: DetectorModel) -> bytes:
    """detector.d.ts, with the type that this model's labels have."""
    label = b"string" if isinstance(detector.labels.tolist()[0], str) else b"number"
    return (_WEB / "detector.d.ts").read_bytes().replace(b"Label = string | number", b"Label = " + label)


def _exportable(given: Any) -> DetectorModel:
    """The model of a default detector, or an error that says why no other can be exported."""
    model = given.model_ if hasattr(given, "fit") else given
    if isinstance(model, DetectorModel):
        return model
    if not isinstance(model, Model):
        raise KinelexError(
            f"Expected a Detector or its model, not a {type(given).__name__}. kx.load_model reads a file."
        )
    if isinstance(model, RecognizerModel):
        raise KinelexError(
            "This model only names clips, and a page needs one that finds actions in a stream. "
            "Train a Detector, as `kinelex train` does when the frame rate is known (--fps)."
        )
    raise KinelexError(
        "Only the default detector can be exported: the papers' methods and sliding windows run in Python alone. "
        "Train again without --method, or use `kinelex serve`."
    )
