"""A custom skeleton from a small JSON or TOML file."""

import os
import tomllib
from pathlib import Path
from typing import Any

from kinelex.core.errors import KinelexError, listing
from kinelex.core.skeleton import Skeleton
from kinelex.io.documents import read_json
from kinelex.io.text import open_text

FIELDS = ("joints", "bones", "mirror", "heading", "name")


def to_skeleton(given: Skeleton | str | os.PathLike[str] | None) -> Skeleton | None:
    """A skeleton from itself, a preset's name, or the path of its file.

    Parameters
    ----------
    given : Skeleton, str, path-like or None
        As `--skeleton` takes it.

    Returns
    -------
    Skeleton or None
        None only for None.
    """
    if isinstance(given, Skeleton | None):
        return given
    if not isinstance(given, str | os.PathLike):
        raise KinelexError(f"A skeleton is a Skeleton, the name of a preset or the path of a file, not {given!r}.")
    return read_skeleton(Path(given)) if Path(given).suffix else Skeleton.named(os.fspath(given))


def read_skeleton(path: Path) -> Skeleton:
    """The file has `joints`, and perhaps `bones`, `mirror`, `heading` and `name`, as `Skeleton` takes them."""
    fields = _read_toml(path) if path.suffix.lower() == ".toml" else read_json(path)
    if not isinstance(fields, dict) or not isinstance(fields.get("joints"), list):
        raise KinelexError(f'{path} should list the joints, as in {{"joints": ["nose", "neck"], "bones": [...]}}.')
    if unknown := fields.keys() - FIELDS:
        raise KinelexError(f"{path}: a skeleton has {listing(FIELDS)}, but not {listing(sorted(unknown))}.")
    try:
        return Skeleton(**{**fields, "name": str(fields.get("name") or path.stem)})
    except KinelexError as error:
        raise KinelexError(f"{path}: {error}") from None
    except TypeError as error:
        raise KinelexError(f"{path}: bones and mirror are lists of pairs of joint names.") from error


def _read_toml(path: Path) -> dict[str, Any]:
    with open_text(path) as file:
        try:
            return tomllib.loads(file.read())
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise KinelexError(f"{path} is not valid TOML: {error}.") from error
