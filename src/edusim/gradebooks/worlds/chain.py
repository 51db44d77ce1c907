"""A course as a chain of columns, each drawn given those before it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Flags, Floats
from edusim.effects.worlds.selection import correlated
from edusim.gradebooks.worlds.conditional import Curve, Marginal, Scatter
from edusim.gradebooks.worlds.seats import Seats, is_of_the_section, shared_share

_PILOT_STUDENTS = 20_000
_PILOT_PAIRS = 8_000
_SHARES = np.linspace(0, 1, 2001)
_CORRELATIONS = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.95, 1])


@dataclass(frozen=True, kw_only=True, eq=False)
class _Column:
    """How one column is drawn."""

    place: int
    earlier: list[int]
    rivals: list[int]
    """Earlier levels of the same category. A student who has one of those has 0 here."""
    curve: Curve
    scatter: Scatter
    shared: Floats
    """The correlation of classmates' luck, at each level of section."""
    quantiles: Floats
    """Of curve plus scatter. A student's rank among these picks a value of the marginal."""
    marginal: Marginal

    def fill(self, table: Floats, luck: Floats) -> None:
        rows = _without(table, self.rivals)
        expected = self.curve.at(table[:, self.earlier][rows])
        score = expected + self.scatter.at(expected, luck[rows])
        table[rows, self.place] = self.marginal.at(np.interp(score, self.quantiles, _SHARES))


@dataclass(frozen=True, eq=False)
class Chain:
    """A model of a table of students, which keeps each column's own distribution."""

    links: list[_Column]
    columns: int

    @classmethod
    def of(cls, table: Floats, categories: list[str | None], seats: Seats) -> Self:
        """Fit a `table` of students in `seats`. Indicators name their entry in `categories`."""
        rng = np.random.default_rng(0)  # the model belongs to the course, and not to a run's seed
        pilot = np.zeros((_PILOT_STUDENTS, table.shape[1]), order="F")
        links: list[_Column] = []
        for place in _order(table, seats):
            earlier = [link.place for link in links]
            rivals = [
                other
                for other in earlier
                if categories[place]
                and categories[other] == categories[place]
                and not table[:, other] @ table[:, place]
            ]
            rows = _without(table, rivals)
            if not table[rows, place].any():
                continue
            x, y = table[:, earlier][rows], table[rows, place]
            curve = Curve.of(x, y)
            scatter = Scatter.of(curve.at(x), y)
            luck = rng.standard_normal(_PILOT_STUDENTS)
            piloted = _without(pilot, rivals)
            expected = curve.at(pilot[:, earlier][piloted])
            shares = [shared_share(y - curve.at(x), codes[rows]) for codes in seats.levels()]
            link = _Column(
                place=place,
                earlier=earlier,
                rivals=rivals,
                curve=curve,
                scatter=scatter,
                shared=_shared_luck(shares, scatter, expected, rng),
                quantiles=np.quantile(expected + scatter.at(expected, luck[piloted]), _SHARES),
                marginal=Marginal.of(y),
            )
            link.fill(pilot, luck)
            links.append(link)
        return cls(links, table.shape[1])

    def draw(self, seats: Seats, rng: Generator) -> Floats:
        """A new student for each of the `seats`."""
        table = np.zeros((len(seats.like), self.columns), order="F")
        for link in self.links:
            link.fill(table, seats.luck(link.shared, rng))
        return table


def _without(table: Floats, rivals: list[int]) -> Flags | slice:
    return np.logical_not(table[:, rivals].any(axis=1)) if rivals else slice(None)


def _order(table: Floats, seats: Seats) -> list[int]:
    """What belongs to a whole section comes first, so that no student's own mark moves it."""
    return sorted(
        range(table.shape[1]),
        key=lambda place: [not is_of_the_section(table[:, place], each) for each in seats.levels()],
    )


def _shared_luck(shares: list[float], scatter: Scatter, expected: Floats, rng: Generator) -> Floats:
    """The correlations of luck that give residuals these `shares`. Coarse marks need more."""
    if not any(shares):
        return np.array(shares)
    expected = expected[:_PILOT_PAIRS]
    first, other = rng.standard_normal((2, len(expected)))
    own = scatter.at(expected, first)
    gaps = []
    for correlation in _CORRELATIONS:
        second = correlated(first, other, correlation)
        gaps.append(np.mean(np.square(own - scatter.at(expected, second))))
    reached = np.maximum.accumulate(1 - np.array(gaps) / gaps[0])
    return np.maximum.accumulate(np.interp(np.round(shares, 9), reached, _CORRELATIONS))
