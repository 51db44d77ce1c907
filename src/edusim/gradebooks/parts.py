"""The comparisons that an analysis makes: each arm with the control, and each subgroup's own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from edusim.effects.cohort import Cohort
from edusim.gradebooks.reading.gradebook import Reading


@dataclass(frozen=True)
class Part:
    """The students of one comparison, under the user's own names for them."""

    cohort: Cohort
    arm: str | None = None
    subgroup: str | None = None

    @property
    def names(self) -> list[str]:
        """What tells it from the other parts."""
        return [name for name in (self.arm, self.subgroup) if name is not None]

    def without_terms(self, numbers: list[int]) -> Self:
        """The same part, less the experiments of some `numbers`."""
        if not numbers:
            return self
        rows = ~np.isin(np.asarray(self.cohort.experiment), numbers)
        return replace(self, cohort=self.cohort.take(rows))


def parts_of(reading: Reading) -> Iterator[Part]:
    """Each arm with the control, for everyone first and then in each subgroup."""
    cohort = reading.cohort
    wholes = [Part(cohort)]
    if cohort.arm is not None:
        arms = enumerate(reading.arm_names[1:], start=1)
        wholes = [Part(cohort.contrast(number), name) for number, name in arms]
    yield from wholes
    for whole in wholes:
        for number, name in enumerate(reading.subgroup_names):
            rows = np.asarray(whole.cohort.subgroup) == number
            yield Part(whole.cohort.take(rows), whole.arm, name)
