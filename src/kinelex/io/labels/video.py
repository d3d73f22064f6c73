"""The video of a recording, which an annotator will want to see beside its labels."""

from pathlib import Path
from typing import NamedTuple

from kinelex.core.errors import KinelexError, import_extra


class VideoFacts(NamedTuple):
    seconds: float
    fps: float
    has_audio: bool


def read_video_facts(video: Path) -> VideoFacts:
    """What the video's header says."""
    mediainfo = import_extra("pymediainfo", "formats")
    try:
        found = mediainfo.MediaInfo.parse(video)
        picture = found.video_tracks[0]
        milliseconds = found.general_tracks[0].duration or picture.duration
        fps = picture.frame_rate or picture.original_frame_rate or picture.nominal_frame_rate
        return VideoFacts(float(milliseconds) / 1000, float(fps), bool(found.audio_tracks))
    except (OSError, RuntimeError, LookupError, TypeError, ValueError) as error:
        raise KinelexError("Its length and frame rate cannot be read.") from error
