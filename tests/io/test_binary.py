import bz2
import gzip
import io
import lzma
import pickle
import random
import zipfile

import pytest
import scipy.io
from PIL import Image

import kinelex as kx
from kinelex.io.labels import read_labels

TEXT = "BMI,Übung\n1,2\n" * 9


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(name):
    def write(file):
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(name, "{}")

    return written(write)


def picture(kind):
    return written(lambda file: Image.new("RGB", (9, 9)).save(file, kind))


FILES = [
    ("a video", b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + bytes(99)),
    ("a video", b"\0\0\0\x14ftypqt  \0\0\0\0qt  " + bytes(99)),
    ("a video", b"RIFF\xff\0\0\0AVI LIST" + bytes(99)),
    ("a video", b"\x1aE\xdf\xa3\x9fB\x86\x81\x01B\xf7\x81\x01B\xf2\x81\x04B\xf3\x81\x08B\x82\x84webm" + bytes(99)),
    *(("a picture", picture(kind)) for kind in ("PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP")),
    ("a PDF", picture("PDF")),
    ("archive .zip", zipped("take.csv")),
    ("a Kinelex model", zipped("kinelex.json")),
    ("an OpenDocument", zipped("content.xml")),
    *(("a Python pickle", pickle.dumps({"a": 1}, protocol)) for protocol in (2, 3, 4, 5)),
    ("a MATLAB file", written(lambda file: scipy.io.savemat(file, {"a": 1}))),
    (r"such as \.xls", bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600)),
    ("archive .gzip", gzip.compress(TEXT.encode(), mtime=0)),
    ("archive .bzip2", bz2.compress(TEXT.encode())),
    ("archive .LZMA", lzma.compress(TEXT.encode())),
    ("unknown kind", random.Random(0).randbytes(999)),
    ("unknown kind", bytes(999)),
]


@pytest.mark.parametrize("read", [kx.read, read_labels])
@pytest.mark.parametrize(("kind", "data"), FILES, ids=[kind for kind, _ in FILES])
def test_a_binary_file_is_named_for_what_it_is(tmp_path, read, kind, data):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(kx.KinelexError, match=rf"a\.csv is .*{kind}") as caught:
        read(tmp_path / "a.csv")
    assert "UTF-8" not in str(caught.value)


@pytest.mark.parametrize(
    ("encoding", "kind"),
    [("cp1252", "not UTF-8 text"), ("utf-16", "UTF-16"), ("utf-16-be", "UTF-16"), ("utf-32", "UTF-32")],
)
def test_only_text_gets_the_advice_to_save_it_again(tmp_path, encoding, kind):
    (tmp_path / "a.csv").write_text(TEXT, encoding)
    with pytest.raises(kx.KinelexError, match=f"{kind}.*Save it as UTF-8"):
        kx.read(tmp_path / "a.csv")
