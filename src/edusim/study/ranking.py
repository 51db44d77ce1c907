"""Methods in order of merit over a whole grid."""

import pandas as pd

from edusim.drills.regret import GAINS
from edusim.study.record import RunRecord

_SIGNS = dict.fromkeys([*GAINS, "power", "r_squared", "recall", "precision"], 1)
_SIGNS |= dict.fromkeys(["rmse", "empirical_se", "ability_rmse", "guessers_pass", "dropout"], -1)


def ranked_on(run: RunRecord) -> str:
    """The first of the scenario's own measures that has a better side, or else the task's."""
    return next(
        each for each in (*(run.scenario.measures or ()), *run.task.paired) if each in _SIGNS
    )


def ranking(run: RunRecord, cells: list[int]) -> pd.DataFrame:
    """Each method's mean over the cells, and its paired difference from the best method's.

    Only cells in which every ranked method answered count, or one that failed in the hard cells
    would lead. Cells share their draws, so each MCSE is the mean of the cells' own: an upper bound.
    """
    measure, tables = ranked_on(run), []
    rows = run.measured.loc[cells].query("measure == @measure").dropna(subset="value")
    each_cell = (
        run.measured.loc[cells].reset_index(names="cell").drop_duplicates(["cell", "method"])
    )
    failures = each_cell.groupby("method")["failed"].sum()
    pairs = run.paired[run.paired.index.isin(cells)].query("measure == @measure")
    for topic, own in rows.groupby(rows["estimand"].map(run.task.topic), sort=False):
        answers = own.groupby(level=0)["method"].transform("nunique")
        if (own := own[answers == own["method"].nunique()]).empty:
            continue
        merit = _SIGNS[measure] * own["value"]
        own = own.assign(best_in=merit == merit.groupby(level=0).transform("max"))
        table = own.groupby("method").agg({"value": "mean", "mcse": "mean", "best_in": "sum"})
        table["cells"] = own.index.nunique()
        table["failed"] = failures
        table = table.sort_values("value", ascending=_SIGNS[measure] < 0)
        same, best = (
            pairs[(pairs["estimand"] == topic) & pairs.index.isin(own.index)],
            table.index[0],
        )
        turned = same[same["method"] == best].assign(
            method=lambda t: t["versus"], value=lambda t: -t["value"]
        )
        gaps = (
            pd.concat([same[same["versus"] == best], turned])
            .groupby("method")[["value", "mcse"]]
            .mean()
        )
        gaps.loc[best] = 0.0
        table[["behind", "behind_mcse"]] = gaps
        tables.append(table.reset_index().assign(estimand=topic))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
