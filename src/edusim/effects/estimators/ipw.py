"""Inverse-probability weighting."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Floats
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import Adjusted
from edusim.effects.numerics.blocks import comparable, within_blocks
from edusim.effects.numerics.groups import compared, without_gaps
from edusim.effects.numerics.propensity import fitted_chance
from edusim.effects.numerics.weighting import error_of, overlap_notes

_LEAST_CHANCE = 1e-6
_MANY_BLOCKS = 20


class Ipw(Adjusted):
    """Compare the groups' means, each student weighted by one over the chance of their own group.

    The chances come from a logistic model, fitted by maximum likelihood. Its slopes are penalised
    only if the priors separate the groups. Each group's weights are scaled to add up to 1 (Hájek).
    There is no model of the outcome, so it is only as good as that of the chances. Its error allows
    for their being estimated (Lunceford and Davidian 2004).
    """

    draws_randomly = False
    blocks_suffice = True

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = comparable(compared(cohort))
        prior = without_gaps(cohort.prior)
        treated = cohort.treated
        chance = fitted_chance(prior, treated, cohort.block, shrink=False)
        chance = chance.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        weights = 1 / np.where(treated, chance, 1 - chance)
        group = treated.astype(np.intp)
        weights *= len(cohort) / np.bincount(group, weights)[group]
        means = np.bincount(group, weights * cohort.outcome) / len(cohort)
        influence = np.where(treated, 1, -1) * weights * (cohort.outcome - means[group])
        influence -= _undone_by_fitting(influence, treated - chance, chance, prior, cohort.block)
        # Leverage, as in HC3: a heavy student pulls the group's mean towards itself.
        influence /= np.maximum(1 - weights / len(cohort), 1e-6)
        se, df = error_of(_with_units(cohort), influence, weights**2)
        notes = overlap_notes(chance, treated)
        return Estimate(value=float(means[1] - means[0]), se=se, df=df, notes=notes)


def _with_units(cohort: Cohort) -> Cohort:
    """The `cohort` with its blocks as the units of error, if they are many.

    A small block's fitted chance ties its students' influences together, so that only their total
    is right.
    """
    block, cluster = cohort.block, cohort.cluster
    if block is None or len(np.unique(block)) < _MANY_BLOCKS:
        return cohort
    if cluster is not None and within_blocks(block.astype(float), cluster).any():
        return cohort  # clusters that span blocks are larger units already
    return replace(cohort, cluster=block, block=None)


def _undone_by_fitting(
    influence: Floats, surprise: Floats, chance: Floats, prior: Floats, block: Codes | None
) -> Floats:
    """The part of each student's influence that the fitted chances take back.

    It is the projection on the logistic model's scores, which are `surprise` × the priors.
    """
    block = np.zeros(len(chance), np.intp) if block is None else block
    information = chance * (1 - chance)
    pull = influence * surprise / information
    centred = within_blocks(prior, block, information)
    root = np.sqrt(information)
    slopes = np.linalg.lstsq(centred * root[:, None], pull * root, rcond=1e-9)[0]
    level = pull - within_blocks(pull, block, information)
    return surprise * (level + centred @ slopes)
