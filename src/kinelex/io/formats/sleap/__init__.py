"""SLEAP's own .slp file, and its exports for analysis as HDF5 and CSV. All are in pixels, with y down."""

from kinelex.io import hdf5
from kinelex.io.formats.sleap.analysis import read_analysis
from kinelex.io.formats.sleap.slp import read_slp
from kinelex.io.formats.sleap.table import is_header, read_csv
from kinelex.io.poses import Poses
from kinelex.io.source import Source


def matches(source: Source) -> bool:
    """Whether it has SLEAP's datasets, or its columns."""
    if hdf5.is_hdf5(source.path):
        return source.suffix == ".slp" or not {"node_names", "pred_points"}.isdisjoint(hdf5.names_in(source.path))
    return source.head.find(is_header) is not None


def read(source: Source) -> Poses:
    """The instances of one video. SLEAP has already left out the points that it is unsure of."""
    if hdf5.is_hdf5(source.path):
        is_slp = source.suffix == ".slp" or "pred_points" in hdf5.names_in(source.path)
        with hdf5.checked("SLEAP"):
            poses = read_slp(source.path) if is_slp else read_analysis(source.path)
    else:
        poses = read_csv(source)
    poses.up = "-y"
    poses.often_from_above = True
    poses.first_number = 0
    return poses
