"""Methods in order of merit over a whole grid."""

import pandas as pd

from edusim.core.measure import Measure
from edusim.study.record import RunRecord


def ranked_on(run: RunRecord) -> Measure | None:
    """The first of the scenario's own measures that has a better side, or else the task's."""
    measures = run.task.all_measures
    names = [*(run.scenario.measures or ()), run.task.ranked_on, *measures]
    candidates = (measures[name] for name in names if name in measures)
    return next((each for each in candidates if each.better and each.paired), None)


def ranking(run: RunRecord, measure: Measure, cells: list[int]) -> pd.DataFrame:
    """Each method's mean over the cells, and its paired difference from the best method's.

    Only cells in which every ranked method answered count, or one that failed in the hard cells
    would lead. Cells share their draws, so each MCSE is the mean of the cells' own: an upper bound.
    """
    summary = run.measured.loc[cells]
    once_each = summary.reset_index(names="cell").drop_duplicates(["cell", "method"])
    failures = once_each.groupby("method")["failed"].sum()
    rows = summary[summary["measure"] == measure.name].dropna(subset="value")
    pairs = run.paired[run.paired["measure"] == measure.name]
    tables = []
    for topic, own in rows.groupby(rows["estimand"].map(run.task.topic), sort=False):
        answering = own.groupby(level=0)["method"].transform("nunique")
        complete = own[answering == own["method"].nunique()]
        if complete.empty:
            continue
        table = _by_merit(complete, measure)
        rivals = pairs[(pairs["estimand"] == topic) & pairs.index.isin(complete.index)]
        table[["behind", "behind_mcse"]] = _gaps_from(table.index[0], rivals)
        tables.append(table.assign(failed=failures, estimand=topic).reset_index())
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _by_merit(rows: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    merit = rows["value"] if measure.better == "higher" else -rows["value"]
    wins = merit == merit.groupby(level=0).transform("max")
    by_method = rows.assign(best_in=wins).groupby("method")
    table = by_method.agg({"value": "mean", "mcse": "mean", "best_in": "sum"})
    table["cells"] = rows.index.nunique()
    return table.sort_values("value", ascending=measure.better == "lower")


def _gaps_from(best: str, pairs: pd.DataFrame) -> pd.DataFrame:
    """Each method less the best one, averaged over the cells."""
    later = pairs[pairs["versus"] == best]
    earlier = pairs[pairs["method"] == best]
    turned = earlier.assign(method=earlier["versus"], value=-earlier["value"])
    gaps = pd.concat([later, turned]).groupby("method")[["value", "mcse"]].mean()
    gaps.loc[best] = 0.0
    return gaps
