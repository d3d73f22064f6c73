"""Where each public dataset comes from, and how it gets onto the disk."""

import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError
from kinelex.datasets import action3d, daily_activity, florence, ipn_hand, msrc12, sbu, utkinect


@dataclass(frozen=True)
class Dataset:
    """A public dataset's loader, and where its files come from."""

    load: Callable[[Path], Corpus]
    needs: dict[str, str]  # a pattern of file names, and where those files come from
    addresses: tuple[str, ...] = ()  # direct downloads
    depth: int = 0  # how many folders deep the publisher has sorted the files


DATASETS = {
    "msr-action3d": Dataset(
        action3d.load,
        {
            action3d.FILES: "MSRAction3DSkeletonReal3D.rar at https://sites.google.com/view/wanqingli/data-sets/msr-action3d"
        },
    ),
    "msrc12": Dataset(
        msrc12.load,
        {
            msrc12.FILES: "Microsoft's MicrosoftGestureDataset.zip (--download fetches it)",
            msrc12.SEGMENTS: "the segments that Hussein, Torki, Gowayyed and El-Saban (IJCAI 2013) distribute",
        },
        (
            "https://download.microsoft.com/download/A/D/F/ADFCE572-617F-4FD0-A822-AF6F05CBE61F/MicrosoftGestureDataset.zip",
        ),
    ),
    "utkinect": Dataset(
        utkinect.load,
        dict.fromkeys(
            [utkinect.FILES, utkinect.LABELS], "https://cvrc.ece.utexas.edu/KinectDatasets (or use --download)"
        ),
        tuple(f"https://cvrc.ece.utexas.edu/KinectDatasets/{name}" for name in ("joints.zip", utkinect.LABELS)),
    ),
    "florence3d": Dataset(
        florence.load, {florence.FILE: "https://www.micc.unifi.it/resources/datasets/florence-3d-actions-dataset/"}
    ),
    "msr-daily-activity": Dataset(
        daily_activity.load, {daily_activity.FILES: "https://wangjiangb.github.io/my_data.html"}
    ),
    "ipn-hand": Dataset(
        ipn_hand.load,
        {ipn_hand.LABELS: "IPN Hand (Benitez-Garcia et al., ICPR 2020), as MediaPipe landmarks with a label table"},
    ),
    "sbu": Dataset(
        sbu.load, {sbu.FILES: "the SBU Kinect Interaction dataset (Yun et al., CVPR Workshops 2012)"}, depth=3
    ),
}


def load(name: str, data: str | os.PathLike[str], *, download: bool = False) -> Corpus:
    """Read a public dataset.

    Parameters
    ----------
    name : str
        A key of `DATASETS`.
    data : path-like
        Its folder, or the folder that holds a folder of its name.
    download : bool
        Fetch missing files, where the publisher allows that.

    Returns
    -------
    Corpus
        Trimmed clips, or long recordings with their Events. The benchmarks use its `labelled_throughout()`.
    """
    folder = locate(name, data, download=download)
    return DATASETS[name].load(folder)


def locate(name: str, data: str | os.PathLike[str], *, download: bool = False) -> Path:
    """The folder that holds a dataset, or an error that says where to get the files and where to put them."""
    if name not in DATASETS:
        raise KinelexError(f"There is no dataset named {name!r}. The datasets are: {', '.join(DATASETS)}.")
    dataset = DATASETS[name]
    root = Path(data)
    own = root / name
    # Datasets share patterns of file names, so a folder that holds others is never searched as a whole.
    shared = any((root / other).is_dir() for other in DATASETS)
    folder = own if shared or len(_lacking(dataset, root)) == len(dataset.needs) else root
    if download and _lacking(dataset, folder):
        for address in dataset.addresses:
            _fetch(address, folder)
    if lacking := _lacking(dataset, folder):
        raise KinelexError(
            f"{name}: found no {lacking[0]} under {folder}. Get the files from {dataset.needs[lacking[0]]}, "
            "and unpack them there."
        )
    return folder


def recognise(folder: Path) -> str | None:
    """The dataset whose publisher's files are in `folder`, unless somebody has sorted or labelled them anew.

    Parameters
    ----------
    folder : Path

    Returns
    -------
    str or None
        A key of `DATASETS`.
    """
    if not folder.is_dir() or any(folder.glob(ipn_hand.LABELS)):
        return None
    for name, dataset in DATASETS.items():
        if name != "ipn-hand" and not _lacking(dataset, folder):
            if any((folder / other).is_dir() for other in DATASETS if other != name):
                raise KinelexError(f"{folder} holds several datasets. Give the folder of one, such as {folder / name}.")
            places = {path.parts[: -1 - dataset.depth] for path in folder.rglob(next(iter(dataset.needs)))}
            return name if len(places) == 1 else None
    return None


def _lacking(dataset: Dataset, folder: Path) -> list[str]:
    return [pattern for pattern in dataset.needs if not any(folder.rglob(pattern))]


def _fetch(address: str, folder: Path) -> None:
    import pooch

    unpack = pooch.Unzip(extract_dir=".") if address.endswith(".zip") else None
    file = folder / address.rpartition("/")[2]
    try:
        pooch.retrieve(address, known_hash=None, fname=file.name, path=folder, processor=unpack)
    except (OSError, zipfile.BadZipFile) as error:
        if isinstance(error, zipfile.BadZipFile):
            file.unlink()  # or the next try would take it for a finished download
        raise KinelexError(f"Could not download {address} ({type(error).__name__}). Unpack it in {folder}.") from error
