"""JSON files: parsing within limits, and turning their lists into arrays."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from kinelex.core.errors import KinelexError
from kinelex.core.limits import MAX_NESTING
from kinelex.io.text import open_text

_CONTAINERS = (list, dict)
_SMALL = 2**16  # characters


def read_json(path: Path, compact: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """The document, or the list of them if there is one on each line. `compact` shrinks each object as it is read."""
    with open_text(path) as file:
        text = file.read()
    decoder = json.JSONDecoder(object_hook=compact)
    documents = []
    at = 0
    try:
        while (at := _next_document(text, at)) < len(text):
            document, at = decoder.raw_decode(text, at)
            documents.append(document)
    except json.JSONDecodeError as error:
        raise KinelexError(
            f"{path}, line {error.lineno}, column {error.colno}: the JSON is cut short or damaged ({error.msg})."
        ) from error
    except ValueError as error:
        raise KinelexError(f"{path} holds a value that cannot be read ({str(error)[:80]}).") from error
    except RecursionError:
        raise _too_deep(path) from None
    if not documents:
        raise KinelexError(f"{path} is empty.")
    is_shallow = len(text) < _SMALL and text.count("[") + text.count("{") < MAX_NESTING  # as most frames' files are
    if not is_shallow and _first_depth(documents) > MAX_NESTING:
        raise _too_deep(path)
    return documents[0] if len(documents) == 1 else documents


def arrays_for(*keys: str) -> Callable[[dict[str, Any]], Any]:
    """A `compact` that keeps the lists under these keys as float32, in an eighth of the memory."""

    def compact(fields: dict[str, Any]) -> dict[str, Any]:
        for key in keys:
            if key in fields:
                with suppress(ValueError, TypeError, OverflowError):  # the reader reports it, with the frame
                    fields[key] = np.array(fields[key], np.float32)
        return fields

    return compact


def _next_document(text: str, at: int) -> int:
    while at < len(text) and text[at] in " \t\r\n":
        at += 1
    return at


def _first_depth(value: Any) -> int:
    """How deep the first few items of each level go, which is all that a reader explores before it gives up."""
    level = [value]
    depth = -1
    while level := [item for item in level if isinstance(item, _CONTAINERS)][:64]:
        level = [item for each in level for item in (each.values() if isinstance(each, dict) else each[:64])]
        depth += 1
    return depth


def _too_deep(path: Path) -> KinelexError:
    return KinelexError(f"{path} is nested more than {MAX_NESTING} deep, which no tracker's file is.")
