"""From a table with one row an effect to each study's estimate and standard error."""

import re
import shlex
from dataclasses import dataclass

import numpy as np

from edusim.core import limits
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, listing
from edusim.tables.numbers import marks_that_fit
from edusim.tables.options import FileOptions
from edusim.tables.reading import read_table
from edusim.tables.table import Table
from edusim.tables.titles import plain

_ESTIMATES = ("estimate", "yi")
_ERRORS = ("se", "sei")
_VARIANCES = ("vi", "variance")
_NAMES = ("study", "study id", "studyid", "study name", "studlab", "slab")
_SUMMARY = re.compile(
    r"((sub|grand )?total|(weighted )?(mean|average)|combined|summary|overall|pooled|all studies"
    r"|gesamt|(re|fe|ee) model|(random|fixed|common|equal)[- ]effects?)"
    r"( (model|effect|estimate))?( for .*)?:?( ?\(.*\))?"
)
_CODES = (9, 99, 888, 999, 9999, 99999)


@dataclass(frozen=True)
class Studies:
    names: list[str]
    estimates: Floats
    errors: Floats
    has_repeats: bool
    """Whether some study had several rows."""
    notes: list[str]


def read_studies(
    source: object,
    estimate: str | None,
    se: str | None,
    variance: str | None,
    study: str | None,
    options: FileOptions,
) -> Studies:
    """A column that is not named is looked for under its usual titles, metafor's among them."""
    if se and variance:
        raise InputError("give the standard errors or the variances, not both.")
    named = [title for title in (estimate, se, variance, study) if title]
    table = read_table(source, [*named, *_ESTIMATES, *_ERRORS, *_VARIANCES, *_NAMES], options)
    limits.require_within(len(table.rows), limits.STUDIES, f"studies in {table.source}")
    estimate = estimate or _first_of(table, _ESTIMATES) or "estimate"
    study = study or _first_of(table, _NAMES)
    if not (se or variance):
        se = _first_of(table, _ERRORS)
        variance = None if se else _first_of(table, _VARIANCES)

    values = table.numbers(estimate)
    spread = variance or se or "se"
    errors = table.numbers(spread)
    _refuse_codes(table, estimate, values, np.sqrt(abs(errors)) if variance else errors)
    _refuse_codes(table, spread, errors, abs(values))
    if variance:
        errors = np.sign(errors) * np.sqrt(abs(errors))

    summary = _summary_rows(table, study, estimate, values, errors)
    empty = np.isnan(values) & ~summary
    kept = ~summary & ~empty
    what = "variance" if variance else "standard error"
    _refuse(table, kept & ~(errors > 0), f"the {what} must be a positive number")

    notes = [*table.notes]
    if variance:
        notes.append(f"Read '{table.title(variance)}' as variances.")
    for rows, why in ((summary, "as a summary of other studies"), (empty, "with no estimate")):
        if rows.any():
            notes.append(f"Left out {why}: row {listing(np.array(table.lines)[rows])}.")
    if not study:
        notes.append("No column is named as the study, so each row counts as a study of its own.")
    return _by_study(_rows_of_studies(table, study, kept), values, errors, notes)


def _first_of(table: Table, titles: tuple[str, ...]) -> str | None:
    return next(filter(table.has, titles), None)


def _refuse(table: Table, wrong: Flags, fault: str) -> None:
    if wrong.any():
        raise InputError(f"{table.source}, row {table.lines[int(wrong.argmax())]}: {fault}.")


def _refuse_codes(table: Table, title: str, numbers: Floats, beside: Floats) -> None:
    """A value such as −99 is a code if it is over five times the size of the other rows."""
    coded = np.isin(abs(numbers), _CODES)
    others = ~coded & ~np.isnan(numbers) & ~np.isnan(beside)
    if not others.any() or table.is_as_is(title):
        return
    usual_size = max(abs(numbers[others]).max(), np.median(beside[others]))
    if (far := coded & (abs(numbers) > 5 * usual_size)).any():
        row = int(far.argmax())
        complaint = (
            f"looks like a code. Say that it is missing with --missing-code={numbers[row]:g}, "
            f"or that it is real with --as-is {shlex.quote(title)}"
        )
        raise table.fault(title, table.cells(title)[row], complaint)


