"""What a regression must hold fixed besides a straight line on each prior."""

import math
from itertools import combinations

import numpy as np

from edusim.core.arrays import Codes, Floats
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.blocks import block_means, within_blocks

_STUDENTS_FOR_A_CURVE = 15
_MOST_CURVES = 12
_MOST_CURVED_PRIORS = 6
"""Of more priors, only those that go most with the outcome or the group may bend."""
_FEWEST_CLUSTERS = 8
_STREAMED = 3
"""Sections differ in their priors if the F ratio of between to within exceeds this."""
_NOTHING_LEFT = 1e-8


def residuals_of(columns: Floats, controls: Floats, block: Codes | None) -> Floats:
    """What is left of some `columns` after the `controls` and an intercept for each `block`."""
    columns, controls = (
        each - each.mean(axis=0) if block is None else within_blocks(each, block)
        for each in (columns, controls)
    )
    controls = controls / (np.linalg.norm(controls, axis=0) + 1e-150)
    return columns - controls @ np.linalg.lstsq(controls, columns, rcond=1e-7)[0]


def curves(cohort: Cohort, prior: Floats) -> Floats:
    """The bends and products of the `prior` that predict a `cohort`'s outcome, or its group.

    A curve biases the effect only if it matters to both, so one that is faint in both may be left
    out (double selection: Belloni, Chernozhukov and Hansen 2014). The effect plays no part.
    """
    students = len(cohort)
    most = min(students // _STUDENTS_FOR_A_CURVE - prior.shape[1], _MOST_CURVES)
    if most < 1 or not prior.shape[1]:
        return prior[:, :0]
    targets = np.column_stack([cohort.treated, cohort.outcome])
    candidates = _candidates(prior, targets)
    left = residuals_of(np.column_stack([targets, candidates]), prior, cohort.block)
    floor = _NOTHING_LEFT * np.append(targets.var(axis=0), candidates.var(axis=0)) * students
    # About BIC's price of a term, with more for the search.
    price = math.log(students * candidates.shape[1] / 4) / students
    chosen: list[int] = []
    while len(chosen) < most:
        products = left.T @ left
        if (products.diagonal()[:2] <= floor[:2]).any():
            break
        for_group = _shares_explained(products, 0, floor)
        beside_group = products - np.outer(products[0], products[0]) / products[0, 0]
        shares = np.maximum(for_group, _shares_explained(beside_group, 1, floor))
        best = int(shares.argmax())
        if shares[best] < price:
            break
        chosen.append(best)
        term = left[:, 2 + best]
        left = left - np.outer(term, term @ left) / (term @ term)
    return candidates[:, chosen]


def _shares_explained(products: Floats, target: int, floor: Floats) -> Floats:
    """Each candidate's squared correlation with a target, from all their sums of products."""
    squares = np.where(products.diagonal() > floor + 1e-150, products.diagonal(), np.inf)
    return products[target, 2:] ** 2 / (squares[2:] * squares[target])


def _candidates(prior: Floats, targets: Floats) -> Floats:
    z = _standard(prior)
    if z.shape[1] > _MOST_CURVED_PRIORS:
        relevance = np.abs(_standard(targets).T @ z).max(axis=0)
        z = z[:, np.sort(relevance.argsort()[-_MOST_CURVED_PRIORS:])]
    products = [first * second for first, second in combinations(z.T, 2)]
    return np.column_stack([z * z, z * z * z, np.abs(z), np.tanh(z), *products])


def _standard(columns: Floats) -> Floats:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-150)


def section_level(cohort: Cohort, prior: Floats) -> Floats:
    """Each section's mean `prior`, where a `cohort`'s whole sections clearly differ in it.

    A strong class lifts its members by more than their own grades foretell.
    """
    cluster = cohort.cluster
    if cluster is None or not prior.shape[1]:
        return prior[:, :0]
    sections = len(np.unique(cluster))
    if not _FEWEST_CLUSTERS <= sections < len(cohort) / 2:
        return prior[:, :0]
    z = _standard(prior)
    grade = z @ np.linalg.svd(z, full_matrices=False)[2][0]
    level = block_means(grade, cluster)
    between = level.var() / (sections - 1)
    within = (grade - level).var() / (len(cohort) - sections)
    return level[:, None] if between > _STREAMED * within else prior[:, :0]
