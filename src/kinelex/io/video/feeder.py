# /// script
# requires-python = ">=3.9,<3.13"
# dependencies = ["av>=14.2,<19", "mediapipe==0.10.14", "opencv-python-headless", "websockets>=15"]
# [tool.uv]
# override-dependencies = [
#     "jax; python_version < '3'",
#     "jaxlib; python_version < '3'",
#     "opencv-contrib-python; python_version < '3'",
# ]
# ///
"""Track a body or hands in a webcam or video, and send the joints to `kinelex serve`, the studio or a CSV file.

No picture is stored or sent. Positions are in pixels, with y up and z towards the camera.
"""

# This script runs in an environment of its own and imports nothing from Kinelex. The MediaPipe release is pinned
# because it carries its models in the wheel, while later ones download theirs and report usage to Google. The overrides
# leave out what it asks for but does not need here: JAX, and the OpenCV that cannot load without a desktop's libraries.

from __future__ import annotations

import argparse
import csv
import errno
import json
import math
import sys
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

BODY = "mediapipe-pose"
HAND = "mediapipe-hand"
HOLISTIC = "mediapipe-holistic"
SIDES = ("left", "right")
JOINTS = {
    BODY: """nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer
        left_ear right_ear left_mouth right_mouth left_shoulder right_shoulder left_elbow right_elbow
        left_wrist right_wrist left_pinky right_pinky left_index right_index left_thumb right_thumb
        left_hip right_hip left_knee right_knee left_ankle right_ankle
        left_heel right_heel left_foot_index right_foot_index""".split(),
    HAND: """wrist thumb_cmc thumb_mcp thumb_ip thumb_tip index_mcp index_pip index_dip index_tip
        middle_mcp middle_pip middle_dip middle_tip ring_mcp ring_pip ring_dip ring_tip
        pinky_mcp pinky_pip pinky_dip pinky_tip""".split(),
}
JOINTS[HOLISTIC] = JOINTS[BODY] + [f"{side}_hand_{joint}" for side in SIDES for joint in JOINTS[HAND]]

LEAST_VISIBILITY = 0.3  # as for the points in files and in messages to the server
LONGEST_SIDE = 1920  # pixels; the trackers look at far fewer, and larger pictures only cost time
MISSING_END = 0.5  # seconds by which a video may fall short of the length that its header states
SIDE_MEMORY = 0.9  # of the evidence for a hand's side, from one picture to the next
COVER_MARGIN = 0.1  # of a body's box, by which its cover is larger on each side
# Distances between two poses, in lengths of the larger.
HAND_REACH = 2  # how far a hand may move from one picture to the next
SAME_HAND = 0.6  # two hands of one side that are closer are one, found twice
SAME_BODY = 0.1

Pose = list[Any]  # [x, y, z] or None for each joint


class Tracking(NamedTuple):
    """What to look for: one of the skeletons in `JOINTS`, and for bodies, up to how many."""

    skeleton: str = BODY
    people: int = 1


class Picture(NamedTuple):
    """One frame of a video or camera."""

    number: int
    time: float
    size: tuple[int, int]  # width and height as a player shows it
    pixels: Any  # (rows, columns, RGB), upright, and perhaps fewer than `size`


class TrackedPicture(NamedTuple):
    """What the tracker saw in one picture."""

    number: int
    time: float
    size: tuple[int, int]
    poses: list[Pose]  # one for each person looked for, or the left and the right hand


def camera_pictures(camera: int) -> Iterator[Picture]:
    """The pictures of a camera, as they come."""
    import cv2

    capture = cv2.VideoCapture(camera)
    start = time.perf_counter()
    try:
        for number in count():
            found, pixels = capture.read()
            if not found:
                raise ValueError(f"Cannot read camera {camera}. Close other programs that use it, or try another.")
            height, width = pixels.shape[:2]
            yield Picture(number, round(time.perf_counter() - start, 6), (width, height), pixels[..., ::-1])
    finally:
        capture.release()


