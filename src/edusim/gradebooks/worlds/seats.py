"""More sections like the real ones, and the variance that classmates share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Floats
from edusim.effects.cohort import Cohort


@dataclass(frozen=True, kw_only=True, eq=False)
class Seats:
    """The places in a class, before anyone sits in them."""

    like: Codes
    """The real student whose place each one is modelled on."""
    block: Codes | None
    cluster: Codes | None

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        """The places of a real `cohort`."""
        return cls(like=np.arange(len(cohort)), block=cohort.block, cluster=cohort.cluster)

    def levels(self) -> list[Codes]:
        """Each kind of section, the widest first."""
        return [codes for codes in (self.block, self.cluster) if codes is not None]

    def extended(self, students: int, rng: Generator) -> "Seats":
        """These places, again and again. The last round takes whole sections in a random order."""
        size = len(self.like)
        widest = next(iter(self.levels()), self.like)
        order = np.argsort(rng.permutation(widest.max() + 1)[widest], kind="stable")
        rounds, places = np.divmod(np.arange(students), size)
        like = order[places]

        def renumbered(codes: Codes | None) -> Codes | None:
            if codes is None:
                return None
            wanted = rounds * (codes.max() + 1) + codes[like]
            return (np.cumsum(np.bincount(wanted) > 0) - 1)[wanted]

        return Seats(like=like, block=renumbered(self.block), cluster=renumbered(self.cluster))

    def luck(self, shares: Floats, rng: Generator) -> Floats:
        """Standard normal draws, whose correlation within each level is given by `shares`."""
        luck = np.sqrt(1 - shares.max(initial=0)) * rng.standard_normal(len(self.like))
        for codes, share in zip(self.levels(), np.diff(shares, prepend=0), strict=True):
            luck += np.sqrt(share) * rng.standard_normal(codes.max() + 1)[codes]
        return luck


def shared_share(values: Floats, section: Codes) -> float:
    """The share of the variance of `values` that a `section` has in common, by one-way ANOVA."""
    _, section, sizes = np.unique(section, return_inverse=True, return_counts=True)
    students, sections = len(values), len(sizes)
    if sections in (1, students) or np.ptp(values) == 0:
        return 0.0
    means = (np.bincount(section, values) / sizes)[section]
    within = np.square(values - means).sum() / (students - sections)
    between = np.square(means - values.mean()).sum() / (sections - 1)
    usual_size = (students - sizes @ sizes / students) / (sections - 1)
    shared = max(between - within, 0) / usual_size
    return float(shared / (shared + within))


def is_of_the_section(values: Floats, section: Codes) -> bool:
    """Whether `values` are the same for everyone in a `section`, as a year group is."""
    return shared_share(values, section) > 1 - 1e-9
