"""kinelex feed"""

import subprocess
from importlib.resources import files
from typing import Annotated

from typer import Argument, Exit, Option

from kinelex.core.errors import import_extra


def feed(
    source: Annotated[str, Argument(metavar="CAMERA|VIDEO", help="The number of a camera, or a video file.")] = "0",
    to: Annotated[
        str, Option(metavar="WHERE", help="The address of a server or studio, a new .csv file, or - for JSON lines.")
    ] = "ws://127.0.0.1:8765",
    hands: Annotated[bool, Option("--hands", help="Track up to two hands instead of one body.")] = False,
    mirrored: Annotated[bool, Option("--mirrored", help="The video shows a mirror image.")] = False,
) -> None:
    """Track a body or hands in a webcam or a video. No picture is stored or sent.

    The first run installs MediaPipe, and Python 3.12 if need be, in an environment of their own.
    """
    uv = import_extra("uv", "live").find_uv_bin()
    script = str(files("kinelex.live") / "feeder.py")
    flags = ["--hands"] * hands + ["--mirrored"] * mirrored
    raise Exit(subprocess.call([uv, "run", "--script", script, *flags, f"--to={to}", "--", source]))
