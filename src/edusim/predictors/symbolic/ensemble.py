"""From the models that a search met to a prediction: the Pareto front, its knee, the median."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Floats
from edusim.predictors.imputation import filled

_NEAR_THE_KNEE = 8.0
"""How far a member's score may lie above the knee's, in units of chi-squared."""
_REACH = 0.25
"""How far past the training range inputs and predictions may go, as a share of that range."""


class Expression(Protocol):
    @property
    def columns(self) -> set[int]: ...

    def predict(self, x: Floats, /) -> Floats: ...

    def text(self, names: Sequence[str], /) -> str: ...


@dataclass(eq=False)
class Model:
    complexity: float
    """In degrees of freedom, those that the search spent on it included."""
    error: float
    """1 − R² on the training rows; a wide index counts with its leave-one-out values."""
    write: Callable[[], Expression]
    """Most models are never used, so each is written out only when asked for."""
    lean: bool = True
    """Whether every part of it earns its complexity."""

    @cached_property
    def expression(self) -> Expression:
        return self.write()


def score(error: Any, complexity: Any, rows: int) -> Any:
    """Generalised cross-validation. The front's knee is where this is least."""
    return (error + 1e-10) / np.maximum(1 - complexity / rows, 1e-6) ** 2


Search = Callable[[Floats, Floats, Generator], list[Model]]


class Ensemble:
    """The median of a few models from the knee of the complexity–error front."""

    def __init__(self, search: Search, x: Floats, y: Floats, rng: Generator, size: int) -> None:
        self._sample = x[:: 1 + len(x) // 2000].copy()
        """Enough of the training rows to fill gaps, and to weigh the columns."""
        x = filled(x, self._sample)
        self._inputs, self._outputs = _widened(x), _widened(y)
        self.models = search(x, y, rng)
        errors, complexities = np.array([(m.error, m.complexity) for m in self.models]).T
        scores = score(errors, complexities, len(y))
        near = scores <= scores.min() * (1 + _NEAR_THE_KNEE / len(y))
        best, *rest = (self.models[k] for k in scores.argsort(kind="stable")[: near.sum()])
        self.members = [best, *(model for model in rest if model.lean)][:size]

    @cached_property
    def front(self) -> list[Model]:
        """The models that no other beats on both complexity and error, the simplest first."""
        front: list[Model] = []
        for model in sorted(self.models, key=lambda each: (each.complexity, each.error)):
            if not front or model.error < front[-1].error:
                front.append(model)
        return front

    def predict(self, x: Floats) -> Floats:
        """A member that needs a missing value abstains.

        Where all would, they all vote, with the gaps estimated from the student's other columns.
        """
        gaps = np.isnan(x)
        inside = np.minimum(np.maximum(filled(x, self._sample), self._inputs[0]), self._inputs[1])
        votes = np.array([model.expression.predict(inside) for model in self.members])
        voters: Any = len(votes)
        if gaps.any():
            silent = np.array([gaps[:, list(m.expression.columns)].any(1) for m in self.members])
            votes[silent & ~silent.all(axis=0)] = np.nan
            voters = (~np.isnan(votes)).sum(axis=0)
        votes.sort(axis=0)  # abstentions go last; this is ten times as fast as nanmedian
        rows = np.arange(len(x))
        median = (votes[(voters - 1) // 2, rows] + votes[voters // 2, rows]) / 2
        return np.minimum(np.maximum(median, self._outputs[0]), self._outputs[1])

    def importance(self) -> Floats:
        """Each column's share in how far predictions move when it is swapped between students."""
        x, rng = filled(self._sample, self._sample), np.random.default_rng(0)
        usual, moved = self.predict(x), np.zeros(x.shape[1])
        for column in set().union(*(model.expression.columns for model in self.members)):
            for _ in range(3):
                swapped = x.copy()
                swapped[:, column] = rng.permutation(x[:, column])
                moved[column] += np.mean((self.predict(swapped) - usual) ** 2)
        return moved / (moved.sum() or 1)

    def described(self, models: list[Model], names: Sequence[str]) -> dict[str, list[Any]]:
        """Models as the columns of a table."""
        return {
            "complexity": [model.complexity for model in models],
            "error": [model.error for model in models],
            "formula": [model.expression.text(names) for model in models],
        }


def _widened(values: Floats) -> tuple[Floats, Floats]:
    low, high = values.min(axis=0), values.max(axis=0)
    return low - _REACH * (high - low), high + _REACH * (high - low)
