"""From the models that a search met to a prediction: the Pareto front, its knee, the median."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats
from edusim.predictors.imputation import impute

_NEAR_THE_KNEE = 8.0
"""How far a member's score may lie above the knee's, in units of chi-squared."""
_REACH = 0.25
"""How far past the training range inputs and predictions may go, as a share of that range."""
_LEAST_ERROR = 1e-6
"""Single precision cannot tell smaller errors apart."""
_SAMPLE_ROWS = 2000
_SHUFFLES = 3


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


def gcv_score(error: Floats, complexity: Floats, rows: int | Floats) -> Floats:
    """Generalised cross-validation of an `error` and a `complexity` on so many `rows`.

    The front's knee is where this is least.
    """
    return (error + _LEAST_ERROR) / np.maximum(1 - complexity / rows, 1e-6) ** 2


Search = Callable[[Floats, Floats], list[Model]]
"""From features and scores to every model that was tried."""


class Ensemble:
    """The median of a few models from the knee of the complexity–error front."""

    def __init__(self, search: Search, x: Floats, y: Floats, size: int) -> None:
        """Run a `search` for `y` from `x`, and keep at most `size` members."""
        self._sample = x[:: 1 + len(x) // _SAMPLE_ROWS].copy()
        """Enough of the training rows to fill gaps, and to weigh the columns."""
        x = impute(x, self._sample)
        self._input_range = widened(x.min(axis=0), x.max(axis=0))
        self._output_range = widened(y.min(), y.max())
        self.models = search(x, y)
        errors = np.array([model.error for model in self.models])
        complexities = np.array([model.complexity for model in self.models])
        scores = gcv_score(errors, complexities, len(y))
        order = scores.argsort(kind="stable")
        lean = np.array([model.lean for model in self.models])
        chosen = near_the_knee(scores[order], lean[order], len(y), size)
        self.members = [self.models[place] for place in order[chosen]]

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
        inputs = clipped(impute(x, self._sample), *self._input_range)
        votes = np.array([model.expression.predict(inputs) for model in self.members])
        gaps = np.isnan(x)
        if gaps.any():
            needs = [list(model.expression.columns) for model in self.members]
            abstains = np.array([gaps[:, columns].any(axis=1) for columns in needs])
            votes[abstains & ~abstains.all(axis=0)] = np.nan
        return clipped(median_vote(votes), *self._output_range)

    def importance(self, seed: int = 0) -> Floats:
        """Each column's share in how far predictions move when it is shuffled, from a `seed`."""
        rng = np.random.default_rng(seed)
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


def near_the_knee(scores: Floats, lean: Flags, rows: int | Floats, size: int) -> Flags:
    """Choose the knee, and the `lean` models that score nearly as well, up to `size` in all.

    The `scores` of models on so many `rows` rise along the last axis.
    """
    chosen = lean & (scores <= scores[..., :1] * (1 + _NEAR_THE_KNEE / rows))
    chosen[..., 0] = True
    return chosen & (chosen.cumsum(axis=-1) <= size)


def median_vote(votes: Floats) -> Floats:
    """The median of `votes` along the first axis. NaN abstains."""
    voters = (~np.isnan(votes)).sum(axis=0)
    ordered = np.sort(votes, axis=0)  # abstentions go last; this is far quicker than nanmedian
    middle: Codes = np.array([(voters - 1) // 2, voters // 2])
    return np.take_along_axis(ordered, middle, axis=0).sum(axis=0) / 2


def widened(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """How far beyond a training range from `low` to `high` a model may be taken."""
    reach = _REACH * (high - low)
    return low - reach, high + reach


def clipped(values: Floats, low: Floats, high: Floats) -> Floats:
    """The `values`, held between `low` and `high`."""
    return np.minimum(np.maximum(values, low), high)  # np.clip is slower on small arrays
