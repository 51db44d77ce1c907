"""Who gets the treatment in a simulated course."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri

from edusim.core.algebra import even_shares
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Parameters

_QUANTILES = 20_000
"""So many evenly spread students stand for a whole population."""


class Selection(Parameters):
    """A student is treated when strength·driver + √(1 − strength²)·noise passes a cut."""

    on: Literal["random", "prior", "ability", "motivation", "gain"] = Field(
        "random",
        title="What decides who joins",
        description="What students follow in joining the treatment: nothing (random), their mean "
        "earlier grade (prior), their ability, their motivation, or how much they "
        "themselves would benefit (gain).",
    )
    strength: float = Field(
        0.7,
        ge=-1,
        le=1,
        title="How strongly joining is steered, as a correlation",
        description="The correlation between the wish to join and whatever decides it. At 0, "
        "chance alone decides. Below 0, those who are low on it join more. It does "
        "nothing where joining is random.",
    )
    share: float = Field(
        0.5,
        gt=0,
        lt=1,
        title="Share of students who get the treatment",
        description="This is the share on average, so it varies a little from class to class.",
    )
    fixed: bool = Field(
        False,
        title="Treat exactly that share of each class",
        description="The treated group then has the same size in every class.",
    )
    by: Literal["student", "section"] = Field(
        "student",
        title="Whether students or whole sections join",
        description="Whole sections join by their students' mean on whatever decides it, and a "
        "fixed share of the sections is treated.",
    )

    def assign(
        self, driver: Floats, noise: Floats, section: Codes | None, curved: bool = False
    ) -> Flags:
        """Who is treated.

        Args:
            driver: What each student's choice follows, with mean 0 and variance 1.
            noise: A standard normal for each student.
            section: Each student's section, if there are any.
            curved: Whether the driver comes from `curve`, and so is not normal.
        """
        if self.by == "section" and section is not None:
            urge = self._urge(_by_section(driver, section), _by_section(noise, section))
            return _top_share(urge, self.share)[section]
        urge = self._urge(driver, noise)
        return (
            _top_share(urge, self.share)
            if self.fixed
            else urge > _cut(self.share, self.strength, curved)
        )

    def chance(
        self, expected: Floats, explained: float, section: Codes | None, curved: bool = False
    ) -> Floats:
        """The chance of treatment, from the driver's `expected` value and the variance `explained`.

        With a fixed share this is the chance in a large class. `section` and `curved` are as in
        `assign`.
        """
        if self.by == "section" and section is not None:
            expected = _by_section(expected, section)[section]
            curved = False  # a section's mean is about normal
        unexplained = math.sqrt(max(1 - self.strength**2 * explained, 1e-24))
        return ndtr(
            (self.strength * expected - _cut(self.share, self.strength, curved)) / unexplained
        )

    def _urge(self, driver: Floats, noise: Floats) -> Floats:
        if self.on == "random":
            return noise
        return correlated(driver, noise, self.strength)


def correlated(driver: Floats, noise: Floats, correlation: float) -> Floats:
    """A standard score that has a `correlation` with a `driver`, and is otherwise `noise`."""
    return correlation * driver + math.sqrt(1 - correlation**2) * noise


def normal_quantiles(count: int) -> Floats:
    """A `count` of values that are spread exactly like a standard normal."""
    return ndtri(even_shares(count))


def curve(grade: Floats) -> Floats:
    """The curved driver g + (g² − 1)/2 of a standard normal `grade` g, scaled to variance 1."""
    return (grade + 0.5 * (grade**2 - 1)) / math.sqrt(1.5)


def _top_share(urge: Floats, share: float) -> Flags:
    chosen = np.zeros(len(urge), bool)
    size = math.floor(share * len(urge) + 0.5)
    chosen[np.argsort(-urge, kind="stable")[:size]] = True
    return chosen


def _by_section(values: Floats, section: Codes) -> Floats:
    """Section means, scaled so that independent standard normals stay standard."""
    return np.bincount(section, values) / np.sqrt(np.bincount(section))


@lru_cache(maxsize=1024)
def _cut(share: float, strength: float, curved: bool) -> float:
    """The urge that a share of students exceeds."""
    if not curved:
        return float(-ndtri(share))
    from scipy.optimize import brentq  # slow to import, and only this option needs it

    pull = strength * curve(normal_quantiles(_QUANTILES))
    noise_sd = math.sqrt(max(1 - strength**2, 1e-12))
    return float(brentq(lambda cut: ndtr((pull - cut) / noise_sd).mean() - share, -60, 60))
