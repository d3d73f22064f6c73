"""The kind and sensitivity that the studio's cards give each action. Whatever trains on the folder heeds them."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError
from kinelex.models.stream import GESTURE, STATE

CHOICES_FILE = ".actions.json"

Choices = dict[str, dict[str, Any]]  # for "kinds" and for "sensitivity", as the detector calls them: values by label


def read_choices(path: Path) -> Choices:
    """Those in a file. Without the file, nothing is chosen."""
    choices: Choices = {"kinds": {}, "sensitivity": {}}
    if not path.is_file():
        return choices
    try:
        for setting, values in json.loads(path.read_bytes()).items():
            choices[setting] = {label: checked_choice(setting, value) for label, value in values.items()}
    except (KinelexError, ValueError, AttributeError) as error:
        raise KinelexError(f"{path} is damaged. Delete it to reset each action's settings. {error}") from None
    return choices


def write_choices(path: Path, choices: Choices) -> None:
    """Replace the file, whole or not at all."""
    with atomic_write(path) as file:
        file.write(json.dumps(choices).encode())


def choices_for(folder: Path, labels: Collection[Any]) -> Choices:
    """The settings that a folder has for any of these labels, with only their values."""
    own = {
        setting: {label: values[label] for label in sorted(values) if label in labels}
        for setting, values in read_choices(folder / CHOICES_FILE).items()
    }
    return {setting: values for setting, values in own.items() if values}


def checked_choice(setting: str, value: object) -> object:
    """The value, if the setting can have it."""
    match setting, value:
        case "kinds", str() if value in (GESTURE, STATE):
            return value
        case "sensitivity", int() | float() if 0 <= value <= 1:
            return float(value)
    raise KinelexError(f"A kind is {GESTURE} or {STATE}, and a sensitivity is from 0 to 1, not {value!r:.40}.")
