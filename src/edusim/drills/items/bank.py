"""How a scenario gives a drill's items."""

from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import ndtri

from edusim.core.algebra import even_shares
from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.core.sources import AnySource
from edusim.drills.items.response import Items
from edusim.drills.items.skills import Counted, Names
from edusim.drills.items.tables import read_items

MOST_ITEMS = 100_000
_LARGEST_PARAMETER = 50
"""An a or a b beyond this is on some other scale than log-odds."""


class Bank(Counted):
    """A count of items, lists of their parameters, or a file with the columns a, b and c."""

    holds_students: ClassVar[bool] = False

    count: int = Field(
        100,
        ge=1,
        le=MOST_ITEMS,
        title="Questions in the bank",
        description="How many different questions (items) are made up for the drill.",
    )
    difficulty: float = Field(
        -0.85,
        ge=-10,
        le=10,
        title="Mean difficulty of the questions",
        description="It is in log-odds, and higher is harder. The default gives 65% right answers.",
    )
    spread: float = Field(
        1.0,
        ge=0,
        le=10,
        title="How much questions differ in difficulty",
        description="The standard deviation (SD) of their difficulty, in log-odds.",
    )
    discrimination_sd: float = Field(
        0.0,
        ge=0,
        le=1,
        title="How much questions differ in telling strong from weak",
        description="The standard deviation (SD) of the logarithm of their discrimination, a. At "
        "0, all tell learners apart equally well, as in the Rasch model.",
    )
    guessing: float = Field(
        0.0,
        ge=0,
        lt=1,
        title="Chance of a right answer with no knowledge",
        description="Even the weakest learner has this chance, c. For a choice among four answers "
        "it would be 0.25.",
    )
    a: tuple[float, ...] = Field(
        (),
        title="Each question's discrimination",
        description="How sharply each question tells strong learners from weak ones. The default "
        "is 1.",
    )
    b: tuple[float, ...] = Field(
        (),
        title="Each question's difficulty",
        description="A list in log-odds, which takes the place of a count.",
    )
    c: tuple[float, ...] = Field(
        (),
        title="Each question's chance of a lucky guess",
        description="The chance that even the weakest learner has. The default is 0.",
    )
    skill: tuple[int | str, ...] = Field(
        (),
        title="Each question's skill",
        description="The skill that each question needs, by number or by name.",
    )
    file: AnySource | None = Field(
        None,
        title="File of questions",
        description="A table with the column b, and perhaps a, c and skill.",
    )

    @model_validator(mode="after")
    def _lists_agree(self) -> Self:
        if any(len(each) not in (0, len(self.b)) for each in (self.a, self.c)):
            raise InputError("a and c must be as long as b.")
        return self

    def read(self) -> tuple[Items, Names | None, list[str]]:
        """The items, the skill of each if they name one, and notes on how their file was read."""
        notes: list[str] = []
        skill = None
        if self.file is not None:
            given, skill, notes = read_items(self.file)
        elif self.b:
            given = {
                name: np.array(values)
                for name, values in self
                if name in ("a", "b", "c") and values
            }
        else:
            given = self._generated()
        count = len(given["b"])
        items = Items(
            a=given.get("a", np.ones(count)),
            b=given["b"],
            c=given.get("c", np.full(count, self.guessing)),
        )
        _require_sound(items)
        if self.skill:
            if len(self.skill) != count:
                raise InputError(f"skill has {len(self.skill)} entries, for {count} items.")
            skill = np.array(self.skill)
        return items, skill, notes

    def _generated(self) -> dict[str, Floats]:
        """Normal quantiles in a fixed shuffle: every replicate meets the same, typical bank."""
        quantiles = ndtri(even_shares(self.count))
        rng = np.random.default_rng(0)
        return {
            "b": self.difficulty + self.spread * rng.permutation(quantiles),
            "a": np.exp(self.discrimination_sd * rng.permutation(quantiles)),
        }


def _require_sound(items: Items) -> None:
    sound = (items.a > 0) & (items.a < _LARGEST_PARAMETER)
    sound &= np.abs(items.b) < _LARGEST_PARAMETER
    sound &= (items.c >= 0) & (items.c < 1)
    if not sound.all():
        raise InputError(
            f"item number {sound.argmin() + 1} needs a above 0, b in log-odds, and c from 0 to "
            "below 1."
        )
