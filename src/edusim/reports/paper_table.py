"""Figures laid out for a paper, under the scenario's labels."""

from collections.abc import Sequence

import pandas as pd

from edusim.reports.text import side_by_side
from edusim.study.record import RunRecord


def series_names(run: RunRecord, figures: pd.DataFrame) -> pd.Series:
    """Each row's method, with its estimand where the method has several in a cell."""
    counts = figures.groupby([figures.index, "method"])["estimand"].transform("nunique")
    methods = figures["method"].map(run.scenario.label)
    return methods.mask(counts > 1, methods + ": " + figures["estimand"].map(run.scenario.label))


def paper_table(
    run: RunRecord,
    figures: pd.DataFrame,
    measures: Sequence[str],
    digits: int | None = None,
    wide: bool = False,
) -> pd.DataFrame:
    """`figures` are indexed by cell. A `wide` table has a column for each method."""
    table = side_by_side(figures, measures, digits)
    keys = run.cells[[key for key in run.cells if key in figures]]
    if not wide:
        return run.labelled(keys.join(table, how="right"))
    table["series"] = series_names(run, table)
    blocks = []
    for name in [*measures, "failed"] if table["failed"].any() else measures:
        texts = table[name].fillna("–").astype(str)
        columns = texts.groupby([table.index, table["series"]], sort=False).max().unstack()
        block = run.labelled(keys.loc[columns.index].assign(measure=name))
        blocks.append(pd.concat([block, columns[table["series"].unique()].fillna("–")], axis=1))
    whole = pd.concat(blocks)
    return whole if len(blocks) > 1 else whole.drop(columns=run.scenario.label("measure"))