class VideoFile:
    """The pictures of a video, each as and when a player shows it.

    Iterating gives all that can be decoded. If that is not all, it then raises ValueError.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.seconds: float | None = None  # as the header states it, once there is a picture
        self._undecodable = 0
        self._reached = 0.0

    def __iter__(self) -> Iterator[Picture]:
        import av

        closed = {"protocol_whitelist": "none"}  # a playlist under a video's name gets to open nothing
        try:
            with Path(self.path).open("rb") as file, av.open(file, options=closed, metadata_errors="ignore") as video:
                yield from self._pictures(video)
        except (av.FFmpegError, OSError) as error:
            if not isinstance(error, av.FFmpegError) and error.errno != errno.EINVAL:
                raise  # the disk's fault, which may pass
            how = f"and breaks off at {self._reached:.1f} s" if self._reached else "or no video that can be read"
            raise ValueError(f"{self.path}: it is damaged, {how}.") from error

    def _pictures(self, container: Any) -> Iterator[Picture]:
        stream = container.streams.best("video")
        if stream is None:
            raise ValueError(f"{self.path}: it holds no pictures that can be decoded.")
        self.seconds = container.duration and container.duration / 1e6
        origin = max(container.start_time or 0, 0) / 1e6
        period = 1 / float(stream.guessed_rate or 30)
        seconds = -period
        shown = 0
        for frame in self._frames(container, stream):
            number = shown + self._undecodable
            # An AVI has the times at which frames are decoded, which for B-frames are not those at which they show.
            reordered = container.format.name == "avi" and stream.codec_context.has_b_frames
            seconds = number * period if frame.time is None or reordered else max(frame.time - origin, 0)
            yield Picture(number, round(seconds, 6), *_as_shown(frame, stream.sample_aspect_ratio or Fraction(1)))
            shown += 1
        if not shown:
            raise ValueError(f"{self.path}: it holds no pictures that can be decoded.")
        if self.seconds and self._reached < self.seconds - MISSING_END:
            raise ValueError(f"{self.path}: it is damaged, and breaks off at {seconds:.1f} of {self.seconds:.1f} s.")
        if self._undecodable:
            raise ValueError(f"{self.path}: it is damaged, and {self._undecodable} of its frames cannot be decoded.")

    def _frames(self, container: Any, stream: Any) -> Iterator[Any]:
        import av

        for packet in container.demux():  # the sound too, since the stated length is that of the longest stream
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                self._reached = max(self._reached, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index == stream.index:
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self._undecodable += 1


def _as_shown(frame: Any, pixel_shape: Fraction) -> tuple[tuple[int, int], Any]:
    """The size and pixels of a frame: camcorders store it squeezed, and phones as their sensor lies."""
    width = round(frame.width * max(pixel_shape, 1))
    height = round(frame.height / min(pixel_shape, 1))
    scale = min(1, LONGEST_SIDE / max(width, height))
    pixels = frame.to_ndarray(format="rgb24", width=math.ceil(width * scale), height=math.ceil(height * scale))
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return (width, height), pixels
    x_to_x, x_to_y, _, y_to_x, y_to_y = memoryview(bytes(matrix)).cast("i")[:5]
    if abs(x_to_y) > abs(x_to_x):
        return (height, width), pixels.swapaxes(0, 1)[:: _direction(x_to_y), :: _direction(y_to_x)]
    return (width, height), pixels[:: _direction(y_to_y), :: _direction(x_to_x)]


def _direction(factor: int) -> int:
    return -1 if factor < 0 else 1


def tracked(pictures: Iterable[Picture], tracking: Tracking, mirrored: bool = False) -> Iterator[TrackedPicture]:
    """What MediaPipe sees in each picture. It is loaded only once there is one."""
    pictures = iter(pictures)
    first = next(pictures)
    from mediapipe import solutions

    finder: HandFinder | BodyFinder
    with ExitStack() as graphs:
        if tracking.skeleton == HAND:
            finder = HandFinder(graphs.enter_context(solutions.hands.Hands()))
        else:
            new_graph = solutions.pose.Pose if tracking.skeleton == BODY else solutions.holistic.Holistic
            finder = BodyFinder([graphs.enter_context(new_graph()) for _ in range(tracking.people)], tracking.skeleton)
        for number, seconds, size, pixels in chain([first], pictures):
            yield TrackedPicture(number, seconds, size, finder.find(pixels[:, ::-1] if mirrored else pixels, size))


class BodyFinder:
    """Follows a person with each of MediaPipe's graphs. One that has nobody searches with the others covered up."""

    def __init__(self, graphs: list[Any], skeleton: str) -> None:
        self._graphs = graphs
        self._skeleton = skeleton
        self._followed: dict[int, Pose] = {}  # by graph: every point's (x, y), in fractions of the picture

    def find(self, pixels: Any, size: tuple[int, int]) -> list[Pose]:
        """A pose for each graph, in the next picture."""
        poses = []
        for index, graph in enumerate(self._graphs):
            result = graph.process(pixels if self._followed.pop(index, None) else self._covered(pixels))
            points = [(point.x, point.y) for point in result.pose_landmarks.landmark] if result.pose_landmarks else []
            if points and any(_distance(points, other) < SAME_BODY for other in self._followed.values()):
                graph.reset()  # it went over to somebody who crossed
                points = []
            if points:
                self._followed[index] = points
            poses.append(self._pose(result, size) if points else _unseen(self._skeleton))
        return poses

    def _covered(self, pixels: Any) -> Any:
        covered = pixels.copy() if self._followed else pixels
        height, width = pixels.shape[:2]
        for points in self._followed.values():
            covered[_span([y * height for _, y in points]), _span([x * width for x, _ in points])] = 127
        return covered

    def _pose(self, result: Any, size: tuple[int, int]) -> Pose:
        points = result.pose_landmarks.landmark
        pose = [_pixels(point, size) if point.visibility >= LEAST_VISIBILITY else None for point in points]
        for side in SIDES if self._skeleton == HOLISTIC else ():
            hand = getattr(result, f"{side}_hand_landmarks")
            pose += [_pixels(point, size) for point in hand.landmark] if hand else _unseen(HAND)
        return pose


