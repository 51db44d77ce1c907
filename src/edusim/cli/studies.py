"""Commands that browse and run simulated studies."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import edusim
from edusim.cli import options as o
from edusim.cli.output import new_folder, print_answer, print_main, print_results, print_table

commands = Typer()


@commands.command("list")
def list_names(plugin: o.Plugin = None, csv: o.Csv = False) -> None:
    """List the scenarios, worlds and methods."""
    print_table(edusim.list(plugin or ()), csv)


@commands.command()
def show(
    name: Annotated[str, Argument(metavar="NAME", help="A name from `edusim list`.")],
    plugin: o.Plugin = None,
    csv: o.Csv = False,
) -> None:
    """Show a scenario, or a component's parameters."""
    from edusim.commands.browse import parameter_table

    if csv:
        print_table(parameter_table(name, plugin or ()), csv)
    else:
        print_main(edusim.show(name, plugin or ()))


@commands.command()
def run(
    scenario: o.Scenario,
    reps: o.Reps = None,
    precision: Annotated[
        list[str] | None,
        o.option("--precision", "MEASURE=MCSE", "Stop a cell there; --reps is the cap."),
    ] = None,
    seed: o.Seed = None,
    jobs: o.Jobs = None,
    set: o.Set = None,
    method: o.Method = None,
    scheduler: o.Scheduler = None,
    send_data: o.SendData = False,
    out: o.Out = None,
    plugin: o.Plugin = None,
    csv: o.Csv = False,
) -> None:
    """Run a study, and write its report.

    --method adds to the scenario's own methods.
    """
    out = out or new_folder(scenario)
    print_results(edusim.run(**o.for_python(locals())), csv)


@commands.command()
def resume(
    folder: o.ResultFolder,
    reps: o.Reps = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    send_data: o.SendData = False,
    plugin: o.Plugin = None,
    csv: o.Csv = False,
) -> None:
    """Finish a run, or extend it to more replicates."""
    print_results(edusim.resume(**o.for_python(locals())), csv)


@commands.command()
def replay(
    folder: o.ResultFolder,
    replicate: Annotated[int, Option(metavar="N", help="Its number, counted from 0.")],
    set: o.Set = None,
    plugin: o.Plugin = None,
    csv: o.Csv = False,
) -> None:
    """Run one replicate again, with tracebacks."""
    print_table(edusim.replay(**o.for_python(locals())), csv)


@commands.command()
def sample(
    scenario: o.Scenario,
    copies: Annotated[int, Option(metavar="N", help="How many data sets.")] = 1,
    reveal: Annotated[bool, Option("--reveal", help="Add the truth.")] = False,
    seed: o.Seed = None,
    set: o.Set = None,
    out: Annotated[
        Path | None, o.option("--out", "DIR", "Write a file for each copy, and a key.")
    ] = None,
    plugin: o.Plugin = None,
    csv: o.Csv = False,
) -> None:
    """Print data sets drawn from a scenario's world."""
    table = edusim.sample(**o.for_python(locals()))
    shown = (
        table.groupby((table["replicate"] + 1).rename("class")).size().reset_index(name="rows")
        if out
        else table
    )
    print_table(shown, csv, table.attrs["notes"])


@commands.command()
def power(
    scenario: o.Scenario,
    solve: Annotated[str, o.option("--solve", "KEY", "A number of the world, such as students.")],
    target: Annotated[float, Option(metavar="P", help="The power to reach.")] = 0.8,
    reps: Annotated[
        int | None, o.option("--reps", "N", "Replicates to confirm on. Default: 8000.")
    ] = None,
    seed: o.Seed = None,
    jobs: o.Jobs = None,
    set: o.Set = None,
    method: o.Method = None,
    scheduler: o.Scheduler = None,
    send_data: o.SendData = False,
    out: o.Out = None,
    plugin: o.Plugin = None,
    csv: o.Csv = False,
) -> None:
    """Find the sample size, or the smallest effect, that gives a power."""
    out = out or new_folder(f"power-{Path(scenario).name}")
    print_answer(edusim.power(**o.for_python(locals())), csv)
