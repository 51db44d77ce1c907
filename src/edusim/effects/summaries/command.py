"""Score results that were simulated elsewhere."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from edusim.core.measure import Rows
from edusim.core.options import command
from edusim.effects.summaries.replicates import SummarizeOptions, read_replicates
from edusim.effects.task import EffectTask


@command
def summarize(options: SummarizeOptions) -> pd.DataFrame:
    """Performance measures from a table with one row a replicate and method.

    The file's own limits, p-values and degrees of freedom are used, and otherwise the normal
    distribution. A row with no estimate, or with neither limits nor a positive standard error,
    counts as failed.
    """
    found = read_replicates(options)
    numbers = _with_inference(found.numbers, options.alpha)
    groups = found.groups
    # A column that is the same in all of a method's rows tells nothing apart.
    keys = [key for key in groups if groups.groupby("method")[key].nunique().max() > 1]
    titles = [*keys, "method"]

    records = []
    for labels, members in groups.groupby(titles, sort=False):
        for measured in _measured(numbers.loc[members.index], options.alpha):
            records.append([*labels, *measured])
    summary = pd.DataFrame(records, columns=[*titles, "measure", "value", "mcse", "used", "failed"])
    notes = list(found.notes)
    if keys and not isinstance(options.truth, str):
        notes.append(
            f"Every cell is scored against {options.truth:g}. A column can give each its own."
        )
    summary.attrs["notes"] = notes
    return summary


def _measured(numbers: pd.DataFrame, alpha: float) -> Iterator[list[object]]:
    """Every measure of the effect task, on the rows of one method in one cell."""
    answered = numbers.dropna(subset=["estimate", "low", "high"])
    answered = answered.sort_values("replicate", kind="stable")
    columns = {name: answered[name].to_numpy() for name in EffectTask.columns}
    rows = Rows(columns, answered["replicate"].to_numpy(), alpha)
    failed = numbers["replicate"].nunique() - rows.replications
    for measure in EffectTask.measures:
        found = measure.of(rows)
        yield [measure.name, found.value, found.mcse, rows.replications, failed]


def _with_inference(numbers: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Fill in the limits and p-values that the file does not give."""
    value = numbers["estimate"]
    se = numbers["se"].where(numbers["se"] > 0)
    df = numbers["df"].fillna(np.inf)
    margin = se * stdtrit(df, 1 - alpha / 2)
    p = 2 * stdtr(df, -value.abs() / se)
    # With limits alone, a result is significant where they leave out zero.
    has_limits = numbers["low"].notna() & numbers["high"].notna()
    holds_zero = (numbers["low"] <= 0) & (numbers["high"] >= 0)
    return numbers.assign(
        low=numbers["low"].fillna(value - margin),
        high=numbers["high"].fillna(value + margin),
        p=numbers["p"].fillna(p.mask(has_limits, holds_zero.astype(float))),
    )
