"""The studio's model: training it, testing it, and tuning it."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kinelex import project
from kinelex.core.corpus import Corpus, labels_of
from kinelex.core.errors import KinelexError, keeping_notes, listing
from kinelex.live.hub import warm_up
from kinelex.live.messages import Message
from kinelex.live.studio.advice import assess
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.library import Library
from kinelex.live.studio.model_files import MODEL
from kinelex.live.studio.notices import Notices
from kinelex.models import methods
from kinelex.models.stream import StreamModel
from kinelex.persistence import load, load_model
from kinelex.project.choices import choices_for
from kinelex.project.files import with_joints
from kinelex.project.unlabelled import note_unlabelled_bouts

_USUAL_SENSITIVITY = 0.5


class Trainer:
    """Keeps the latest model of a folder.

    Parameters
    ----------
    library : Library
    notices : Notices
    method : str
        What to train.
    on_model : callable
        Called with each `model`, and whether it is new rather than tuned.

    Attributes
    ----------
    model : StreamModel or None
    settings : list of str
        Those of an action that the method has: "kinds" and "sensitivity".
    report : dict or None
        What `assess` said of the latest training, with the `notes` on its recordings, and `warnings`.
    """

    def __init__(
        self, library: Library, notices: Notices, method: str, on_model: Callable[[StreamModel, bool], None]
    ) -> None:
        self.model: StreamModel | None = None
        self.report: Message | None = None
        offered = methods.detector(method).get_params()
        self.settings = [setting for setting in library.folder.actions.settings if setting in offered]
        self._library = library
        self._folder = library.folder
        self._notices = notices
        self._method = method
        self._on_model = on_model
        self._path = self._folder.path(MODEL)
        self._trained_at = 0
        self._unsaved = False  # whether the model has other sensitivities than its file
        self._phase: str | None = None

    @property
    def kinds(self) -> dict[str, str]:
        """Whether the model takes each label for a gesture or a state."""
        return self.model.kinds if self.model else {}

    @property
    def sensitivities(self) -> dict[str, float]:
        """The model's, by label."""
        if not self.model:
            return {}
        own = getattr(self.model, "sensitivity", _USUAL_SENSITIVITY)
        labels = self.model.labels.tolist()
        return {label: own.get(label, _USUAL_SENSITIVITY) if isinstance(own, dict) else own for label in labels}

    @property
    def stale(self) -> bool:
        """Whether training again would give another model."""
        chosen = self._folder.actions.settings["kinds"]
        overruled = any(chosen.get(label, kind) != kind for label, kind in self.kinds.items())
        return bool(self.model and (overruled or self._library.listing.changed > self._trained_at))

    def state(self) -> Message:
        """What the page shows."""
        return {"phase": self._phase, "ready": bool(self.model), "stale": self.stale, "text": self._status()}

    def resume(self) -> None:
        """Take up the folder's latest model, if it has one."""
        if path := self._folder.models.latest():
            self._use(load_model(path), path, path.stat().st_mtime_ns)

    def train(self) -> None:
        """Start training, unless it is under way."""
        if not self._phase:
            self._phase = "training"
            self._notices.run(self._train())

    async def choose(self, label: str, setting: str, value: object) -> None:
        """Set an action's kind, for the next training, or its sensitivity, which takes effect and is saved at once."""
        if setting not in self.settings:
            raise KinelexError(f"The method {self._method} has no {setting!r:.40} for each action.")
        before = self._folder.actions.settings[setting].get(label)
        await self._library.read(self._folder.actions.choose, label, setting, value)
        if setting == "kinds" and before and value is None:  # what training would decide is unknown
            self._trained_at = 0
        if setting == "sensitivity" and self.model and label in self.sensitivities:
            self._use(self.model, self._path, self._trained_at)
            await self._save_sensitivities()

    async def _train(self) -> None:
        try:
            await self._library.refresh()
            labelled_at = self._library.listing.changed
            with keeping_notes() as notes:
                corpus = await asyncio.to_thread(self._folder.corpus)
            estimator = await asyncio.to_thread(fit, self._folder, corpus, self._method)
            path = await self._library.read(self._folder.models.save, estimator)
            await asyncio.to_thread(warm_up, estimator.model_)
            self.report = None
            self._unsaved = False
            self._use(estimator.model_, path, labelled_at)
            await self._save_sensitivities()  # in case one was changed meanwhile
            self._phase = "testing"
            self.report = await asyncio.to_thread(self._assess, corpus) | {"notes": notes}
        finally:
            self._phase = None

    def _assess(self, corpus: Corpus) -> Message:
        recordings = [with_joints(recording, self._folder.reader.joints) for recording in corpus.recordings]
        corpus = Corpus(recordings, corpus.annotations)
        with keeping_notes() as warnings:
            if not self._folder.partial:
                note_unlabelled_bouts(corpus)
        return assess(corpus, self._method) | {"warnings": warnings}

    def _use(self, model: object, path: Path, trained_at: int) -> None:
        if not isinstance(model, StreamModel):
            raise KinelexError(f"{path.name} names clips, but cannot follow a stream. Train again.")
        is_new = model is not self.model
        self.model = model
        self._path = path
        self._trained_at = trained_at
        sensitivities = self._folder.actions.settings["sensitivity"]
        chosen = {label: value for label, value in sensitivities.items() if label in self.sensitivities}
        if "sensitivity" in model.tunable and not chosen.items() <= self.sensitivities.items():
            self.model = model.tuned(sensitivity=self.sensitivities | chosen)
            self._unsaved = True
        self._on_model(self.model, is_new)

    async def _save_sensitivities(self) -> None:
        """A stale model's file is left alone, since its date would then pass for that of a training."""
        if self._unsaved and not self.stale:
            self._unsaved = False
            await self._library.read(self._save_tuned)

    def _save_tuned(self) -> None:
        estimator = load(self._path).set_params(sensitivity=self.sensitivities)
        self._path = self._folder.models.save(estimator)

    def _status(self) -> str:
        if self._phase == "training":
            return "Learning from the takes. The first time takes longest."
        if not self.model:
            return "No model yet."
        if self.stale:
            return "The takes have changed since. Train again."
        text = f"Saved as {self._path.name}, for kinelex serve."
        if self._path.name != MODEL:
            text += f" {MODEL} was not made here, and is left as it is."
        layout = self.model.layout
        if unseen := [
            joint.replace("_", " ") for joint in layout.source.member.joints if joint not in layout.skeleton.member
        ]:
            text += f" It does not look at: {listing(unseen, 4)}."
        return text


def fit(folder: Folder, corpus: Corpus, method: str) -> Any:
    """What `kinelex train FOLDER` would."""
    labels = {label for annotation in corpus.annotations for label in labels_of(annotation)}
    chosen = choices_for(folder.root, labels)
    options = folder.reader.options_to_remember(folder.root)
    return project.train(corpus, method, options=options, joints=folder.reader.joints, chosen=chosen)
