"""What to report of any randomised experiment, in sentences."""

import re

import numpy as np
from scipy.special import bdtr, bdtrc, chdtrc

from edusim.core.arrays import Flags
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.robust import compare_means
from edusim.gradebooks.analysis.findings import Finding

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
        f"{_count(completed[~treated], 'control')}. {_attrition(completed, enrolled, alpha)}",
    ]
    if probability and enrolled.cluster is None and _is_unlikely(treated, probability):
        notes.append(f"This split is very unlikely at a probability of {probability:g}. Check it.")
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


def _attrition(completed: Flags, enrolled: Cohort, alpha: float) -> str:
    """Pearson's test, or a cluster-robust one."""
    arms = (enrolled.treated, ~enrolled.treated)
    counts = np.array([[(arm & completed).sum(), (arm & ~completed).sum()] for arm in arms])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    if not expected.all():
        return "There is no attrition to test."
    if enrolled.cluster is not None and counts.all():
        gap = compare_means(completed.astype(float), enrolled.treated, enrolled.cluster)
        p = gap.inference(alpha).p
        test = "allowing for clusters"
    else:
        statistic = ((counts - expected) ** 2 / expected).sum()
        p = chdtrc(1, statistic)
        test = f"χ² = {statistic:.3g}"
    sentence = f"Differential attrition: {test}, p = {p:.3g}."
    if p < alpha:
        sentence += " The arms differ, which can bias any outcome that needs completion."
    return sentence


def notes_on_precision(findings: list[Finding]) -> list[str]:
    """Say what each standard error is worth in students, beside the raw difference's."""
    baselines = {each.arm: each for each in findings if each.traits.is_baseline}
    worth = {}
    for each in findings:
        raw = baselines.get(each.arm)
        if raw is None or each.label == raw.label or each.estimate.target == "compliers":
            continue
        if each.students == raw.students and _error(each) > 0 and _error(raw) > 0:
            title = each.label if each.arm is None else f"{each.label} ({each.arm})"
            worth[title] = each.students * ((_error(raw) / _error(each)) ** 2 - 1)
    if not worth:
        return []
    listed = ", ".join(f"{title} {extra:+z.0f}" for title, extra in worth.items())
    return [f"Precision over raw, in equivalent extra students: {listed}."]


def _error(finding: Finding) -> float:
    """For these students. That of a mean over all such terms also holds how terms differ."""
    if not finding.estimate.overall:
        return finding.inference.se
    return (finding.at_hand and finding.at_hand.se) or 0.0
