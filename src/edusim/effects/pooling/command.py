"""Pool a table of estimates."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

from edusim.commands.paged import PagedResult
from edusim.core.options import command
from edusim.core.specs import validated
from edusim.effects.estimate import Estimate
from edusim.effects.pooling.model import Pool, Pooling
from edusim.effects.pooling.studies import PoolOptions, Studies, read_studies

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(repr=False, kw_only=True)
class PooledStudies(PagedResult):
    """The pooled `table`, each study `alone`, and the SD of true effects, `tau`."""

    table: pd.DataFrame
    alone: pd.DataFrame
    tau: float
    notes: list[str]

    def plot(self) -> "Figure":
        """The forest plot."""
        from edusim.effects.pooling.forest import plot_forest

        return plot_forest(self.alone, self.table)

    def files(self) -> dict[str, str]:
        """The page and its figure."""
        from edusim.reports.page import Picture, answer_page

        caption = "Pooling pulls each estimate towards the mean, and the least precise furthest."
        title = f"{len(self.alone)} studies, pooled"
        figures = [Picture("Forest plot", self.plot(), caption)]
        return answer_page(title, self.notes, {"After pooling": self.table}, figures)


@command
def pool(options: PoolOptions) -> PooledStudies:
    """Pool a table with one row an effect. The mean is the study "overall".

    Rows of one study count as one.
    """
    chosen = {"pooling": options.method or "bayes", "tau_scale": options.tau_scale}
    pooling = validated(Pooling, chosen)
    studies = read_studies(options)
    found = pooling.pool(studies.estimates, studies.errors, options.alpha)
    how = f"Pooled by {pooling.pooling}."
    if studies.has_repeats and not (options.method or options.tau_scale):
        # The errors are then upper bounds, and integrating over τ would add caution to caution.
        found = _with_mean_by_reml(found, studies, options.alpha)
        how = "Pooled by bayes, and the overall mean by reml."
    result = PooledStudies(
        table=_table([*studies.names, "overall"], [*found.studies, found.overall], options.alpha),
        alone=_table(
            studies.names, map(Estimate, studies.estimates, studies.errors), options.alpha
        ),
        tau=found.tau,
        notes=[how, *found.notes, *studies.notes],
    )
    if options.out is not None:
        result.save(options.out)
    return result


def _with_mean_by_reml(found: Pool, studies: Studies, alpha: float) -> Pool:
    overall = Pooling(pooling="reml").pool(studies.estimates, studies.errors, alpha).overall
    return replace(found, overall=replace(overall, notes=found.overall.notes))


def _table(names: list[str], estimates: Iterable[Estimate], alpha: float) -> pd.DataFrame:
    numbers = pd.DataFrame([each.inference(alpha) for each in estimates])
    table = numbers.assign(study=names).rename(columns={"value": "estimate"})
    return table[["study", "estimate", "se", "low", "high"]]
