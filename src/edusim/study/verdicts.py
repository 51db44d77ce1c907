"""Which figures miss their ideal, and which methods lead, by more than Monte Carlo error allows.

A study makes many tests at once. Bonferroni's rule shares out a 5% chance of any false claim.
"""

import math

import numpy as np
import pandas as pd
from scipy.special import betainc, ndtri, stdtr

from edusim.core.arrays import Floats
from edusim.core.measure import Measure
from edusim.study.record import RunRecord

ROUNDING = 1e-9
_FALSE_MISSES = 0.04
_FALSE_LEADS = 0.01
_NEAR_THE_LEVEL = 5
"""A p-value within this factor of the level is no miss, but is worth more replicates."""
_ALWAYS_NAMED = 5
"""So is a gap of this many errors, however few the replicates or many the tests."""
_SMALL_MISS = 0.2
"""In SDs of one replicate. It is about what takes a coverage of 0.95 down to 0.90."""
_POWER = 0.8


def ordinary_rows(run: RunRecord) -> pd.DataFrame:
    """The defined figures outside the what-ifs, indexed by their places in `run.summary`."""
    rows = run.measured.drop(columns=list(run.cells)).reset_index(names="cell")
    rows["truth_error"] = rows["cell"].map(dict(enumerate(run.manifest.truth_errors))).fillna(0.0)
    rows["unit"] = [_unit(run, cell) for cell in rows["cell"]]
    return rows[~rows["cell"].isin(run.what_ifs()) & rows["value"].notna()]


def _unit(run: RunRecord, cell: int) -> str:
    return run.manifest.units[cell] if run.manifest.units else ""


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
        of_mean = 2 * _chance_above(np.abs(gap), error, df)
        p = np.where(is_share, _share_p(value, mcse, used, ideal, of_mean), of_mean)

    better = rows["better"].to_numpy()
    beats_ideal = np.where(gap > 0, better == "higher", better == "lower")
    is_off = (np.abs(gap) > ROUNDING) & ~beats_ideal
    level = _FALSE_MISSES / max(len(rows), 1)
    misses = is_off & (p < level)
    is_far = ~is_share & (np.abs(gap) >= _ALWAYS_NAMED * error - ROUNDING)
    doubtful = is_off & ~misses & (is_far | (p < _NEAR_THE_LEVEL * level))
    return rows.assign(gap=gap, error=error, df=df, misses=misses, doubtful=doubtful)


def _chance_above(gap: Floats, error: Floats, df: Floats) -> Floats:
    """One tail of t. Replicates that all agree may do so by luck, so they get the sign test."""
    with np.errstate(all="ignore"):
        of_t = stdtr(df, -gap / error)
    of_signs = np.where(gap > ROUNDING, 0.5 ** (df + 1), 1.0)
    return np.nan_to_num(np.where(error < ROUNDING, of_signs, of_t), nan=1.0)


def _share_p(share: Floats, mcse: Floats, used: Floats, ideal: Floats, of_mean: Floats) -> Floats:
    """The exact binomial test.

    Replicates with several rows count as so many independent ones as would give the same MCSE.
    That number is only an estimate, so there the t test must agree.
    """
    trials = np.where(mcse > ROUNDING, share * (1 - share) / mcse**2, used)
    hits = share * trials
    at_most = np.where(share < 1, betainc(trials - hits, hits + 1, 1 - ideal), 1.0)
    at_least = np.where(share > 0, betainc(hits, trials - hits + 1, ideal), 1.0)
    exact = 2 * np.minimum(at_most, at_least)
    return np.where(trials > used + 0.5, np.maximum(exact, of_mean), exact)


def replicates_wanted(tests: int) -> int:
    """How many replicates, to the next hundred, let so many `tests` find a small miss."""
    errors = ndtri(1 - _FALSE_MISSES / tests / 2) + ndtri(_POWER)
    return 100 * math.ceil((errors / _SMALL_MISS) ** 2 / 100)


def leads(run: RunRecord, measure: Measure) -> pd.DataFrame:
    """For each ordinary cell and topic: the best `method`, and its lead over the next, `versus`.

    A lead is `clear` when the method beats every rival, on the draws that both answered.
    """
    pairs = run.paired.drop(columns=list(run.cells)).reset_index(names="cell")
    pairs = pairs[(pairs["measure"] == measure.name) & ~pairs["cell"].isin(run.what_ifs())]
    pairs = pairs.dropna(subset="value")
    turned = pairs.assign(method=pairs["versus"], versus=pairs["method"], value=-pairs["value"])
    both = pd.concat([pairs, turned], ignore_index=True)
    if measure.better == "lower":
        both["value"] = -both["value"]
    lead, mcse, used = (both[name].to_numpy(float) for name in ("value", "mcse", "used"))
    both["p"] = _chance_above(lead, mcse, used - 1)

    contender = ["cell", "estimand", "method"]
    both["p"] = both.groupby(contender)["p"].transform("max")
    narrowest = both.sort_values("value", kind="stable").drop_duplicates(contender)
    best = narrowest.drop_duplicates(["cell", "estimand"], keep="last").sort_values("cell")
    return best.assign(clear=best["p"] < _FALSE_LEADS / max(len(narrowest), 1))
