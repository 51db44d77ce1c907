"""Score results that were simulated elsewhere."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from edusim.commands.options import require_level
from edusim.core.mcse import Replicates
from edusim.core.specs import validated
from edusim.effects.files.replicates import read_replicates
from edusim.effects.task import EffectTask
from edusim.tables.options import FileOptions


def summarize(
    file: object,
    truth: float | str,
    *,
    estimate: str = "estimate",
    se: str = "se",
    method: str | None = None,
    by: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    sheet: str | None = None,
    missing_code: str | float | Sequence[str | float] = (),
    as_is: str | Sequence[str] = (),
    alpha: float = 0.05,
) -> pd.DataFrame:
    """Performance measures from a CSV file or DataFrame with one row a replicate and method.

    `truth` is a number, or the name of a column. `method` names the column of methods, by default
    `method` if there is one. `by` names the columns that tell cells or estimands apart, and
    `ignore` those that only seem to. The file's own limits, p-values and degrees of freedom are
    used, and otherwise the normal distribution. A row with no estimate, or with neither limits nor
    a positive standard error, counts as failed.
    """
    require_level(alpha)
    found = read_replicates(
        file,
        truth=truth,
        estimate=estimate,
        se=se,
        method=method,
        by=[by] if isinstance(by, str) else by,
        ignore=[ignore] if isinstance(ignore, str) else ignore,
        options=validated(
            FileOptions, {"sheet": sheet, "missing_code": missing_code, "as_is": as_is}
        ),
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
        replicates = Replicates(good["replicate"].to_numpy())
        failed = rows["replicate"][own].nunique() - replicates.count
        columns = {name: good[name].to_numpy() for name in EffectTask.columns}
        for measure, result in EffectTask(alpha).measures(columns, replicates).items():
            records.append((*labels, measure, result.value, result.mcse, replicates.count, failed))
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
