"""Commands that read gradebooks."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import edusim
from edusim.cli import options as o
from edusim.cli.output import (
    new_folder,
    print_answer,
    print_results,
    require_new,
    save_table,
)

commands = Typer()


@commands.command()
def analyze(
    file: o.File,
    outcome: o.Outcome,
    group: o.MaybeGroup = None,
    prior: o.Prior = None,
    category: o.Category = None,
    treated: o.Treated = None,
    cluster: o.Cluster = None,
    activity: Annotated[
        list[str] | None,
        o.option("--activity", "COL", "A score from the course, to form groups by. Repeats."),
    ] = None,
    design: Annotated[
        str | None,
        o.option("--design", "NAME", "How activities form groups: preference, top or dose."),
    ] = None,
    fraction: Annotated[
        float | None,
        o.option("--fraction", "F", "Share of the class in such a group. Default: 0.1."),
    ] = None,
    reliability: Annotated[
        float | None, o.option("--reliability", "R", "Of one prior grade, for ancova-reliability.")
    ] = None,
    prediction: Annotated[
        str | None,
        o.option(
            "--prediction", "COL", "In a trial: the outcome as an outside model predicted it."
        ),
    ] = None,
    remnant: Annotated[
        Path | None,
        o.option("--remnant", "FILE", "In a trial: outside students to fit such a model to."),
    ] = None,
    probability: Annotated[
        float | None, o.option("--probability", "P", "In a trial: the chance of treatment.")
    ] = None,
    received: Annotated[
        str | None, o.option("--received", "COL", "In a trial: who took the treatment up.")
    ] = None,
    experiment: Annotated[
        str | None, o.option("--experiment", "COL", "Experiments or terms, to pool.")
    ] = None,
    id: o.Id = None,
    join: o.Join = None,
    letters: o.Letters = None,
    sheet: o.Sheet = None,
    missing_code: o.MissingCode = None,
    as_is: o.AsIs = None,
    added_values: Annotated[
        Path | None, o.option("--added-values", "FILE", "Save each student's Added Value as CSV.")
    ] = None,
    method: o.Method = None,
    missing: Annotated[
        str, Option(metavar="drop|keep", help="What to do with students who lack a prior.")
    ] = "drop",
    alpha: o.Alpha = 0.05,
    reps: Annotated[
        int | None, o.option("--reps", "N", "Replicates of the quick audit; 0 skips it.")
    ] = None,
    seed: o.Seed = None,
    set: o.Set = None,
    out: o.Out = None,
    plugin: o.Plugin = None,
    csv: o.Csv = False,
) -> None:
    """Estimate an effect on real data, and write a page that explains it."""
    require_new(added_values)
    out = out or new_folder(f"analyze-{file.name}")
    analysis = edusim.analyze(**o.for_python(locals(), "added_values"))
    if added_values:
        save_table(analysis.added_values, added_values)
    print_answer(analysis, csv)


@commands.command()
def audit(
    file: o.File,
    outcome: o.Outcome,
    group: o.Group,
    prior: o.Prior = None,
    category: o.Category = None,
    treated: o.Treated = None,
    cluster: o.Cluster = None,
    id: o.Id = None,
    join: o.Join = None,
    letters: o.Letters = None,
    sheet: o.Sheet = None,
    missing_code: o.MissingCode = None,
    as_is: o.AsIs = None,
    method: o.Method = None,
    alpha: o.Alpha = 0.05,
    reps: o.Reps = None,
    seed: o.Seed = None,
    jobs: o.Jobs = None,
    set: o.Set = None,
    scheduler: o.Scheduler = None,
    send_data: o.SendData = False,
    out: o.Out = None,
    plugin: o.Plugin = None,
    csv: o.Csv = False,
) -> None:
    """Find which methods can be trusted on a real course."""
    out = out or new_folder(f"audit-{file.name}")
    print_results(edusim.audit(**o.for_python(locals())), csv)


@commands.command()
def forecast(
    past: Annotated[Path, Argument(metavar="PAST", help="Past students, with their outcome.")],
    current: Annotated[Path, Argument(metavar="CURRENT", help="The students to forecast.")],
    outcome: o.Outcome,
    feature: Annotated[
        list[str] | None, o.option("--feature", "COL", "Use only such columns. Repeats.")
    ] = None,
    ignore: Annotated[
        list[str] | None, o.option("--ignore", "COL", "Do not use this column. Repeats.")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help="A predictor.")] = "ridge",
    pass_above: Annotated[
        float | None, o.option("--pass-above", "X", "Highest failing score. Default: 64.")
    ] = None,
    fair_above: Annotated[
        float | None, o.option("--fair-above", "X", 'Forecasts above it are "Fair".')
    ] = None,
    good_above: Annotated[
        float | None, o.option("--good-above", "X", 'Forecasts above it are "Good".')
    ] = None,
    id: o.Id = None,
    letters: o.Letters = None,
    sheet: o.Sheet = None,
    missing_code: o.MissingCode = None,
    as_is: o.AsIs = None,
    alpha: o.Alpha = 0.1,
    seed: o.Seed = None,
    out: o.Out = None,
    plugin: o.Plugin = None,
    csv: o.Csv = False,
) -> None:
    """Forecast each current student's score from past students."""
    out = out or new_folder(f"forecast-{current.name}")
    print_answer(edusim.forecast(**o.for_python(locals(), "method"), method=method), csv)
