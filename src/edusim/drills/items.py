"""Item banks under the three-parameter logistic model, of which Rasch is a = 1, c = 0."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import ndtri

from edusim.core.arrays import Floats
from edusim.core.components import Parameters
from edusim.core.errors import InputError
from edusim.core.sources import AnySource
from edusim.drills.item_tables import read_items

MOST_ITEMS = 100_000
_BLOCK_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Items:
    a: Floats
    b: Floats
    c: Floats

    def __len__(self) -> int:
        return len(self.b)

    def __getitem__(self, which: Any) -> "Items":
        return Items(self.a[which], self.b[which], self.c[which])

    @property
    def is_rasch(self) -> bool:
        return not self.c.any() and bool((self.a == 1).all())

    def single(self) -> "Items":
        """In single precision, which halves the time of a learners × items matrix."""
        parts: Any = (each.astype(np.float32) for each in (self.a, self.b, self.c))
        return Items(*parts)

    def chance(self, ability: Any) -> Any:
        odds = self._odds_against(ability)
        return (1 + self.c * odds) / (1 + odds)

    def information(self, ability: Any) -> Any:
        """Fisher's: a²·(1 − P)/P·((P − c)/(1 − c))²."""
        odds = self._odds_against(ability)
        return self.a**2 * (1 - self.c) * odds / ((1 + self.c * odds) * (1 + odds) ** 2)

    def _odds_against(self, ability: Any) -> Any:
        return np.exp(np.minimum(self.a * (self.b - ability), 25))


def blocks(learners: int, items: int) -> Iterator[slice]:
    """Learners, a few at a time, so that a matrix of them by items stays in the cache."""
    size = max(1, _BLOCK_CELLS // items)
    return (slice(start, start + size) for start in range(0, learners, size))


class Bank(Parameters):
    """A count of items, lists of their parameters, or a file with the columns a, b and c."""

    holds_students: ClassVar[bool] = False

    count: int = Field(100, ge=1, le=MOST_ITEMS, description="Items to generate.")
    difficulty: float = Field(-0.85, ge=-10, le=10, description="Their mean; this gives 65% right.")
    spread: float = Field(1.0, ge=0, le=10, description="SD of their difficulty.")
    discrimination_sd: float = Field(0.0, ge=0, le=1, description="SD of log a; 0 for Rasch.")
    guessing: float = Field(0.0, ge=0, lt=1, description="Their lower asymptote c.")
    a: tuple[float, ...] = Field((), description="Each item's discrimination. Default: 1.")
    b: tuple[float, ...] = Field((), description="Each item's difficulty, in place of a count.")
    c: tuple[float, ...] = Field((), description="Each item's lower asymptote. Default: 0.")
    file: AnySource | None = Field(None, description="A table of b, and perhaps a and c.")

    @model_validator(mode="before")
    @classmethod
    def _from_a_count_or_path(cls, given: Any) -> Any:
        if isinstance(given, Bank):
            return given
        table = dict(given) if isinstance(given, Mapping) else {"kind": given}
        if "kind" in table:
            short = table.pop("kind")
            is_file = isinstance(short, str | Path) or hasattr(short, "columns")
            table.setdefault("file" if is_file else "count", short)
        return table

    @model_validator(mode="after")
    def _lists_agree(self) -> Self:
        if any(len(each) not in (0, len(self.b)) for each in (self.a, self.c)):
            raise InputError("a and c must be as long as b.")
        return self

    def read(self) -> tuple[Items, list[str]]:
        """The items, and notes on how their file was read."""
        notes: list[str] = []
        if self.file is not None:
            given, notes = read_items(self.file)
        elif self.b:
            given = {name: np.array(values) for name in "abc" if (values := getattr(self, name))}
        else:
            # Normal quantiles in a fixed shuffle: every replicate meets the same, typical bank.
            quantiles, rng = (
                ndtri((np.arange(self.count) + 0.5) / self.count),
                np.random.default_rng(0),
            )
            given = {
                "b": self.difficulty + self.spread * rng.permutation(quantiles),
                "a": np.exp(self.discrimination_sd * rng.permutation(quantiles)),
            }
        b = given["b"]
        a, c = given.get("a", np.ones(len(b))), given.get("c", np.full(len(b), self.guessing))
        if not (sound := (a > 0) & (a < 50) & (np.abs(b) < 50) & (c >= 0) & (c < 1)).all():
            raise InputError(
                f"item number {sound.argmin() + 1} needs a above 0, b in log-odds, and c from 0 to "
                "below 1."
            )
        return Items(a, b, c), notes
