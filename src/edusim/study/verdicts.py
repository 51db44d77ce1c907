"""Which figures miss their ideal, and which methods lead, by more than Monte Carlo error allows.

A study makes many tests at once. Bonferroni's rule shares out a 5% chance of any false claim.
"""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtri

from edusim.core.arrays import Floats
from edusim.core.mcse import ROUNDING
from edusim.core.measure import Measure
from edusim.study.chance import beyond_chance, p_above, p_as_often
from edusim.study.record import RunRecord
from edusim.study.summary import topics

_FALSE_MISSES = 0.04
"""With the usual risk for leads, this makes 5%."""
_NEAR_THE_LEVEL = 5
"""A p-value within this factor of the level is no miss, but is worth more replicates."""
_ALWAYS_NAMED = 5
"""So is a gap of this many errors, however few the replicates or many the tests."""
SMALL_MISS = 0.2
"""In SDs of one replicate. It is about what takes a coverage of 0.95 down to 0.90."""
_POWER = 0.8


def by_cell(run: RunRecord, table: pd.DataFrame) -> pd.DataFrame:
    """One of a run's tables, with each cell's number in place of its varied values."""
    return table.drop(columns=list(run.cells)).reset_index(names="cell")


def topics_of(run: RunRecord, rows: pd.DataFrame) -> pd.Series:
    """The question that each of some rows of `run.measured` answers."""
    answerers = zip(rows.index, rows["method"], strict=True)
    return rows["estimand"].map(topics(run.task, zip(answerers, rows["estimand"], strict=True)))


def ordinary_rows(run: RunRecord) -> pd.DataFrame:
    """The defined figures outside the what-ifs, indexed by their places in `run.summary`."""
    rows = by_cell(run, run.measured)
    rows["truth_error"] = rows["cell"].map(dict(enumerate(run.manifest.truth_errors))).fillna(0.0)
    rows["unit"] = [run.manifest.units[cell] if run.manifest.units else "" for cell in rows["cell"]]
    return rows[~rows["cell"].isin(run.what_ifs()) & rows["value"].notna()]