def _span(places: list[float]) -> slice:
    margin = COVER_MARGIN * (max(places) - min(places))
    return slice(max(0, round(min(places) - margin)), max(0, round(max(places) + margin)))


class SeenHand(NamedTuple):
    """A hand in one picture."""

    leftness: float  # above 0 for a left hand, and below for a right one
    pose: Pose


class HandFinder:
    """Tells a person's left hand from the right. MediaPipe errs in single pictures, so its verdicts are summed."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph
        self._before: list[SeenHand] = []

    def find(self, pixels: Any, size: tuple[int, int]) -> list[Pose]:
        """The left and the right hand in the next picture."""
        hands = [self._continued(hand) for hand in _hands(self._graph.process(pixels), size)]
        self._before = sorted(hands, key=lambda hand: -hand.leftness)
        poses = [hand.pose for hand in self._before] + [_unseen(HAND)] * (len(SIDES) - len(hands))
        return poses[::-1] if len(hands) == 1 and hands[0].leftness < 0 else poses

    def _continued(self, hand: SeenHand) -> SeenHand:
        nearest = min(self._before, key=lambda old: _distance(hand.pose, old.pose), default=None)
        if nearest is None or _distance(hand.pose, nearest.pose) > HAND_REACH:
            return hand
        return SeenHand(hand.leftness + SIDE_MEMORY * nearest.leftness, hand.pose)


def _hands(result: Any, size: tuple[int, int]) -> list[SeenHand]:
    hands: list[SeenHand] = []
    for index, landmarks in enumerate(result.multi_hand_landmarks or []):
        verdict = result.multi_handedness[index].classification[0]
        is_left = verdict.label == "Right"  # MediaPipe expects a mirror image
        leftness = verdict.score - 0.5 if is_left else 0.5 - verdict.score
        hand = SeenHand(leftness, [_pixels(point, size) for point in landmarks.landmark])
        if not any(other.leftness * leftness > 0 and _distance(hand.pose, other.pose) < SAME_HAND for other in hands):
            hands.append(hand)
    return hands


def _distance(one: Pose, other: Pose) -> float:
    """How far apart the joints of two poses are on average, in lengths of the larger."""
    length = max(math.dist(pose[0], joint) for pose in (one, other) for joint in pose)
    return sum(map(math.dist, one, other)) / len(one) / (length or 1)


def _pixels(point: Any, size: tuple[int, int]) -> list[float]:
    width, height = size
    return [round(point.x * width, 2), round((1 - point.y) * height, 2), round(-point.z * width, 2)]


def _unseen(skeleton: str) -> Pose:
    return [None] * len(JOINTS[skeleton])


def frames_of(picture: TrackedPicture, skeleton: str) -> list[dict[str, Any]]:
    """As a server takes them: a frame for each hand, or for each body that is seen, or else an empty one."""
    frames: list[dict[str, Any]] = [{"time": picture.time, "positions": pose} for pose in picture.poses]
    if skeleton == HAND:
        return [frame | {"person": SIDES[index]} for index, frame in enumerate(frames)]
    return [frame for frame in frames if any(frame["positions"])] or frames[:1]


def hello(skeleton: str) -> str:
    """The message that tells a server what the frames hold."""
    return json.dumps({"type": "hello", "skeleton": skeleton, "up": "y", "image_size": None, "mirrored": False})


def to_stdout(pictures: Iterable[TrackedPicture], skeleton: str) -> None:
    """Print the messages that a server would get, one to a line."""
    print(hello(skeleton))
    for picture in pictures:
        for frame in frames_of(picture, skeleton):
            print(json.dumps(frame), flush=True)


def to_csv(pictures: Iterable[TrackedPicture], skeleton: str, path: Path, force: bool) -> None:
    """Write a row for each frame as it comes, so that stopping loses nothing."""
    if path.exists() and not force:
        raise ValueError(f"{path} exists already. Write to another file, or replace it with --force.")
    whose = ["person"] if skeleton == HAND else []
    columns = [f"{joint}_{axis}" for joint in JOINTS[skeleton] for axis in "xyz"]
    with path.open("w" if force else "x", newline="", buffering=1) as file:
        table = csv.writer(file)
        table.writerow(["time", "frame", *whose, *columns, "axes"])
        for picture in pictures:
            for frame in frames_of(picture, skeleton):
                values = (value for joint in frame["positions"] for value in joint or [""] * 3)
                table.writerow([picture.time, picture.number, *map(frame.get, whose), *values, "y up"])


def to_server(pictures: Iterable[TrackedPicture], skeleton: str, address: str) -> None:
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
            for picture in pictures:
                start = time.perf_counter() - picture.time if start is None else start
                time.sleep(max(0, start + picture.time - time.perf_counter()))
                for frame in frames_of(picture, skeleton):
                    server.send(json.dumps(frame))
            server.send(json.dumps({"type": "bye"}))
            printer.join()
    except (OSError, WebSocketException) as error:
        refusals.append(f"No connection to {address} ({error}). Start kinelex studio or kinelex serve, or give --to.")
    if refusals:
        raise ValueError(refusals[0])


def answer(requests: Iterable[str]) -> None:
    """Track one video after another for Kinelex, which asks with a line of JSON: [path, tracking].

    The answer is a line for each picture, with the video's length, and then one with what was wrong, if anything.
    """
    for path, tracking in map(json.loads, requests):
        video = VideoFile(path)
        problem = None
        try:
            for picture in tracked(video, Tracking(*tracking)):
                print(json.dumps({"picture": picture, "seconds": video.seconds}), flush=True)
        except ValueError as error:
            problem = str(error).removeprefix(f"{path}: ")
        print(json.dumps({"problem": problem}), flush=True)


def feed(source: str, tracking: Tracking, mirrored: bool, to: str, force: bool) -> None:
    """Track a camera or a video, and send the frames on."""
    if not (source.isdecimal() or Path(source).is_file()):
        raise ValueError(f"There is no video file {source}. Give a file, or the number of a camera.")
    tracker = tracked(camera_pictures(int(source)) if source.isdecimal() else VideoFile(source), tracking, mirrored)
    pictures = chain([next(tracker)], tracker)  # a source or a tracker that fails stops it here, before any writing
    if to == "-":
        to_stdout(pictures, tracking.skeleton)
    elif to.lower().endswith(".csv"):
        to_csv(pictures, tracking.skeleton, Path(to), force)
    else:
        to_server(pictures, tracking.skeleton, to)


def main(arguments: list[str] | None = None) -> int:
    """Run the script, and give its exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="0", help="a video file, or the number of a camera (default: 0)")
    trackers = parser.add_mutually_exclusive_group()
    trackers.add_argument("--hands", action="store_true", help="track up to two hands instead of a body")
    trackers.add_argument("--holistic", action="store_true", help="track a body with its fingers")
    parser.add_argument("--people", type=int, default=1, metavar="N", help="track up to this many bodies (default: 1)")
    parser.add_argument("--mirrored", action="store_true", help="the video shows a mirror image")
    parser.add_argument(
        "--to", default="ws://127.0.0.1:8765", help="a server, a new .csv file, or - for output (default: %(default)s)"
    )
    parser.add_argument("--force", action="store_true", help="replace the .csv file if it exists")
    parser.add_argument("--answer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    warnings.filterwarnings("ignore", module="google.protobuf")  # about MediaPipe's own code
    skeleton = HAND if options.hands else HOLISTIC if options.holistic else BODY
    try:
        if options.answer:
            answer(sys.stdin)
        else:
            feed(
                options.source, Tracking(skeleton, max(options.people, 1)), options.mirrored, options.to, options.force
            )
    except (OSError, ValueError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:  # the way to stop a camera
        pass
    return 0


if __name__ == "__main__":
    sys.exit(main())
