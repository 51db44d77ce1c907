"""What to report of any randomised experiment, in sentences."""

import re

import numpy as np
from scipy.special import bdtr, bdtrc, chdtrc

from edusim.core.arrays import Flags, Floats
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.robust import compare_means
from edusim.effects.estimators.unadjusted import Raw
from edusim.gradebooks.findings import Finding


def arms(enrolled: Cohort, probability: float | None, alpha: float) -> list[str]:
    """Arm counts, completion by arm, and Pearson's test of differential attrition."""
    treated, completed = enrolled.treated, ~np.isnan(enrolled.outcome)
    meaning = "having an outcome"
    named = re.search("complet|finish|master", enrolled.outcome_name, re.I)
    if named and np.isin(enrolled.outcome, (0, 1)).all():
        completed, meaning = enrolled.outcome == 1, f"{enrolled.outcome_name} = 1"
    table = np.array(
        [[(arm & done).sum() for done in (completed, ~completed)] for arm in (treated, ~treated)]
    )
    (first, second), (done_1, done_0) = table.sum(axis=1), table[:, 0]
    notes = [
        f"Taken as a randomised experiment, with {first} treated and {second} control students.",
        f"Completion ({meaning}): {done_1} treated ({done_1 / first:.1%}), {done_0} control "
        f"({done_0 / second:.1%}). {_attrition(table, completed, enrolled, alpha)}",
    ]
    if probability and enrolled.cluster is None:
        total = first + second
        if min(bdtr(first, total, probability), bdtrc(first - 1, total, probability)) < 0.0005:
            notes.append(
                f"This split is very unlikely at a probability of {probability:g}. Check it."
            )
    return notes


def _attrition(table: Floats, completed: Flags, enrolled: Cohort, alpha: float) -> str:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    if not expected.all():
        return "There is no attrition to test."
    statistic = ((table - expected) ** 2 / expected).sum()
    p, test = chdtrc(1, statistic), f"χ² = {statistic:.3g}"
    if enrolled.cluster is not None and table.all():
        p = compare_means(completed.astype(float), enrolled.treated, enrolled.cluster).inference(
            alpha
        )[-1]
        test = "allowing for clusters"
    warning = " The arms differ, which can bias any outcome that needs completion." * bool(
        p < alpha
    )
    return f"Differential attrition: {test}, p = {p:.3g}.{warning}"


def precision(findings: list[Finding]) -> list[str]:
    """What each method's standard error is worth in students, beside the raw difference's."""
    whole = [each for each in findings if each.estimate.experiment is None]
    raw = next((each for each in whole if type(each.core) is Raw), None)
    worth = [
        f"{each.label} {each.students * ((raw.numbers[1] / each.numbers[1]) ** 2 - 1):+z.0f}"
        for each in whole
        if raw and each is not raw and each.numbers[1] > 0 and each.estimate.target != "compliers"
    ]
    return [f"Precision over raw, in equivalent extra students: {', '.join(worth)}."] * bool(worth)
