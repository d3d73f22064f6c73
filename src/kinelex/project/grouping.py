"""Whether the bodies in a project's files are a group, and of how many."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.group import Lineup, apart, are_hands
from kinelex.core.recording import Recording

Tracks = Sequence[Recording]  # those of one file


class Grouping(NamedTuple):
    """The group that the tracks of each file make.

    Attributes
    ----------
    bodies : int
    sided : bool
        Whether they are a left and a right hand.
    """

    bodies: int
    sided: bool = False

    def join(self, tracks: Tracks) -> Recording:
        """The tracks of one file as such a group. A note says what is left out, or lacking."""
        group = Lineup(tracks).join(self.bodies, self.sided)
        seen = sum(body.seen.any() for body in apart(group))
        if 0 < seen < self.bodies and not self.sided:  # many gestures take only one of the hands
            note(f"{group.title}: it shows only {seen} of the {self.bodies} bodies. The rest count as out of sight.")
        return group


def asked_grouping(files: Sequence[Tracks]) -> Grouping:
    """For `--together`: as many bodies as most of the files show, of those that show several."""
    counts = [Lineup(tracks).headcount() for tracks in files]
    sizes = Counter(max(count.members, 2) for count in counts if count.bodies > 1)
    hands = {track.side for tracks in files for track in tracks} - {None}
    if not sizes and len(hands) < 2:
        titles = listing((tracks[0].title for tracks in files), 3)
        raise KinelexError(f"--together joins the bodies of a file, but no two are seen at once in {titles}.")
    return _grouping(files, max(sizes, key=lambda size: (sizes[size], size), default=2))


def evident_grouping(files: Sequence[Tracks]) -> Grouping | None:
    """The group, if each file that shows anybody holds the same several bodies throughout. A note says so."""
    sizes = set()
    for tracks in files:
        if len(tracks) == 1 and tracks[0].seen.any():
            return None
        count = Lineup(tracks).headcount()
        if count.bodies and not 1 < count.throughout == count.members:
            return None
        sizes.add(count.members)
    if len(sizes := sizes - {0}) != 1:
        return None
    grouping = _grouping(files, sizes.pop())
    note(
        f"Took the {grouping.bodies} bodies of each file together, as one group, since they are there throughout and "
        "the labels name none of them. For the main one alone, give --person main."
    )
    return grouping


def _grouping(files: Sequence[Tracks], bodies: int) -> Grouping:
    shown = [tracks for tracks in files if any(track.seen.any() for track in tracks)]
    unnamed = [tracks[0].title for tracks in shown if not are_hands(tracks, bodies)]
    if 0 < len(unnamed) < len(shown):
        note(f"The hands' order does not count, since {listing(unnamed, 3)} does not say which is left or right.")
    return Grouping(bodies, sided=not unnamed)
