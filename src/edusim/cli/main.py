"""The `edusim` command, and how it ends when something goes wrong."""

import gc
import io
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Annotated, Any

from typer import Exit, Option, Typer
from typer.core import TyperGroup

from edusim.cli.output import print_notes, remove_unused_folders, reserved
from edusim.cli.supervisor import may_run_plug_ins, supervised
from edusim.core.errors import InputError
from edusim.core.names import VERSION
from edusim.core.threads import collection_paused

COMMANDS = {
    "list": "List the scenarios, worlds and methods.",
    "show": "Show a scenario, or a component's parameters.",
    "run": "Run a study, and write its report.",
    "resume": "Finish a run, or extend it to more replicates.",
    "replay": "Run one replicate again, with tracebacks.",
    "sample": "Print data sets drawn from a scenario's world.",
    "power": "Find the sample size, or effect, that gives a power.",
    "search": "Find the parameters that minimise or maximise a measure.",
    "analyze": "Estimate an effect on real data, and explain it.",
    "audit": "Find which methods can be trusted on a real course.",
    "forecast": "Forecast students' scores from past students.",
    "summarize": "Score results that were simulated elsewhere.",
    "pool": "Pool a table of estimates, and draw a forest plot.",
    "fit": "Fit learners and items to an answer log.",
}
"""Each is a function of edusim, whose options become its flags. Its line needs no import."""


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            message, status = f"error: {error}", 2
        except BrokenPipeError:
            raise  # as in `| head`, which Typer ends quietly
        except OSError as error:
            message, status = f"error: {error.filename or 'output'}: {error.strerror or error}.", 2
        except MemoryError:
            message, status = "error: this needs more memory than is free. Make it smaller.", 2
        except KeyboardInterrupt as stop:
            message, status = str(stop) or "Stopped.", 130
        finally:
            remove_unused_folders()
        print_notes([message])
        raise Exit(status)


def _application(chosen: str | None) -> Typer:
    """Only the chosen command is imported and gets its flags, so that the rest cost no time."""
    # Plain help, since Rich's takes longer to import than all the rest.
    app = Typer(
        cls=_Commands,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(_root)
    for name, summary in COMMANDS.items():
        if name == chosen:
            from edusim.cli.flags import Flags

            app.command(name)(Flags(name).for_typer())
        else:
            app.command(name, help=summary)(lambda: None)
    app.command("app")(_serve)
    return app


def _serve(
    port: Annotated[
        int, Option(metavar="N", help="Default: 8642, or any free one.", show_default=False)
    ] = 0,
    browser: Annotated[bool, Option(help="Open it in the browser.")] = True,
) -> None:
    """Do the same in a web page that only this computer can reach."""
    if not find_spec("shiny"):
        raise InputError('the app is an extra. In the edusim folder, run: pip install ".[app]"')
    from edusim.app.server import serve

    serve(port, browser)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"edusim {VERSION}")
        raise Exit


def _root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Test methods of education research where the truth is known.

    Start with: edusim run added-value
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command line: the given words, or else the process's own."""
    words = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows redirects in a code page without − or ρ.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with ExitStack() as stack:
        if may_run_plug_ins(words):
            # Given arguments, this is a call from Python, whose process is not ours to replace.
            output = stack.enter_context(supervised()) if arguments is None else sys.stdout
            stack.enter_context(reserved(output))
        elif arguments is None:
            # This skips Python's last search for garbage, which a plug-in's open file may need.
            stack.callback(gc.freeze)
        chosen = next((word for word in words if not word.startswith("-")), None)
        with collection_paused():
            application = _application(chosen)
            if arguments is None:
                gc.freeze()  # the modules last as long as the process, so no search need visit them
        application(arguments, prog_name="edusim")
