"""The data that an estimator sees."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edusim.core import limits
from edusim.core.arrays import Codes, Columns, Flags, Floats
from edusim.core.errors import ContractError


def _column(kind: type, default: object = None, dimensions: int = 1) -> Any:
    """A field with a row for each student. It is then checked, subset and listed with the rest."""
    return field(default=default, metadata={"kind": kind, "dimensions": dimensions})


@dataclass(frozen=True, eq=False)
class Cohort:
    """One class, with a row for each enrolled student. A plug-in gets a read-only copy.

    A missing score is NaN: a dropout's `outcome`, or a gap in `prior`. `complete()` leaves those
    students out.
    """

    holds_students: ClassVar[bool] = True

    outcome: Floats = _column(float, MISSING)
    """The score that the treatment is meant to raise."""
    treated: Flags = _column(bool, MISSING)
    """Who is in the treated group."""
    prior: Floats = _column(float, dimensions=2)
    """Students × grades known before the course. Left out, it has no columns."""
    prior_names: tuple[str, ...] = ()
    """A name for each prior column. Default: prior_1, prior_2, …"""
    outcome_name: str = "outcome"
    """What messages and tables call the outcome."""
    indicators: tuple[str, ...] = ()
    """The prior columns that mark a category and are not grades."""
    compared: Flags | None = _column(bool)
    """False for students in neither group, who still train a predictor."""
    activities: Mapping[str, Floats] = field(default_factory=dict, metadata={"by_name": True})
    """Scores from during the course, which the treatment may have changed."""
    outcomes: Mapping[str, Floats] = field(default_factory=dict, metadata={"by_name": True})
    """Further outcomes."""
    received: Flags | None = _column(bool)
    """Who took up what they were assigned."""
    cluster: Codes | None = _column(np.intp)
    """The unit that was assigned, such as a classroom, whose members' scores go together.

    A student with a negative number has none, and becomes a unit alone.
    """
    experiment: Codes | None = _column(np.intp)
    """Each student's experiment or term, where there are several."""
    probability: Floats | None = _column(float)
    """Each student's chance of treatment, where the design fixed it."""
    prediction: Floats | None = _column(float)
    """The outcome as predicted by a model that never saw this cohort."""
    remnant: "Cohort | None" = None
    """Students from outside the study, with the same prior columns."""
    alpha: float = 0.05
    """A method that builds its own interval gives it the level 1 − alpha."""
    block: Codes | None = _column(np.intp)
    """The group within which assignment took place, such as a school."""
    arm: Codes | None = _column(np.intp)
    """With three or more groups, each student's own. Arm 0 is the control."""
    subgroup: Codes | None = _column(np.intp)
    """A kind of student whose own effect is of interest."""

    def __post_init__(self) -> None:
        state = self.__dict__  # the way into a frozen dataclass
        students = len(self.outcome)
        if self.prior is None:
            state["prior"] = np.empty((students, 0))
        for name, (kind, dimensions) in _COLUMNS.items():
            if state[name] is not None:
                state[name] = _checked(name, state[name], students, kind, dimensions)
        if self.cluster is not None and students:
            state["cluster"] = _as_units(self.cluster)
        for name in filter(state.get, _BY_NAME):
            state[name] = {key: _checked(key, each, students) for key, each in state[name].items()}
        grades = self.prior.shape[1]
        if not self.prior_names:
            state["prior_names"] = _numbered(grades)
        elif len(self.prior_names) != grades:
            raise ContractError(f"prior has {grades} columns but {len(self.prior_names)} names.")

    def __len__(self) -> int:
        return len(self.outcome)

    def take(self, rows: Flags | Codes) -> Self:
        """The cohort of some students only. `rows` marks them, or gives their places."""
        state = self.__dict__
        changes = {name: state[name][rows] for name in _COLUMNS if state[name] is not None}
        for name in _BY_NAME:
            changes[name] = {key: column[rows] for key, column in state[name].items()}
        return replace(self, **changes)

    def contrast(self, arm: int) -> Self:
        """The two-armed cohort of the students in one `arm`, and of those in the control."""
        if self.arm is None:
            return self
        # A chance among all the arms is not the chance within this pair.
        pair = replace(self, treated=self.arm == arm, arm=None, probability=None)
        return pair.take(np.isin(self.arm, (0, arm)))

    def complete(self, prior: bool = True) -> Self:
        """The students who have an outcome and, unless `prior` is false, every prior grade."""
        missing = np.isnan(self.outcome)
        if prior and np.isnan(self.prior).any():
            missing |= np.isnan(self.prior).any(axis=1)
        return self.take(~missing) if missing.any() else self

    def columns(self) -> Columns:
        """Everything that is known of each student, as the columns of a table."""
        rest = {name: self.__dict__[name] for name in _COLUMNS if name not in ("outcome", "prior")}
        return {
            **dict(zip(self.prior_names, self.prior.T, strict=True)),
            **{name: column for name, column in rest.items() if column is not None},
            **self.activities,
            self.outcome_name: self.outcome,
            **self.outcomes,
        }


_COLUMNS = {
    each.name: (each.metadata["kind"], each.metadata["dimensions"])
    for each in fields(Cohort)
    if "kind" in each.metadata
}
_BY_NAME = [each.name for each in fields(Cohort) if "by_name" in each.metadata]


def _as_units(cluster: Codes) -> Codes:
    """Small numbers from 0, by which arrays can be counted. Lone students get their own."""
    if cluster.min() < 0:
        cluster = np.where(cluster < 0, cluster.max() + np.cumsum(cluster < 0), cluster)
    if cluster.max() > limits.STUDENTS:
        cluster = np.unique(cluster, return_inverse=True)[1]
    return cluster


@cache
def _numbered(grades: int) -> tuple[str, ...]:
    return tuple(f"prior_{k + 1}" for k in range(grades))


def _checked(
    name: str, values: ArrayLike, students: int, kind: type = float, dimensions: int = 1
) -> NDArray[Any]:
    array = np.asarray(values)
    if kind is bool and array.dtype != bool and not np.isin(array, (0, 1)).all():
        raise ContractError(f"the cohort's {name} must hold only true and false, or 1 and 0.")
    if array.ndim != dimensions or len(array) != students:
        wanted = f"({students}, grades)" if dimensions == 2 else f"({students},)"
        raise ContractError(f"the cohort's {name} has shape {array.shape}; expected {wanted}.")
    return array.astype(kind, copy=False)
