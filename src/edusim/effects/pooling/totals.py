"""Rows of a table of studies that sum up other rows, and so must not be pooled again."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.tables.doubts.rows import refuse_rows
from edusim.tables.numbers import marks_that_fit
from edusim.tables.table import Table
from edusim.tables.titles import plain

_SUMMARY = re.compile(
    r"((sub|grand )?total|(weighted )?(mean|average)|combined|summary|overall|pooled|all studies"
    r"|gesamt|(re|fe|ee) model|(random|fixed|common|equal)[- ]effects?)"
    r"( (model|effect|estimate))?( for .*)?:?( ?\(.*\))?"
)
_TAU_SQUARES = np.append(0, np.geomspace(0.01, 1e4, 30))
"""The variances of true effects that a summary may have assumed, over a typical study's."""
_FEWEST_FOR_UNNAMED = 3


class Effects(NamedTuple):
    """The estimate and the standard error of each row."""

    values: Floats
    errors: Floats

    def take(self, rows: Flags) -> "Effects":
        """Those of some `rows`."""
        return Effects(self.values[rows], self.errors[rows])


def summary_rows(table: Table, study: str | None, estimate: str, effects: Effects) -> Flags:
    """The rows of a `table` that are named as summaries, and whose `effects` bear that out.

    `study` and `estimate` are the titles of those columns.
    """
    named = np.array([bool(_SUMMARY.fullmatch(plain(name))) for name in _row_names(table, study)])
    if study and table.is_as_is(study):
        return np.zeros_like(named)
    has_value = ~np.isnan(effects.values)
    studies = ~named & has_value & (effects.errors > 0)
    rounding = _rounding(table.cells(estimate))

    unfounded = np.zeros_like(named)
    for row in np.flatnonzero(named & has_value).tolist():
        slack = rounding[row] + np.nan_to_num(effects.errors[row]) / 4
        unfounded[row] = not any(
            _is_pooled(effects.values[row], slack, effects.take(studies & scope))
            for scope in _scopes(table, named, row)
        )
    fault = "this is named as a summary, but does not pool the others. Remove or rename it"
    refuse_rows(table, unfounded, fault)

    named[-1] |= _ends_in_a_total(effects, studies, rounding[-1])
    return named


def _row_names(table: Table, study: str | None) -> list[str]:
    """Each row's study, or else its text in the column that best tells rows apart."""
    texts = [
        ["" if marks_that_fit(cell.strip()) else cell.strip() for cell in column]
        for column in zip(*table.rows, strict=False)
    ]
    names = table.cells(study) if study else max(texts, key=lambda column: len(set(column)))
    return [name or first for name, first in zip(names, texts[0], strict=True)]


def _rounding(cells: list[str]) -> Floats:
    """Half of the last decimal place of each number, as it is written."""
    decimals = [len(re.split("[.,]", cell + ".")[1]) for cell in cells]
    return 0.5 * 10.0 ** -np.array(decimals)


def _scopes(table: Table, named: Flags, row: int) -> Iterator[Flags]:
    """What a summary may pool: all rows, those since the last one, or those that share a cell."""
    place = np.arange(len(named))
    yield np.ones(len(named), bool)
    previous = max(place[named & (place < row)], default=-1)
    yield (previous < place) & (place < row)
    for column, cell in enumerate(table.rows[row][: len(table.header)]):
        yield np.array([other[column] == cell for other in table.rows])


def _is_pooled(value: float, slack: float, studies: Effects) -> bool:
    """Whether a value is the studies' weighted mean, for some spread of their true effects."""
    if not len(studies.values):
        return False
    tau_squares = _TAU_SQUARES * np.median(studies.errors) ** 2
    weights = 1 / (studies.errors**2 + tau_squares[:, None])
    means = weights @ studies.values / weights.sum(axis=1)
    return bool(means.min() - slack <= value <= means.max() + slack)


def _ends_in_a_total(effects: Effects, studies: Flags, rounding: float) -> bool:
    """Whether the last row, under any name, has both numbers of the others' complete pooling."""
    above = effects.take(np.append(studies[:-1], False))
    if len(above.values) < _FEWEST_FOR_UNNAMED:
        return False
    weights = above.errors**-2.0
    mean = np.average(above.values, weights=weights)
    se = weights.sum() ** -0.5
    last = [effects.values[-1], effects.errors[-1]]
    return np.allclose(last, [mean, se], rtol=0, atol=min(rounding, se / 8))
