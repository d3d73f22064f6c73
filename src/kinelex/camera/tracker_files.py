"""MediaPipe's own JavaScript packages, which carry their models. They are fetched once, and always checked."""

import json
from pathlib import Path
from typing import Any

import pooch

from kinelex._util.cache_folder import cache_folder
from kinelex.core.errors import KinelexError, listing, note

CDN = "https://cdn.jsdelivr.net/npm/@mediapipe"
# The version of each package, and the size and checksum of the files that a browser with WebAssembly SIMD asks for.
PACKAGES: dict[str, Any] = json.loads(Path(__file__).with_name("packages.json").read_bytes())


class TrackerFiles:
    """The files of the packages "pose" and "hands".

    Parameters
    ----------
    folder : Path, optional
        It holds pose/ and hands/, as npm's node_modules/@mediapipe does. Nothing is then downloaded. By default,
        the user's cache is used.
    cdn : str, optional
        Where to download from.
    """

    def __init__(self, folder: Path | None = None, cdn: str = CDN) -> None:
        self._named = folder is not None
        self._root = folder or cache_folder() / "mediapipe"
        self._cdn = cdn

    def lacking_bytes(self, package: str) -> int:
        """How much `fetch` would download."""
        files = _files(package)
        return 0 if self._named else sum(files[name]["bytes"] for name in self._lacking(package))

    def fetch(self, package: str) -> None:
        """Make sure that every file of a package is here and whole."""
        lacking = self._lacking(package)
        release = release_of(package)
        folder = self._root / package
        if lacking and self._named:
            raise KinelexError(f"{folder} is not @mediapipe/{release}. Missing or changed: {listing(lacking, 3)}.")
        if lacking:
            note(f"Downloading @mediapipe/{release} ({self.lacking_bytes(package) / 1e6:.0f} MB) to {folder}.")
        pooch.get_logger().setLevel("WARNING")
        for name in lacking:
            address = f"{self._cdn}/{release}/{name}"
            try:
                pooch.retrieve(address, _files(package)[name]["sha256"], name, folder)
            except (OSError, ValueError) as error:
                reason = type(error).__name__ if isinstance(error, OSError) else "its checksum is wrong"
                raise KinelexError(
                    f"Could not download {address} ({reason}). Try again, or get the package @mediapipe/{release} "
                    f"another way, and name the folder above its {package}/ with --tracker-files."
                ) from error

    def checked(self, package: str, name: str) -> Path:
        """One file, if it is here and whole."""
        if name not in _files(package) or not self._is_whole(package, name):
            raise KinelexError(f"The tracker's file {name!r:.80} is missing or damaged.")
        return self._root / package / name

    def _lacking(self, package: str) -> list[str]:
        return [name for name in _files(package) if not self._is_whole(package, name)]

    def _is_whole(self, package: str, name: str) -> bool:
        path = self._root / package / name
        return path.is_file() and pooch.file_hash(path) == _files(package)[name]["sha256"]


def release_of(package: str) -> str:
    """Its name with the pinned version, as npm and the CDN write it."""
    return f"{package}@{PACKAGES[package]['version']}"


def _files(package: str) -> dict[str, dict[str, Any]]:
    if package not in PACKAGES:
        raise KinelexError(f"The trackers are {listing(PACKAGES)}, not {package!r:.40}.")
    return dict(PACKAGES[package]["files"])
