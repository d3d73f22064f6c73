"""Taking arrays and attributes out of an HDF5 file.

The HDF5 library can crash or loop for ever on a damaged file, so it runs in a process of its own (`worker.py`). That
process starts with the first file, serves all later ones, and is replaced if it dies.
"""

from kinelex.io.hdf5.contents import Contents, checked, is_hdf5, load, names_in, text_of

__all__ = ["Contents", "checked", "is_hdf5", "load", "names_in", "text_of"]
