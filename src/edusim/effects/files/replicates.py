"""From a table of results that were simulated elsewhere to groups of comparable rows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from edusim.core.arrays import Floats
from edusim.core.errors import InputError, listing
from edusim.tables.numbers import NO_MARK
from edusim.tables.options import FileOptions
from edusim.tables.reading import read_table
from edusim.tables.table import Table

_FAILED = NO_MARK | {"inf", "-inf", "+inf"}
_USUAL_TITLES = {
    "low": r"(ci|conf)?(lo|low|lower|lwr|lb|lcl|ll)(ci|cl|limit|bound)?(95)?|cil",
    "high": r"(ci|conf)?(hi|high|up|upper|upr|ub|ucl|ul)(ci|cl|limit|bound)?(95)?|ciu",
    "p": r"p|pval|pvalue",
    "df": r"(den|denom|resid|residual|error)?(df|dof)(den|denom|resid|residual|error|satt\w*|kr)?"
    r"|ddf|degreesoffreedom",
}
_REPLICATE = re.compile(r"(rep|replicate|replication|dataset|sim)(no|id|num|number)?")
_FEWEST_FOR_LIMITS = 10
_OWN_EXPORT = ("cell", "replicate", "method", "estimand", "unit")
_YES_OR_NO = {"0", "1", "0.0", "1.0", "true", "false", ""}


@dataclass(frozen=True)
class Simulated:
    groups: pd.DataFrame
    """Each row's cell and estimand, where there are several, and its `method`."""
    numbers: pd.DataFrame
    """Its replicate, estimate, se, truth, low, high, p and df, with NaN for what is not given."""
    notes: list[str]


def read_replicates(
    source: object,
    *,
    truth: float | str,
    estimate: str,
    se: str,
    method: str | None,
    by: Sequence[str],
    ignore: Sequence[str],
    options: FileOptions,
) -> Simulated:
    table = read_table(source, [estimate, se, method or "method", *by], options)
    count = len(table.rows)
    if method or table.has("method"):
        method = table.title(method or "method")
    methods = pd.Series(table.labels(method, frozenset([""])) if method else ["all"] * count)
    truths = table.numbers(truth) if isinstance(truth, str) else np.full(count, truth, float)
    _require(table, np.isfinite(truths) | np.isnan(table.numbers(estimate, _FAILED)), "a truth")
    _require(table, methods.notna(), "a method")

    is_own = all(map(table.has, _OWN_EXPORT))
    keys = [title for title in dict.fromkeys(map(table.title, by)) if title != method]
    if is_own:
        varied = table.header[: table.header.index(table.title("cell"))]
        keys = list(dict.fromkeys([*filter(None, varied), "cell", "estimand", *keys]))
    # A blank is a cell's label like any other. As a missing value, its rows would be in no group.
    groups = pd.DataFrame({title: table.labels(title, frozenset()) for title in keys}).fillna("")
    groups = groups.assign(method=methods)
    group = groups.groupby(list(groups), sort=False).ngroup()

    cleared = set(table.header) if is_own else set(map(table.title, ignore))
    given = _inference_titles(table, group, cleared, taken={estimate, se, str(truth), *keys})
    if "low" not in given:
        given |= _limits_by_values(table, estimate, cleared | {se, str(truth), *keys})
    titles = {"estimate": estimate, **given}
    if table.has(se) or se != "se" or "low" not in given:
        titles["se"] = se
    numbers = pd.DataFrame({name: table.numbers(title, _FAILED) for name, title in titles.items()})
    numbers = numbers.reindex(columns=["estimate", "se", *_USUAL_TITLES]).assign(truth=truths)
    _require(table, ~(numbers["low"] > numbers["high"]), "a lower limit below its upper limit")
    _require(table, ~(numbers["df"] <= 0), "positive degrees of freedom")

    if is_own:
        numbers["replicate"] = table.numbers("replicate")
        twice = groups.assign(replicate=numbers["replicate"], unit=table.cells("unit")).duplicated()
        _require(table, ~twice, "a replicate of its own, so the file mixes runs")
        groups = _failures_for_each_estimand(groups)
        numbers = numbers.loc[groups.pop("row")].reset_index(drop=True)
    else:
        numbers["replicate"] = np.arange(count)
        # Degrees of freedom may also be what tells two cells apart.
        results = {table.title(title) for name, title in titles.items() if name != "df"}
        _refuse_mixed(table, group, numbers["estimate"].to_numpy(), cleared | results)

    notes = [*table.notes]
    if given:
        notes.append(f"Intervals and tests use the file's own {listing(given.values())}.")
    return Simulated(groups, numbers, notes)


def _failures_for_each_estimand(groups: pd.DataFrame) -> pd.DataFrame:
    """Our own failed replicates name no estimand, and count against all of their method's."""
    rows = groups.assign(row=groups.index)
    failed = rows["estimand"] == ""
    known = rows.loc[~failed, ["cell", "method", "estimand"]].drop_duplicates()
    copies = rows[failed].drop(columns="estimand").merge(known, how="left").fillna({"estimand": ""})
    return pd.concat([rows[~failed], copies]).sort_values("row", kind="stable", ignore_index=True)


