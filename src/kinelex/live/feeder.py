# /// script
# requires-python = ">=3.9,<3.13"
# dependencies = ["mediapipe==0.10.14", "websockets>=15"]
# ///
"""Track a body or hands in a webcam or video, and send the joints to `kinelex serve`, the studio or a CSV file.

No picture is stored or sent. Positions are in pixels, with y up and z towards the camera.
"""

# This script runs in an environment of its own and imports nothing from Kinelex. The MediaPipe release is pinned
# because it carries its models in the wheel, while later ones download theirs and report usage to Google.

from __future__ import annotations

import argparse
import csv
import json
import sys
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path
from typing import Any

LEAST_VISIBILITY = 0.5
JOINTS = {
    "mediapipe-pose": """nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer
        left_ear right_ear left_mouth right_mouth left_shoulder right_shoulder left_elbow right_elbow
        left_wrist right_wrist left_pinky right_pinky left_index right_index left_thumb right_thumb
        left_hip right_hip left_knee right_knee left_ankle right_ankle
        left_heel right_heel left_foot_index right_foot_index""".split(),
    "mediapipe-hand": """wrist thumb_cmc thumb_mcp thumb_ip thumb_tip index_mcp index_pip index_dip index_tip
        middle_mcp middle_pip middle_dip middle_tip ring_mcp ring_pip ring_dip ring_tip
        pinky_mcp pinky_pip pinky_dip pinky_tip""".split(),
}

Frame = dict[str, Any]  # {"time": seconds, "positions": [[x, y, z] or None, ...]}


def pictures(source: str, mirrored: bool) -> Iterator[tuple[float, Any]]:
    """The seconds and RGB pixels of each picture from a camera, given by its number, or from a video file."""
    import cv2

    camera = source.isdigit()
    if not camera and not Path(source).is_file():
        raise ValueError(f"There is no video file {source}. Give a file, or the number of a camera.")
    capture = cv2.VideoCapture(int(source) if camera else source)
    start = time.perf_counter()
    try:
        found, picture = capture.read()
        if not found:
            remedy = "Close other programs that use it, or try another number." if camera else "Convert it to MP4."
            raise ValueError(f"Cannot read the {'camera' if camera else 'video'} {source}. {remedy}")
        while found:
            seconds = time.perf_counter() - start if camera else capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield round(seconds, 4), cv2.cvtColor(cv2.flip(picture, 1) if mirrored else picture, cv2.COLOR_BGR2RGB)
            found, picture = capture.read()
    finally:
        capture.release()


def tracked(video: Iterable[tuple[float, Any]], skeleton: str) -> Iterator[Frame]:
    """A frame for each body or hand in each picture, and an empty frame for a picture with none."""
    from mediapipe import solutions

    hands = skeleton == "mediapipe-hand"
    with solutions.hands.Hands() if hands else solutions.pose.Pose() as tracker:
        for seconds, picture in video:
            result = tracker.process(picture)
            bodies = result.multi_hand_landmarks if hands else result.pose_landmarks and [result.pose_landmarks]
            height, width = picture.shape[:2]
            for body in bodies or []:
                yield {"time": seconds, "positions": [_position(point, width, height) for point in body.landmark]}
            if not bodies:
                yield {"time": seconds, "positions": [None] * len(JOINTS[skeleton])}


def _position(point: Any, width: int, height: int) -> list[float] | None:
    if point.HasField("visibility") and point.visibility < LEAST_VISIBILITY:
        return None
    return [round(point.x * width, 2), round((1 - point.y) * height, 2), round(-point.z * width, 2)]


def hello(skeleton: str) -> str:
    """The message that tells a server what the frames hold."""
    return json.dumps({"type": "hello", "skeleton": skeleton, "up": "y", "image_size": None, "mirrored": False})


def to_stdout(frames: Iterable[Frame], skeleton: str) -> None:
    """Print the messages that a server would get, one to a line."""
    print(hello(skeleton))
    for frame in frames:
        print(json.dumps(frame), flush=True)


def to_csv(frames: Iterable[Frame], skeleton: str, path: Path, force: bool) -> None:
    """Write a row for each frame as it comes, so that stopping loses nothing."""
    if path.exists() and not force:
        raise ValueError(f"{path} exists already. Write to another file, or replace it with --force.")
    with path.open("w" if force else "x", newline="", buffering=1) as file:
        table = csv.writer(file)
        table.writerow(["time", "frame", *(f"{joint}_{axis}" for joint in JOINTS[skeleton] for axis in "xyz"), "axes"])
        for number, (seconds, scene) in enumerate(groupby(frames, key=lambda frame: frame["time"])):
            for frame in scene:
                values = (value for joint in frame["positions"] for value in joint or [""] * 3)
                table.writerow([seconds, number, *values, "y up"])


def to_server(frames: Iterable[Frame], skeleton: str, address: str) -> None:
    """Send the frames no faster than they were filmed, and print what the server answers."""
    from websockets.exceptions import WebSocketException
    from websockets.sync.client import connect

    refusals: list[str] = []

    def print_answers() -> None:
        with suppress(WebSocketException):
            for answer in server:
                if (message := json.loads(answer))["type"] == "error":
                    refusals.append(message["message"])
                    server.close()
                elif message["type"] != "bye":
                    print(answer, flush=True)

    try:
        with connect(address, proxy=None) as server:
            printer = threading.Thread(target=print_answers, daemon=True)
            printer.start()
            server.send(hello(skeleton))
            start = None
            for frame in frames:
                start = time.perf_counter() - frame["time"] if start is None else start
                time.sleep(max(0, start + frame["time"] - time.perf_counter()))
                server.send(json.dumps(frame))
            server.send(json.dumps({"type": "bye"}))
            printer.join()
    except (OSError, WebSocketException) as error:
        refusals.append(f"No connection to {address} ({error}). Start kinelex studio or kinelex serve, or give --to.")
    if refusals:
        raise ValueError(refusals[0])


def main(arguments: list[str] | None = None) -> int:
    """Run the script, and give its exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="0", help="a video file, or the number of a camera (default: 0)")
    parser.add_argument("--hands", action="store_true", help="track up to two hands instead of one body")
    parser.add_argument("--mirrored", action="store_true", help="the video shows a mirror image")
    parser.add_argument(
        "--to", default="ws://127.0.0.1:8765", help="a server, a new .csv file, or - for output (default: %(default)s)"
    )
    parser.add_argument("--force", action="store_true", help="replace the .csv file if it exists")
    options = parser.parse_args(arguments)
    warnings.filterwarnings("ignore", module="google.protobuf")  # about MediaPipe's own code
    skeleton = "mediapipe-hand" if options.hands else "mediapipe-pose"
    tracker = tracked(pictures(options.source, options.mirrored), skeleton)
    try:
        frames = chain([next(tracker)], tracker)  # a source or a tracker that fails stops it here, before any writing
        if options.to == "-":
            to_stdout(frames, skeleton)
        elif options.to.lower().endswith(".csv"):
            to_csv(frames, skeleton, Path(options.to), options.force)
        else:
            to_server(frames, skeleton, options.to)
    except (OSError, ValueError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:  # the way to stop a camera
        pass
    return 0


if __name__ == "__main__":
    sys.exit(main())
