"""From a table of results that were simulated elsewhere to groups of comparable rows."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from edusim.core.arrays import Floats
from edusim.core.errors import listing
from edusim.core.limits import MAGNITUDE
from edusim.core.options import Alpha, Flag
from edusim.effects.summaries.inference import FAILED, by_titles, limits_by_values
from edusim.effects.summaries.settings import refuse_mixed
from edusim.tables.doubts.codes import require_clear_codes
from edusim.tables.doubts.rows import TOO_LARGE, refuse_rows
from edusim.tables.options import FileOptions, MainFile, MaybeName, Name, Names
from edusim.tables.reading import read_table
from edusim.tables.table import Table

_OWN_EXPORT = ("cell", "replicate", "method", "estimand", "unit")
"""A table with all of these columns holds the rows of one of our own runs."""


class SummarizeOptions(FileOptions):
    """The options of `summarize`."""

    positional = ("file", "truth")

    file: MainFile
    truth: Annotated[float | str, Flag("X")] = Field(
        union_mode="left_to_right", description="The true value, or a column of them."
    )
    estimate: Name = Field("estimate", description="Column of estimates.")
    se: Name = Field("se", description="Column of their standard errors.")
    method: MaybeName = Field(None, description="Column of the methods' names. Default: method.")
    by: Names = Field((), description="Columns that tell cells or estimands apart.")
    ignore: Names = Field((), description="Columns that only seem to tell cells apart.")
    alpha: Alpha = 0.05


@dataclass(frozen=True)
class Simulated:
    """The rows of a simulation, in two tables with one index."""

    groups: pd.DataFrame
    """Each row's cell and estimand, where there are several, and its `method`."""
    numbers: pd.DataFrame
    """Its replicate, estimate, se, truth, low, high, p and df, with NaN for what is not given."""
    notes: list[str]


def read_replicates(options: SummarizeOptions) -> Simulated:
    """Read the file or DataFrame that the `options` name."""
    wanted = [options.estimate, options.se, options.method or "method", *options.by]
    table = read_table(options.file, wanted, options)
    require_clear_codes([table], wanted)
    is_own = all(map(table.has, _OWN_EXPORT))
    truths = _truths(table, options)
    groups = _groups(table, options, is_own)
    group = groups.groupby(list(groups), sort=False).ngroup()

    cleared = set(table.header) if is_own else set(map(table.title, options.ignore))
    taken = {options.se, str(options.truth), *groups.columns.drop("method")}
    inference = by_titles(table, group, cleared, taken | {options.estimate})
    if "low" not in inference:
        inference |= limits_by_values(table, options.estimate, cleared | taken | {options.estimate})
    titles = {"estimate": options.estimate, **inference}
    # Where there are limits, the usual column of standard errors may be absent.
    if table.has(options.se) or options.se != "se" or "low" not in inference:
        titles["se"] = options.se
    numbers = _numbers(table, titles).assign(truth=truths)
    sizes = numbers[["estimate", "se", "truth"]].abs().max(axis=1)
    refuse_rows(table, sizes > MAGNITUDE, TOO_LARGE)

    if is_own:
        groups, numbers = _as_own_run(table, groups, numbers)
    else:
        numbers["replicate"] = np.arange(len(numbers))
        # Degrees of freedom may also be what tells two cells apart.
        results = {table.title(title) for name, title in titles.items() if name != "df"}
        refuse_mixed(table, group, numbers["estimate"].notna().to_numpy(), cleared | results)

    notes = list(table.notes)
    if inference:
        notes.append(f"Intervals and tests use the file's own {listing(inference.values())}.")
    return Simulated(groups, numbers, notes)


def _truths(table: Table, options: SummarizeOptions) -> Floats:
    """Each row's true value, which only a failed row may lack."""
    if isinstance(options.truth, str):
        truths = table.numbers(options.truth)
    else:
        truths = np.full(table.size, options.truth, float)
    has_estimate = ~np.isnan(table.numbers(options.estimate, FAILED))
    refuse_rows(table, has_estimate & ~np.isfinite(truths), "it lacks a truth")
    return truths


def _groups(table: Table, options: SummarizeOptions, is_own: bool) -> pd.DataFrame:
    """Each row's labels in the columns that tell cells apart, and last its method."""
    method = None
    methods = pd.Series(["all"] * table.size)
    if options.method or table.has("method"):
        method = table.title(options.method or "method")
        methods = pd.Series(table.labels(method, missing=frozenset([""])))
    refuse_rows(table, methods.isna(), "it lacks a method")

    keys = [title for title in map(table.title, options.by) if title != method]
    if is_own:
        varied = table.header[: table.header.index(table.title("cell"))]
        keys = [*filter(None, varied), "cell", "estimand", *keys]
    # A blank is a cell's label like any other. As a missing value, its rows would be in no group.
    labels = {title: table.labels(title, missing=frozenset()) for title in keys}
    return pd.DataFrame(labels).fillna("").assign(method=methods)


def _numbers(table: Table, titles: dict[str, str]) -> pd.DataFrame:
    """The columns with some titles, under our names for them."""
    given = pd.DataFrame({name: table.numbers(title, FAILED) for name, title in titles.items()})
    numbers = given.reindex(columns=["estimate", "se", "low", "high", "p", "df"])
    refuse_rows(table, numbers["low"] > numbers["high"], "its lower limit is above its upper limit")
    refuse_rows(table, numbers["df"] <= 0, "its degrees of freedom must be positive")
    return numbers


def _as_own_run(
    table: Table, groups: pd.DataFrame, numbers: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Our own rows name their replicates, which may each have several rows."""
    numbers = numbers.assign(replicate=table.numbers("replicate"))
    identities = groups.assign(replicate=numbers["replicate"], unit=table.cells("unit"))
    refuse_rows(table, identities.duplicated(), "it repeats a replicate, so the file mixes runs")
    groups = _failures_for_each_estimand(groups)
    source_rows = groups.pop("row")
    return groups, numbers.loc[source_rows].reset_index(drop=True)


def _failures_for_each_estimand(groups: pd.DataFrame) -> pd.DataFrame:
    """Our own failed replicates name no estimand, and count against all of their method's."""
    rows = groups.assign(row=groups.index)
    failed = rows["estimand"] == ""
    known = rows.loc[~failed, ["cell", "method", "estimand"]].drop_duplicates()
    copies = rows[failed].drop(columns="estimand").merge(known, how="left").fillna({"estimand": ""})
    return pd.concat([rows[~failed], copies]).sort_values("row", kind="stable", ignore_index=True)
