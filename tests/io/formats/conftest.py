import pickle

import h5py
import numpy as np
import pytest


def _pickled(value):
    return np.bytes_(pickle.dumps(value, protocol=0))


@pytest.fixture
def pandas_file(tmp_path):
    """A function that writes a DataFrame as pandas does, with the columns from `split` on in a second block."""

    def write(layout, columns, values, index, split=None, **storage):
        parts = [slice(None)] if split is None else [slice(split, None), slice(split)]
        with h5py.File(path := tmp_path / f"{layout}.h5", "w") as file:
            group = file.create_group("df_with_missing")
            if layout == "table":
                blocks = {f"values_block_{at}": values[:, part] for at, part in enumerate(parts)}
                types = [("index", index.dtype), *((name, "f8", block.shape[1:]) for name, block in blocks.items())]
                rows = np.array(list(zip(index, *blocks.values(), strict=True)), types)
                table = group.create_dataset("table", data=rows, **storage)
                group.attrs["non_index_axes"] = _pickled([(1, columns)])
                for name, part in zip(blocks, parts, strict=True):
                    table.attrs[f"{name}_kind"] = _pickled(columns[part])
                return path
            group.attrs.update(nblocks=len(parts), axis0_nlevels=len(columns[0]))
            group["axis1"] = index
            axes = {"axis0": columns} | {f"block{at}_items": columns[part] for at, part in enumerate(parts)}
            for axis, names in axes.items():
                for at, level in enumerate(zip(*names, strict=True)):
                    distinct, codes = np.unique([name.encode() for name in level], return_inverse=True)
                    group[f"{axis}_level{at}"] = distinct
                    group[f"{axis}_label{at}"] = codes
            for at, part in enumerate(parts):
                group.create_dataset(f"block{at}_values", data=values[:, part], **storage)
        return path

    return write
