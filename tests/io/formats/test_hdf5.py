"""Whatever an HDF5 file holds, it costs no more than an error."""

import multiprocessing
import os
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest

import kinelex as kx
from kinelex.io.hdf5 import contents, load

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

SHAPE = (1, 2, 2, 5)


@pytest.fixture
def analysis(tmp_path):
    """An open analysis file of SLEAP that lacks only its tracks, beside a file that holds some."""
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["tracks"] = np.arange(1.0, 21).reshape(SHAPE)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["node_names"] = [b"head", b"tail"]
        file["track_names"] = [b"one"]
        yield file


def refusal(file):
    path = file.filename
    file.close()
    with pytest.raises(kx.KinelexError, match=r"a\.h5") as caught:
        kx.read(path)
    return str(caught.value)


@pytest.mark.parametrize("soft", [False, True])
def test_links_to_other_files_are_not_followed(analysis, tmp_path, soft):
    analysis["link" if soft else "tracks"] = h5py.ExternalLink(tmp_path / "other.h5", "tracks")
    if soft:
        analysis["tracks"] = h5py.SoftLink("/link")
    assert "'tracks' is missing" in refusal(analysis)


def test_external_storage_is_refused(analysis, tmp_path):
    analysis.create_dataset("tracks", SHAPE, "f8", external=[(tmp_path / "other.h5", 0, 160)])
    assert "kept in another file" in refusal(analysis)


def test_a_virtual_dataset_is_refused(analysis, tmp_path):
    layout = h5py.VirtualLayout(SHAPE, "f8")
    layout[:] = h5py.VirtualSource(tmp_path / "other.h5", "tracks", SHAPE)
    analysis.create_virtual_dataset("tracks", layout)
    assert "kept in another file" in refusal(analysis)


@pytest.mark.parametrize("chunks", [None, True])
@pytest.mark.parametrize(("frames", "reason"), [(2**40, "more than 8 GB"), (2**27, "never written")])
def test_a_small_file_cannot_fill_the_memory(analysis, chunks, frames, reason):
    analysis.create_dataset("tracks", (1, 2, 2, frames), "f8", chunks=chunks)
    assert reason in refusal(analysis)


def test_other_hdf5_is_named(analysis):
    del analysis["node_names"]
    assert "is an HDF5 file. Of those, Kinelex reads only" in refusal(analysis)


def test_a_missing_library_gives_the_install_command(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(kx.KinelexError, match=r'"formats" extra.*pip install'):
        kx.read(save("a.h5", "x"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_library_that_gets_stuck_is_replaced(samples, tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "endless.h5")
    with monkeypatch.context() as patch, pytest.raises(kx.KinelexError, match="crashed or got stuck"):
        patch.setattr(contents, "_PATIENCE", 0.2)
        load(tmp_path / "endless.h5", "")
    assert len(kx.read(samples / "sleap/deepof.slp")[0]) == 101


def frames_in(path):
    return len(kx.read(path)[0])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forks_get_their_own_answers(samples):
    paths = [samples / "sleap/deepof.slp", samples / "deeplabcut/deepof_single.h5"] * 4
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(frames_in, paths)) == [101, 100] * 4
    with multiprocessing.get_context("fork").Pool(2) as forks:
        assert forks.map_async(frames_in, paths).get(60) == [101, 100] * 4
    assert frames_in(paths[0]) == 101


def test_a_relative_path_follows_the_working_folder(samples, tmp_path, monkeypatch):
    frames_in(samples / "sleap/deepof.slp")
    shutil.copy(samples / "deeplabcut/deepof_single.h5", tmp_path / "a.h5")
    monkeypatch.chdir(tmp_path)
    assert frames_in("a.h5") == 100


@pytest.mark.parametrize("name", ["sleap/deepof.slp", "sleap/deepof.analysis.h5", "deeplabcut/deepof_single.h5"])
def test_damage_gives_a_recording_or_our_own_error(samples, tmp_path, monkeypatch, name):
    monkeypatch.setattr(contents, "_PATIENCE", 1)
    whole = (samples / name).read_bytes()
    path = tmp_path / (samples / name).name
    refused = 0
    for seed in range(30):
        choose = random.Random(seed)
        data = bytearray(whole[: choose.randrange(len(whole))] if seed < 3 else whole)
        for _ in range(1 + seed % 4):
            data[choose.randrange(min(len(data), 12_000))] = choose.choice([0, 0xFF, choose.randrange(256)])
        path.write_bytes(data)
        try:
            kx.read(path)
        except kx.KinelexError as error:
            assert path.name in str(error)
            refused += 1
    assert 3 <= refused < 30
