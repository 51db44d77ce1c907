"""A measure of performance, and the rows that it is taken on."""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edusim.core import mcse
from edusim.core.arrays import Floats
from edusim.core.errors import ContractError, describe, unknown
from edusim.core.mcse import UNDEFINED, Measured


class Rows:
    """One method's answers in one cell. Its columns go by name: `rows.estimate`, `rows["low"]`.

    So do extras, which are NaN in a row that lacks them.

    A replicate may have several rows, such as one for each experiment. Their errors are correlated,
    so they are averaged before any MCSE is taken.
    """

    def __init__(
        self, columns: Mapping[str, Floats], replicates: NDArray[np.integer], alpha: float
    ) -> None:
        """`replicates` gives each row's number, in rising order."""
        self._columns = columns
        self._starts = np.flatnonzero(np.diff(replicates, prepend=-1))
        self._size = len(replicates)
        self.alpha = alpha
        self.replications = len(self._starts)

    def __getitem__(self, name: str) -> Floats:
        try:
            return self._columns[name]
        except KeyError:
            raise ContractError(unknown("column", name, self._columns)) from None

    def __getattr__(self, name: str) -> Floats:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def mean(self, values: ArrayLike) -> Measured:
        """The mean of a value that each row has."""
        return mcse.mean(self._by_replicate(values))

    def share(self, hits: ArrayLike) -> Measured:
        """The share of rows for which something is true."""
        return mcse.share(self._by_replicate(hits))

    def root_mean(self, squares: ArrayLike) -> Measured:
        """The root of the mean of a square that each row has."""
        return mcse.root_mean(self._by_replicate(squares))

    def ratio(self, numerators: ArrayLike, denominators: ArrayLike) -> Measured:
        """The mean of one value over the mean of another."""
        return mcse.ratio(self._by_replicate(numerators), self._by_replicate(denominators))

    def spread(self, values: Floats, normal: bool = True) -> Measured:
        """The SD. Its MCSE is S/√(2(R − 1)) for normal values, and else the delta method's."""
        if self.replications < 2:
            return UNDEFINED
        sd = float(values.std(ddof=1))
        delta = self.root_mean((values - values.mean()) ** 2)
        if normal and self.replications == self._size:
            return Measured(sd, sd / math.sqrt(2 * (self.replications - 1)), delta.influence)
        return Measured(sd, delta.mcse, delta.influence)

    def _by_replicate(self, values: ArrayLike) -> Floats:
        numbers = np.asarray(values, float)
        if numbers.shape != (self._size,):
            raise ContractError(
                "it must give one value for each row. edusim takes their mean, and its MCSE."
            )
        if self.replications == self._size:
            return numbers
        return np.add.reduceat(numbers, self._starts) / np.diff(self._starts, append=self._size)


@dataclass(frozen=True)
class Measure:
    """One measure of performance.

    Args:
        name: What tables call it.
        meaning: A sentence for the reader.
        compute: From `Rows` to a value for each row, whose mean is the measure; or to the result of
            `rows.ratio`, `rows.root_mean` or `rows.spread`. A saved run's own measures have none.
        better: Which side is better, if either is.
        ideal: What a sound method gives, as a number or a function of alpha. Findings name the
            methods that miss it, unless they are on its better side.
        is_share: Whether it is a share of the replicates.
        bounds: The least and the most that it can be, for plots. A share has 0 and 1.
        paired: Whether methods are compared on it in pairs.
        label: What sentences, axes and headings call it, if not by its name.
        in_scores: Whether it has the unit of the world's scores.
    """

    role: ClassVar[str] = "measure"

    name: str
    meaning: str
    compute: Callable[[Rows], ArrayLike | Measured] | None
    _: KW_ONLY
    better: Literal["higher", "lower"] | None = None
    ideal: float | Callable[[float], float] | None = None
    is_share: bool = False
    bounds: tuple[float, float] | None = None
    paired: bool = True
    label: str = ""
    in_scores: bool = False

    @property
    def in_words(self) -> str:
        """What readers call it."""
        return self.label or self.name.replace("_", " ")

    def of(self, rows: Rows) -> Measured:
        """Its value on some rows, with the MCSE."""
        if self.compute is None or not rows.replications:
            return UNDEFINED
        try:
            found = self.compute(rows)
            if isinstance(found, Measured):
                return found
            return rows.share(found) if self.is_share else rows.mean(found)
        except Exception as error:
            raise ContractError(f"the measure {self.name}: {describe(error)}") from error

    def ideal_at(self, alpha: float) -> float | None:
        """Its ideal, for tests at a level."""
        return self.ideal(alpha) if callable(self.ideal) else self.ideal


def mean_of(column: str) -> Callable[[Rows], Floats]:
    """How to compute a measure that is simply a column's mean."""
    return lambda rows: rows[column]
