"""Which columns of simulated results hold limits, p-values and degrees of freedom."""

import re

import numpy as np
import pandas as pd

from edusim.core.errors import InputError, listing
from edusim.core.wording import option
from edusim.effects.summaries.settings import bare, is_setting
from edusim.tables.numbers import NO_MARK
from edusim.tables.table import Table

FAILED = NO_MARK | {"inf", "-inf", "+inf"}
"""What a failed replicate leaves in place of a number."""
_USUAL_TITLES = {
    "low": r"(ci|conf)?(lo|low|lower|lwr|lb|lcl|ll)(ci|cl|limit|bound)?(95)?|cil",
    "high": r"(ci|conf)?(hi|high|up|upper|upr|ub|ucl|ul)(ci|cl|limit|bound)?(95)?|ciu",
    "p": r"p|pval|pvalue",
    "df": r"(den|denom|resid|residual|error)?(df|dof)(den|denom|resid|residual|error|satt\w*|kr)?"
    r"|ddf|degreesoffreedom",
}
_FEWEST_FOR_LIMITS = 10
_LEAST_CORRELATION = 0.2
_ON_ITS_SIDE = 0.95
"""The share of rows in which a limit lies on its own side. A bootstrap's strays now and then."""
_MOST_LOPSIDED = 2
"""One limit lies less than so many times as far from the estimate as the other."""


def by_titles(table: Table, group: pd.Series, cleared: set[str], taken: set[str]) -> dict[str, str]:
    """The titles of the columns low, high, p and df, where they are the usual ones.

    Args:
        table: The results.
        group: A number for each row's method and cell.
        cleared: The titles of columns that are known to be no settings.
        taken: The titles of columns that have another use.
    """
    found: dict[str, str] = {}
    for name, pattern in _USUAL_TITLES.items():
        for title in table.header:
            if title in taken or not re.fullmatch(pattern, bare(title)):
                continue
            # A column `p` that hardly varies is a setting, such as a number of predictors.
            cells = table.column(title).to_pandas()
            if name == "df" or title in cleared or not is_setting(cells, group):
                found.setdefault(name, title)
    if "p" in found:
        values = table.numbers(found["p"], FAILED)
        if ((values < 0) | (values > 1)).any():
            del found["p"]
    if ("low" in found) != ("high" in found):
        alone = found.get("low") or found["high"]
        raise InputError(f"{table.source}: '{alone}' is one limit. Name the two 'low' and 'high'.")
    return found


def limits_by_values(table: Table, estimate: str, barred: set[str]) -> dict[str, str]:
    """The titles of a `table`'s limits low and high, found among those that are not `barred`.

    Limits move with the column `estimate`, about equally far below and above it.
    """
    quiet = table.unnoted()
    estimates = pd.Series(quiet.numbers(estimate, FAILED))
    candidates = [title for title in table.unique_titles if title not in barred]
    offsets = {title: _steady_offset(quiet, title, estimates) for title in candidates}
    below = {title: -offset for title, offset in offsets.items() if offset < 0}
    above = {title: offset for title, offset in offsets.items() if offset > 0}
    pairs = [
        (low, high)
        for low in below
        for high in above
        if 1 / _MOST_LOPSIDED < below[low] / above[high] < _MOST_LOPSIDED
    ]
    if not pairs:
        return {}
    if len(pairs) > 1:
        titles = dict.fromkeys(title for pair in pairs for title in pair)
        raise InputError(
            f"{table.source}: {listing(titles)} all look like limits. Name the two to use 'low' "
            f"and 'high', or leave the others out with {option('ignore')}."
        )
    low, high = pairs[0]
    return {"low": low, "high": high}


def _steady_offset(table: Table, title: str, estimates: pd.Series) -> float:
    """How far above the estimates a column lies, if it follows them on one side. Otherwise 0."""
    try:
        values = pd.Series(table.numbers(title, FAILED))
    except InputError:
        return 0.0  # words are no limits
    with np.errstate(all="ignore"):
        gaps = (values - estimates).dropna()
        follows = len(gaps) >= _FEWEST_FOR_LIMITS and values.corr(estimates) > _LEAST_CORRELATION
    if follows and max((gaps < 0).mean(), (gaps > 0).mean()) > _ON_ITS_SIDE:
        return float(gaps.median())
    return 0.0
