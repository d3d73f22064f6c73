"""One module per format. Each has `matches(source)`, which looks only at the start of a file, and `read(source)`."""

from typing import Protocol

from kinelex.io.formats import (
    alphapose,
    arrays,
    azure_kinect,
    bare_table,
    bvh,
    c3d,
    deeplabcut,
    kinect_datasets,
    kinect_v2,
    landmarks,
    long_table,
    mmpose,
    motive,
    ntu,
    openpose,
    pykinect,
    sleap,
    trc,
    tuple_table,
    video,
    wide_table,
    yolo,
)
from kinelex.io.hdf5 import is_hdf5
from kinelex.io.poses import Poses
from kinelex.io.source import Source


class Format(Protocol):
    """What the module of a format has."""

    def matches(self, source: Source) -> bool:
        """Whether the file or folder looks like this format."""

    def read(self, source: Source) -> Poses:
        """The poses in it, or a KinelexError that says what is wrong."""


# In the order in which they are tried: binary files before any text is decoded, and the particular before the general.
_FOLDERS: dict[str, Format] = {"openpose": openpose, "yolo": yolo, "numpy": arrays}
_BY_SUFFIX: dict[str, Format] = {"video": video, "c3d": c3d, "numpy": arrays, "bvh": bvh, "ntu": ntu}
_HDF5: dict[str, Format] = {"sleap": sleap, "deeplabcut": deeplabcut}
_JSON: dict[str, Format] = {
    "pykinect": pykinect,
    "openpose": openpose,
    "azure-kinect": azure_kinect,
    "alphapose": alphapose,
    "mmpose": mmpose,
    "json": landmarks,
}
_TABLES: dict[str, Format] = {
    "trc": trc,
    "motive": motive,
    "deeplabcut": deeplabcut,
    "sleap": sleap,
    "long-table": long_table,
    "table": wide_table,
    "tuple-table": tuple_table,
    "kinect-v2": kinect_v2,
    "kinect-dataset": kinect_datasets,
    "yolo": yolo,
    "bare-table": bare_table,
}
FORMATS = _TABLES | _JSON | _BY_SUFFIX


def format_of(source: Source) -> str | None:
    """The name of the first format that matches, which is a key of `FORMATS`."""

    def among(formats: dict[str, Format]) -> str | None:
        return next((name for name, format in formats.items() if format.matches(source)), None)

    if source.is_folder:
        return among(_FOLDERS)
    if is_hdf5(source.path):
        return among(_HDF5)
    return among(_BY_SUFFIX) or among(_JSON if source.is_json else _TABLES)