def _summary_rows(
    table: Table, study: str | None, estimate: str, values: Floats, errors: Floats
) -> Flags:
    """The rows that are named as summaries, and whose numbers bear that out."""
    called = np.array([bool(_SUMMARY.fullmatch(plain(name))) for name in _row_names(table, study)])
    if study and table.is_as_is(study):
        return np.zeros_like(called)
    studies = ~called & ~np.isnan(values) & (errors > 0)
    decimals = [len(re.split("[.,]", cell + ".")[1]) for cell in table.cells(estimate)]
    rounding = 0.5 * 10.0 ** -np.array(decimals)
    place = np.arange(len(values))
    for row in place[called & ~np.isnan(values)]:
        # A subtotal pools the rows since the one before, or those that share one of its cells.
        previous = max(place[called & (place < row)], default=-1)
        groups = [studies, studies & (previous < place) & (place < row)]
        for column, cell in enumerate(table.rows[row][: len(table.header)]):
            groups.append(studies & [other[column] == cell for other in table.rows])
        slack = rounding[row] + np.nan_to_num(errors[row]) / 4
        if not any(_is_pooled(values[row], slack, values[g], errors[g]) for g in groups):
            fault = "this is named as a summary, but does not pool the others. Remove or rename it"
            _refuse(table, place == row, fault)

    # In any language, a last row may give both numbers of the others' complete pooling.
    above = studies & (place < place[-1])
    if above.sum() > 2:
        weights = errors[above] ** -2.0
        pooled = [np.average(values[above], weights=weights), weights.sum() ** -0.5]
        tolerance = min(rounding[-1], pooled[1] / 8)
        called[-1] |= np.allclose([values[-1], errors[-1]], pooled, rtol=0, atol=tolerance)
    return called


def _row_names(table: Table, study: str | None) -> list[str]:
    """Each row's study, or else its text in the column that best tells rows apart."""
    texts = [
        ["" if marks_that_fit(cell.strip()) else cell.strip() for cell in column]
        for column in zip(*table.rows, strict=False)
    ]
    names = table.cells(study) if study else max(texts, key=lambda column: len(set(column)))
    return [name or first for name, first in zip(names, texts[0], strict=True)]


def _is_pooled(value: float, slack: float, values: Floats, errors: Floats) -> bool:
    """Whether a value is the studies' weighted mean, for some spread of their true effects."""
    if not len(values):
        return False
    spreads = np.append(0, np.geomspace(0.01, 1e4, 30)) * np.median(errors) ** 2
    weights = 1 / (errors**2 + spreads[:, None])
    means = weights @ values / weights.sum(axis=1)
    return bool(means.min() - slack <= value <= means.max() + slack)


def _rows_of_studies(table: Table, study: str | None, kept: Flags) -> dict[str, list[int]]:
    if not study:
        return {str(row + 1): [int(row)] for row in np.flatnonzero(kept)}
    names = table.labels(study)
    _refuse(table, kept & [name is None for name in names], "the study has no name")
    first: dict[tuple[str, ...], int] = {}
    again = [first.setdefault(tuple(cells), row) != row for row, cells in enumerate(table.rows)]
    _refuse(table, kept & again, "this study is listed twice")
    rows: dict[str, list[int]] = {}
    for row in np.flatnonzero(kept):
        rows.setdefault(str(names[row]), []).append(int(row))
    return rows


def _by_study(
    rows: dict[str, list[int]], values: Floats, errors: Floats, notes: list[str]
) -> Studies:
    """The effects of one study become their weighted mean.

    The same mean of their errors is its error if they correlate perfectly, and a bound otherwise.
    """

    def means(numbers: Floats) -> Floats:
        return np.array([np.average(numbers[r], weights=errors[r] ** -2.0) for r in rows.values()])

    repeated = [name for name, own in rows.items() if len(own) > 1]
    if repeated:
        notes = [
            *notes,
            f"Several effects of one study count as one, their weighted mean: {listing(repeated)}. "
            "If they come from different students, give each a name of its own.",
        ]
    return Studies(
        names=list(rows),
        estimates=means(values),
        errors=means(errors),
        has_repeats=bool(repeated),
        notes=notes,
    )
