"""No command overwrites one of its inputs."""

from collections.abc import Iterable
from pathlib import Path

from kinelex.core.errors import KinelexError


def check_output(output: Path | list[Path] | None, inputs: Iterable[Path | str | None]) -> None:
    """Before any work, refuse an output that has no folder, or that is an input under any name.

    Of an input that is a folder, every file counts, except a model or a report that an earlier run put there.
    """
    outputs = [output] if isinstance(output, Path) else output or []
    for path in outputs:
        if path.is_dir():
            raise KinelexError(f"Cannot write {path}: it is a folder. Give the name of a file.")
        if not path.parent.is_dir():
            raise KinelexError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not (existing := {_identity(path): path for path in outputs if path.exists()}):
        return
    for source in (Path(item) for item in inputs if item is not None):
        inside = (file for file in source.rglob("*") if file.suffix.lower() not in (".klx", ".html"))
        for file in inside if source.is_dir() else [source]:
            if file.exists() and (clash := existing.get(_identity(file))):
                raise KinelexError(f"{clash} is one of this command's inputs. Write to another file.")


def _identity(path: Path) -> tuple[int, int]:
    stat = path.stat()
    return stat.st_dev, stat.st_ino
