"""What a regression must hold fixed besides the priors: curves, and the class's level."""

import math
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from edusim.core.arrays import Codes, Flags, Floats
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.blocks import block_means, within_blocks

_STUDENTS_FOR_A_CURVE = 15
_MOST_CURVES = 12
_MOST_INTERACTING = 6
"""Of more priors, only those that go most with the outcome or the group are multiplied."""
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
    controls = controls / (np.linalg.norm(controls, axis=0) + 1e-150)
    return columns - controls @ np.linalg.lstsq(controls, columns, rcond=1e-7)[0]


def curves(cohort: Cohort, prior: Floats) -> Floats:
    """The bends and products of a `cohort`'s `prior` that matter beside straight lines."""
    most = min((len(cohort) - prior.shape[1]) // _STUDENTS_FOR_A_CURVE, _MOST_CURVES)
    if most < 2 or not prior.shape[1]:
        return prior[:, :0]
    z = _standard(prior)
    scores = np.column_stack([_normal_scores(column) for column in prior.T])
    # A few far values would tilt the line of all the others, so their order counts too.
    is_skewed = np.abs(np.mean(z * z * z, axis=0)) > _SKEWED
    is_graded = ((prior != prior.min(axis=0)) & (prior != prior.max(axis=0))).any(axis=0)
    skewed = np.flatnonzero(is_skewed & is_graded)[: most // 2]
    always = np.column_stack([scores[:, skewed], *_absentees(prior, cohort.treated)])
    bends = [z * z, z * z * z, np.abs(z), np.tanh(z), scores, scores * scores]
    targets = np.column_stack([cohort.treated, cohort.outcome])
    relevance = np.abs(_standard(targets).T @ z).max(axis=0)
    strongest = np.sort(relevance.argsort()[-_MOST_INTERACTING:])
    for each in (z, scores):
        bends += [each[:, j] * each[:, k] for j, k in combinations(strongest, 2)]
    base = np.column_stack([prior, always])
    chosen = _selected(cohort, base, np.column_stack(bends), most - always.shape[1])
    return np.column_stack([always, chosen])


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


def _normal_scores(values: Floats) -> Floats:
    ordered = np.sort(values)
    places = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return ndtri(places / (2 * len(values)))


def _selected(cohort: Cohort, prior: Floats, candidates: Floats, most: int) -> Floats:
    """The candidates that predict the outcome or the group, beyond the prior and each other.

    A term biases the effect only if it matters to both, so one that is faint in both may be left
    out (double selection: Belloni, Chernozhukov and Hansen 2014). The effect plays no part.
    """
    students = len(cohort)
    targets = np.column_stack([cohort.treated, cohort.outcome])
    left = residuals_of(np.column_stack([targets, candidates]), prior, cohort.block)
    floor = _NOTHING_LEFT * np.append(targets.var(axis=0), candidates.var(axis=0)) * students
    # About BIC's price of a term, with more for the search.
    price = math.log(students * candidates.shape[1] / 4) / students
    if cohort.prior.shape[1] > _MOST_INTERACTING:
        # Among so many, some would fit by luck, and make the error too small.
        price = 2 * math.log(10 * candidates.shape[1]) / (students - prior.shape[1])
    chosen: list[int] = []
    while len(chosen) < most:
        if left[:, 0] @ left[:, 0] <= floor[0]:
            break
        for_outcome = _shares_explained(_beyond(left, 0), 1, floor)
        shares = np.maximum(_shares_explained(left, 0, floor), for_outcome)
        best = int(shares.argmax())
        if shares[best] < price:
            break
        chosen.append(best)
        left = _beyond(left, 2 + best)
    return candidates[:, chosen]


def _beyond(columns: Floats, place: int) -> Floats:
    """What one of the columns leaves of each."""
    term = columns[:, place]
    return columns - np.outer(term, term @ columns / (term @ term))


def _shares_explained(columns: Floats, target: int, floor: Floats) -> Floats:
    """Each candidate's squared correlation with one of the two targets, which come first."""
    squares = np.einsum("ij,ij->j", columns, columns)
    squares[squares <= floor + 1e-150] = np.inf
    return (columns[:, target] @ columns[:, 2:]) ** 2 / (squares[2:] * squares[target])


def _first_component(prior: Floats) -> Floats:
    z = _standard(prior)
    return z @ np.linalg.eigh(z.T @ z)[1][:, -1]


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
    grade = _first_component(prior)
    level = block_means(grade, cluster)
    between = level.var() / (sections - 1)
    within = (grade - level).var() / (len(cohort) - sections)
    return level[:, None] if between > _STREAMED * within else prior[:, :0]
