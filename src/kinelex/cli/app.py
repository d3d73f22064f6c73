"""The list of commands, and what happens around each of them."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import typer

from kinelex.cli.options import with_option_groups
from kinelex.cli.output import notes_shown, print_text, say
from kinelex.cli.signals import stop_cleanly_on_signals
from kinelex.cli.startup import claim_process
from kinelex.core.errors import KinelexError

# Each is the function of that name, in the module of that name.
COMMANDS = [
    "demo",
    "train",
    "predict",
    "detect",
    "evaluate",
    "benchmark",
    "inspect",
    "show",
    "convert",
    "feed",
    "serve",
    "export",
    "studio",
]

_UsageError: Any = typer.BadParameter.__base__  # Typer does not export it


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command. An error is a short message and exit status 2; with KINELEX_DEBUG set, it is a traceback.

    Parameters
    ----------
    arguments : sequence of str, optional
        The command and its options. By default they are those of the process, which the command then has to itself.
    """
    if arguments is None:
        arguments = sys.argv[1:]
        stop_cleanly_on_signals()
        claim_process()
    try:
        with notes_shown():
            status = _app()(arguments or ["--help"], prog_name="kinelex", standalone_mode=False)
    except KeyboardInterrupt:
        status = 130
    except Exception as error:
        if os.environ.get("KINELEX_DEBUG"):
            raise
        say(f"Error: {_explanation(error)}", style="red")
        status = 2
    sys.exit(status or 0)


def _app() -> typer.Typer:
    app = typer.Typer(
        help="Learn body actions from a few skeleton recordings, name them in clips and find them in live streams.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback()(_global_options)
    for name in COMMANDS:
        app.command()(with_option_groups(getattr(importlib.import_module(f"kinelex.cli.{name}"), name)))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print_text(f"kinelex {version('kinelex')}")
        raise typer.Exit


def _global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def _explanation(error: Exception) -> str:
    if isinstance(error, _UsageError):
        return f"{error.format_message()}\nSee: {error.ctx.command_path if error.ctx else 'kinelex'} --help"
    match error:
        case KinelexError():
            return str(error)
        case OSError(strerror=str(reason)):
            return f"{error.filename}: {reason}." if error.filename else f"{reason}."
        case MemoryError():
            return "There is not enough memory. Try fewer or shorter recordings."
    summary = f"{type(error).__name__}: {error}".splitlines()[0]
    return f"{summary}\nThis is a fault in Kinelex. Set KINELEX_DEBUG=1 to see where it happened."
