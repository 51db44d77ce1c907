"""Score results that were simulated elsewhere."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import stdtr, stdtrit

from edusim.core.measure import Rows
from edusim.core.options import Alpha, Flag, command
from edusim.effects.files.replicates import read_replicates
from edusim.effects.task import EffectTask
from edusim.tables.options import FileOptions, MainFile, MaybeName, Name, Names


class SummarizeOptions(FileOptions):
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


@command
def summarize(options: SummarizeOptions) -> pd.DataFrame:
    """Performance measures from a table with one row a replicate and method.

    The file's own limits, p-values and degrees of freedom are used, and otherwise the normal
    distribution. A row with no estimate, or with neither limits nor a positive standard error,
    counts as failed.
    """
    truth, alpha = options.truth, options.alpha
    found = read_replicates(
        options.file,
        truth=truth,
        estimate=options.estimate,
        se=options.se,
        method=options.method,
        by=options.by,
        ignore=options.ignore,
        options=options,
    )
    rows = _with_inference(found.numbers, alpha).sort_values("replicate", kind="stable")
    sound = rows[["estimate", "low", "high"]].notna().all(axis=1)
    groups = found.groups
    # A column that is the same in all of a method's rows tells nothing apart.
    keys = [key for key in groups if groups.groupby("method")[key].nunique().max() > 1]

    records = []
    for labels, members in groups.groupby([*keys, "method"], sort=False):
        own = rows.index.isin(members.index)
        good = rows[own & sound]
        columns = {name: good[name].to_numpy() for name in EffectTask.columns}
        scored = Rows(columns, good["replicate"].to_numpy(), alpha)
        failed = rows["replicate"][own].nunique() - scored.replications
        for measure in EffectTask.measures:
            value, mcse, _ = measure.of(scored)
            records.append((*labels, measure.name, value, mcse, scored.replications, failed))
    titles = [*keys, "method", "measure", "value", "mcse", "used", "failed"]
    summary = pd.DataFrame(records, columns=titles)
    summary.attrs["notes"] = found.notes
    if keys and not isinstance(truth, str):
        found.notes.append(
            f"Every cell is scored against {truth:g}. A column can give each its own."
        )
    return summary


def _with_inference(numbers: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Fill in the limits and p-values that the file does not give."""
    value = numbers["estimate"]
    se = numbers["se"].where(numbers["se"] > 0)
    df = numbers["df"].fillna(np.inf)
    margin = se * stdtrit(df, 1 - alpha / 2)
    p = 2 * stdtr(df, -value.abs() / se)
    # With limits alone, a result is significant where they leave out zero.
    by_limits = numbers["low"].notna() & numbers["high"].notna()
    holds_zero = (numbers["low"] <= 0) & (numbers["high"] >= 0)
    return numbers.assign(
        low=numbers["low"].fillna(value - margin),
        high=numbers["high"].fillna(value + margin),
        p=numbers["p"].fillna(p.mask(by_limits, holds_zero.astype(float))),
    )
