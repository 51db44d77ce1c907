"""A symbolic model: a short sum of terms, each a product of simple functions of one column.

Constants are rounded in the model itself, so its printed formula is the model, exactly.
"""

import keyword
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from edusim.core.arrays import Floats

FUNCTIONS: tuple[Callable[[Any], Any], ...] = (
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
_RESERVED = ("index", "max", "exp", "tanh", "div")


class Factor(NamedTuple):
    """function(rate · (column − threshold)). Only exp and tanh have a rate other than ±1."""

    function: int
    column: int
    threshold: float
    rate: float

    def text(self, name: str) -> str:
        shifted = f"({name} {_signed(-self.threshold)})" if self.threshold else name
        if self.function == STEP:
            return f"({name} {'>' if self.rate > 0 else '<'} {_number(self.threshold)})"
        if self.function == HINGE:
            rising = f"{name} {_signed(-self.threshold)}"
            return f"max({rising if self.rate > 0 else f'{_number(self.threshold)} - {name}'}, 0)"
        if self.function in (EXP, TANH):
            return f"{'exp' if self.function == EXP else 'tanh'}({_number(self.rate)}*{shifted})"
        return shifted + "**2" * (self.function == SQUARE)


@dataclass(frozen=True)
class Formula:
    intercept: float
    terms: list[tuple[float, tuple[Factor, ...]]]
    """Each term's coefficient and factors."""
    weights: Floats
    """The index's weight on each column."""

    @property
    def columns(self) -> set[int]:
        used = {factor.column for _, factors in self.terms for factor in factors}
        return used - {INDEX} | set(np.flatnonzero(self.weights).tolist() if INDEX in used else ())

    def predict(self, x: Floats) -> Floats:
        total, index = np.full(len(x), self.intercept), x @ self.weights
        for coefficient, factors in self.terms:
            product: Any = coefficient
            for function, column, threshold, rate in factors:
                shifted = (index if column == INDEX else x[:, column]) - threshold
                product = product * FUNCTIONS[function](shifted if rate == 1 else rate * shifted)
            total += product
        return total

    def text(self, names: Sequence[str]) -> str:
        """A Python expression. An index that is needed twice is named where it first stands."""
        names = [quoted(name) for name in names]
        weighted = [f"{_signed(w)}*{n}" for w, n in zip(self.weights, names, strict=True) if w]
        index = " ".join(weighted).removeprefix("+ ")
        uses = sum(factor.column == INDEX for _, factors in self.terms for factor in factors)
        spellings = [f"(index := {index})", *["index"] * (uses - 1)] if uses > 1 else [f"({index})"]
        parts = [_number(self.intercept)]
        for coefficient, factors in self.terms:
            texts = [
                each.text(spellings.pop(0) if each.column == INDEX else names[each.column])
                for each in factors
            ]
            parts.append("*".join([_signed(coefficient), *texts]))
        return " ".join(parts)


def quoted(name: str) -> str:
    """A column's name in a formula: in backticks, as in pandas, unless it is a plain word."""
    plain = name.isidentifier() and not keyword.iskeyword(name) and name not in _RESERVED
    return name if plain else f"`{name.replace('`', '``')}`"


def significant(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def decimals(spread: float, digits: int) -> int:
    """How many decimals give a spread that many digits."""
    return digits - 1 - math.floor(math.log10(spread))


def _number(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {_number(abs(value))}"
