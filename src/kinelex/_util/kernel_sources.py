"""Telling when compiled code is out of date."""

import hashlib
from functools import cache
from pathlib import Path

# The packages whose kernels and constants a kernel of another file may hold.
_PACKAGES = ["_util", "codebooks", "core", "descriptors", "hmm", "io/inference", "models", "preprocess"]


@cache
def kernel_sources_digest() -> str:
    """A checksum that changes with any of those sources."""
    kinelex = Path(__file__).parents[1]
    sources = [path for package in _PACKAGES for path in sorted((kinelex / package).rglob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
