"""The data that an estimator sees."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import ContractError

_COLUMNS = {
    "outcome": float,
    "treated": bool,
    "prior": float,
    "compared": bool,
    "received": bool,
    "cluster": np.intp,
    "experiment": np.intp,
    "probability": float,
    "prediction": float,
}
_NAMED_COLUMNS = ("activities", "outcomes")


class Named(dict[str, Floats]):
    """Columns by name, which no method can change for the next one."""

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise ValueError("a cohort is read-only")

    __setitem__ = __delitem__ = __ior__ = pop = popitem = clear = update = setdefault = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Named, (dict(self),)


@dataclass(frozen=True, eq=False)
class Cohort:
    """One class, with a row for each enrolled student. Its arrays are read-only.

    A missing score is NaN: a dropout's `outcome`, or a gap in `prior`. `complete()` leaves those
    students out.
    """

    outcome: Floats
    treated: Flags
    prior: Floats = None  # type: ignore[assignment]
    """Students × grades known before the course. Left out, it has no columns."""
    prior_names: tuple[str, ...] = ()
    outcome_name: str = "outcome"
    indicators: tuple[str, ...] = ()
    """The prior columns that mark a category and are not grades."""
    compared: Flags | None = None
    """False for students in neither group, who still train a predictor."""
    activities: Mapping[str, Floats] = field(default_factory=Named)
    """Scores from during the course, which the treatment may have changed."""
    outcomes: Mapping[str, Floats] = field(default_factory=Named)
    """Further outcomes."""
    received: Flags | None = None
    """Who took up what they were assigned."""
    cluster: Codes | None = None
    experiment: Codes | None = None
    probability: Floats | None = None
    """Each student's chance of treatment, where the design fixed it."""
    prediction: Floats | None = None
    """The outcome as predicted by a model that never saw this cohort."""
    remnant: "Cohort | None" = None
    """Students from outside the study, with the same prior columns."""
    alpha: float = 0.05
    """A method that builds its own interval gives it the level 1 − alpha."""

    def __post_init__(self) -> None:
        state, students = self.__dict__, len(self.outcome)
        if self.prior is None:
            state["prior"] = np.empty((students, 0))
        for name, kind in _COLUMNS.items():
            if state[name] is not None:
                state[name] = _read_only(name, state[name], kind, students)
        for name in _NAMED_COLUMNS:
            if columns := state[name]:
                state[name] = Named(
                    (key, _read_only(key, column, float, students, 1))
                    for key, column in columns.items()
                )
        grades = self.prior.shape[1]
        if not self.prior_names:
            state["prior_names"] = _numbered(grades)
        elif len(self.prior_names) != grades:
            raise ContractError(f"prior has {grades} columns but {len(self.prior_names)} names.")

    def __len__(self) -> int:
        return len(self.outcome)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Pickling does not keep arrays read-only.
        self.__dict__.update(state)
        self.__post_init__()

    def take(self, rows: Flags | Codes) -> Self:
        """The cohort of some students only."""
        state = self.__dict__
        changes = {name: state[name][rows] for name in _COLUMNS if state[name] is not None}
        for name in _NAMED_COLUMNS:
            changes[name] = Named((key, column[rows]) for key, column in state[name].items())
        return replace(self, **changes)

    def copy(self) -> Self:
        """With arrays of its own: `np.add.at` writes even to one that is read-only."""
        twin = self.take(np.arange(len(self)))
        twin.__dict__["remnant"] = self.remnant and self.remnant.copy()
        return twin

    def complete(self, prior: bool = True) -> Self:
        """The students who have an outcome and, unless `prior` is false, every prior grade."""
        missing = np.isnan(self.outcome)
        if prior and np.isnan(self.prior).any():
            missing |= np.isnan(self.prior).any(axis=1)
        return self.take(~missing) if missing.any() else self

    def columns(self) -> dict[str, NDArray[Any]]:
        """Everything that is known of each student, as the columns of a table."""
        rest = {name: self.__dict__[name] for name in _COLUMNS if name not in ("outcome", "prior")}
        return {
            **dict(zip(self.prior_names, self.prior.T, strict=True)),
            **{name: column for name, column in rest.items() if column is not None},
            **self.activities,
            self.outcome_name: self.outcome,
            **self.outcomes,
        }


@cache
def _numbered(grades: int) -> tuple[str, ...]:
    return tuple(f"prior_{k + 1}" for k in range(grades))


def _read_only(name: str, values: Any, kind: Any, students: int, dimensions: int = 0) -> Any:
    array = np.asarray(values)
    if kind is bool and array.dtype != bool and not np.isin(array, (0, 1)).all():
        raise ContractError(f"the cohort's {name} must hold only true and false, or 1 and 0.")
    array = array.astype(kind, copy=False).view()
    dimensions = dimensions or (2 if name == "prior" else 1)
    if array.ndim != dimensions or len(array) != students:
        wanted = f"({students}, grades)" if dimensions == 2 else f"({students},)"
        raise ContractError(f"the cohort's {name} has shape {array.shape}; expected {wanted}.")
    array.setflags(write=False)
    return array
