"""kinelex studio"""

import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kinelex.cli.options import Method, Reading, Tiers
from kinelex.cli.serve import Networking, announce
from kinelex.core.errors import KinelexError, import_extra, listing, note

if TYPE_CHECKING:
    from kinelex.core.read_options import ReadOptions


def studio(
    network: Networking,
    reading: Reading,
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The project. It is made if need be.")] = Path("gestures"),
    method: Method = "auto",
    tier: Tiers = None,
    partial: Annotated[
        bool, Option("--partial", help="Only some bouts are labelled: ignore the time that has no label.")
    ] = False,
    tracker_files: Annotated[
        Path | None,
        Option(
            metavar="FOLDER",
            envvar="KINELEX_TRACKER_FILES",
            exists=True,
            file_okay=False,
            help="MediaPipe's pose/ and hands/ for the camera, instead of downloading them.",
        ),
    ] = None,
    browser: Annotated[bool, Option("--browser/--no-browser", help="Open the page.")] = True,
) -> None:
    """Record, label, train and try your own gestures, on a page in the browser.

    --skeleton, --up, --image-size and --mirrored describe the folder's recordings, and a tracker that sends no hello.
    The model remembers them for the next start.
    """
    import webbrowser

    from kinelex.live.hub import Hub
    from kinelex.models import methods

    methods.classifier(method)
    reader = reading.reader()
    hub = Hub(None)
    server = network.server(hub)
    import_extra("filelock", "live")

    from kinelex.camera import TrackerFiles
    from kinelex.live.studio.folder import Folder
    from kinelex.live.studio.routes import routes
    from kinelex.live.studio.studio import Studio
    from kinelex.live.studio.take import finish

    project = Folder(folder, reader, tier or (), partial)
    with project.claimed(), network.sending(hub):
        hub.options = _completed(reading, folder, project.models.latest())
        project.reader = replace(reader, options=hub.options)
        server.add_routes(routes(Studio(project, hub, method), TrackerFiles(tracker_files)))
        server.prepare()
        announce(server, f"The studio for {folder} is at {server.address('http')}")
        if browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[server.address("http")], daemon=True).start()
        try:
            server.run()
        finally:
            finish(project)  # the take that was under way, if any


def _completed(reading: Reading, folder: Path, model_file: Path | None) -> "ReadOptions":
    """The options given, and for the rest those that the model remembers, so that new takes are like the old."""
    from kinelex.core.read_options import ReadOptions
    from kinelex.persistence import load_model
    from kinelex.project.files import SKELETON_FILE

    given = reading.options()
    try:
        remembered = (
            replace(reading, together=None, person=None).reader(load_model(model_file)).remembered
            if model_file
            else None
        )
    except KinelexError:  # the page tells what is wrong with it
        return given
    if not (model_file and remembered):
        return given
    if (folder / SKELETON_FILE).is_file():  # it may have been edited since, and need not fit every recording
        remembered = replace(remembered, skeleton=None)
    defaults = vars(ReadOptions())
    stated = {name: value for name, value in vars(given).items() if getattr(reading, name, None) is not None}
    if taken := [name for name, value in vars(remembered).items() if name not in stated and value != defaults[name]]:
        note(f"Going on with the {listing('--' + name.replace('_', '-') for name in taken)} of {model_file.name}.")
    return replace(remembered, **stated)
