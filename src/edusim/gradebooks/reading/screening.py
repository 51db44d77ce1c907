"""Marks that read well and would still mislead: codes, slips, and totals of the outcome."""

import numpy as np

from edusim.core.algebra import slope_weights
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.effects.cohort import Cohort
from edusim.tables.doubts.questions import ask_about_suspects
from edusim.tables.doubts.totals import Totals
from edusim.tables.table import Table

_SHIFT_THAT_MATTERS = 0.4
"""In standard errors of the estimate."""


def ask_about_marks(table: Table, marks: dict[str, Floats], cohort: Cohort, kept: Flags) -> None:
    """Refuse evident codes and slips among the kept students, and doubtful ones that matter."""

    def matters(rows: Flags) -> bool:
        return _moves_the_estimate(cohort, doubtful=rows[kept])

    for name, column in marks.items():
        ask_about_suspects(table, name, np.where(kept, column, np.nan), matters=matters)


def _moves_the_estimate(cohort: Cohort, doubtful: Flags) -> bool:
    """Whether leaving some students out shifts ANCOVA's estimate. If in doubt, it does."""
    regressors = np.column_stack([cohort.treated, np.ones(len(cohort)), cohort.prior])
    complete = ~np.isnan(regressors).any(axis=1)
    rest = complete & ~doubtful
    freedom = rest.sum() - regressors.shape[1]
    if cohort.activities or (doubtful & ~complete).any() or freedom <= 0:
        return True
    with_them = slope_weights(regressors[complete])[0] @ cohort.outcome[complete]
    inverse = slope_weights(regressors[rest])
    slopes = inverse @ cohort.outcome[rest]
    residuals = cohort.outcome[rest] - regressors[rest] @ slopes
    variance = residuals @ residuals / freedom
    error = np.sqrt(variance * (inverse[0] @ inverse[0]))
    return bool(abs(with_them - slopes[0]) > _SHIFT_THAT_MATTERS * error)


def refuse_totals(table: Table, outcome: str, titles: list[str]) -> None:
    """Refuse a prior or an activity that has the outcome as one of its parts."""
    if not titles:
        return
    totals = Totals(table, outcome)
    for title in titles:
        if totals.contain_outcome(title):
            reply = f"{title}=earlier"
            raise InputError(
                f"{table.source}: '{title}' is a total that contains the outcome, or follows the "
                "outcome as closely as one, so it cannot be a prior or an activity. Leave it out "
                f"or, if it is from before the treatment, say so with {option('as_is', reply)}.",
                "question",
                as_is=[reply],
            )
