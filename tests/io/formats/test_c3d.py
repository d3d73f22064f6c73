import random
import struct
import tracemalloc

import ezc3d
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kinelex as kx

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

INTEL, DEC, MIPS = 84, 85, 86


def c3d_bytes(points, processor=INTEL, scale=-1.0, analog=3, last_frame=None, end_field=None):
    """A file of (frames, 2, 4) words, with `analog` samples after each frame's markers."""
    order = ">" if processor == MIPS else "<"

    def floats(*values):
        if processor != DEC:
            return struct.pack(f"{order}{len(values)}f", *values)
        return b"".join((data := struct.pack("<f", 4 * value))[2:] + data[:2] for value in values)

    def words(*values):
        return struct.pack(f"{order}{len(values)}H", *(int(value) & 0xFFFF for value in values))

    def entry(group, name, body):
        return struct.pack("bb", len(name), group) + name + words(len(body) + 3) + body + b"\0"

    parameters = bytes([1, 0x50, 1, processor]) + entry(1, b"LABELS", b"\xff\2\4\2headtoe ") + entry(-1, b"POINT", b"")
    if end_field:
        parameters += entry(-2, b"TRIAL", b"") + entry(2, b"ACTUAL_START_FIELD", b"\2\1\2" + words(1, 0))
        parameters += entry(2, b"ACTUAL_END_FIELD", b"\2\1\2" + words(end_field, end_field >> 16))
    header = b"\2\x50" + words(2, analog, 1, last_frame or len(points), 0) + floats(scale) + words(3, 1) + floats(50)
    frames = np.c_[points.reshape(len(points), -1), np.full((len(points), analog), 7)]
    data = (floats if scale < 0 else words)(*frames.ravel())
    return header.ljust(512, b"\0") + parameters.ljust(512, b"\0") + data + bytes(-len(data) % 512)


@pytest.mark.parametrize("processor", [INTEL, DEC, MIPS])
@pytest.mark.parametrize("scale", [-1.0, 0.5])
def test_each_processor_and_kind_of_number(tmp_path, processor, scale):
    points = np.array([[[10, -20, 30, 1], [4, 5, 6, 0]], [[11, -21, 31, 1], [4, 5, 6, -1]]])
    (tmp_path / "a.c3d").write_bytes(c3d_bytes(points, processor, scale))
    (clip,) = kx.read(tmp_path / "a.c3d")
    expected = np.array([[[10, -20, 30], [4, 5, 6]], [[11, -21, 31], [np.nan] * 3]]) * abs(scale)
    assert_array_equal(clip.positions, expected)
    assert (clip.skeleton.joints, clip.fps) == (("head", "toe"), 50)


def test_a_count_of_frames_that_wraps_around(tmp_path):
    frames = 2**16 + 9
    data = c3d_bytes(np.full((frames, 2, 4), 2), scale=1.0, analog=0, last_frame=9, end_field=frames)
    (tmp_path / "a.c3d").write_bytes(data)
    assert len(kx.read(tmp_path / "a.c3d")[0]) == frames


@pytest.mark.parametrize("name", ["Optotrak", "Qualisys", "runway03"])
def test_real_files_are_read_as_ezc3d_reads_them(samples, name):
    path = samples / f"c3d/{name}.c3d"
    expected = ezc3d.c3d(str(path))["data"]["points"][:3].T.astype(np.float32)
    expected[(expected == 0).all(axis=2)] = np.nan
    assert_array_equal(kx.read(path)[0].positions, expected)


def test_two_counts_of_markers_are_refused(samples, tmp_path):
    data = bytearray((samples / "c3d/runway03.c3d").read_bytes())
    data[data.index(b"\2\0\x10\0", data.index(b"USED")) + 2] = 15
    (tmp_path / "a.c3d").write_bytes(data)
    with pytest.raises(kx.KinelexError, match="both 16 and 15 markers"):
        kx.read(tmp_path / "a.c3d")


def test_damage_costs_neither_the_process_nor_its_memory(samples, tmp_path):
    whole = (samples / "c3d/Optotrak.c3d").read_bytes()
    choose = random.Random(0)
    changes = [(584, 0xFF), *((at, 0xFF) for at in range(24))]
    changes += [(choose.randrange(512, 2048), choose.choice([0, 0x80, 0xFF])) for _ in range(150)]
    files = [whole[:at] + bytes([value]) + whole[at + 1 :] for at, value in changes]
    files += [whole[: choose.randrange(4096)] for _ in range(30)]
    kx.read(samples / "c3d/Optotrak.c3d")
    refused = 0
    tracemalloc.start()
    for data in files:
        (tmp_path / "a.c3d").write_bytes(data)
        try:
            kx.read(tmp_path / "a.c3d")
        except kx.KinelexError as error:
            assert "a.c3d" in str(error)
            refused += 1
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0 < refused < len(files)
    assert peak < 2**26
