import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from kinelex.io.video import feeder, process, tracks

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("KINELEX_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    yield folder
    process.close_idle_feeders()


@pytest.fixture
def starts(monkeypatch, tmp_path_factory):
    """Runs the feeder with a stand-in for MediaPipe. It is a function that says how often that was started."""
    (log := tmp_path_factory.mktemp("feeder") / "starts").touch()
    monkeypatch.setenv("STAND_IN_STARTS", str(log))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("stand_in")), prepend=":")
    for module in (process, tracks):
        monkeypatch.setattr(module, "feeder_command", lambda: (sys.executable, feeder.__file__))
    return lambda: len(log.read_text().split())


@pytest.fixture(scope="session")
def encode():
    """A function that writes RGB pictures as a video: at 25 a second, or at the given milliseconds."""

    def encoded(path, pictures, times=None, codec="libx264", prepare=lambda stream: None, options=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(path), "w", options=options) as container:
            stream = container.add_stream(codec, rate=25)
            stream.height, stream.width = pictures[0].shape[:2]
            stream.codec_context.time_base = Fraction(1, 25 if times is None else 1000)
            prepare(stream)
            for index, picture in enumerate(pictures):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
                frame.pts = index if times is None else times[index]
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return encoded


@pytest.fixture(scope="session")
def film(encode):
    """A function that films spots in a picture of 160 x 120. Each colour has an (x, y) or None for each frame."""

    def filmed(path, frames=0, red=(), green=(), blue=(), **settings):
        spots = {"red": red, "green": green, "blue": blue}
        pictures = np.zeros((max(frames, *map(len, spots.values())), 120, 160, 3), np.uint8)
        for colour, places in spots.items():
            for picture, place in zip(pictures, places, strict=False):
                if place is not None:
                    x, y = map(round, place)
                    picture[y - 4 : y + 4, x - 4 : x + 4] = COLOURS[colour]
        return encode(path, pictures, **settings)

    return filmed
