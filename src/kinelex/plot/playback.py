"""A recording as an animated skeleton above a timeline."""

import os
from collections.abc import Sequence
from pathlib import Path

from kinelex.core.errors import KinelexError, note
from kinelex.core.nouns import noun_for
from kinelex.core.recording import Recording
from kinelex.plot.backdrop import backdrop
from kinelex.plot.pages import write_page
from kinelex.plot.scene import Scene, Tracks


def show(
    people: Recording | Sequence[Recording],
    path: str | os.PathLike[str],
    tracks: Tracks | None = None,
    *,
    video: str | os.PathLike[str] | None = None,
    mirrored: bool = False,
) -> None:
    """Write recordings as an animated skeleton.

    Parameters
    ----------
    people : Recording or list of Recording
        The people, hands or animals of one scene. A group is drawn as its bodies.
    path : str or path
        An .html, for a player that needs no other file, or a .gif.
    tracks : dict of str to list of Event, optional
        Rows of events for the timeline, as in {"detected": events}.
    video : str or path, optional
        The video that they were tracked from. A page plays it behind them, by a link; a GIF has no video.
    mirrored : bool, default False
        Whether they were read with `mirrored`, and so are the mirror image of that video.
    """
    people = [people] if isinstance(people, Recording) else people
    suffix = check_suffix(path)
    scene = Scene.of(people, tracks)
    if not scene.bodies:
        note(f"{people[0].title}: nobody is seen in it.")
    if suffix == ".gif":
        from kinelex.plot.gif import write_gif

        write_gif(scene, path)
        return
    notes = [] if scene.timed else ["The frame rate is unknown, so the speed is a guess. Give it with --fps."]
    if scene.stride > 1:
        notes.append(f"One frame in {scene.stride} is shown. For all of them, choose a part with --start and --end.")
    for message in notes:
        note(message)
    main = people[0]
    facts = [noun_for(main.skeleton).counted(len(scene.bodies)), f"{len(main.skeleton.member)} joints in {main.dims}D"]
    facts += [f"{scene.end - scene.start:.1f} s at {main.fps:.3g} fps" if main.fps else f"{len(main)} frames"]
    labels = sorted({str(event.label) for events in scene.tracks.values() for event in events})
    subtitle = " · ".join(facts)
    behind = backdrop(scene, people, Path(video), Path(path), mirrored) if video else None
    packed = scene.packed() | {"backdrop": behind}
    write_page("show", path, title=Path(main.title).name, subtitle=subtitle, notes=notes, labels=labels, scene=packed)


def check_suffix(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in (".html", ".htm", ".gif"):
        raise KinelexError(f"Cannot write {path}: an animation's name ends in .html or .gif.")
    return suffix
