"""Pool a table of estimates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from edusim.commands.options import require_level
from edusim.commands.paged import PagedResult
from edusim.core.errors import InputError, unknown
from edusim.core.specs import validated
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.pooling import Pooling
from edusim.effects.files.studies import read_studies
from edusim.tables.options import FileOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METHODS = ("bayes", "reml", "dl", "complete")


@dataclass(repr=False)
class PooledStudies(PagedResult):
    """The pooled `table`, each study `alone`, and the SD of true effects, `tau`."""

    table: pd.DataFrame
    alone: pd.DataFrame
    tau: float
    notes: list[str]

    def plot(self) -> "Figure":
        from edusim.effects.plots.forest import plot_forest

        return plot_forest(self.alone, self.table)

    def files(self) -> dict[str, str]:
        from edusim.reports.page import answer_page

        caption = "Pooling pulls each estimate towards the mean, and the least precise furthest."
        title, figures = (
            f"{len(self.alone)} studies, pooled",
            {"Forest plot": (self.plot(), caption)},
        )
        return answer_page(title, self.notes, {"After pooling": self.table}, figures)


def pool(
    file: Any,
    *,
    method: str | None = None,
    estimate: str | None = None,
    se: str | None = None,
    variance: str | None = None,
    study: str | None = None,
    tau_scale: float | None = None,
    sheet: str | None = None,
    missing_code: str | float | Sequence[str | float] = (),
    as_is: str | Sequence[str] = (),
    alpha: float = 0.05,
    out: str | Path | None = None,
) -> PooledStudies:
    """Pool a file or DataFrame with one row an effect. The mean is the study "overall".

    `method` is bayes, reml, dl or complete; the default is bayes. The columns default to `estimate`
    or `yi`; `se`, `sei` or the variances `vi`; and `study`. Rows of one study count as one.
    `tau_scale` is the scale of a half-normal prior on τ.
    """
    require_level(alpha)
    if method is not None and method not in _METHODS:
        raise InputError(unknown("method", method, _METHODS))
    pooling = validated(Pooling, {"pooling": method or "bayes", "tau_scale": tau_scale})
    options = validated(FileOptions, {"sheet": sheet, "missing_code": missing_code, "as_is": as_is})
    studies = read_studies(file, estimate, se, variance, study, options)
    names, values, errors = studies.names, studies.estimates, studies.errors

    def as_table(labels: list[str], estimates: Any) -> pd.DataFrame:
        rows = [
            (name, *each.inference(alpha)[:4]) for name, each in zip(labels, estimates, strict=True)
        ]
        return pd.DataFrame(rows, columns=["study", "estimate", "se", "low", "high"])

    found = pooling.pool(values, errors, alpha)
    how = f"Pooled by {pooling.pooling}."
    if studies.has_repeats and not (method or tau_scale):
        # The errors are then upper bounds, and integrating over τ would add caution to caution.
        overall = Pooling(pooling="reml").pool(values, errors, alpha).overall
        found = replace(found, overall=replace(overall, notes=found.overall.notes))
        how = "Pooled by bayes, and the overall mean by reml."
    notes = [how, *found.notes, *studies.notes]
    pooled = as_table([*names, "overall"], [*found.studies, found.overall])
    result = PooledStudies(pooled, as_table(names, map(Estimate, values, errors)), found.tau, notes)
    if out is not None:
        result.save(out)
    return result
