"""A scene as an animated GIF."""

import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from kinelex._util.atomic import atomic_write
from kinelex.core.arrays import Floats
from kinelex.core.errors import note
from kinelex.plot.figures import timeline
from kinelex.plot.names import short_names
from kinelex.plot.scene import Body, Scene
from kinelex.plot.style import INK, colour, style

_MILLISECONDS = 70  # a picture; GIF counts in tens
_MOST_PICTURES = 600
_SIGNATURE = "Drawn by Kinelex"  # by which a later command knows that it may replace the file


def write_gif(scene: Scene, path: str | os.PathLike[str]) -> None:
    """At natural speed, unless that takes too many pictures."""
    wanted = math.ceil((scene.end - scene.start) / scene.pace * 1000 / _MILLISECONDS)
    if wanted > _MOST_PICTURES:
        speed = wanted / _MOST_PICTURES
        note(f"The GIF plays {speed:.1f} times as fast. For natural speed, choose a part with --start and --end.")
    pictures = _pictures(scene, np.linspace(scene.start, scene.end, min(wanted, _MOST_PICTURES), endpoint=False))
    with atomic_write(path) as file:
        next(pictures).save(
            file,
            "GIF",
            save_all=True,
            append_images=pictures,
            duration=_MILLISECONDS,
            loop=0,
            optimize=False,
            comment=_SIGNATURE,
        )


def _pictures(scene: Scene, times: Floats) -> Iterator[Image.Image]:
    """The timeline is drawn once, and what moves is drawn over it."""
    labels = [event.label for events in scene.tracks.values() for event in events]
    rows = short_names(scene.tracks)
    names = short_names(labels)
    with style([*scene.tracks, *labels]):
        figure = Figure((6.4, 5), dpi=90)
        top = 0.11 + 0.05 * min(len(scene.tracks), 6)
        left = 0.04 + 0.011 * max(map(len, rows.values()), default=0)
        stage = figure.add_axes((0, top, 1, 1 - top))
        strip = figure.add_axes((left, 0.1, 0.96 - left, top - 0.1))
        timeline(scene.tracks, strip, legend=False)
        strip.set(xlim=(scene.start, scene.end), xlabel="seconds" if scene.timed else "frames")
        wide, tall = np.maximum(0.58 * scene.extent[:2], 0.05)
        stage.set_axis_off()
        stage.set(xlim=(-wide, wide), ylim=(-tall, tall), aspect="equal")
        lines = [
            stage.plot([], [], "o-", color=colour(index), linewidth=2.5, markersize=3, clip_on=False)[0]
            for index in range(len(scene.bodies))
        ]
        caption = figure.text(0.02, 0.98, "", va="top", size=11)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    cursor = strip.axvline(scene.start, color=INK)
    for time in times:
        canvas.restore_region(background)
        for line, body in zip(lines, scene.bodies, strict=True):
            line.set_data(*_strokes(body, time).T[:2])
        now = (
            (name, each) for name, events in scene.tracks.items() for each in events if each.start <= time < each.end
        )
        caption.set_text("\n".join(f"{rows[name]}: {names[event.label]}" for name, event in now))
        cursor.set_xdata([time, time])
        for artist in (*lines, caption, cursor):
            figure.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE)


def _strokes(body: Body, time: float) -> Floats:
    """The ends of every bone and then every joint alone, with NaN between, which lifts the pen."""
    frame = max(int(np.searchsorted(body.times, time + 1e-3)) - 1, 0)
    if not -body.period <= time - body.times[frame] <= max(0.5, 2 * body.period):
        return np.empty((0, 3))
    pose = np.vstack([body.poses[frame], np.full(3, np.nan)])
    order = [index for stroke in (*body.bones, *zip(range(len(pose) - 1))) for index in (*stroke, -1)]
    return np.asarray(pose[order])