def _require(table: Table, sound: "pd.Series | np.ndarray", what: str) -> None:
    if not sound.all():
        raise InputError(f"{table.source}, row {table.lines[int(sound.argmin())]} lacks {what}.")


def _bare(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold())


def _inference_titles(
    table: Table, group: pd.Series, cleared: set[str], taken: set[str]
) -> dict[str, str]:
    """The columns of limits, p-values and degrees of freedom, by their usual titles."""
    found: dict[str, str] = {}
    for name, pattern in _USUAL_TITLES.items():
        for title in table.header:
            if title in taken or not re.fullmatch(pattern, _bare(title)):
                continue
            # A column `p` that hardly varies is a setting, such as a number of predictors.
            cells = pd.Series(table.cells(title))
            is_setting = cells.groupby(group).nunique().max() == 1 < group.value_counts().max()
            is_setting = is_setting or _repeats_like_a_setting(cells, group)
            if name == "df" or title in cleared or not is_setting:
                found.setdefault(name, title)
    if "p" in found and (abs(table.numbers(found["p"], _FAILED) - 0.5) > 0.5).any():
        del found["p"]
    if ("low" in found) != ("high" in found):
        alone = found.get("low") or found["high"]
        raise InputError(f"{table.source}: '{alone}' is one limit. Name the two 'low' and 'high'.")
    return found


def _limits_by_values(table: Table, estimate: str, barred: set[str]) -> dict[str, str]:
    """Under any titles, limits move with the estimate, about equally far below and above it."""
    quiet = table.unnoted()
    estimates = pd.Series(quiet.numbers(estimate, _FAILED))
    below, above = dict[str, float](), dict[str, float]()
    for title in (title for title in table.unique_titles if title not in barred):
        with suppress(InputError), np.errstate(all="ignore"):  # words are no limits
            values = pd.Series(quiet.numbers(title, _FAILED))
            gaps = (values - estimates).dropna()
            if len(gaps) < _FEWEST_FOR_LIMITS or not values.corr(estimates) > 0.2:
                continue
            # A bootstrap's limits can leave out the estimate now and then.
            if (gaps < 0).mean() > 0.95:
                below[title] = -gaps.median()
            elif (gaps > 0).mean() > 0.95:
                above[title] = gaps.median()
    pairs = [(low, high) for low in below for high in above if 0.5 < below[low] / above[high] < 2]
    if len(pairs) > 1:
        titles = dict.fromkeys(title for pair in pairs for title in pair)
        raise InputError(
            f"{table.source}: {listing(titles)} all look like limits. Name the two to use 'low' "
            "and 'high', or leave the others out with --ignore."
        )
    return {"low": pairs[0][0], "high": pairs[0][1]} if pairs else {}


def _repeats_like_a_setting(cells: pd.Series, group: pd.Series) -> bool:
    """Whether some group has several values, which all recur. A measurement has stray values."""
    for _, own in cells.groupby(group):
        counts = own.value_counts()
        recurring = (counts > 1).sum()
        strays = len(counts) - recurring
        if recurring < 2 or strays > max(1, len(counts) / 10):
            continue
        # Whether an interval covered, say: mostly one answer, and the other here and there.
        is_verdict = (
            set(own.str.casefold()) <= _YES_OR_NO
            and counts.max() > 3 * counts.min()
            and (own != own.shift()).sum() > counts.min()
        )
        if not is_verdict:
            return True
    return False


def _refuse_mixed(table: Table, group: pd.Series, estimates: Floats, cleared: set[str]) -> None:
    """Within one method and cell, no other column may sort the rows into kinds."""
    scored = ~np.isnan(estimates)
    suspects: dict[str, int] = {}
    for place, title in enumerate(table.header):
        cells = pd.Series([row[place].strip() for row in table.rows])
        # What only the failed rows differ in, such as a message, is no setting.
        if title in cleared or not (cells[scored].groupby(group).nunique() > 1).any():
            continue
        repeats_a_replicate = (
            _REPLICATE.fullmatch(_bare(title))
            and pd.concat([group, cells], axis=1).duplicated().any()
        )
        if repeats_a_replicate or _repeats_like_a_setting(cells, group):
            suspects[title] = cells.nunique()
    if not suspects:
        return
    # Replicates have the most values, and repeat only because of the other columns.
    title = min(
        suspects, key=lambda each: (bool(_REPLICATE.fullmatch(_bare(each))), suspects[each])
    )
    raise InputError(
        f"{table.source}: one method's rows repeat {suspects[title]} values of '{title}', so the "
        f"file mixes cells or estimands. Keep them apart with --by '{title}', or with the column "
        f"that names them. If they are one cell, give --ignore '{title}'."
    )
