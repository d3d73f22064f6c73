"""Labels that the model proposes for the recordings that have none."""

from typing import NamedTuple

from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.group import Group
from kinelex.core.recording import Recording
from kinelex.live.messages import Message
from kinelex.live.studio.label_store import version_of
from kinelex.live.studio.library import Library
from kinelex.live.studio.listing import Listing
from kinelex.live.studio.notices import Notices, explanation
from kinelex.models.stream import StreamModel
from kinelex.project.grouping import Grouping

_NO_LABELS = version_of([])


class Proposal(NamedTuple):
    """Events to accept or correct.

    Attributes
    ----------
    events : list of Event
        With the model's score of each.
    certainty : float
        From 0 to 1: the mean of those scores, and 0 if nothing was found.
    """

    events: list[Event]
    certainty: float


class Proposals:
    """The proposals of one model.

    Parameters
    ----------
    library : Library
    notices : Notices
    """

    def __init__(self, library: Library, notices: Notices) -> None:
        self._library = library
        self._notices = notices
        self._made: dict[str, Proposal] = {}
        self._faults: dict[str, str] = {}
        self._waiting: list[str] = []
        self._entries: list[Message] = []
        self._listed: Listing | None = None  # what the entries were made from, unless a proposal has changed since

    def state(self) -> Message:
        """The `unlabelled` recordings, the least certain first, and how many are still `proposing`."""
        listing = self._library.listing
        if listing is not self._listed:  # the page asks many times a second
            self._listed = listing
            entries = (self._entry(file, suggested) for file, suggested in listing.unlabelled.items())
            self._entries = sorted(entries, key=lambda entry: (entry["certainty"] is None, entry["certainty"] or 0))
        return {"unlabelled": self._entries, "proposing": len(self._waiting)}

    def events(self, file: str, recording: Recording) -> list[Event] | None:
        """What the model proposes for an unlabelled recording, or else what its folder does."""
        unlabelled = self._library.listing.unlabelled
        if file in unlabelled and file in self._made:
            return self._made[file].events
        return [Event(label, *recording.span)] if (label := unlabelled.get(file)) else None

    def make(self, model: StreamModel | None) -> None:
        """Start on the recordings that have no proposal yet."""
        if not model:
            raise KinelexError("There is no model to propose labels. Train one first.")
        if not self._waiting:
            self._waiting = [file for file in self._library.listing.unlabelled if file not in self._made]
            self._notices.run(self._make(model, self._waiting))

    def forget(self) -> None:
        """Drop the proposals, since the model has changed."""
        self._made = {}
        self._faults = {}
        self._waiting.clear()
        self._waiting = []
        self._listed = None

    async def _make(self, model: StreamModel, waiting: list[str]) -> None:
        made = self._made  # `forget` leaves this one behind
        try:
            while waiting:
                file = waiting[0]
                try:
                    await self._library.track(file)
                    made[file] = await self._library.read(self._proposal, model, file)
                except (KinelexError, OSError) as error:
                    self._faults[file] = explanation(error)
                del waiting[:1]
                self._listed = None
        finally:
            waiting.clear()

    def _proposal(self, model: StreamModel, file: str) -> Proposal:
        listing = self._library.listing
        tracks = self._library.folder.tracks(file)
        source = model.layout.source
        recording = Grouping(source.bodies, source.sided).join(tracks) if isinstance(source, Group) else tracks[0]
        return propose(model, recording, listing.of_clips, listing.unlabelled.get(file))

    def _entry(self, file: str, suggested: str | None) -> Message:
        proposal = self._made.get(file)
        labels = [str(event.label) for event in proposal.events] if proposal else [suggested] if suggested else []
        return {
            "file": file,
            "labels": labels,
            "version": _NO_LABELS,
            "video": file in self._library.listing.videos,
            "certainty": proposal.certainty if proposal else None,
            "fault": None if proposal else self._faults.get(file),
        }


def propose(model: StreamModel, recording: Recording, is_clip: bool, suggested: str | None = None) -> Proposal:
    """Label one recording.

    Parameters
    ----------
    model : StreamModel
    recording : Recording
    is_clip : bool
        Whether it is likely to be one action throughout, as the project's other recordings are.
    suggested : str, optional
        The label of the folder that it lies in. It is believed, and the model says only how likely it is.

    Returns
    -------
    Proposal
    """
    if suggested:
        probabilities = dict(zip(model.labels.tolist(), model.predict_proba([recording])[0].tolist(), strict=True))
        events = [Event(suggested, *recording.span, probabilities.get(suggested, 0.0))]
    else:
        events = model.detect(recording)
        if is_clip and len(events) < 2 and (answer := model.recognize(recording)).label is not None:
            events = [Event(answer.label, *recording.span, answer.score)]
    return Proposal(events, sum(event.score for event in events) / max(len(events), 1))