def with_ideals(run: RunRecord, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that are held to an ideal, with their measures' `ideal`, `better` and `is_share`."""
    traits = pd.DataFrame(
        [
            (each.ideal_at(run.scenario.alpha), each.better or "", each.is_share)
            for each in run.task.all_measures.values()
        ],
        index=list(run.task.all_measures),
        columns=["ideal", "better", "is_share"],
    )
    rows = run.task.held_to_ideal(rows.join(traits.astype({"ideal": float}), on="measure"))
    # An uncertain truth adds to the error of a mean error. What it does to others is not known.
    is_mean_error = (rows["ideal"] == 0) & ~rows["is_share"]
    return rows[rows["ideal"].notna() & (is_mean_error | (rows["truth_error"] == 0))]


def judge(rows: pd.DataFrame) -> pd.DataFrame:
    """Test rows against their ideals. This adds `gap`, `error`, `df`, `misses` and `doubtful`."""
    value, mcse, used, ideal, truth_error = (
        rows[name].to_numpy(float) for name in ("value", "mcse", "used", "ideal", "truth_error")
    )
    is_share = rows["is_share"].to_numpy(bool)
    gap = value - ideal
    error = np.hypot(mcse, truth_error)
    with np.errstate(all="ignore"):
        # This is Satterthwaite's rule, where the truth's error is known exactly.
        df = (used - 1) * np.where(truth_error > 0, (error / mcse) ** 4, 1)
        of_mean = 2 * p_above(np.abs(gap), error, df)
        p = np.where(is_share, _share_p(value, mcse, used, ideal, of_mean), of_mean)

    better = rows["better"].to_numpy()
    beats_ideal = np.where(gap > 0, better == "higher", better == "lower")
    is_off = (np.abs(gap) > ROUNDING) & ~beats_ideal
    misses = is_off & beyond_chance(p, len(rows), _FALSE_MISSES)
    is_far = ~is_share & (np.abs(gap) >= _ALWAYS_NAMED * error - ROUNDING)
    is_near = beyond_chance(p / _NEAR_THE_LEVEL, len(rows), _FALSE_MISSES)
    doubtful = is_off & ~misses & (is_far | is_near)
    return rows.assign(gap=gap, error=error, df=df, misses=misses, doubtful=doubtful)


def _share_p(share: Floats, mcse: Floats, used: Floats, ideal: Floats, of_mean: Floats) -> Floats:
    """The exact binomial test.

    Replicates with several rows count as so many independent ones as would give the same MCSE.
    That number is only an estimate, so there the t test must agree.
    """
    count = np.where(mcse > ROUNDING, share * (1 - share) / mcse**2, used)
    exact = 2 * np.minimum(p_as_often(share, count, ideal), p_as_often(1 - share, count, 1 - ideal))
    return np.where(count > used + 0.5, np.maximum(exact, of_mean), exact)


def replicates_wanted(tests: int) -> int:
    """How many replicates, to the next hundred, let so many `tests` find a small miss."""
    errors = ndtri(1 - _FALSE_MISSES / tests / 2) + ndtri(_POWER)
    return 100 * math.ceil((errors / SMALL_MISS) ** 2 / 100)


def _both_ways(run: RunRecord, measure: Measure) -> pd.DataFrame:
    """Each paired difference in a measure twice, so that every method stands first in its own."""
    pairs = by_cell(run, run.paired).dropna(subset="value")
    are_rivals = ~pairs[["method", "versus"]].isin(run.references).any(axis=1)
    pairs = pairs[(pairs["measure"] == measure.name) & are_rivals]
    turned = pairs.assign(method=pairs["versus"], versus=pairs["method"], value=-pairs["value"])
    return pd.concat([pairs, turned], ignore_index=True)


def contests(run: RunRecord, measure: Measure, rows: pd.DataFrame) -> pd.DataFrame:
    """By how much each `method` leads each other one, `versus`, where both have ordinary `rows`.

    The p-values are of a lead, and of being behind, on the draws that both answered.
    """
    topics = topics_of(run, rows.set_index("cell"))
    asked = pd.MultiIndex.from_arrays([rows["cell"], topics])
    both = _both_ways(run, measure)
    both = both[both.set_index(["cell", "estimand"]).index.isin(asked)].copy()
    if measure.better == "lower":
        both["value"] = -both["value"]
    lead, mcse, used = (both[name].to_numpy(float) for name in ("value", "mcse", "used"))
    return both.assign(p=p_above(lead, mcse, used - 1), p_behind=p_above(-lead, mcse, used - 1))


def leads(run: RunRecord, measure: Measure, rows: pd.DataFrame) -> pd.DataFrame:
    """For each cell and topic of some `rows`: the best `method`, and its lead over the next.

    A lead is `clear` when the method beats every rival.
    """
    both = contests(run, measure, rows)
    contender = ["cell", "estimand", "method"]
    both["p"] = both.groupby(contender)["p"].transform("max")
    narrowest = both.sort_values("value", kind="stable").drop_duplicates(contender)
    best = narrowest.drop_duplicates(["cell", "estimand"], keep="last").sort_values("cell")
    return best.assign(clear=beyond_chance(best["p"], len(narrowest)))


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
    rows = rows[~rows["method"].isin(run.references)]
    pairs = _both_ways(run, measure)
    tables = []
    for topic, own in rows.groupby(topics_of(run, rows), sort=False):
        answering = own.groupby(level=0)["method"].transform("nunique")
        complete = own[answering == own["method"].nunique()]
        if complete.empty:
            continue
        table = _by_merit(complete, measure)
        rivals = pairs[(pairs["estimand"] == topic) & pairs["cell"].isin(complete.index)]
        best = table.index[0]
        gaps = rivals[rivals["versus"] == best].groupby("method")[["value", "mcse"]].mean()
        gaps.loc[best] = 0.0
        table[["behind", "behind_mcse"]] = gaps
        tables.append(table.assign(failed=failures, estimand=topic).reset_index())
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _by_merit(rows: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    merit = rows["value"] if measure.better == "higher" else -rows["value"]
    wins = merit == merit.groupby(level=0).transform("max")
    by_method = rows.assign(best_in=wins).groupby("method")
    table = by_method.agg({"value": "mean", "mcse": "mean", "best_in": "sum"})
    table["cells"] = rows.index.nunique()
    return table.sort_values("value", ascending=measure.better == "lower")
