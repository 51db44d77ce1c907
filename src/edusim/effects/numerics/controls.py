"""What a regression must hold fixed besides the priors: curves, and the class's level."""

import math
from itertools import combinations

import numpy as np
from scipy.special import chdtrc, ndtri

from edusim.core.algebra import (
    beyond,
    correlations_with,
    forward_selection,
    least_squares,
    mid_ranks,
)
from edusim.core.arrays import Codes, Flags, Floats
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.blocks import block_means, within_blocks
from edusim.predictors.linear import first_component, standardised

_STUDENTS_FOR_A_CURVE = 15
_MOST_CURVES = 20
_MOST_INTERACTING = 6
"""Of more priors, only those that go most with the outcome or the group are multiplied."""
_STUDENTS_FOR_AN_INDEX = 50
_STUDENTS_FOR_A_SLOPE = 6
_STUDENTS_FOR_A_TERM = 4
_MOST_CELLS = 10_000_000
_FAINT = 0.1
_CLEAR = 0.01
"""The p-values below which sections get their own slopes, and their own curves."""
_SKEWED = 1.0
_FEWEST_DISTINCT = 5
_FAR = 4
"""In SDs below the others' mean."""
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
    return columns - controls @ least_squares(controls, columns)


def normal_scores(values: Floats) -> Floats:
    """The rank of each of the `values` as a normal quantile. Ties share their middle rank."""
    return ndtri((mid_ranks(values) - 0.5) / len(values))


