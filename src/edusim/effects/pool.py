"""Pool a table of estimates."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from edusim.commands.paged import PagedResult
from edusim.core.options import Alpha, Flag, Out, command
from edusim.core.specs import validated
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.pooling import Pooling
from edusim.effects.files.studies import read_studies
from edusim.tables.options import FileOptions, MainFile, MaybeName

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
        from edusim.reports.page import Picture, answer_page

        caption = "Pooling pulls each estimate towards the mean, and the least precise furthest."
        title, figures = (
            f"{len(self.alone)} studies, pooled",
            [Picture("Forest plot", self.plot(), caption)],
        )
        return answer_page(title, self.notes, {"After pooling": self.table}, figures)


class PoolOptions(FileOptions):
    positional = ("file",)

    file: MainFile
    method: Annotated[Literal["bayes", "reml", "dl", "complete"] | None, Flag("NAME")] = Field(
        None, description="How to pool: bayes, reml, dl or complete. Default: bayes."
    )
    estimate: MaybeName = Field(None, description="Column of estimates. Default: estimate or yi.")
    se: MaybeName = Field(None, description="Column of standard errors. Default: se or sei.")
    variance: MaybeName = Field(
        None, description="Column of variances, in place of standard errors. Default: vi."
    )
    study: MaybeName = Field(None, description="Column of the studies' names. Default: study.")
    tau_scale: Annotated[float | None, Flag("S")] = Field(
        None, gt=0, description="Scale of a half-normal prior on τ."
    )
    alpha: Alpha = 0.05
    out: Out = None


@command
def pool(options: PoolOptions) -> PooledStudies:
    """Pool a table with one row an effect. The mean is the study "overall".

    Rows of one study count as one.
    """
    method, tau_scale, alpha, out = options.method, options.tau_scale, options.alpha, options.out
    pooling = validated(Pooling, {"pooling": method or "bayes", "tau_scale": tau_scale})
    studies = read_studies(
        options.file, options.estimate, options.se, options.variance, options.study, options
    )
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
