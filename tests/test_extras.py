"""The advice that a missing optional library brings."""

from importlib import metadata

import pytest

import kinelex as kx
from kinelex.core.errors import import_extra


def advice(extra):
    with pytest.raises(kx.KinelexError) as raised:
        import_extra("not_installed", extra)
    return str(raised.value)


def test_the_command_names_the_libraries_for_this_system_and_never_kinelex(monkeypatch):
    requirements = [
        "numpy>=1.26",
        "dask[distributed]>=2024.8; extra == 'live'",
        "uvloop>=0.19; (sys_platform == 'another') and extra == 'live'",
        "websockets>=15; extra == 'live'",
        "h5py>=3.12; extra == 'formats'",
    ]
    monkeypatch.setattr(metadata, "requires", lambda name: requirements)
    assert advice("live").endswith('extra. Run: pip install "dask[distributed]>=2024.8" "websockets>=15"')


def test_source_that_is_not_installed_is_pointed_to_its_folder(monkeypatch):
    def requires(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "requires", requires)
    assert advice("live").endswith('In the Kinelex folder, run: pip install ".[live]"')
