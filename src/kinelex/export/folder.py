"""Writing an export's files into a folder, without harm to anything else that is there."""

import hashlib
import json
from pathlib import Path

from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError, listing, note

_RECORD = "kinelex-export.json"  # the checksum of each file, as it was exported


def check_folder(folder: Path) -> None:
    """Refuse a path that cannot become a folder."""
    if _is_blocked(folder):
        raise KinelexError(f"{folder} is a file, or lies in one. An export needs a folder.")


def write_folder(folder: Path, needed: dict[str, bytes], optional: dict[str, bytes], force: bool) -> None:
    """Write files by their paths in the folder, over those of an earlier export.

    Another file is an error in the place of a `needed` one, unless `force` is given. In the place of an `optional` one
    it is always kept.
    """
    files = needed | optional
    exported = _exported(folder)
    for name in [*files, _RECORD]:
        if (folder / name).is_dir() or _is_blocked((folder / name).parent):
            raise KinelexError(f"{folder / name} cannot be written, as a folder or file is in its way. Move that.")
    foreign = [name for name in files if _is_foreign(folder / name, files[name], exported.get(name))]
    in_the_way = [name for name in foreign if name in needed]
    if in_the_way and not force:
        raise KinelexError(
            f"{folder} has files that no export wrote, or that were changed since: {listing(in_the_way)}. "
            "Choose another folder, or give --force to replace them."
        )
    kept = [name for name in foreign if name in optional]
    if kept:
        note(f"Kept your own {listing(kept)} in {folder}. Delete one, and the next export writes it anew.")
    written = {name: contents for name, contents in files.items() if name not in kept}
    record = exported | {name: _checksum(contents) for name, contents in written.items()}
    for name, contents in (written | {_RECORD: json.dumps(record, indent=1).encode()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(folder / name) as file:
            file.write(contents)


def _is_blocked(folder: Path) -> bool:
    return any(path.exists() and not path.is_dir() for path in [folder, *folder.parents])


def _exported(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / _RECORD).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def _is_foreign(path: Path, contents: bytes, exported: str | None) -> bool:
    return path.exists() and _checksum(path.read_bytes()) not in (exported, _checksum(contents))


def _checksum(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()
