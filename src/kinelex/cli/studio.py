"""kinelex studio"""

import threading
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinelex.cli.options import Method, Reading, Tiers
from kinelex.cli.serve import Networking, announce


def studio(
    network: Networking,
    reading: Reading,
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The project. It is made if need be.")] = Path("gestures"),
    method: Method = "auto",
    tier: Tiers = None,
    browser: Annotated[bool, Option("--browser/--no-browser", help="Open the page.")] = True,
) -> None:
    """Record, label, train and try your own gestures, on a page in the browser.

    --skeleton, --up, --image-size and --mirrored describe a tracker that sends no hello.
    """
    import webbrowser

    from kinelex.live.hub import Hub
    from kinelex.models import methods

    methods.classifier(method)
    hub = Hub(None, reading.options())
    # The port comes first, so that a second studio stops before it touches the first one's take.
    server = network.server(hub)

    from kinelex.live.studio.folder import Folder
    from kinelex.live.studio.routes import routes
    from kinelex.live.studio.studio import Studio
    from kinelex.live.studio.take import finish

    # Takes are saved as the tracker's options have corrected them, and must not be corrected twice.
    reader = replace(reading, skeleton=None, up=None, image_size=None, mirrored=None).reader()
    project = Folder(folder, reader, tier or ())
    with network.sending(hub):
        server.add_routes(routes(Studio(project, hub, method)))
        server.prepare()
        announce(server, f"The studio for {folder} is at {server.address('http')}")
        if browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[server.address("http")], daemon=True).start()
        try:
            server.run()
        finally:
            finish(project)  # the take that was under way, if any
