"""What a real trial says of the effect, and whom to keep so that its students seem to choose."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from edusim.core.algebra import least_squares
from edusim.core.arrays import Codes, Floats
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.blocks import block_means, blocks_of, design_weights, within_blocks
from edusim.effects.numerics.controls import residuals_of
from edusim.effects.numerics.groups import without_gaps
from edusim.effects.numerics.robust import regress

_SPARE_SDS = 3
"""How far a class must be below the mean number kept, so that it is nearly always filled."""
_LEAST_CHANCE = 0.01


@dataclass(frozen=True, kw_only=True, eq=False)
class Sieve:
    """The rejection sampling of Keith, Feldman, Jurgens, Bragg and Bhattacharya (2023)."""

    unit: Codes
    """What is kept or dropped as a whole: each student's cluster, or else the student."""
    sizes: Codes
    """The number of students in each unit."""
    keep: Floats
    """Each unit's chance of being kept."""
    chance: Floats
    """Each student's chance of being a treated one, if kept."""

    @classmethod
    def of(cls, trial: Cohort, unit: Codes, column: Floats, strength: float) -> Self:
        """Each SD of a `column` adds `strength` to the log odds of treatment in a `trial`."""
        sizes = np.bincount(unit)
        values = np.bincount(unit, column) / sizes
        chance = expit(strength * (values - values.mean()) / (values.std() or 1))[unit]
        # Each unit counts once in its block's share, and is treated as most of its students are.
        treated = block_means(trial.treated.astype(float), unit) > 0.5
        share = block_means(treated.astype(float), blocks_of(trial), 1 / sizes[unit])
        wanted = np.where(treated, chance, 1 - chance)
        at_hand = np.where(treated, share, 1 - share)
        keep = np.bincount(unit, wanted / at_hand) / sizes
        return cls(unit=unit, sizes=sizes, keep=keep / keep.max(), chance=chance)

    def largest_class(self) -> int:
        """The most students that can be asked for. Past half the trial, classes hardly differ."""
        kept = self.keep @ self.sizes
        if len(self.sizes) == len(self.unit):
            kept -= _SPARE_SDS * np.sqrt(self.keep @ (1 - self.keep))
        return max(0, min(int(kept), len(self.unit) // 2))

    def rows(self, students: int, rng: Generator) -> Codes:
        """Draw kept units with `rng`, none twice, until they hold enough `students`."""
        order = rng.permutation(len(self.keep))
        kept = order[rng.random(len(order)) < self.keep[order]]
        enough = np.searchsorted(np.cumsum(self.sizes[kept]), students) + 1
        is_drawn = np.zeros(len(order), bool)
        is_drawn[kept[:enough]] = True
        return np.flatnonzero(is_drawn[self.unit])


@dataclass(frozen=True, kw_only=True, eq=False)
class TrialAnswer:
    """The whole trial's adjusted estimate, in a form that serves every target."""

    gain: Floats
    """Its mean under a target's weights is the estimate. It is no student's own effect."""
    chance: Floats
    """Each student's chance of treatment after selection, as far as the priors show it."""
    error: float
    """The largest standard error of any target."""

    @classmethod
    def of(cls, trial: Cohort, column: Floats, chance: Floats, is_hidden: bool) -> Self:
        """Of a `trial` whose students choose by a `column`, with a `chance` of treatment."""
        prior = without_gaps(trial.prior)
        shown = _explained(chance, prior) if is_hidden else chance
        # These weights make the targets "everyone", "treated" and "overlap".
        targets = np.column_stack([np.ones(len(trial)), chance, shown * (1 - shown)])
        if trial.subgroup is not None:
            subgroups = np.unique(trial.subgroup)
            targets = np.hstack([targets * (trial.subgroup == each)[:, None] for each in subgroups])
        controls = np.column_stack([prior, column])
        block = blocks_of(trial)
        weights = design_weights(trial.treated, block)

        design = np.column_stack([targets * trial.treated[:, None], targets, controls])
        design = np.sqrt(weights)[:, None] * within_blocks(design, block, weights)
        scores = np.sqrt(weights) * within_blocks(trial.outcome, block, weights)
        slopes = least_squares(design, scores)
        errors = [_error(trial, controls, weights * target) for target in targets.T]
        return cls(gain=targets @ slopes[: targets.shape[1]], chance=shown, error=max(errors))


def _explained(chance: Floats, prior: Floats) -> Floats:
    fitted = chance - residuals_of(chance, prior, None)
    return np.clip(fitted, _LEAST_CHANCE, 1 - _LEAST_CHANCE)


def _error(trial: Cohort, controls: Floats, weights: Floats) -> float:
    rows = weights > 0
    part = trial.take(rows)
    estimate = regress(
        part.outcome,
        part.treated,
        controls[rows],
        cluster=part.cluster,
        block=np.unique(blocks_of(part), return_inverse=True)[1],
        importance=weights[rows],
    )
    assert estimate.se is not None, "a regression always has one"
    return estimate.se
