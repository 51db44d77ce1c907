"""A symbolic model: a short sum of terms, each a product of simple functions of one column.

Constants are rounded in the model itself, so its printed formula is the model, exactly.
"""

import keyword
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edusim.core.arrays import Floats

FUNCTIONS: tuple[Callable[[NDArray], NDArray], ...] = (
    lambda u: u,
    lambda u: np.maximum(u, 0),
    lambda u: u > 0,
    np.square,
    np.exp,
    np.tanh,
)
IDENTITY, HINGE, STEP, SQUARE, EXP, TANH = range(len(FUNCTIONS))
INDEX = -1
"""The column that stands for a weighted sum of the others."""
DIGITS = 4
"""The significant digits of a coefficient."""
_RESERVED = ("index", "max", "exp", "tanh", "div")


class Factor(NamedTuple):
    """A function of one column: function(rate · (column − threshold))."""

    function: int
    """Its place in FUNCTIONS."""
    column: int
    threshold: float
    rate: float
    """Only exp and tanh have a rate other than ±1."""

    def text(self, name: str) -> str:
        """The factor as Python, with this `name` for its column."""
        threshold = _number(self.threshold)
        difference = f"{name} {_signed(-self.threshold)}"
        rises = self.rate > 0
        if self.function == STEP:
            return f"({name} > {threshold})" if rises else f"({name} < {threshold})"
        if self.function == HINGE:
            return f"max({difference}, 0)" if rises else f"max({threshold} - {name}, 0)"
        shifted = f"({difference})" if self.threshold else name
        if self.function == EXP:
            return f"exp({_number(self.rate)}*{shifted})"
        if self.function == TANH:
            return f"tanh({_number(self.rate)}*{shifted})"
        if self.function == SQUARE:
            return f"{shifted}**2"
        return shifted


@dataclass(frozen=True)
class Formula:
    """An intercept plus some terms."""

    intercept: float
    terms: list[tuple[float, tuple[Factor, ...]]]
    """Each term's coefficient and factors."""
    weights: Floats
    """The index's weight on each column."""

    @property
    def columns(self) -> set[int]:
        """The columns that it needs, those of the index included."""
        used = {factor.column for _, factors in self.terms for factor in factors}
        in_index = np.flatnonzero(self.weights).tolist() if INDEX in used else []
        return (used - {INDEX}) | set(in_index)

    def predict(self, x: Floats) -> Floats:
        """Its value on each row of `x`."""
        index = x @ self.weights
        total = np.full(len(x), self.intercept)
        for coefficient, factors in self.terms:
            product: float | Floats = coefficient
            for function, column, threshold, rate in factors:
                shifted = (index if column == INDEX else x[:, column]) - threshold
                product = product * FUNCTIONS[function](shifted if rate == 1 else rate * shifted)
            total += product
        return total

    def text(self, names: Sequence[str]) -> str:
        """A Python expression, with these `names` for the columns."""
        names = [quoted(name) for name in names]
        index_texts = iter(self._index_texts(names))
        parts = [_number(self.intercept)]
        for coefficient, factors in self.terms:
            texts = [_signed(coefficient)]
            for factor in factors:
                name = next(index_texts) if factor.column == INDEX else names[factor.column]
                texts.append(factor.text(name))
            parts.append("*".join(texts))
        return " ".join(parts)

    def _index_texts(self, names: Sequence[str]) -> list[str]:
        """The index at each use. One that is needed twice is named where it first stands."""
        weighted = zip(self.weights, names, strict=True)
        parts = [f"{_signed(weight)}*{name}" for weight, name in weighted if weight]
        index = " ".join(parts).removeprefix("+ ")
        uses = sum(factor.column == INDEX for _, factors in self.terms for factor in factors)
        if uses <= 1:
            return [f"({index})"]
        return [f"(index := {index})"] + ["index"] * (uses - 1)


def quoted(name: str) -> str:
    """A column's `name` in a formula: in backticks, as in pandas, unless it is a plain word."""
    plain = name.isidentifier() and not keyword.iskeyword(name) and name not in _RESERVED
    return name if plain else f"`{name.replace('`', '``')}`"


def significant(number: float, digits: int) -> float:
    """A `number`, rounded to so many significant `digits`."""
    return float(f"{number:.{digits}g}")


def decimals(spread: float, digits: int) -> int:
    """How many decimals give a `spread` that many `digits`."""
    return digits - 1 - math.floor(math.log10(spread))


def _number(value: float) -> str:
    # Adding zero turns −0.0 into 0.0.
    return repr(float(value) + 0.0).removesuffix(".0")


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {_number(abs(value))}"
