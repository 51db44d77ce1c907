"""One column's distribution: its ties, its ceiling and its steps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edusim.core.arrays import Floats

_MOST_LEVELS = 15
"""A column with no more values than this may be a scale of letters, so it gets no new ones."""
_STEPS = (10, 5, 1, 0.5, 0.25, 0.1, 0.01)


@dataclass(frozen=True, eq=False)
class Marginal:
    """Each real value stands for a short stretch around it. A tied value stands for itself."""

    low: Floats
    high: Floats
    step: float | None

    @classmethod
    def of(cls, values: Floats) -> Self:
        """The distribution of some real `values`."""
        ordered = np.sort(values)
        levels = len(np.unique(ordered))
        if levels <= _MOST_LEVELS and levels < len(ordered):
            return cls(ordered, ordered, None)
        gaps = np.diff(ordered)
        reach = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps)) / 2
        steps = (step for step in _STEPS if _are_whole(ordered / step))
        low = np.maximum(ordered - reach, ordered[0])
        high = np.minimum(ordered + reach, ordered[-1])
        return cls(low, high, next(steps, None))

    def at(self, shares: Floats) -> Floats:
        """The values below which these `shares` of the students lie."""
        places = shares * len(self.low)
        rank = np.minimum(places.astype(np.intp), len(self.low) - 1)
        values = self.low[rank] + (places - rank) * (self.high[rank] - self.low[rank])
        if self.step is None:
            return values
        return np.round(np.round(values / self.step) * self.step, 2)


def _are_whole(values: Floats) -> bool:
    return bool(np.abs(values - values.round()).max() < 1e-9)
