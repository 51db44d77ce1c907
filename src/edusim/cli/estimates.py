"""Commands that read tables of estimates, and answer logs."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import edusim
from edusim.cli import options as o
from edusim.cli.output import (
    new_folder,
    print_answer,
    print_notes,
    print_table,
)

commands = Typer()


@commands.command()
def summarize(
    file: o.File,
    truth: Annotated[str, Option(metavar="X", help="The true value, or a column of them.")],
    estimate: o.Estimate = "estimate",
    se: o.Se = "se",
    method: Annotated[str | None, Option(metavar="COL", help="The methods' names.")] = None,
    by: Annotated[
        list[str] | None, o.option("--by", "COL", "It tells cells or estimands apart. Repeats.")
    ] = None,
    ignore: Annotated[
        list[str] | None, o.option("--ignore", "COL", "It tells no cells apart. Repeats.")
    ] = None,
    sheet: o.Sheet = None,
    missing_code: o.MissingCode = None,
    as_is: o.AsIs = None,
    alpha: o.Alpha = 0.05,
    csv: o.Csv = False,
) -> None:
    """Score results that were simulated elsewhere."""
    value: float | str = truth
    with suppress(ValueError):
        value = float(truth)
    table = edusim.summarize(
        file,
        value,
        estimate=estimate,
        se=se,
        method=method,
        by=by or (),
        ignore=ignore or (),
        sheet=sheet,
        missing_code=missing_code or (),
        as_is=as_is or (),
        alpha=alpha,
    )
    print_table(table, csv, table.attrs["notes"])


@commands.command()
def pool(
    file: o.File,
    method: Annotated[
        str | None, o.option("--method", "NAME", "bayes (the default), reml, dl or complete.")
    ] = None,
    estimate: Annotated[
        str | None, o.option("--estimate", "COL", "The estimates. Default: estimate or yi.")
    ] = None,
    se: Annotated[
        str | None, o.option("--se", "COL", "Their standard errors. Default: se or sei.")
    ] = None,
    variance: Annotated[
        str | None, o.option("--variance", "COL", "Their variances, in place of --se. Default: vi.")
    ] = None,
    study: Annotated[str | None, o.option("--study", "COL", "The studies' names.")] = None,
    tau_scale: Annotated[
        float | None, o.option("--tau-scale", "S", "Scale of a half-normal prior on τ.")
    ] = None,
    sheet: o.Sheet = None,
    missing_code: o.MissingCode = None,
    as_is: o.AsIs = None,
    alpha: o.Alpha = 0.05,
    out: o.Out = None,
    csv: o.Csv = False,
) -> None:
    """Pool a table of estimates, and draw a forest plot."""
    out = out or new_folder(f"pool-{file.name}")
    print_answer(edusim.pool(**o.for_python(locals(), "method"), method=method), csv)


@commands.command()
def fit(
    file: Annotated[Path, Argument(metavar="LOG", help="A table with one row an answer.")],
    learner: Annotated[str, Option(metavar="COL", help="Who answered.")] = "learner",
    item: Annotated[str, Option(metavar="COL", help="Which item.")] = "item",
    correct: Annotated[
        str, Option(metavar="COL", help="1 or 0; empty if only studied.")
    ] = "correct",
    skill: Annotated[str | None, o.option("--skill", "COL", "The item's skill.")] = None,
    order: Annotated[
        str | None, o.option("--order", "COL", "A number or date that orders the answers.")
    ] = None,
    sheet: o.Sheet = None,
    missing_code: o.MissingCode = None,
    as_is: o.AsIs = None,
    out: o.Out = None,
    csv: o.Csv = False,
) -> None:
    """Fit learners and items to an answer log, and write a scenario like it."""
    out = out or new_folder(f"fit-{file.name}")
    print_answer(edusim.fit(**o.for_python(locals())), csv)
    print_notes([f"Try policies on it: edusim run {out / 'scenario.toml'}"])
