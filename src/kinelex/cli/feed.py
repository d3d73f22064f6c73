"""kinelex feed"""

import subprocess
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from kinelex.cli.options import Force
from kinelex.core.limits import MAX_TRACKED


def feed(
    source: Annotated[str, Argument(metavar="CAMERA|VIDEO", help="The number of a camera, or a video file.")] = "0",
    to: Annotated[
        str, Option(metavar="WHERE", help="The address of a server or studio, a new .csv file, or - for JSON lines.")
    ] = "ws://127.0.0.1:8765",
    hands: Annotated[bool, Option("--hands", help="Track up to two hands instead of a body.")] = False,
    holistic: Annotated[bool, Option("--holistic", help="Track a body with its fingers.")] = False,
    people: Annotated[int, Option(metavar="N", min=1, max=MAX_TRACKED, help="Track up to this many bodies.")] = 1,
    mirrored: Annotated[bool, Option("--mirrored", help="The video shows a mirror image.")] = False,
    force: Force = False,
) -> None:
    """Track a body or hands in a webcam or a video. No picture is stored or sent.

    The first run installs MediaPipe, and Python 3.12 if need be, in an environment of their own.
    """
    flags = [f"--to={to}", f"--people={people}"]
    flags += ["--hands"] * hands + ["--holistic"] * holistic + ["--mirrored"] * mirrored
    if not to.lower().endswith(".csv"):
        raise Exit(_run_feeder(source, flags))
    from kinelex.project.outputs import Content, check_outputs, replacing

    output = Path(to)
    check_outputs([output], Content.RECORDING, [source], force)
    with replacing(output):
        raise Exit(_run_feeder(source, flags + ["--force"] * output.exists()))


def _run_feeder(source: str, flags: list[str]) -> int:
    from kinelex.io.video.process import feeder_command

    with subprocess.Popen([*feeder_command(), *flags, "--", source]) as feeder:
        try:
            return feeder.wait()
        except KeyboardInterrupt:
            feeder.terminate()  # uv passes this on, while killing it would leave the camera running
            feeder.wait()
            raise
