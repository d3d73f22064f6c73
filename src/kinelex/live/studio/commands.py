"""What the page can ask of the studio. Nothing in a request is trusted before it has been here."""

import unicodedata
from collections.abc import Collection
from typing import Any

from kinelex.core.errors import KinelexError
from kinelex.core.event import Event, is_action, is_background
from kinelex.live.messages import MAX_NAME_LENGTH, Message
from kinelex.live.studio import playback
from kinelex.live.studio.performer import LONGEST_TAKE
from kinelex.live.studio.stand_in import StandIn
from kinelex.live.studio.studio import Studio
from kinelex.models.stream import GESTURE, STATE

LONGEST_COUNTDOWN = 60  # seconds
_LATEST = 1e11  # seconds; beyond any Unix time
_SHOWN_HOLD = 3.0  # seconds for which the simulated performer shows a state


async def run(studio: Studio, command: str, values: Message) -> Message | None:
    """Carry out a command, and give its answer if it has one."""
    folder = studio.folder
    library = studio.library
    match command, values:
        case "record", {"label": label, "countdown": countdown, "seconds": seconds}:
            await _record(studio, label, values.get("kind"), countdown, seconds)
        case "stop", _:
            studio.recorder.stop()
        case "track", {"file": str(file)}:
            await library.track(file)
        case "take", {"file": str(file)}:
            return await library.read(playback.for_review, folder, studio.proposals, file)
        case "poses", {"file": str(file), "start": start, "end": end}:
            recording = await library.read(folder.recording, file)
            return playback.poses_between(recording, _seconds(start, _LATEST), _seconds(end, _LATEST))
        case "label", {"file": str(file), "events": list(events)}:
            known = {label for take in library.listing.takes for label in take["labels"]}
            edited = [_event(event, known) for event in events]
            return {"version": await library.change(folder.label, file, edited, values.get("version"))}
        case "delete", {"file": str(file)}:
            await library.change(folder.trash.delete_take, file)
        case "restore", {"bin": str(name)}:
            await library.change(folder.trash.restore, name)
        case "rename-action", {"label": str(label), "name": name}:
            await library.change(folder.actions.rename, label, _action(name))
        case "delete-action", {"label": str(label)}:
            await library.change(folder.actions.delete, label)
        case "choose", {"label": str(label), "setting": str(setting), "value": value}:
            await studio.trainer.choose(label, setting, value)
        case "train", _:
            studio.trainer.train()
        case "propose", _:
            studio.proposals.make(studio.trainer.model)
        case "reject", {"id": int(number)}:
            await studio.reject(number)
        case "reset", _:
            studio.scoreboard.reset()
        case "simulate", _:
            _simulate(studio)
        case "perform", {"action": str(action)}:
            _simulate(studio).perform(action, hold=_SHOWN_HOLD if values.get("kind") == STATE else 0)
        case "dismiss", _:
            studio.dismiss()
        case "acknowledge", {"id": int(number)}:
            studio.notices.dismiss(number)
        case _:
            raise KinelexError(f"There is no command {command!r:.40} that takes these values.")
    return None


async def _record(studio: Studio, label: object, kind: object, countdown: object, seconds: object) -> None:
    """A kind other than the one that the action has so far becomes its kind."""
    action = None if label is None or is_background(label) else _action(label)
    trainer = studio.trainer
    present = (trainer.kinds | studio.folder.actions.settings["kinds"]).get(action or "", GESTURE)
    kind = kind or present
    if kind not in (GESTURE, STATE):
        raise KinelexError(f"A kind is {GESTURE} or {STATE}, not {kind!r:.40}.")
    delay = _seconds(countdown, LONGEST_COUNTDOWN)
    await studio.recorder.record(action, str(kind), delay, _seconds(seconds, LONGEST_TAKE))
    if action and kind != present:
        await studio.library.read(studio.folder.actions.choose, action, "kinds", kind)


def _simulate(studio: Studio) -> StandIn:
    if studio.recorder.busy and not studio.sources.stand_in:
        raise KinelexError("A take is under way. Stop it first.")
    return studio.sources.simulate(bodies=2 if studio.folder.together else 1)


def _label(label: object) -> str:
    text = " ".join(label.split()) if isinstance(label, str) else ""
    if not 0 < len(text) <= MAX_NAME_LENGTH or "Cc" in map(unicodedata.category, text):
        raise KinelexError(f"A label is text of 1 to {MAX_NAME_LENGTH} characters.")
    return text


def _action(label: object) -> str:
    if not is_action(name := _label(label)):
        raise KinelexError(f"{name!r} marks time without an action, so no action can have that name.")
    return name


def _seconds(value: object, most: float) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= most:
        raise KinelexError(f"Expected from 0 to {most:g} seconds, not {value!r:.40}.")
    return float(value)


def _event(fields: Any, known: Collection[str]) -> Event:
    """A label that the project has already is not tidied, since that would change cells that nobody edited."""
    match fields:
        case {"label": str(label), "start": start, "end": end}:
            return Event(label if label in known else _label(label), _seconds(start, _LATEST), _seconds(end, _LATEST))
    raise KinelexError("A repetition has a label, a start and an end.")
