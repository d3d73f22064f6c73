"""Model files. `archive` holds a document, `schema` says what is in it, and `migrations` update an old one."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from kinelex.core.errors import KinelexError
from kinelex.models.base import Model
from kinelex.persistence import archive, schema
from kinelex.persistence.migrations import migrated

Result = TypeVar("Result")


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to a model file, with its labels, skeleton, settings and reading options.

    The file takes the place of an older one only once it is complete.

    Parameters
    ----------
    model : estimator
        Any of Kinelex's own classifiers, detectors and transformers. A Pipeline, a subclass of your own, or a
        `WindowDetector` around either cannot be stored without code, and is refused: pickle those.
    path : str or path
        By custom, the name ends in .klx.
    """
    if isinstance(model, Model):
        raise KinelexError(
            "A frozen model cannot be saved without its estimator. Read the file with kx.load, not load_model, "
            "and change its settings with set_params."
        )
    archive.write(schema.document_of(model), path)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model file of this or any earlier version of Kinelex. No code from the file is run.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    estimator
        Fitted, of the class and with the settings that `save` was given, and with identical scores.
    """
    return _read(path, lambda document: schema.ESTIMATOR.read(document["estimator"]).adopt(schema.model_in(document)))


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read only the frozen model of a model file. Unlike `load`, this does not import scikit-learn.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Model
        It has `labels`, `layout`, `read_options`, `recognize` and `predict_proba`. A detector's is a `StreamModel`,
        which also has `detect`, `stream` and `tuned`.
    """
    model = _read(path, schema.model_in)
    if not isinstance(model, Model):
        raise KinelexError(f"{path} holds a transformer, which describes clips but cannot name them. Train a model.")
    return model


def _read(path: str | os.PathLike[str], build: Callable[[dict[str, Any]], Result]) -> Result:
    with archive.explained(path):
        return build(migrated(archive.read(path, newest=schema.VERSION)))
