"""Where Kinelex keeps what it can make or fetch again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The folder that KINELEX_CACHE names, or else the user's cache. It need not exist."""
    return Path(os.environ.get("KINELEX_CACHE") or user_cache_path("kinelex"))
