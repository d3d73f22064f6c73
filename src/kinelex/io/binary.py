"""Saying what a file is when it is not UTF-8 text, and what to do instead."""

import codecs
import re
import zipfile
from contextlib import suppress
from pathlib import Path

_SAVE = 'Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).'
_TRACK = "Kinelex tracks one as a recording if its name ends as a video's does, in .mp4 say, or with --format video."
_UNPACK = "Unpack it, and give the files in it."
_EXPORT = "Export what it holds as CSV."
_EXPORT_ARRAYS = "Save its joints as CSV or as a NumPy array."

_START_BYTES = 2**16
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")  # which no text has, in any encoding of single bytes
# Files of this field, which puremagic does not know or takes for others.
_SIGNATURES = {
    b"MATLAB ": f"a MATLAB file. {_EXPORT_ARRAYS}",
    b"\x89HDF": "an HDF5 file. Of those, Kinelex reads only DeepLabCut's and SLEAP's recordings, named .h5 or .slp.",
    b"\x93NUMPY": "a NumPy array. Kinelex reads one as a recording, if its name ends in .npy.",
    b"PAR1": "a Parquet table. Kinelex reads one if its name ends in .parquet.",
    b"ARROW1": f"an Arrow or Feather table. {_EXPORT}",
    b"\xd0\xcf\x11\xe0": "in an old format of Microsoft Office, such as .xls. Save it as .xlsx or CSV.",
    b"Kaydara FBX": "an FBX scene. Export its motion as BVH.",
    b"%PDF": "a PDF document. Give the table that it was made from, as CSV.",
}
_PICKLE = f"a Python pickle, which Kinelex never opens, since it can run code. {_EXPORT_ARRAYS}"
_ZIP_MEMBERS = {
    "kinelex.json": "a Kinelex model, not a recording or labels. Check the order of the arguments.",
    "xl/workbook.xml": "an Excel workbook. Kinelex reads one as a table, if its name ends in .xlsx.",
    "word/document.xml": f"a Word document. {_EXPORT}",
    "content.xml": "an OpenDocument file, such as .ods. Save it as .xlsx or CSV.",
}
_MEDIA = {
    "video": f"a video. {_TRACK}",
    "image": "a picture. Kinelex reads videos, and the joints that a pose tracker finds.",
    "audio": "sound, which holds no joints.",
}
_ARCHIVES = {
    ".gz": "gzip",
    ".bz2": "bzip2",
    ".xz": "LZMA",
    ".zst": "Zstandard",
    ".7z": "7z",
    ".rar": "RAR",
    ".tar": "tar",
}


def is_binary(start: bytes) -> bool:
    """Whether a file with these first bytes is no text, even if it can be decoded as such."""
    return b"\0" in start[:512] or start.startswith(b"%PDF")


def describe(path: Path) -> str:
    """What a file that is not UTF-8 text is, and the remedy, as words that follow "The file is"."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    if encoding := _wide_encoding(start):
        return f"not UTF-8 but {encoding} text. {_SAVE}"
    if re.match(rb"\x80[\2-\5]", start):
        return _PICKLE
    if not (is_binary(start) or _CONTROL.search(start)):
        return f"not UTF-8 text. {_SAVE}"
    if start.startswith(b"PK"):
        return _describe_zip(path)
    known = next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None)
    return known or _describe_common(start) or f"a binary file of an unknown kind, or a damaged one. {_EXPORT}"


def _wide_encoding(start: bytes) -> str | None:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "UTF-32"
    unmarked = re.match(rb"\0?([\t\n\r -\xfe]\0){16}", start)
    return "UTF-16" if unmarked or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else None


def _describe_zip(path: Path) -> str:
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        for member, kind in _ZIP_MEMBERS.items():
            if member in names:
                return kind
    return f"an archive (zip). {_UNPACK}"


def _describe_common(start: bytes) -> str | None:
    import puremagic  # it loads a large table

    with suppress(puremagic.PureError):
        for match in puremagic.magic_string(start):
            if match.extension in _ARCHIVES:
                return f"an archive ({_ARCHIVES[match.extension]}). {_UNPACK}"
            if match.byte_match.strip(b"\0") and (kind := _MEDIA.get(match.mime_type.partition("/")[0])):
                return kind
    return None
