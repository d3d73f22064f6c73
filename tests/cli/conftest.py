import shutil

import pytest


@pytest.fixture
def here(prepared, tmp_path, monkeypatch):
    """Work in a fresh copy of the module's `prepared` folder, with a cache of its own."""
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KINELEX_CACHE", str(tmp_path / "cache"))
