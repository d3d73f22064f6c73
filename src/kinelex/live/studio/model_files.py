"""The models in a project folder, of which the studio replaces only its own."""

import os
from itertools import chain, count
from pathlib import Path
from typing import Any

from kinelex.live.studio.inventory import Inventory
from kinelex.live.studio.ledger import Ledger
from kinelex.persistence import save
from kinelex.project.outputs import Content, check_outputs

MODEL = "model.klx"


class ModelFiles:
    """model.klx, and the files that are written instead of it when it is somebody else's.

    Parameters
    ----------
    files : Inventory
    ledger : Ledger
        It tells which the studio wrote.
    """

    def __init__(self, files: Inventory, ledger: Ledger) -> None:
        self._files = files
        self._ledger = ledger

    def latest(self) -> Path | None:
        """The newest of them."""
        found = [path for path in self._files.root.glob("model*.klx") if path.name == MODEL or path in self._ledger]
        return max(map(self._files.path, found), key=lambda path: path.stat().st_mtime_ns, default=None)

    def save(self, estimator: Any) -> Path:
        """Write a fitted estimator under the first name that is free or the studio's own."""
        names = chain([MODEL], (f"model-{number}.klx" for number in count(2)))
        candidates = (self._files.root / name for name in names)
        path = self._files.path(next(path for path in candidates if path in self._ledger or not os.path.lexists(path)))
        check_outputs([path], Content.MODEL)
        save(estimator, path)
        self._ledger.add(path)
        return path
