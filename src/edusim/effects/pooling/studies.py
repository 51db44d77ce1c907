"""From a table with one row an effect to each study's estimate and standard error."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from edusim.core import limits
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, listing
from edusim.core.options import Alpha, Flag, Out
from edusim.core.wording import option
from edusim.effects.pooling.totals import Effects, summary_rows
from edusim.tables.doubts.codes import require_clear_codes
from edusim.tables.doubts.rows import TOO_LARGE, refuse_rows
from edusim.tables.options import FileOptions, MainFile, MaybeName
from edusim.tables.reading import read_table
from edusim.tables.table import Table

_ESTIMATES = ("estimate", "yi")
_ERRORS = ("se", "sei")
_VARIANCES = ("vi", "variance")
_NAMES = ("study", "study id", "studyid", "study name", "studlab", "slab")
_CODES = (9, 99, 888, 999, 9999, 99999)
_PRECISION = 1e-15
_CODE_DISTANCE = 5
"""A value such as −99 is a code if it is over so many times the size of the other rows."""


class PoolOptions(FileOptions):
    """The options of `pool`."""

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


@dataclass(frozen=True, kw_only=True)
class Studies:
    """One estimate and one standard error for each study."""

    names: list[str]
    estimates: Floats
    errors: Floats
    has_repeats: bool
    """Whether some study had several rows."""
    notes: list[str]


def read_studies(options: PoolOptions) -> Studies:
    """Read the file or DataFrame that the `options` name.

    A column that is not named is looked for under its usual titles, metafor's among them.
    """
    if options.se and options.variance:
        raise InputError("give the standard errors or the variances, not both.")
    named = [options.estimate, options.se, options.variance, options.study]
    wanted = [*filter(None, named), *_ESTIMATES, *_ERRORS, *_VARIANCES, *_NAMES]
    table = read_table(options.file, wanted, options)
    limits.require_within(len(table.rows), limits.STUDIES, f"studies in {table.source}")
    estimate = options.estimate or _first_of(table, _ESTIMATES) or "estimate"
    study = options.study or _first_of(table, _NAMES)
    spread, is_variance = _spread_column(table, options)
    require_clear_codes([table], [estimate, spread])
    effects = _effects(table, estimate, spread, is_variance)

    summary = summary_rows(table, study, estimate, effects)
    empty = np.isnan(effects.values) & ~summary
    kept = ~summary & ~empty
    what = "variance" if is_variance else "standard error"
    refuse_rows(table, kept & ~(effects.errors > 0), f"the {what} must be a positive number")
    _refuse_extremes(table, kept, effects)

    notes = list(table.notes)
    if is_variance:
        notes.append(f"Read '{table.title(spread)}' as variances.")
    for rows, why in ((summary, "as a summary of other studies"), (empty, "with no estimate")):
        if rows.any():
            notes.append(f"Left out {why}: row {listing(np.array(table.lines)[rows])}.")
    if not study:
        notes.append("No column is named as the study, so each row counts as a study of its own.")
    return _by_study(_rows_of_studies(table, study, kept), effects, notes)


def _refuse_extremes(table: Table, kept: Flags, effects: Effects) -> None:
    """Refuse numbers whose squares would overflow, or be lost in rounding beside the others."""
    sizes = np.where(kept, np.maximum(abs(effects.values), effects.errors), 0)
    refuse_rows(table, sizes > limits.MAGNITUDE, TOO_LARGE)
    smallest = max(sizes.max(initial=0) * _PRECISION, 1 / limits.MAGNITUDE)
    why = f"the standard error is too small to pool with these numbers: under {smallest:.0e}"
    refuse_rows(table, kept & (effects.errors < smallest), why)


def _first_of(table: Table, titles: tuple[str, ...]) -> str | None:
    return next(filter(table.has, titles), None)


def _spread_column(table: Table, options: PoolOptions) -> tuple[str, bool]:
    """The title of the standard errors or variances, and whether they are variances."""
    if options.variance:
        return options.variance, True
    if se := options.se or _first_of(table, _ERRORS):
        return se, False
    if variance := _first_of(table, _VARIANCES):
        return variance, True
    return "se", False


def _effects(table: Table, estimate: str, spread: str, is_variance: bool) -> Effects:
    """Each row's numbers. A negative variance gives a negative error, which is refused later."""
    values = table.numbers(estimate)
    spreads = table.numbers(spread)
    errors = np.sign(spreads) * np.sqrt(abs(spreads)) if is_variance else spreads
    _refuse_codes(table, estimate, values, beside=abs(errors) if is_variance else errors)
    _refuse_codes(table, spread, spreads, beside=abs(values))
    return Effects(values, errors)


def _refuse_codes(table: Table, title: str, numbers: Floats, beside: Floats) -> None:
    """Refuse a code for a missing value. The column `beside` helps to tell the usual size."""
    coded = np.isin(abs(numbers), _CODES)
    others = ~coded & ~np.isnan(numbers) & ~np.isnan(beside)
    if not others.any() or table.is_as_is(title):
        return
    usual_size = max(abs(numbers[others]).max(), np.median(beside[others]))
    far = coded & (abs(numbers) / _CODE_DISTANCE > usual_size)
    if far.any():
        row = int(far.argmax())
        complaint = (
            "looks like a code. Say that it is missing with "
            f"{option('missing_code', f'{title}={numbers[row]:.0f}')}, "
            f"or that it is real with {option('as_is', title)}"
        )
        raise table.fault(title, table.cells(title)[row], complaint)


def _rows_of_studies(table: Table, study: str | None, kept: Flags) -> dict[str, list[int]]:
    """The kept rows of each study, by its name. Without names, a row goes by its number."""
    kept_rows = np.flatnonzero(kept).tolist()
    if not study:
        return {str(row + 1): [row] for row in kept_rows}
    names = table.labels(study)
    refuse_rows(table, kept & [name is None for name in names], "the study has no name")
    is_copy = pd.Series(map(tuple, table.rows)).duplicated().to_numpy()
    refuse_rows(table, kept & is_copy, "this study is listed twice")
    rows: dict[str, list[int]] = {}
    for row in kept_rows:
        rows.setdefault(str(names[row]), []).append(row)
    return rows


def _by_study(rows: dict[str, list[int]], effects: Effects, notes: list[str]) -> Studies:
    """The effects of one study become their weighted mean.

    The same mean of their errors is its error if they correlate perfectly, and a bound otherwise.
    """

    def means(numbers: Floats) -> Floats:
        return np.array(
            [np.average(numbers[own], weights=effects.errors[own] ** -2.0) for own in rows.values()]
        )

    repeated = [name for name, own in rows.items() if len(own) > 1]
    if repeated:
        notes = [
            *notes,
            f"Several effects of one study count as one, their weighted mean: {listing(repeated)}. "
            "If they come from different students, give each a name of its own.",
        ]
    return Studies(
        names=list(rows),
        estimates=means(effects.values),
        errors=means(effects.errors),
        has_repeats=bool(repeated),
        notes=notes,
    )
