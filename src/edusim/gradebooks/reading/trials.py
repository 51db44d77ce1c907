"""What to report of any randomised experiment, in sentences."""

import re

import numpy as np
from scipy.special import bdtr, bdtrc, chdtrc

from edusim.core.arrays import Flags
from edusim.core.wording import Note
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.robust import compare_means

_COMPLETION = re.compile("complet|finish|master", re.I)
_UNLIKELY_TAIL = 0.0005


def notes_on_arms(enrolled: Cohort, probability: float | None, alpha: float) -> list[str]:
    """Give the arms' sizes, their completion, and a test of differential attrition."""
    treated = enrolled.treated
    completed, meaning = _completion(enrolled)
    notes = [
        f"Taken as a randomised experiment, with {treated.sum()} treated and {(~treated).sum()} "
        "control students.",
        f"Completion ({meaning}): {_count(completed[treated], 'treated')}, "
        f"{_count(completed[~treated], 'control')}.",
        *_attrition(completed, enrolled, alpha),
    ]
    if probability and enrolled.cluster is None and _is_unlikely(treated, probability):
        text = f"This split is very unlikely at a probability of {probability:g}. Check it."
        notes.append(Note(text, "doubt"))
    return notes


def _completion(enrolled: Cohort) -> tuple[Flags, str]:
    """Who completed, and what that is taken to mean."""
    if _COMPLETION.search(enrolled.outcome_name) and np.isin(enrolled.outcome, (0, 1)).all():
        return enrolled.outcome == 1, f"{enrolled.outcome_name} = 1"
    return ~np.isnan(enrolled.outcome), "having an outcome"


def _count(completed: Flags, arm: str) -> str:
    return f"{completed.sum()} {arm} ({completed.mean():.1%})"


def _is_unlikely(treated: Flags, probability: float) -> bool:
    so_few = bdtr(treated.sum(), len(treated), probability)
    so_many = bdtrc(treated.sum() - 1, len(treated), probability)
    return bool(min(so_few, so_many) < _UNLIKELY_TAIL)


def _attrition(completed: Flags, enrolled: Cohort, alpha: float) -> list[str]:
    """Pearson's test, or a cluster-robust one."""
    arms = (enrolled.treated, ~enrolled.treated)
    counts = np.array([[(arm & completed).sum(), (arm & ~completed).sum()] for arm in arms])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    if not expected.all():
        return ["There is no attrition to test."]
    if enrolled.cluster is not None and counts.all():
        gap = compare_means(completed.astype(float), enrolled.treated, enrolled.cluster)
        p = gap.inference(alpha).p
        test = "allowing for clusters"
    else:
        statistic = ((counts - expected) ** 2 / expected).sum()
        p = chdtrc(1, statistic)
        test = f"χ² = {statistic:.3g}"
    notes = [f"Differential attrition: {test}, p = {p:.3g}."]
    if p < alpha:
        text = "The arms differ in how many finished, which can bias any outcome that needs that."
        notes.append(Note(text, "doubt"))
    return notes
