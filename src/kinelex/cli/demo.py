"""kinelex demo"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from kinelex._util.terminal import working
from kinelex.cli.options import AsJson, Force, Method
from kinelex.cli.output import print_json, print_table, print_text, say
from kinelex.core.errors import KinelexError

if TYPE_CHECKING:
    from kinelex.core.corpus import Corpus
    from kinelex.core.recording import Recording

_TAUGHT = ("wave", "swipe left", "swipe right", "arms out", "clap", "punch", "squat", "jumping jack")
_UNTAUGHT = "bow"
_TEACHERS = 3
_EXERCISES = ("squat", "jumping jack", "kick")


def demo(
    method: Method = "auto",
    save: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also write the recordings to a new folder, to try other commands.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Learn, name and find actions of simulated performers."""
    from kinelex import project
    from kinelex.core.corpus import Corpus
    from kinelex.datasets import simulated

    if save and save.exists() and not save.is_dir():
        raise KinelexError(f"{save} is a file. Give the name of a new folder.")
    if save and save.exists() and any(save.iterdir()) and not force:
        raise KinelexError(f"{save} is already there. Give the name of a new folder, or write into it with --force.")
    lessons = simulated.clips(_TAUGHT, subjects=_TEACHERS, repetitions=2)
    idle = simulated.idle(10, subjects=_TEACHERS)
    training = Corpus(lessons.recordings + idle.recordings, lessons.annotations + idle.annotations)
    clips = simulated.clips([*_TAUGHT, _UNTAUGHT], subjects=1, repetitions=1, seed=1)
    stream = simulated.streams(_TAUGHT, subjects=1, repetitions=1, seed=2)
    if save:
        _save(save, _gesture_files(training, clips, stream) | _exercise_files())
    say(f"Learning {len(_TAUGHT)} actions from {len(lessons)} clips of {_TEACHERS} simulated performers.")
    with working("Training"):
        model = project.train(training, method)
        named = _named(model, clips)
        found = _found(model, stream)
    if as_json:
        print_json({"simulated": True, "clips": named, "stream": found})
        return
    print_text(f"Clips of another simulated performer. {_UNTAUGHT.capitalize()} was never taught.\n")
    print_table([row | {"label": row["label"] or "unknown"} for row in named])
    print_text(f"\nEvents in {stream.recordings[0].span[1]:.0f} s of a further one, who idles between actions.\n")
    print_table(found)
    print_text("\nSimulated movement is easier than real movement. To use your own: kinelex train FOLDER -o model.klx")


def _named(model: Any, clips: "Corpus") -> list[dict[str, Any]]:
    answers = model.recognizer_.recognize_all(clips.recordings)
    return [{"performed": true, **answer._asdict()} for true, answer in zip(clips.annotations, answers, strict=True)]


def _found(model: Any, stream: "Corpus") -> list[dict[str, Any]]:
    """Each performed action beside the event that overlaps it most, and any other events on rows of their own."""
    truth: Any = stream.annotations[0]
    events = model.detect(stream.recordings[0])
    rows = []
    for true in truth:
        overlaps = {event: min(event.end, true.end) - max(event.start, true.start) for event in events}
        match = max((event for event in events if overlaps[event] > 0), key=overlaps.__getitem__, default=None)
        events = [event for event in events if event is not match]
        rows.append({"performed": true.label, "from": true.start, "to": true.end, **_cells(match)})
    return rows + [{"performed": None, "from": None, "to": None, **_cells(event)} for event in events]


def _cells(event: object) -> dict[str, Any]:
    return {name: getattr(event, name, None) for name in ("label", "start", "end", "score")}


def _gesture_files(training: "Corpus", clips: "Corpus", stream: "Corpus") -> dict[str, "Recording"]:
    from kinelex.io.labels import BACKGROUND

    files = {"session.csv": stream.recordings[0]}
    for clip, label in zip(clips.recordings, clips.annotations, strict=True):
        files[f"new/{str(label).replace(' ', '-')}.csv"] = clip
    for clip, label in zip(training.recordings, training.annotations, strict=True):
        files[f"train/{label or BACKGROUND}/{clip.name}.csv"] = clip
    return files


def _exercise_files() -> dict[str, "Recording"]:
    """One teacher's takes of five repetitions, and a patient's ten slow squats, of which the last three are shallow."""
    import numpy as np

    from kinelex.datasets.simulated import Performer

    teacher = Performer(1)
    files = {f"exercises/{name}/take1.csv": teacher.perform([1.0, *[name] * 5, 1.0])[0] for name in _EXERCISES}
    other_movement = [step for name in ("wave", "bow", "clap", "arms out") for step in (12.0, name)]
    files["exercises/background/take1.csv"] = teacher.perform(other_movement)[0]
    patient = Performer(2)
    deep = patient.perform([2.0, *["squat"] * 7], speed=0.5)[0]
    shallow = patient.perform([*["squat"] * 3, 2.0], speed=0.5, size=0.6)[0]
    positions = np.concatenate([deep.positions, shallow.positions])
    return files | {"workout.csv": deep.replace(positions=positions, fps=patient.fps)}


def _save(folder: Path, files: dict[str, "Recording"]) -> None:
    from kinelex.io import write
    from kinelex.project.outputs import replacing

    for name, recording in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path):
            write(recording, path)
