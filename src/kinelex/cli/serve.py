"""kinelex serve"""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kinelex.cli.options import ModelFile, Reading
from kinelex.cli.output import say
from kinelex.cli.tuning import Tuning
from kinelex.core.errors import KinelexError, import_extra

if TYPE_CHECKING:
    from kinelex.live.hub import Hub
    from kinelex.live.server import Server


@dataclass(frozen=True)
class Networking:
    """Where to listen and to send."""

    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Any but a loopback address needs --token.")
    ] = "127.0.0.1"
    port: Annotated[int, Option(metavar="PORT", min=0, max=65535, help="For WebSocket; 0 is any free one.")] = 8765
    osc_in: Annotated[int | None, Option(metavar="PORT", min=0, max=65535, help="Take frames as OSC too.")] = None
    osc_out: Annotated[str | None, Option(metavar="HOST:PORT", help="Send everybody's events as OSC.")] = None
    osc_scores: Annotated[bool, Option("--osc-scores", help="Send each label's running score there too.")] = False
    token: Annotated[str | None, Option(metavar="TEXT", envvar="KINELEX_TOKEN", help="A secret that clients need.")] = (
        None
    )
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A web page that may connect, such as http://localhost:5173.")
    ] = None

    def server(self, hub: "Hub") -> "Server":
        """A server for `hub`, which has taken its ports."""
        for module in ("starlette", "uvicorn", "websockets", "pythonosc"):
            import_extra(module, "live")
        from kinelex.live.server import Server
        from kinelex.live.transports.access import Access

        origins = tuple(origin.rstrip("/") for origin in self.allow_origin or ())
        return Server(hub, Access(self.host, self.token, origins), self.port, self.osc_in)

    @contextmanager
    def sending(self, hub: "Hub") -> Iterator[None]:
        """Send the hub's events to --osc-out, if it is given, during the block."""
        if self.osc_scores and not self.osc_out:
            raise KinelexError("--osc-scores sends to the address of --osc-out. Give that too.")
        if not self.osc_out:
            yield
            return
        import_extra("pythonosc", "live")
        from kinelex.live.transports.osc import OscOutput

        with closing(OscOutput(self.osc_out)) as output:
            hub.listeners.add(output)
            if self.osc_scores:
                hub.score_listeners.add(output)
            yield


def serve(
    model_file: ModelFile,
    network: Networking,
    tuning: Tuning,
    reading: Reading,
    stdin: Annotated[bool, Option("--stdin", help="Read frames from standard input, and open no port.")] = False,
    replay: Annotated[Path | None, Option(metavar="FILE", help="Play a recording in place of a tracker.")] = None,
    speed: Annotated[float, Option(metavar="TIMES", min=0.01, help="How fast to replay.")] = 1.0,
    loop: Annotated[bool, Option("--loop", help="Replay for ever, instead of stopping at the end.")] = False,
) -> None:
    """Take live frames and send the events in them, over WebSocket, OSC or standard input and output."""
    from kinelex.live.hub import Hub
    from kinelex.live.intake import Intake
    from kinelex.live.transports import replay as replaying
    from kinelex.live.transports.stdio import print_for_audience, printer, serve_lines

    if stdin and (replay or network.osc_in is not None):
        raise KinelexError("With --stdin, frames come from there alone. Leave out --replay and --osc-in.")
    about_a_file = reading.fps or reading.format or reading.joints or reading.person or reading.people
    if not replay and (about_a_file or loop or speed != 1):
        raise KinelexError(
            "--fps, --format, --joints, --person, --people, --speed and --loop are about the file of --replay."
        )
    model = tuning.detector(model_file)
    if reading.together and model.layout.source.bodies == 1:
        raise KinelexError("This model is of single bodies. For --together, train one with that option.")
    hub = Hub(model, reading.options())
    if reading.mirrored is False:
        hub.options = replace(hub.options, mirrored=False)
    people = reading.read(replay, model) if replay else None
    if people:
        model.layout.conform(people[0].between(0, 0))  # refuse now a file that has no clock, or other joints
    else:
        hub.check(Intake(hub.options))
    with network.sending(hub):
        if stdin:
            serve_lines(hub, sys.stdin.buffer, sys.stdout.buffer)
            return
        server = network.server(hub)
        job = None
        if people:
            hub.audience.add(printer(sys.stdout.buffer))
            job = partial(replaying.replay, hub, people, speed, loop)
        elif network.osc_in is not None and not network.osc_out:
            job = partial(print_for_audience, hub, sys.stdout.buffer)
        server.prepare()
        announce(server, f"Listening on {server.address('ws')}")
        server.run(job)


def announce(server: "Server", where: str) -> None:
    """Say where the server listens."""
    say(where + (f" and for OSC on port {server.osc_port}" if server.osc_port else "") + " (Ctrl+C stops it)")
