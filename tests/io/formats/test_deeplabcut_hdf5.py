import pickle
from itertools import product

import h5py
import hdf5plugin
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kinelex as kx

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

PARTS = ["Snout", "Öhrchen", "tail_base"]
COLUMNS = {
    "single": list(product(["net"], PARTS, ["x", "y", "likelihood"])),
    "3d": list(product(["net"], PARTS, "xyz")),
    "multi": list(product(["net"], ["ann", "bo"], PARTS, ["x", "y", "likelihood"]))
    + list(product(["net"], ["single"], ["corner"], ["x", "y", "likelihood"])),
}


def values_of(columns):
    values = np.random.default_rng(0).uniform(10, 500, (8, len(columns))).round(2)
    values[:, [column[-1] == "likelihood" for column in columns]] /= 500
    values[2, :3] = np.nan
    return values


@pytest.mark.parametrize("layout", ["fixed", "table"])
@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("split", [None, 4])
def test_hdf5_gives_what_the_csv_gives(pandas_file, save, layout, kind, split):
    columns = COLUMNS[kind]
    values = values_of(columns)
    index = np.arange(3, 11)
    levels = ["scorer", *["individuals"] * (kind == "multi"), "bodyparts", "coords"]
    header = [[level, *names] for level, names in zip(levels, zip(*columns, strict=True), strict=True)]
    expected = kx.read(save("a.csv", header + [[at, *row] for at, row in zip(index, values, strict=True)]), fps=10)
    people = kx.read(pandas_file(layout, columns, values, index, split), fps=10)
    assert len(people) == (2 if kind == "multi" else 1)
    for found, wanted in zip(people, expected, strict=True):
        assert (found.person, found.skeleton, found.up) == (wanted.person, wanted.skeleton, wanted.up)
        assert_array_equal(found.positions, wanted.positions)
        assert_array_equal(found.times, wanted.times)


@pytest.mark.parametrize("storage", [{"compression": "gzip", "shuffle": True}, hdf5plugin.Blosc(), hdf5plugin.BZip2()])
def test_compressed_values_without_the_unlikely_ones(pandas_file, storage):
    values = np.tile([1, 2, 0.9, 3, 4, 0.5, 5, 6, 0.7], (50, 1))
    (clip,) = kx.read(pandas_file("table", COLUMNS["single"], values, np.arange(50), **storage))
    assert_array_equal(clip.positions[49], [[1, 2], [np.nan] * 2, [5, 6]])
    assert clip.up == "-y"


def test_real_hdf5_and_csv_of_one_recording(samples):
    whole, start = (kx.read(samples / f"deeplabcut/deepof_multi.{suffix}") for suffix in ("h5", "csv"))
    assert [(each.person, len(each)) for each in whole] == [("mouse_black_tail", 100), ("mouse_white_tail", 100)]
    for found, wanted in zip(whole, start, strict=True):
        assert found.skeleton == wanted.skeleton
        assert_allclose(found.positions[: len(wanted)], wanted.positions, rtol=1e-6)


def test_pickled_names_run_no_code(pandas_file, tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    path = pandas_file("table", COLUMNS["3d"], values_of(COLUMNS["3d"]), np.arange(8))
    for names in (pickle.dumps(MakesAFile(), protocol=0), b"(lp9999999999\n."):
        with h5py.File(path, "r+") as file:
            file["df_with_missing"].attrs["non_index_axes"] = np.bytes_(names)
        with pytest.raises(kx.KinelexError, match="could run code"):
            kx.read(path)
    assert not (tmp_path / "made").exists()
