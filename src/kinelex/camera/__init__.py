"""The camera in a web page: ES modules that track a body or hands with MediaPipe, and the files that it needs."""

from pathlib import Path

from kinelex.camera.tracker_files import TrackerFiles

__all__ = ["SCRIPTS", "TrackerFiles"]

SCRIPTS = Path(__file__).with_name("scripts")