def curves(cohort: Cohort, prior: Floats) -> Floats:
    """What matters in a `cohort` beside straight lines on its `prior`.

    Those are bends, products, and each section's own slopes and curves. A term biases the effect
    only if it matters to both the outcome and the group, so one that is faint in both may be left
    out (double selection: Belloni, Chernozhukov and Hansen 2014). The effect plays no part.
    """
    most = min((len(cohort) - prior.shape[1]) // _STUDENTS_FOR_A_CURVE, _MOST_CURVES)
    if most < 2 or not prior.shape[1]:
        return prior[:, :0]
    z = standardised(prior)
    scores = np.column_stack([normal_scores(column) for column in prior.T])
    # A few far values would tilt the line of all the others, so their order counts too.
    is_skewed = np.abs(np.mean(z * z * z, axis=0)) > _SKEWED
    is_graded = ((prior != prior.min(axis=0)) & (prior != prior.max(axis=0))).any(axis=0)
    skewed = np.flatnonzero(is_skewed & is_graded)[: most // 2]
    always = np.column_stack([scores[:, skewed], *_absentees(prior, cohort.treated)])
    targets = np.column_stack([cohort.treated, cohort.outcome])
    relevance = np.abs(standardised(targets).T @ z).max(axis=0)
    strongest = relevance.argsort()[::-1][:_MOST_INTERACTING]

    terms = np.column_stack([prior, always])
    terms = _with_sections_own(
        cohort, terms, np.column_stack([scores[:, skewed], z[:, strongest]]), _FAINT
    )
    bends = [*_bends(z), scores, scores * scores]
    for each in (z, scores):
        bends += [each[:, j] * each[:, k] for j, k in combinations(strongest, 2)]
    if 1 < prior.shape[1] <= len(cohort) / _STUDENTS_FOR_AN_INDEX:
        bends += _bends(_indices(cohort, z))
    if cohort.block is not None:
        # Sections may have sat different tests.
        own = _standardised_within(z[:, strongest], cohort.block)
        bends += [own, *_bends(own)]
    terms = _with_selected(cohort, terms, np.column_stack(bends), most - always.shape[1])
    if cohort.block is not None:
        terms = _with_sections_own(cohort, terms, own[:, is_graded[strongest]] ** 2, _CLEAR)
    return terms[:, prior.shape[1] :]


def _bends(z: Floats) -> list[Floats]:
    return [z * z, z * z * z, np.abs(z), np.tanh(z)]


def _indices(cohort: Cohort, z: Floats) -> Floats:
    """The sums of the priors that best predict the group, and the outcome within the groups."""
    columns = np.column_stack([z, cohort.treated - cohort.treated.mean()])
    for_group = least_squares(z, columns[:, -1])
    for_outcome = least_squares(columns, cohort.outcome)[:-1]
    return standardised(z @ np.column_stack([for_group, for_outcome]))


def _standardised_within(columns: Floats, block: Codes) -> Floats:
    centred = within_blocks(columns, block)
    return centred / (np.sqrt(block_means(centred * centred, block)) + _NOTHING_LEFT)


def _with_sections_own(cohort: Cohort, terms: Floats, columns: Floats, level: float) -> Floats:
    """The `terms`, and each section's slope on those `columns` in which sections seem to differ."""
    block = cohort.block
    if block is None:
        return terms
    sections = np.flatnonzero(np.bincount(block) >= _STUDENTS_FOR_A_SLOPE)
    room = min(len(cohort) // _STUDENTS_FOR_A_TERM, _MOST_CELLS // len(cohort))
    left = None
    for column in within_blocks(columns, block).T:
        if not 1 < len(sections) <= room - terms.shape[1]:
            break
        if left is None:
            left = residuals_of(np.column_stack([cohort.treated, cohort.outcome]), terms, block)
            left[:, 1] = beyond(left, 0)[:, 1]
        products = np.array([np.bincount(block, column * each)[sections] for each in left.T])
        explained = products**2 @ (1 / (np.bincount(block, column**2)[sections] + _NOTHING_LEFT))
        free = len(cohort) - terms.shape[1] - len(sections)
        statistics = free * explained / ((left**2).sum(axis=0) + 1e-150)
        if chdtrc(len(sections) - 1, statistics.max()) < level:
            terms = np.column_stack([terms, column[:, None] * (block[:, None] == sections)])
            left = None
    return terms


def _absentees(prior: Floats, treated: Flags) -> list[Flags]:
    """A mark in each group for a prior of zero far below the rest, as of a test never sat.

    Nobody knows who is like those students, so the marks keep them out of the comparison.
    """
    absent = np.zeros(len(prior), bool)
    for column in prior.T[prior.min(axis=0) == 0]:
        rest = column[column > 0]
        is_score = len(np.unique(rest)) >= _FEWEST_DISTINCT and 3 * len(rest) > 2 * len(column)
        if is_score and rest.mean() > _FAR * rest.std() and rest.min() > rest.std():
            absent |= column == 0
    groups = (treated, ~treated)
    if min(np.count_nonzero(group & ~absent) for group in groups) < 2:
        return []
    return [group & absent for group in groups if (group & absent).any()]


def _with_selected(cohort: Cohort, prior: Floats, candidates: Floats, most: int) -> Floats:
    """The `prior`, and the `candidates` that predict the outcome or the group beyond it."""
    students = len(cohort)
    columns = np.column_stack([candidates, cohort.treated, cohort.outcome])
    group, outcome = -2, -1
    floor = _NOTHING_LEFT * columns.var(axis=0) * students
    # About BIC's price of a term, with more for the search.
    price = math.log(students * candidates.shape[1] / 4) / students
    if cohort.prior.shape[1] > _MOST_INTERACTING:
        # Among so many, some would fit by luck, and make the error too small.
        price = 2 * math.log(10 * candidates.shape[1]) / (students - prior.shape[1])

    def merits(left: Floats) -> Floats:
        if left[:, group] @ left[:, group] <= floor[group]:
            return np.zeros(1)
        for_group = correlations_with(left, group, floor) ** 2
        for_outcome = correlations_with(beyond(left, group), outcome, floor) ** 2
        return np.maximum(for_group, for_outcome)[:group] - price

    steps = forward_selection(residuals_of(columns, prior, cohort.block), merits, most)
    return np.column_stack([prior, candidates[:, [place for place, _ in steps]]])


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
    grade = first_component(prior)
    level = block_means(grade, cluster)
    between = level.var() / (sections - 1)
    within = (grade - level).var() / (len(cohort) - sections)
    return level[:, None] if between > _STREAMED * within else prior[:, :0]
