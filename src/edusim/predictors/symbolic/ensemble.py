"""From the models that a search met to a prediction: the Pareto front, its knee, the median."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.predictors.imputation import impute

_NEAR_THE_KNEE = 8.0
"""How far a member's score may lie above the knee's, in units of chi-squared."""
_REACH = 0.25
"""How far past the training range inputs and predictions may go, as a share of that range."""
_SAMPLE_ROWS = 2000
_SHUFFLES = 3

Numbers = TypeVar("Numbers", float, Floats)


class Expression(Protocol):
    """A formula that can be both used and read."""

    @property
    def columns(self) -> set[int]:
        """The columns that it needs."""

    def predict(self, x: Floats, /) -> Floats:
        """Its value on each row of `x`."""

    def text(self, names: Sequence[str], /) -> str:
        """The formula, with these `names` for the columns."""


@dataclass(eq=False)
class Model:
    """A formula that a search met, with what it costs and how well it fits."""

    complexity: float
    """Its degrees of freedom, with those that the search spent on it."""
    error: float
    """Its 1 − R² on the training rows. A wide index counts with its leave-one-out values."""
    write: Callable[[], Expression]
    """Most models are never used, so each is written out only when asked for."""
    lean: bool = True
    """Whether every part of it earns its complexity."""

    @cached_property
    def expression(self) -> Expression:
        """The model, written out."""
        return self.write()


def gcv_score(error: Numbers, complexity: Numbers, rows: int) -> Numbers:
    """Generalised cross-validation of an `error` and a `complexity` on so many `rows`.

    The front's knee is where this is least.
    """
    return (error + 1e-10) / np.maximum(1 - complexity / rows, 1e-6) ** 2


Search = Callable[[Floats, Floats, Generator], list[Model]]
"""From features, scores and random numbers to every model that was tried."""


class Ensemble:
    """The median of a few models from the knee of the complexity–error front."""

    def __init__(self, search: Search, x: Floats, y: Floats, rng: Generator, size: int) -> None:
        """Run a `search` for `y` from `x` with `rng`, and keep at most `size` members."""
        self._sample = x[:: 1 + len(x) // _SAMPLE_ROWS].copy()
        """Enough of the training rows to fill gaps, and to weigh the columns."""
        x = impute(x, self._sample)
        self._input_range = _widened_range(x)
        self._output_range = _widened_range(y)
        self.models = search(x, y, rng)
        self.members = _near_the_knee(self.models, len(y))[:size]

    @cached_property
    def front(self) -> list[Model]:
        """The models that no other beats on both complexity and error, the simplest first."""
        front: list[Model] = []
        for model in sorted(self.models, key=lambda each: (each.complexity, each.error)):
            if not front or model.error < front[-1].error:
                front.append(model)
        return front

    def predict(self, x: Floats) -> Floats:
        """The median vote for each row of `x`. A member that needs a missing value abstains.

        Where all would, they all vote, with the gaps estimated from the student's other columns.
        """
        inputs = _clipped(impute(x, self._sample), *self._input_range)
        votes = np.array([model.expression.predict(inputs) for model in self.members])
        voters = len(votes)
        gaps = np.isnan(x)
        if gaps.any():
            needs = [list(model.expression.columns) for model in self.members]
            abstains = np.array([gaps[:, columns].any(axis=1) for columns in needs])
            votes[abstains & ~abstains.all(axis=0)] = np.nan
            voters = (~np.isnan(votes)).sum(axis=0)
        votes.sort(axis=0)  # abstentions go last; this is ten times as fast as nanmedian
        rows = np.arange(len(x))
        median = (votes[(voters - 1) // 2, rows] + votes[voters // 2, rows]) / 2
        return _clipped(median, *self._output_range)

    def importance(self) -> Floats:
        """Each column's share in how far predictions move when it is swapped between students."""
        rng = np.random.default_rng(0)
        x = impute(self._sample, self._sample)
        usual = self.predict(x)
        moved = np.zeros(x.shape[1])
        used = set().union(*(model.expression.columns for model in self.members))
        for column in used:
            for _ in range(_SHUFFLES):
                swapped = x.copy()
                swapped[:, column] = rng.permutation(x[:, column])
                moved[column] += np.mean((self.predict(swapped) - usual) ** 2)
        return moved / (moved.sum() or 1)

    def described(
        self, models: list[Model], names: Sequence[str]
    ) -> dict[str, list[float] | list[str]]:
        """Some `models` as the columns of a table, with these `names` in their formulas."""
        return {
            "complexity": [model.complexity for model in models],
            "error": [model.error for model in models],
            "formula": [model.expression.text(names) for model in models],
        }


def _near_the_knee(models: list[Model], rows: int) -> list[Model]:
    """The knee, and then the lean models that score nearly as well, in order."""
    errors = np.array([model.error for model in models])
    complexities = np.array([model.complexity for model in models])
    scores = gcv_score(errors, complexities, rows)
    is_near = scores <= scores.min() * (1 + _NEAR_THE_KNEE / rows)
    knee, *others = (models[k] for k in scores.argsort(kind="stable")[: is_near.sum()])
    return [knee, *(model for model in others if model.lean)]


def _widened_range(values: Floats) -> tuple[Floats, Floats]:
    low = values.min(axis=0)
    high = values.max(axis=0)
    reach = _REACH * (high - low)
    return low - reach, high + reach


def _clipped(values: Floats, low: Floats, high: Floats) -> Floats:
    return np.minimum(np.maximum(values, low), high)  # np.clip is slower on small arrays
