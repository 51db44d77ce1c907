"""A regression that is written as expressions."""

import re
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import AfterValidator, BeforeValidator, Field

from edusim.core import limits
from edusim.core.arrays import Codes, Columns, Flags, Floats
from edusim.core.errors import InputError
from edusim.core.options import one_or_many
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Traits
from edusim.effects.estimators.base import Comparison
from edusim.effects.language.formulas import formula
from edusim.effects.numerics.absorbing import regress_absorbing
from edusim.effects.numerics.groups import compared, require_two_groups

Expression = Annotated[str, AfterValidator(lambda text: formula(text).text)]
Expressions = Annotated[tuple[Expression, ...], BeforeValidator(one_or_many)]


class _Design(NamedTuple):
    """The students who are used, and their numbers."""

    cohort: Cohort
    terms: list[Floats]
    """That of the effect comes last."""
    groupings: list[Codes]
    weights: Floats


class Regression(Comparison):
    """A regression of the score on the treatment, adjusted for whatever the scenario names.

    It is least squares on `treated` and any terms that you write, with HC2 or CR2 errors.
    Expressions see `treated`, `outcome`, the priors and activities by name, and `block`, `cluster`,
    `subgroup` and `experiment`. A student with no weight, or with a gap in a term, is left out.
    """

    draws_randomly = False
    traits = Traits()

    terms: Expressions = Field((), description="The terms beside `treated` and the intercept.")
    effect: Expression = Field("treated", description="The term whose coefficient is reported.")
    weights: Expression | None = Field(None, description="Each student's weight, as a precision.")
    absorb: Expressions | None = Field(
        None, description="Each value of these gets an intercept. Default: any block."
    )
    cluster: Expression | None = Field(
        None, description="The units of the error. Default: any cluster."
    )

    def prepare(self, cohort: Cohort) -> Cohort:
        return compared(super().chosen(cohort))

    def chosen(self, cohort: Cohort) -> Cohort:
        return self._design(self.prepare(cohort)).cohort

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort, terms, groupings, weights = self._design(cohort)
        require_two_groups(cohort)
        columns = np.column_stack([*terms, cohort.outcome])
        cluster = None if cohort.cluster is None else _numbered(cohort.cluster)
        estimate = regress_absorbing(columns, groupings, weights, cluster)
        is_like_ancova = "block" in self._absorbed(cohort) and not self.weights
        return replace(estimate, target="overlap") if is_like_ancova else estimate

    def _absorbed(self, cohort: Cohort) -> tuple[str, ...]:
        if self.absorb is not None:
            return self.absorb
        return () if cohort.block is None else ("block",)

    def _design(self, cohort: Cohort) -> _Design:
        controls = [each for each in dict.fromkeys(["treated", *self.terms]) if each != self.effect]
        cells = len(cohort) * (len(controls) + len(self._absorbed(cohort)))
        limits.require_within(cells, limits.ARRAY_CELLS, "array cells in a regression")
        columns = _named_columns(cohort)
        weights = _worked_out(self.weights or "1", columns, np.ones(len(cohort), bool))
        if (weights < 0).any():
            raise InputError(f"the weights `{self.weights}` cannot be negative. Try max(0, …).")
        used = weights > 0
        if self.weights and not used.any():
            raise InputError(f"the weights `{self.weights}` leave out every student.")
        terms = [_worked_out(each, columns, used) for each in [*controls, self.effect]]
        groupings = [_worked_out(each, columns, used) for each in self._absorbed(cohort)]
        if self.cluster and self.clustered:
            units = _worked_out(self.cluster, columns, used)
            cohort = replace(cohort, cluster=np.where(np.isnan(units), -1, _numbered(units)))
        used &= ~np.isnan([*terms, *groupings]).any(axis=0)
        return _Design(
            cohort=cohort if used.all() else cohort.take(used),
            terms=[each[used] for each in terms],
            groupings=[_numbered(each[used]) for each in groupings],
            weights=weights[used],
        )


def _named_columns(cohort: Cohort) -> Columns:
    """A title such as "Quiz 1" goes by the name Quiz_1, unless a column has that very title."""
    columns = cohort.columns() | {"outcome": cohort.outcome}
    titles = [title for title in columns if not title.isidentifier()]
    renamed = {re.sub(r"\W+|^(?=\d)", "_", title): columns.pop(title) for title in titles}
    if len(renamed) < len(titles):
        raise InputError("two columns' titles differ only in punctuation. Rename one.")
    return renamed | columns


def _worked_out(text: str, columns: Columns, used: Flags) -> Floats:
    """Only a gap in the data may leave a `used` student without a value."""
    written = formula(text)
    values = written.of(columns, len(used))
    faulty = used & ~np.isfinite(values)
    if faulty.any():
        for name in written.names:
            faulty &= ~(np.isnan(values) & np.isnan(columns.get(name, np.nan)))
    if faulty.any():
        raise InputError(
            f"`{text}` is not finite for some students. Look for a division by 0, or the log or "
            "root of a negative number."
        )
    return values


def _numbered(values: Floats | Codes) -> Codes:
    return np.unique(values, return_inverse=True)[1]
